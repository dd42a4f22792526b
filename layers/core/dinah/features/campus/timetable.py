"""SIGAA's timetable codes: `35T34` is Tuesday and Thursday, afternoon slots 3 and 4."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, time
from itertools import groupby

from dinah.features.campus.settings import Slots

SHIFTS = "MTN"
_DATE = r"(\d{1,2})/(\d{1,2})/(\d{4})"
_TOKEN = re.compile(
    rf"(?P<days>[1-7]+)(?P<shift>[MTN])(?P<slots>\d+)\b|(?P<range>\(\s*{_DATE}(?:\s*[-–—a]\s*{_DATE})?\s*\))|[^\s*]",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Meeting:
    weekdays: tuple[int, ...]
    """Monday is 0."""
    shift: str
    slots: tuple[int, ...]
    first: date | None = None
    last: date | None = None

    def is_on(self, day: date) -> bool:
        return day.weekday() in self.weekdays and (self.first or day) <= day <= (self.last or day)

    def hours(self, times: Slots) -> list[tuple[time, time]] | None:
        """One stretch for each run of slots. None unless the time of every slot is known."""
        if any(f"{self.shift}{slot}" not in times for slot in self.slots):
            return None
        runs = ([slot for _, slot in run] for _, run in groupby(enumerate(self.slots), lambda each: each[1] - each[0]))
        return [(times[f"{self.shift}{run[0]}"][0], times[f"{self.shift}{run[-1]}"][1]) for run in runs]


def decode(text: str) -> list[Meeting] | None:
    """No meetings for a class that has no time yet ("A definir"). None if any part is not understood."""
    if not any(map(str.isdigit, text)):
        return []
    try:
        return [meeting for group in re.split("[,;]", text) for meeting in _group(group)]
    except ValueError:
        return None


def _group(text: str) -> Iterator[Meeting]:
    """A range of dates applies to the codes that stand before it."""
    waiting: list[Meeting] = []
    for token in _TOKEN.finditer(text):
        if token["days"]:
            weekdays = sorted({(int(digit) - 2) % 7 for digit in token["days"]})
            slots = sorted(set(map(int, token["slots"])))
            waiting.append(Meeting(tuple(weekdays), token["shift"].upper(), tuple(slots)))
        elif token["range"] and waiting:
            dates = [date(*map(int, reversed(each))) for each in re.findall(_DATE, token["range"])]
            if dates[0] > dates[-1]:
                raise ValueError("the dates run backwards")
            yield from (replace(meeting, first=dates[0], last=dates[-1]) for meeting in waiting)
            waiting = []
        else:
            raise ValueError("not a timetable code")
    yield from waiting
