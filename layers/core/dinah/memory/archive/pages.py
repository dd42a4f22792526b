"""A page: the words, times and vector signs of 64 lines in one record, so that a search reads no text to find them."""

import base64
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from dinah.core.store import Change
from dinah.memory.archive.quantized_vectors import mark_of, signs_of
from dinah.memory.archive.records import CALENDAR, PAGE, PAGE_LINES, IndexedLine, Records, numbered
from dinah.memory.archive.words import Words

LINES = PAGE_LINES
_PAGES_A_CALENDAR = 128
_FIRST_PLACE = ord("0")  # a line's place in its page is one character
_HASHES = 8192
_MOST_BYTES = 4800  # of one line's terms: a page of the longest lines must fit in a record

Analyser = Callable[[str], tuple[list[str], int]]
"""As `Words.of_line`."""


class PageEntry(NamedTuple):
    """What a page knows of one line."""

    at: int
    """Epoch seconds."""
    length: int
    """In words that matter."""
    speaker: str
    is_reply: bool
    asks: bool


@dataclass(frozen=True)
class Page:
    start: int
    entries: dict[int, PageEntry]
    words: str
    """` term!places` for each term. One text loads at once and is searched as it is."""
    mark: str
    signs: dict[int, int]
    speakers: Sequence[str]
    first: int
    last: int
    """The times of its earliest and its latest line."""

    @classmethod
    def of(cls, start: int, data: dict[str, Any]) -> "Page":
        speakers = data["speakers"]
        entries = {
            start + place: PageEntry(
                data["first"] + seconds, length, speakers[speaker], bool(flags & 1), bool(flags & 2)
            )
            for place, seconds, length, speaker, flags in data["lines"]
        }
        signs = {
            number: int.from_bytes(base64.b64decode(each))
            for number, each in zip(entries, data["signs"], strict=True)
            if each
        }
        last = max(entry.at for entry in entries.values())
        return cls(start, entries, data["words"], data["mark"], signs, speakers, data["first"], last)

    @cached_property
    def by_signs(self) -> dict[int, int]:
        return {signs: number for number, signs in self.signs.items()}

    @cached_property
    def _hashes(self) -> bytearray:
        """Rules out most terms without a pass over the text."""
        seen = bytearray(_HASHES)
        for term in self.words.replace("!", " ").split()[::2]:
            seen[hash(term) % _HASHES] = 1
        return seen

    def holding(self, term: str) -> list[int]:
        if not self._hashes[hash(term) % _HASHES]:
            return []
        return [self.start + ord(place) - _FIRST_PLACE for place in listed(self.words, term)]

    def postings(self) -> dict[str, list[int]]:
        pairs = (each.split("!") for each in self.words.split())
        return {term: [self.start + ord(place) - _FIRST_PLACE for place in places] for term, places in pairs}


def listed(words: str, term: str) -> str:
    """What follows the term in a text of ` term!…` items."""
    at = words.find(f" {term}!")
    if at < 0:
        return ""
    start = at + len(term) + 2
    return words[start : words.index(" ", start)]


def asks(text: str) -> bool:
    return text.rstrip().endswith(("?", "？", "؟"))


def page_data(start: int, lines: Sequence[IndexedLine], analyse: Analyser) -> dict[str, Any]:
    places: dict[str, str] = defaultdict(str)
    speakers = list(dict.fromkeys(each.line.speaker for each in lines))
    first = min((int(each.line.at.timestamp()) for each in lines), default=0)
    mark = next((mark_of(each.quantized) for each in reversed(lines) if each.quantized), "")
    rows, signs = [], []
    for each in lines:
        line, place = each.line, each.number - start
        terms, length = analyse(line.text)
        for term, size in zip(terms, accumulate(len(term.encode()) + 3 for term in terms), strict=True):
            if size <= _MOST_BYTES:
                places[term] += chr(_FIRST_PLACE + place)
        flags = line.is_reply + 2 * asks(line.text)
        rows.append([place, int(line.at.timestamp()) - first, length, speakers.index(line.speaker), flags])
        fits = each.quantized and mark_of(each.quantized) == mark
        signs.append(base64.b64encode(signs_of(each.quantized)).decode() if each.quantized and fits else "")
    listing = "".join(f" {term}!{found}" for term, found in places.items()) + " "
    return {"first": first, "speakers": speakers, "lines": rows, "words": listing, "mark": mark, "signs": signs}


def writing_page(
    records: Records, page: int, lines: Sequence[IndexedLine], words: Words, *, words_too: bool = False
) -> list[Change]:
    """The changes that make the page, and its entry in the calendar, stand for just these lines.

    They keep the terms that they had, even if stemming has changed: by those a removal finds their postings.
    """
    key, calendar_key = numbered(PAGE, page), numbered(CALENDAR, page // _PAGES_A_CALENDAR)
    stored = records.get([key, calendar_key])
    versions = {name: record.version for name, record in stored.items()}
    spans = dict(stored[calendar_key].data) if calendar_key in stored else {}
    spans.pop(str(page), None)
    if hours := [int(each.line.at.timestamp()) // 3600 for each in lines]:
        spans[str(page)] = [min(hours), max(hours) - min(hours) + 1]
    known = {} if words_too or key not in stored else _analysed_in(stored[key].data, page * LINES, lines)

    def analyse(text: str) -> tuple[list[str], int]:
        return known.get(text) or words.of_line(text)

    contents = {key: page_data(page * LINES, lines, analyse) if lines else {}, calendar_key: spans}
    return [
        records.put(name, data, versions.get(name, 0)) if data else records.delete(name)
        for name, data in contents.items()
    ]


def _analysed_in(data: dict[str, Any], start: int, lines: Sequence[IndexedLine]) -> dict[str, tuple[list[str], int]]:
    if not data:
        return {}
    page, terms = Page.of(start, data), defaultdict(list)
    for term, numbers in page.postings().items():
        for number in numbers:
            terms[number].append(term)
    return {
        it.line.text: (terms[it.number], page.entries[it.number].length) for it in lines if it.number in page.entries
    }


def pages_between(records: Records, spans: Collection[tuple[float, float]]) -> list[int]:
    """The pages that may hold a line from one of the spans, which are in epoch seconds."""
    return sorted(
        int(page)
        for record in records.every(CALENDAR)
        for page, (hour, hours) in record.data.items()
        if any(hour * 3600 < stop and start < (hour + hours) * 3600 for start, stop in spans)
    )
