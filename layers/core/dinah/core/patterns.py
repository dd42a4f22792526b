"""Patterns compiled at their first use, since a cold start needs few of them and each takes milliseconds."""

from typing import cast

import regex


class _Deferred:
    def __init__(self, text: str, flags: int) -> None:
        self.pattern, self._flags = text, flags

    def __getattr__(self, name: str) -> object:
        found = getattr(regex.compile(self.pattern, self._flags), name)
        setattr(self, name, found)
        return found


def deferred(text: str, flags: int = 0) -> regex.Pattern[str]:
    """Only its methods can be used: `regex.sub` and its like don't take it."""
    return cast(regex.Pattern[str], _Deferred(text, flags))
