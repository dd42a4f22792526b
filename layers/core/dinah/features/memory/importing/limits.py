"""Limits on an import. docs/reference/limits.md lists them."""

from dataclasses import dataclass

from dinah.media.limits import MEGA

MAX_MESSAGES = 200_000
MAX_ID_CHARACTERS = 250
MAX_ZIP_DIRECTORY_BYTES = 5 * MEGA  # about 40,000 files
MAX_PIPED_BYTES = 100 * MEGA
MAX_WAITING_IMPORTS = 5


@dataclass(frozen=True)
class Limits:
    unpacked_bytes: int
    text_bytes: int
    """Of the messages that are taken, which are all held until the whole file is known to be sound."""
    entry_characters: int
    """Of one line, or one ChatGPT conversation, which is parsed whole."""
    entry_values: int
    """An empty object takes three characters in a file, and 72 bytes once it is parsed."""


OPERATORS = Limits(
    unpacked_bytes=2000 * MEGA, text_bytes=300 * MEGA, entry_characters=100 * MEGA, entry_values=50 * MEGA
)
# These fit a worker of 640 MB.
ATTACHED = Limits(unpacked_bytes=250 * MEGA, text_bytes=60 * MEGA, entry_characters=10 * MEGA, entry_values=MEGA)
