"""Puts the Quran's own text where the model wrote {{quran 2:255}}."""

import regex

from dinah.core.patterns import deferred
from dinah.features.scripture.marks import MOST_VERSES_SHOWN, shown
from dinah.features.scripture.quran import Passage, quran

_REFERENCE = r"(?P<sura>\d{1,3})\s*:\s*(?P<first>\d{1,3})(?:\s*[-–]\s*(?P<last>\d{1,3}))?"
_PLACE = deferred(rf"(?i)[﴿«]?\{{\{{\s*qur'?an[\s:]*{_REFERENCE}\s*\}}\}}[﴾»]?")
_MOST_PLACED = 20


def passage_named(text: str) -> Passage | None:
    """None unless the Quran has it, and it is short enough to show."""
    found = regex.search(_REFERENCE, text)
    if found is None:
        return None
    passage = Passage(int(found["sura"]), int(found["first"]), int(found["last"] or found["first"]))
    return passage if quran().has(passage) and len(passage) <= MOST_VERSES_SHOWN else None


def unplaceable(text: str) -> list[str]:
    places = [each[0] for each in _PLACE.finditer(text)]
    return [each for index, each in enumerate(places) if index >= _MOST_PLACED or not passage_named(each)]


def with_verses(text: str) -> str:
    """With its reference, so that the reader need not trust the one that the model gives."""

    def verse(found: regex.Match[str]) -> str:
        passage = passage_named(found[0])
        return f"{shown(passage)} ({passage})" if passage else found[0]

    return _PLACE.sub(verse, text, count=_MOST_PLACED)
