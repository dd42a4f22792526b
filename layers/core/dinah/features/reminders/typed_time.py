"""Reads the time that a person typed in /remind. Every word must be understood, and nothing doubtful is guessed.

The words of each language, from prompts/skills/reminders.toml, are first replaced by the names of their meanings.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from dinah.core.errors import Refused
from dinah.core.letters import folded
from dinah.features.reminders.timing import WEEKDAYS, WORKING_DAYS, When

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "h": 3600}
_DAYS = {"day": 1, "week": 7}
_REPEATS = {"day": "daily", "week": "weekly", "month": "monthly", "year": "yearly"}
_NAMED_DAYS = {"today": 0, "tomorrow": 1, "overmorrow": 2}
_MONTH, _WEEKDAY = "|".join(_MONTHS), "|".join(WEEKDAYS)
_AMOUNT = r"(\d{1,9}(?:\.\d{1,3})?) (second|minute|hour|h|day|week|month|year)"
_HOURS_AND_MINUTES = r"(\d{1,9}) (?:hour|h)(?: and)? (\d\d?) minute|(\d{1,9}) h (\d\d)"
_TOKEN = re.compile(r"^-|\d+(?:[:/.-]\d+)*|[^\W\d_]+|[^\s,.'’-]")
_MOST_WORDS = 16
_NO_ENDING = ("filler", "at", "in", "and", "every", "next", "1", "from")  # these more likely start the text
_UNREADABLE = "reminders.unreadable"


class TimeReader:
    def __init__(self, table: Mapping[str, str]) -> None:
        self._table = table
        self._meanings = {
            tuple(folded(phrase).split("_")): key.rpartition(".")[2].replace("_", " ")
            for key, phrases in table.items()
            if key.startswith("words.")
            for phrase in phrases.split()
        }
        self._longest = max(map(len, self._meanings))

    def read(self, typed: str, today: date, locale: str | None) -> When:
        """Raises Refused."""
        words = [word for word in self._words(typed) if word != "filler"]
        habits = {name: self._holds(name, locale) for name in ("day_first", "clock_of_24")}
        return _Reading(f" {' '.join(words)} ", today, **habits).when()

    def split(self, typed: str, today: date, locale: str | None) -> tuple[When, str]:
        """The longest start of a line that is a time, and the rest. Raises Refused."""
        words = typed.split()
        for count in range(min(len(words), _MOST_WORDS), 0, -1):
            start, rest = " ".join(words[:count]).rstrip(":"), words[count:]
            meanings = self._words(start)
            if not meanings or (rest and meanings[-1] in _NO_ENDING):
                continue
            try:
                when = self.read(start, today, locale)
            except Refused as refused:
                if refused.message_key != _UNREADABLE:
                    raise
                continue
            if rest and self._words(rest[0]) == ["every"]:  # it repeats in some way that could not be read
                break
            if when.repeat and self._names_an_end(rest):
                raise Refused("reminders.no_end")
            is_joined = len(rest) > 1 and folded(rest[0]) in self._table["joints"].split()
            return when, " ".join(rest[is_joined:])
        raise Refused(_UNREADABLE)

    def _names_an_end(self, rest: list[str]) -> bool:
        """As "until Friday" and "to 17:00" do, and "to stretch" does not."""
        first, second, *_ = [*(word for word in self._words(" ".join(rest[:3])) if word != "filler"), "?", "?"]
        return first == "until" and second not in ("?", "1")

    def _words(self, typed: str) -> list[str]:
        plain = re.sub(r"(?<=\d)t(?=\d)", " ", folded(typed))
        plain = re.sub(r"(?<=\d),(?=\d\s*[a-z])", ".", plain)  # 1,5 horas
        plain = re.sub(r"(?<=\d)(?:st|nd|rd|th|o)\b", " ordinal", plain)
        tokens = _TOKEN.findall(plain)
        words: list[str] = []
        while tokens:
            size = next((n for n in range(self._longest, 1, -1) if tuple(tokens[:n]) in self._meanings), 1)
            unknown = tokens[0] if tokens[0][0].isdecimal() or tokens[0] == "ordinal" else "?"
            words += self._meanings.get(tuple(tokens[:size]), unknown).split()
            tokens = tokens[size:]
        return words

    def _holds(self, habit: str, locale: str | None) -> bool:
        locale = (locale or "").lower()
        return not {locale, locale.partition("-")[0]}.isdisjoint(self._table[f"locales.{habit}"].split())


@dataclass
class _Reading:
    """Takes each part out of `left` as it is read."""

    left: str
    today: date
    day_first: bool
    clock_of_24: bool

    def __post_init__(self) -> None:
        self._doubt: Refused | None = None

    def when(self) -> When:
        self.left = re.sub(rf" every other (?=(?:hour|day|week|month|year|{_WEEKDAY}) )", " every 2 ", self.left)
        self.left = re.sub(r" every (?=(?:hour|minute) )", " every 1 ", self.left)
        self.left = re.sub(r" (\d+) in \1 (?=(?:minute|hour|h|day|week|month) )", r" every \1 ", self.left)  # de 8 em 8
        self.left = re.sub(r" (\d+) (?:hour|h) and (?:1 )?half ", r" \1.5 hour ", self.left)
        self.left = re.sub(r" (\d+) and (?:1 )?half (?=hour |day )", r" \1.5 ", self.left)
        self.left = re.sub(r" (?:1 )?half (?:1 )?hour ", " 30 minute ", self.left)
        fields = self._interval() or self._repeat()
        fields |= self._ahead(may_be_bare=not fields)
        fields |= self._date()
        if named := self._take("|".join(_NAMED_DAYS)):
            if "days_ahead" in fields:
                raise Refused(_UNREADABLE)
            fields["days_ahead"] = _NAMED_DAYS[named[0].strip()]
        when = self._with_clock(self._with_weekdays(When(**fields)))
        if set(self.left.split()) - {"at", "in", "and", "from"} or when == When():
            raise Refused(_UNREADABLE)
        if when.seconds_ahead is not None and (when.clock or when.day or when.weekdays):
            raise Refused(_UNREADABLE)
        if named and when.clock is None:
            raise Refused("reminders.no_time")
        if self._doubt:
            raise self._doubt
        return when

    def _take(self, pattern: str) -> re.Match[str] | None:
        if found := re.search(rf" (?:{pattern})(?= )", self.left):
            self.left = self.left[: found.start()] + self.left[found.end() :]
        return found

    def _interval(self) -> dict[str, Any]:
        if found := self._take(rf"every (?:{_HOURS_AND_MINUTES})"):
            hours, minutes = map(int, filter(None, found.groups()))
            fields = {"repeat": "minutely", "interval": hours * 60 + minutes}
        elif found := self._take(rf"every (\d{{1,3}})(?= (?:{_WEEKDAY}) )"):
            return {"repeat": "weekly", "interval": int(found[1])}
        elif not (found := self._take(rf"every {_AMOUNT}")):
            return {}
        elif found[2] in _SECONDS:
            fields = {"repeat": "minutely", "interval": round(float(found[1]) * _SECONDS[found[2]] / 60)}
        elif found[1].isdecimal():
            fields = {"repeat": _REPEATS[found[2]], "interval": int(found[1])}
        else:
            raise Refused(_UNREADABLE)
        if self._take("(?:every )?(?:workday|weekend)"):
            raise Refused("reminders.no_end")
        return fields

    def _repeat(self) -> dict[str, Any]:
        if self._take(r"(?:every )?workday"):
            return {"repeat": "weekly", "weekdays": WORKING_DAYS}
        if self._take(r"every weekend"):
            return {"repeat": "weekly", "weekdays": (5, 6)}
        if self._take(r"(?:every )?last day (?:every )?month|every month last day"):
            return {"repeat": "monthly", "day": 31}
        if self._take(r"every(?= (?:day \d{1,2}|\d{1,2} ordinal) (?!am |pm |h |hour |morning |night |afternoon ))"):
            self._take(r"(?:every )?month")  # "todo dia 5", "every 5th"
            return {"repeat": "yearly" if re.search(rf" ({_MONTH}) ", self.left) else "monthly"}
        if found := self._take(r"every (day|week|month|year)"):
            return {"repeat": _REPEATS[found[1]]}
        if self._take(r"every(?= (?:morning|afternoon|night) )"):
            return {"repeat": "daily"}
        if self._take(rf"every(?= (?:\d+ )?(?:{_MONTH}) )"):
            return {"repeat": "yearly"}
        is_weekly = False
        while self._take(rf"every(?= (?:{_WEEKDAY}) )"):
            is_weekly = True
        return {"repeat": "weekly"} if is_weekly else {}

    def _ahead(self, *, may_be_bare: bool) -> dict[str, Any]:
        run = rf"{_AMOUNT}(?:(?: and)? {_AMOUNT})*(?:(?<=h) \d\d(?![\d:]))?"
        if may_be_bare and (bare := re.fullmatch(r" (\d{1,2}) (h|hour)( \d\d)? ", self.left)):
            may_be_a_clock = self.clock_of_24 or (bare[2] == "h" and bare[3])
            if may_be_a_clock and 6 <= int(bare[1]) < 24:
                self._doubt = Refused("reminders.hours_or_clock", hours=int(bare[1]))
        is_all = may_be_bare and re.fullmatch(rf" {run} ", self.left)
        if not (found := self._take(run if is_all else rf"in {run}(?! am | pm )|{run} hence")):
            return {}
        seconds, days, months = 0.0, 0, 0
        for number, unit in re.findall(rf"{_AMOUNT}\b", found[0]):
            whole, part = divmod(float(number), 1)
            if unit in _SECONDS:
                seconds += float(number) * _SECONDS[unit]
            elif unit in _DAYS:
                days, seconds = days + int(whole) * _DAYS[unit], seconds + part * _DAYS[unit] * 86_400
            elif part:
                raise Refused(_UNREADABLE)
            else:
                months += int(whole) * (12 if unit == "year" else 1)
        if minutes := re.search(r" h (\d\d)(?: hence)?$", found[0]):
            seconds += int(minutes[1]) * 60
        is_in_days = days or months
        return {"seconds_ahead": (seconds or None) if is_in_days else seconds, "months_ahead": months} | (
            {"days_ahead": days} if days else {}
        )

    def _date(self) -> dict[str, Any]:
        year = r"(?: (\d{4}))?"
        if found := self._take(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)"):
            return {"year": int(found[1]), "month": int(found[2]), "day": int(found[3])}
        if found := self._take(r"(?:day )?(\d\d?)(?:/|[.-](?=\d\d?[.-]))(\d\d?)(?:[/.-](\d{4}|\d\d))?"):
            day, month = int(found[1]), int(found[2])
            if month > 12:
                day, month = month, day
            elif day <= 12 and day != month and not self.day_first:
                self._doubt = Refused("reminders.day_or_month")
            return {"day": day, "month": month, "year": found[3] and int(found[3]) + 2000 * (len(found[3]) == 2)}
        if found := self._take(rf"({_MONTH}) (\d\d?)(?: ordinal)?(?! am | pm | h ){year}"):
            month_name, day_typed = found[1], found[2]
        elif found := self._take(rf"(?:day )?(\d\d?)(?: ordinal)? ({_MONTH}){year}"):
            day_typed, month_name = found[1], found[2]
        else:
            found = self._take(r"day (\d\d?)(?: ordinal)?|(\d\d?) ordinal")
            return {"day": int(found[1] or found[2])} if found else {}
        return {
            "day": int(day_typed),
            "month": _MONTHS.index(month_name) + 1,
            "year": int(found[3]) if found[3] else None,
        }

    def _with_weekdays(self, when: When) -> When:
        named = set()
        if span := self._take(rf"({_WEEKDAY}) (?:until|1) ({_WEEKDAY})"):  # Portuguese "a" is read as English "a"
            first, last = WEEKDAYS.index(span[1]), WEEKDAYS.index(span[2])
            named = {(first + step) % 7 for step in range((last - first) % 7 + 1)}
            when = replace(when, repeat=when.repeat or "weekly")
        while found := self._take(_WEEKDAY):
            named.add(WEEKDAYS.index(found[0].strip()))
        if len(named) == 1 and when == When() and self._take("next"):
            days = (min(named) - self.today.weekday() - 1) % 7 + 1
            if min(named) > self.today.weekday():  # to some it is this week's, and to others the one after
                self._doubt = Refused("reminders.which_week")
            when = replace(when, days_ahead=days)
        return replace(when, weekdays=tuple(sorted({*named, *when.weekdays})))

    def _with_clock(self, when: When) -> When:
        period = found[0].strip() if (found := self._take("am|pm|morning|afternoon|night")) else ""
        if period in ("am", "pm"):
            self._take("morning" if period == "am" else "afternoon|night")  # "tonight at 8pm"
        elif period and (found := self._take("am|pm")):
            period = found[0].strip()
        if found := self._take(r"(noon|midnight)( and half)?"):
            hour, minute, is_plain = 12, 30 * bool(found[2]), True
            period = "pm" if found[1] == "noon" else "night"
        elif found := self._take(
            r"(\d\d?)(?:[:.](\d\d)(?::00)?(?: h| hour)?|( h| hour)(?: (\d\d)(?: minute)?)?)?( oclock)?( and half)?"
        ):
            hour, minute = int(found[1]), int(found[2] or found[4] or 30 * bool(found[6]))
            is_of_24 = found[3] or (found[2] and (self.clock_of_24 or hour > 6))
            is_plain = bool(period or is_of_24 or hour > 12 or found[1].startswith("0"))
        else:
            if period and when != When():
                self._doubt = Refused("reminders.no_time")
            return when
        if not is_plain:
            self._doubt = Refused("reminders.am_or_pm", hour=hour)
        return self._in_period(when, hour, minute, period)

    def _in_period(self, when: When, hour: int, minute: int, period: str) -> When:
        if period == "night" and hour % 12 < 6 and hour <= 12:
            if when.days_ahead == 0:  # tonight's small hours are tomorrow's
                when = replace(when, days_ahead=None)
            elif when.days_ahead or when.day or when.weekdays:
                self._doubt = Refused("reminders.which_night")
            period = "am"
        if period in ("am", "morning"):
            if hour > 12:
                self._doubt = Refused("reminders.no_such_time")
            hour %= 12
        elif period and hour < 12:
            hour += 12
        return replace(when, clock=(hour, minute))
