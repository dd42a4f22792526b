"""Reads the days that a question asks about, by the phrases in prompts/search/."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property

import regex

from dinah.core.errors import SettingsError
from dinah.core.folding import UNSPACED, fold
from dinah.core.patterns import deferred
from dinah.core.prompt_folders import PromptFolders

Days = tuple[date, date]  # the first, and the one after the last

_DAY, _WEEK, _MONTH, _YEAR, _WEEKEND = range(5)
_DAYS_BACK = {"today": 0, "yesterday": 1, "before_yesterday": 2}
_YEARS_BACK = 10
_OTHER_READING = 0.6
_GAP = r"[\s,.'-]{0,3}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"
_EDGE = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"
_NUMERALS = {"day": r"(?P<day>\d\d?)(?!\d)(?:st|nd|rd|th|o|°)?", "year": r"(?P<year>(?:19|20)\d\d)"}
_IN_DIGITS = deferred(r"\b(?:(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d\d?)[-/.](\d\d?)[-/.](\d{4}))\b")


@dataclass(frozen=True)
class TimeRange:
    start: float
    stop: float
    """Epoch seconds."""
    weight: float
    """1 for the likeliest reading."""
    is_today: bool


@dataclass(frozen=True)
class _Phrase:
    kind: str
    source: str
    names: dict[str, dict[str, int]]
    clues: list[list[Sequence[str]]]
    """For each wording and each of its words, texts of which a match holds one."""

    def find(self, text: str) -> Iterable[regex.Match[str]]:
        may_match = any(all(any(clue in text for clue in word) for word in wording) for wording in self.clues)
        return self._pattern.finditer(text) if may_match else ()

    @cached_property
    def _pattern(self) -> regex.Pattern[str]:
        """Only when it may match: compiling them all would nearly double a process's first turn."""
        return regex.compile(self.source, regex.V1)


class Dates:
    def __init__(self, folders: PromptFolders) -> None:
        self._folders = folders

    def read(self, text: str, now: datetime) -> tuple[list[TimeRange], str]:
        """The spans that the text names, and the text without the words that name them."""
        rest = fold(text)
        readings = [_in_digits(match) for match in _IN_DIGITS.finditer(rest)]
        rest = _IN_DIGITS.sub(lambda match: " " * len(match[0]), rest)
        matches = [(match, phrase) for phrase in self._phrases for match in phrase.find(rest)]
        for match, phrase in sorted(matches, key=lambda each: -len(each[0][0])):  # the longest of those that overlap
            if rest[match.start() : match.end()] == match[0]:
                with suppress(ValueError, OverflowError):  # 31 June; 999 years ago
                    readings.append(_meant(phrase, match, now.date()))
                    rest = rest[: match.start()] + " " * len(match[0]) + rest[match.end() :]
        today = _period(_DAY, 0, now.date())
        spans = [
            TimeRange(
                _midnight(first, now), _midnight(stop, now), _OTHER_READING if position else 1.0, (first, stop) == today
            )
            for reading in readings
            for position, (first, stop) in enumerate(reading)
            if 1970 < first.year <= now.year
        ]
        return spans, rest

    @cached_property
    def _phrases(self) -> list[_Phrase]:
        files = sorted(name for name in self._folders.entries("search") if name.endswith(".toml"))
        return [phrase for name in files for phrase in _language(name, self._folders.table("search", name))]


