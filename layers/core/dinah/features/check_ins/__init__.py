"""A companion writes first, for those who ask her to."""
