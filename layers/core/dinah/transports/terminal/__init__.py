"""The terminal as a transport."""
