"""The ways in and out: Discord and the terminal."""
