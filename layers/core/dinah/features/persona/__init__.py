"""Choosing who answers, and importing characters."""