def _language(file: str, table: dict[str, str]) -> list[_Phrase]:
    names: dict[str, dict[str, int]] = {}
    slots = dict(_NUMERALS)
    clues: dict[str, Sequence[str]] = {}  # none for a slot that digits can fill
    for slot in ("month", "weekday", "unit", "count"):
        groups = [group.split("/") for group in fold(table.get(f"names.{slot}", "")).split()]
        names[slot] = {form.replace("_", ""): value for value, forms in enumerate(groups) for form in forms}
        forms = sorted((form for group in groups for form in group), key=len, reverse=True)
        choices = [_GAP.join(map(regex.escape, form.split("_"))) for form in forms] + [r"\d{1,3}"] * (slot == "count")
        slots[slot] = f"(?P<{slot}>{'|'.join(choices) or '(?!)'})"
        if slot != "count":
            clues[f"{{{slot}}}"] = [form.partition("_")[0] for form in forms]
    phrases = []
    for kind in (*_DAYS_BACK, "ago", "last", "this", "named"):
        listed = [fold(each).split() for each in table.get(f"dates.{kind}", "").split("|") if each.strip()]
        if unknown := {word for each in listed for word in each if "{" in word and word[1:-1] not in slots}:
            raise SettingsError(f"prompts/search/{file}: dates.{kind} has {min(unknown)}, which is not a slot.")
        patterns = [
            _GAP.join(slots[word[1:-1]] if "{" in word else regex.escape(word) for word in each)
            for each in sorted(listed, key=len, reverse=True)
        ]
        if patterns:
            needed = [[clues.get(word, [word]) for word in each if "{" not in word or word in clues] for each in listed]
            phrases.append(_Phrase(kind, f"{_EDGE}(?:{'|'.join(patterns)}){_EDGE}", names, needed))
    return phrases


def _meant(phrase: _Phrase, match: regex.Match[str], today: date) -> list[Days]:
    """The readings of one phrase, the likeliest first."""
    slots = {}
    for slot, said in match.groupdict().items():
        if said and said.isdecimal():
            slots[slot] = int(said)
        elif said:
            slots[slot] = phrase.names[slot][regex.sub(_GAP, "", said)] + (slot in ("month", "count"))
    if phrase.kind in _DAYS_BACK:
        return [_period(_DAY, _DAYS_BACK[phrase.kind], today)]
    if phrase.kind == "ago":
        return _ago(slots.get("unit", _DAY), slots.get("count", 1), today)
    if phrase.kind != "named":
        return [_period(slots.get("unit", _DAY), int(phrase.kind == "last"), today)]
    if "weekday" in slots:
        back = (today.weekday() - slots["weekday"]) % 7 or 7
        is_this_week = back <= today.weekday()  # then "last Tuesday" may as well be the one before
        return [_period(_DAY, days, today) for days in (back, back + 7)[: 1 + is_this_week]]
    years = [slots["year"]] if "year" in slots else range(today.year, today.year - _YEARS_BACK, -1)
    return [days for days in _in_years(years, slots.get("month"), slots.get("day")) if days[0] <= today]


def _in_years(years: range | list[int], month: int | None, day: int | None) -> Iterator[Days]:
    for year in years:
        with suppress(ValueError):
            yield _period(_DAY if day else _MONTH if month else _YEAR, 0, date(year, month or 1, day or 1))


def _ago(unit: int, count: int, today: date) -> list[Days]:
    """Nobody counts exactly, so the days around are a second reading."""
    if unit == _WEEK:
        day = today - timedelta(weeks=count)
        return [_period(_DAY, 0, day), (day - timedelta(4), day + timedelta(5))]
    if unit == _MONTH:
        day = today - timedelta(round(30.44 * count))
        return [(day - timedelta(15), day + timedelta(16)), _period(_MONTH, count, today)]
    return [_period(unit, count, today)]


def _period(unit: int, back: int, today: date) -> Days:
    if unit == _DAY:
        return today - timedelta(back), today - timedelta(back - 1)
    if unit == _MONTH:
        months = today.year * 12 + today.month - 1 - back
        return date(months // 12, months % 12 + 1, 1), date((months + 1) // 12, (months + 1) % 12 + 1, 1)
    if unit == _YEAR:
        return date(today.year - back, 1, 1), date(today.year - back + 1, 1, 1)
    if unit == _WEEKEND and not back and today.weekday() < 5:
        back = 1
    monday = today - timedelta(today.weekday(), weeks=back)
    return monday + timedelta(5 if unit == _WEEKEND else 0), monday + timedelta(7)


def _in_digits(match: regex.Match[str]) -> list[Days]:
    first, second, third = (int(each) for each in match.groups() if each)
    orders = [(first, second, third)] if match[1] else [(third, second, first), (third, first, second)]
    return [
        days for year, month, day in orders if month and day and year < 9999 for days in _in_years([year], month, day)
    ]


def _midnight(day: date, now: datetime) -> float:
    return datetime.combine(day, time(), now.tzinfo).timestamp()
