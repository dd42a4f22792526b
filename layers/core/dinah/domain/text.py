"""Text from outside, made fit to keep."""

import re

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def storable(text: str) -> str:
    """Stripped, with LF line ends, and without the characters that UTF-8 or a database would refuse."""
    return UNSTORABLE.sub("", text).replace("\r\n", "\n").strip()


def printable(text: str) -> str:
    """Without the characters that would steer a terminal."""
    return _CONTROL.sub("", text)


def code_span(text: str, limit: int = 300) -> str:
    """In a code span nothing is a link, a mention or Markdown."""
    plain = " ".join(text.replace("`", "'").split())
    return f"`{plain[:limit]}{'…' * (len(plain) > limit)}`"
