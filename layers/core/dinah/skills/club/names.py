"""Names from vjudge, which anyone can choose, made safe to show."""

import re

from dinah.skills.club.declarations import MAX_ADDRESS_CHARACTERS

# ⟦ ⟧ mark what code tells the model, and a backtick would end the code span that a name is shown in.
_LOOKALIKES = str.maketrans({"⟦": "(", "⟧": ")", "`": "'"})
_GROUP = re.compile(r"(?:(?:https?://)?[^/\s]*/group/)?(\w[\w.-]{0,63})/?(?:[?#]\S*)?", re.ASCII | re.IGNORECASE)


def plain(text: str, limit: int) -> str:
    """One line of printable characters."""
    printable = "".join(each for each in " ".join(text[: limit * 4].split()) if each.isprintable())
    return printable.translate(_LOOKALIKES)[:limit].strip()


def quoted(name: str) -> str:
    """A `plain` name as a code span, where Discord reads no formatting or link, and a model needs no escapes."""
    return f"`{name.replace('@', '＠') or '?'}`"


def group_named(typed: str) -> str | None:
    """The group's short name, from itself or from its page's address. The address's host is never used."""
    found = _GROUP.fullmatch(typed.strip().strip("<>")) if len(typed) <= MAX_ADDRESS_CHARACTERS else None
    return found[1].lower() if found else None
