"""Dates as pages and people write them. Numbers are read day first, as in Brazil."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from dinah.features.campus.vocabulary import CampusVocabulary

MAX_SPAN_DAYS = 31
DAYS = "§"
_MONTHS = (
    "jan(?:eiro|uary)?", "fev(?:ereiro)?|feb(?:ruary)?", "mar(?:co|ch)?", "abr(?:il)?|apr(?:il)?", "maio?|may",
    "jun(?:ho|e)?", "jul(?:ho|y)?", "ago(?:sto)?|aug(?:ust)?", "set(?:embro)?|sep(?:t|tember)?",
    "out(?:ubro)?|oct(?:ober)?", "nov(?:embro|ember)?", "dez(?:embro)?|dec(?:ember)?",
)  # fmt: skip
_MONTH = "|".join(_MONTHS)
_FORMS = tuple(
    re.compile(rf"(?<![\w/]){form}(?![\w/])")
    for form in (
        r"(?P<year>\d{4})-(?P<month>\d\d?)-(?P<day>\d\d?)",
        r"(?P<day>\d\d?)[.-](?P<month>\d\d?)[.-](?P<year>\d{4})",
        r"(?P<day>\d\d?)/(?P<month>\d\d?)(?:/(?P<year>\d{4}|\d\d))?",
        rf"(?P<day>\d\d?)(?:o|st|nd|rd|th)?(?: de | of |[ /])(?P<month>{_MONTH})"
        r"(?:(?: de |\.?,? |/)(?P<year>\d{4}))?",
        rf"(?P<month>{_MONTH})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?(?:,? (?P<year>\d{{4}}))?",
    )
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_OFFSETS = {"day_after_tomorrow": 2, "tomorrow": 1, "yesterday": -1, "today": 0}
_QUALIFIERS = ("until", "next")  # about days only beside one: "my next class" names none
# A phrase comes before those that it holds: "the day after tomorrow" holds "tomorrow".
_KINDS = ("next_days", "in_days", "day_of_month", *_OFFSETS, *_WEEKDAYS, "weekend", "next_week", "month", "week")


@dataclass(frozen=True)
class WrittenDate:
    """A date in a text."""

    day: date | None
    """None for one that does not exist, such as 31/02."""
    start: int
    end: int
    has_year: bool


@dataclass(frozen=True)
class DayRange:
    first: date
    last: date

    @classmethod
    def of(cls, first: date, days: int = 1) -> "DayRange":
        return cls(first, first + timedelta(days - 1))

    def __iter__(self) -> Iterator[date]:
        return (self.first + timedelta(offset) for offset in range((self.last - self.first).days + 1))

    def __str__(self) -> str:
        """In a form that `read_span` reads back."""
        return f"{self.first}" if self.first == self.last else f"{self.first} to {self.last}"


def dates_in(words: str, today: date) -> list[WrittenDate]:
    """In folded text. A date with no year is the one nearest to today."""
    found = []
    for form in _FORMS:
        for match in form.finditer(words):
            found.append(WrittenDate(_date(match, today), match.start(), match.end(), bool(match["year"])))
        words = form.sub(lambda match: "_" * len(match[0]), words)
    return sorted(found, key=lambda each: each.start)


def _date(match: re.Match[str], today: date) -> date | None:
    named = (number for number, name in enumerate(_MONTHS, 1) if re.fullmatch(name, match["month"]))
    month = next(named, 0) or int(match["month"])
    given = int(match["year"]) + (2000 if len(match["year"]) == 2 else 0) if match["year"] else None
    dates = []
    for year in range(today.year - 1, today.year + 2) if given is None else [given]:
        with suppress(ValueError):
            dates.append(date(year, month, int(match["day"])))
    return min((each for each in dates if 1970 <= each.year < 9000), key=lambda each: abs(each - today), default=None)


def split_days(words: str, vocabulary: CampusVocabulary) -> tuple[dict[str, list[str]], str]:
    """The phrases about days in folded text, by kind in order of mention, and the text with DAYS in place of each."""
    phrases: dict[str, list[str]] = {}
    whole = words
    named = [(kind, vocabulary[f"when.{kind}"]) for kind in (*_KINDS, *_QUALIFIERS)]
    for kind, pattern in [("written", form) for form in _FORMS] + named:
        if (found := [match[0] for match in pattern.finditer(words)]) and (phrases or kind not in _QUALIFIERS):
            phrases.setdefault(kind, []).extend(found)
            words = pattern.sub(DAYS, words)
    return dict(sorted(phrases.items(), key=lambda each: whole.find(each[1][0]))), words


def read_span(words: str, today: date, vocabulary: CampusVocabulary) -> DayRange | None:
    """The days that folded text names, or None if it says anything else. Raises ValueError as `span_of` does."""
    phrases, rest = split_days(words, vocabulary)
    is_understood = phrases and not re.search(r"\w", vocabulary["when.joining"].sub("", rest.replace(DAYS, " ")))
    return span_of(phrases, today) if is_understood else None


def span_of(phrases: dict[str, list[str]], today: date) -> DayRange:
    """Raises ValueError for a date that can't be, too many days, or phrases that disagree."""
    days = _single_days(phrases, today)
    stretches = list(_stretches(phrases, today))
    span = DayRange(min(days), max(days)) if days else min(stretches, key=lambda each: each.last - each.first)
    # "Friday next week" narrows the week, and "today and this week" does not.
    narrows = phrases.keys().isdisjoint(_OFFSETS)
    if not all(narrows and each.first <= span.first and span.last <= each.last for each in stretches):
        raise ValueError("the phrases disagree")
    if "until" in phrases and len(days) < 2:
        span = DayRange(today, span.last)
    if not 0 <= (span.last - span.first).days < MAX_SPAN_DAYS:
        raise ValueError("too many days")
    return span


