"""Finds where a reply breaks the checks of its rules, and mends what is mechanical."""
