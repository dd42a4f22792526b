"""Finds passwords and card numbers, which are never kept as facts, whatever a model makes of them."""

from functools import cached_property

import regex

from dinah.core.errors import SettingsError
from dinah.core.patterns import deferred
from dinah.core.prompt_folders import PromptFolders

_HIDDEN = "[…]"
_CARD = deferred(r"(?<![\d+])(?:\d{13,19}|\d{4}([ .-])\d{4,6}\1\d{4,5}(?:\1\d{1,4}){0,2})(?!\d)")
_CARD_DIGITS = range(13, 20)
_NOT_A_CARD = deferred(r"[01]|97[89]\d{10}$")  # such as a Discord id, a time in milliseconds or an ISBN


class Secrets:
    def __init__(self, folders: PromptFolders) -> None:
        self._folders = folders

    def hidden(self, text: str) -> str:
        return self._password.sub(_HIDDEN, _CARD.sub(_without_card, text))

    def are_in(self, text: str) -> bool:
        return _HIDDEN in text or self.hidden(text) != text

    @cached_property
    def _password(self) -> regex.Pattern[str]:
        try:
            return regex.compile(self._folders.table("tasks", "fact_patterns.toml")["secrets.password"], regex.VERBOSE)
        except (regex.error, KeyError) as error:
            raise SettingsError(f"prompts/tasks/fact_patterns.toml has a faulty pattern: {error}.") from None


def _without_card(found: regex.Match[str]) -> str:
    """The last group may be the expiry date or the security code."""
    if _NOT_A_CARD.match(found[0]):
        return found[0]
    digits = [int(each) for each in found[0] if each.isdecimal()]
    return _HIDDEN if any(_has_check_digit(digits[:size]) for size in {15, 16, len(digits)}) else found[0]


def _has_check_digit(digits: list[int]) -> bool:
    """Luhn's test, which every card's number passes."""
    total = sum(digits[-1::-2]) + sum(sum(divmod(2 * each, 10)) for each in digits[-2::-2])
    return len(digits) in _CARD_DIGITS and total % 10 == 0