def week_of(today: date) -> DayRange:
    """To Sunday. On a Sunday, the week ahead is meant."""
    return DayRange.of(today, 8) if today.weekday() == 6 else DayRange.of(today - timedelta(today.weekday()), 7)


def _single_days(phrases: dict[str, list[str]], today: date) -> list[date]:
    found = [each.day for each in dates_in(" , ".join(phrases.get("written", ())), today)]
    start = today  # each day comes after the one named before it: Monday to Friday is never Friday to Monday
    for number in map(_number, phrases.get("day_of_month", ())):
        found.append(next((each for each in DayRange.of(start, 62) if each.day == number), None))
        start = found[-1] or start
    if None in found:
        raise ValueError("no such date")
    days = [each for each in found if each]
    # In "friday 21/08" the weekday is that date's.
    dated = {each.weekday() for each in days}
    weekdays = [_WEEKDAYS.index(name) for name in phrases if name in _WEEKDAYS]
    days += [today + timedelta(_number(each)) for each in phrases.get("in_days", ())]
    days += [today + timedelta(offset) for kind, offset in _OFFSETS.items() if kind in phrases]
    start = today + timedelta(7 - today.weekday() if "next_week" in phrases else "next" in phrases)
    for number in (each for each in weekdays if each not in dated):
        days.append(start + timedelta((number - start.weekday()) % 7))
        start = start if "next_week" in phrases else days[-1]
    return days


def _stretches(phrases: dict[str, list[str]], today: date) -> Iterator[DayRange]:
    next_monday = today + timedelta(7 - today.weekday())
    yield from (DayRange.of(today, _number(each) + 1) for each in phrases.get("next_days", ()))
    if "next" in phrases and ("month" in phrases or "week" in phrases):
        raise ValueError("not this one")
    if "weekend" in phrases:
        saturday = next_monday - timedelta(2)
        yield DayRange.of(saturday + timedelta(7 * ("next" in phrases and saturday <= today)), 2)
    if "next_week" in phrases:
        yield DayRange.of(next_monday, 7)
    if "month" in phrases:
        yield DayRange(today, max(each for each in DayRange.of(today, 31) if each.month == today.month))
    if "week" in phrases:
        yield week_of(today)


def _number(phrase: str) -> int:
    return int(re.sub(r"\D", "", phrase))
