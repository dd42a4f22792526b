"""Limits on input that more than one layer has to know. docs/reference/limits.md lists them all."""

MAX_MESSAGE_CHARACTERS = 4000
MAX_NAME_CHARACTERS = 100
DISCORD_MESSAGE_CHARACTERS = 2000
DISCORD_FILES = 10
DISCORD_CHOICES = 25
# Of a signed request. Discord documents no window. SQS remembers an id this long, and the outbox far longer.
FRESH_SECONDS = 300
