"""Finds talk of suicide and self-harm without a chat model."""
