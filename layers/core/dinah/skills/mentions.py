"""Discord's mentions of people, roles and channels, whose digits are no part of a question."""

import re

_MENTION = re.compile(r"<[@#][!&]?\d+>")


def without_mentions(text: str) -> str:
    return _MENTION.sub(" ", text)
