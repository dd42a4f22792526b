"""Reminders, set in words or by /remind."""
