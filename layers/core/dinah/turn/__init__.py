"""One turn, from a person's message to a committed reply."""
