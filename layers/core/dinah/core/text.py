"""Text from outside, made fit to keep."""

import re

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_MENTION = re.compile(r"<[@#][!&]?\d+>")
# ⟦ ⟧ mark what code tells the model, and a backtick would end the code span that a name is shown in.
_LOOKALIKES = str.maketrans({"⟦": "(", "⟧": ")", "`": "'"})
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


def without_mentions(text: str) -> str:
    """Without Discord's mentions of people, roles and channels, whose digits are no part of a question."""
    return _MENTION.sub(" ", text)


def with_plain_mentions(text: str) -> str:
    """For a terminal, which draws no mention: `<@ana>` becomes `@ana`. In code it stays, as on Discord."""
    return re.sub(r"(?s)(```.+?```|`[^`\n]+`)|<([@#])[!&]?([^\s<>]+)>", r"\1\2\3", text)


def one_line(text: str, limit: int) -> str:
    """A name from an outside site, which anyone may have chosen, as one line of printable characters."""
    line = "".join(each for each in " ".join(text[: limit * 4].split()) if each.isprintable())
    return line.translate(_LOOKALIKES)[:limit].strip()


def shown_name(name: str) -> str:
    """A `one_line` name as a code span, where Discord reads no formatting or link, and a model needs no escapes."""
    return f"`{name.replace('@', '＠') or '?'}`"


def without_mention_marks(typed: str) -> str:
    """The id in a pasted mention such as `<@123>`. Anything else comes back as it is."""
    return typed.strip().strip("<@#!&>") if _MENTION.fullmatch(typed.strip()) else typed
