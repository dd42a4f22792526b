"""Reads meals from a booking site's entries: by rules, and by the small model where those fail."""

import re
from collections.abc import Callable, Sequence
from datetime import date

from pydantic import BaseModel

from dinah.core.letters import folded
from dinah.features.campus.entries import MEALS, STATUSES, Entries, as_seen
from dinah.features.campus.failures import FailureReason, SiteError, Step
from dinah.features.campus.markup import shown, words_of
from dinah.features.campus.vocabulary import CampusVocabulary

_OUTCOMES = {"used", "missed", "cancelled"}
_BUTTON = re.compile(r"\[[^\[\]]*\]")


class Meal(BaseModel):
    day: date
    meal: str | None
    status: str
    words: str
    """The page's own, for the status."""
    by_model: bool = False


class Bookings(BaseModel):
    meals: list[Meal]
    unread: int
    """Entries that look like meals and were not understood."""


Guess = Callable[[Sequence[str], "BookingReader"], list[list[Meal]]]
"""The meals in each of the entries."""


class BookingReader:
    def __init__(self, vocabulary: CampusVocabulary, today: date) -> None:
        self.entries = Entries(vocabulary, today)
        self._vocabulary = vocabulary

    def read(self, pages: Sequence[str], guess: Guess | None = None) -> Bookings:
        """Raises SiteError unless each page gives a meal, or says that it has none."""
        meals, unread = [], 0
        for html in pages:
            page = as_seen(html)
            is_empty = self._vocabulary["bookings.none"].search(words_of(page))
            by_rules = {entry: self._by_rules(entry) for entry in self.entries.of(page)}
            found = [meal for each in by_rules.values() for meal in each]
            left = [entry for entry, each in by_rules.items() if not each]
            if found or is_empty:  # then a date in a footer is no meal
                left = [entry for entry in left if self._looks_like_a_meal(entry)]
            guessed = guess(left, self) if guess and left else []
            found += [meal for each in guessed for meal in each]
            if not found and (left or not is_empty):
                raise SiteError(FailureReason.NOT_UNDERSTOOD, Step.MEALS)
            meals += found
            unread += len(left) - sum(map(bool, guessed))
        distinct = {(each.day, MEALS.index(each.meal) if each.meal else -1, each.status): each for each in meals}
        return Bookings(meals=[distinct[key] for key in sorted(distinct)], unread=unread)

    def meals_in(self, text: str) -> list[tuple[int, str]]:
        """Where each is first named, in order."""
        found = {name: self._vocabulary[f"bookings.meal.{name}"].search(_aligned(text)) for name in MEALS}
        return sorted((match.start(), name) for name, match in found.items() if match)

    def statuses_in(self, text: str) -> dict[str, str]:
        """With the words that say so. A button's label tells what could be done, not what was."""
        found = {}
        words = _BUTTON.sub(lambda button: " " * len(button[0]), _aligned(text))
        for status in STATUSES:
            pattern = self._vocabulary[f"bookings.status.{status}"]
            for match in pattern.finditer(words):
                denied = ends_in_denial(words[: match.start()])
                found["denied" if denied else status] = text[match.start() : match.end()]
            words = pattern.sub(lambda match: "_" * len(match[0]), words)
        return found

    def _looks_like_a_meal(self, entry: str) -> bool:
        return bool(self.meals_in(entry) or self.statuses_in(entry) or " | " in entry)

    def _by_rules(self, entry: str) -> list[Meal]:
        """All of the entry's meals, or none."""
        days, named = self.entries.days(entry), self.meals_in(entry)
        if len(days) != 1 or not (named or " | " in entry):
            return []
        parts: dict[str | None, str] = {named[0][1] if named else None: entry}
        if len(named) > 1:
            if self._status(entry[: named[0][0]]):  # so there is no telling which meal a status goes with
                return []
            ends = [at for at, _ in named[1:]] + [len(entry)]
            parts = {name: entry[at:end] for (at, name), end in zip(named, ends, strict=True)}
        read = {name: status for name, part in parts.items() if (status := self._status(part))}
        meals = [Meal(day=min(days), meal=name, status=status, words=words) for name, (status, words) in read.items()]
        return meals if len(read) == len(parts) else []

    def _status(self, text: str) -> tuple[str, str] | None:
        found = self.statuses_in(text)
        if found.keys() & _OUTCOMES:  # it was booked, and then something came of it
            found.pop("booked", None)
        if not found:
            found = {
                status: button.strip("[]")
                for button in _BUTTON.findall(text)
                for status in ("open", "booked")
                if self._vocabulary[f"bookings.button.{status}"].match(folded(button.strip("[]")))
            }
        if len(found) != 1 or "denied" in found:
            return None
        ((status, words),) = found.items()
        return status, shown(words)


def ends_in_denial(words: str) -> bool:
    return re.search(r"\b(?:nao|not|sem|no|never|nunca) (?:\w+ )?$", words[-30:]) is not None


def _aligned(text: str) -> str:
    """Folded letter for letter, so that a match's place is its place in the text."""
    return "".join(each.lower() if each.isascii() else (folded(each) or " ")[0] for each in text)
