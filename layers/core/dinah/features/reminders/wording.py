"""Reminders in words, for one language and one place."""

from collections.abc import Sequence
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from dinah.core.messages import Say
from dinah.core.text import code_span
from dinah.core.turns import DM
from dinah.core.zones import zone_label
from dinah.features.reminders.reminder import Reminder
from dinah.features.reminders.timing import WORKING_DAYS, Pattern

_LISTED_CHARACTERS = 80
_SHORTEST_MONTH = 28


@dataclass(frozen=True)
class Wording:
    say: Say
    place: str

    def confirmation(self, reminder: Reminder) -> str:
        values = {"time": self._time(reminder), "text": code_span(reminder.text)}
        if reminder.pattern:
            first = self.say("set_repeating", repeats=self._repeats(reminder.pattern), **values)
        else:
            first = self.say("set", **values)
        return f"{first}\n{self.say('comes_in_private' if reminder.place == DM else 'comes_here', code=reminder.code)}"

    def listing(self, reminders: Sequence[Reminder]) -> str:
        """In a channel it ends alike whether or not there are others, so that it tells nothing of them."""
        where = "" if self.place == DM else "_here"
        heading = self.say(f"list{where}" if reminders else f"none{where}")
        return "\n".join([heading, *map(self.line, reminders), *([self.say("see_all")] if where else [])])

    def cancellation(self, reminders: Sequence[Reminder]) -> str:
        return "\n".join([self.say("cancelled"), *map(self.line, reminders)])

    def line(self, reminder: Reminder) -> str:
        repeats = f", {self._repeats(reminder.pattern)}" if reminder.pattern else ""
        return f"- `{reminder.code}` {self._time(reminder)}{repeats}: {code_span(reminder.text, _LISTED_CHARACTERS)}"

    def arrival(self, reminder: Reminder, *, is_late: bool) -> str:
        lines = [
            self.say("due", text=code_span(reminder.text)),
            self.say("late", time=self._time(reminder)) if is_late else "",
            self.say("to_stop", code=reminder.code) if reminder.pattern else "",
        ]
        return "\n".join(filter(None, lines))

    def _time(self, reminder: Reminder) -> str:
        """A channel is shown only the offset, since a zone's name says where someone lives."""
        local = reminder.at.astimezone(reminder.zone)
        offset = f"{local:%z}"
        zone = f"UTC{offset[0]}{int(offset[1:3])}:{offset[3:5]}".removesuffix(":00").removesuffix("+0")
        if self.place == DM and isinstance(reminder.zone, ZoneInfo):
            zone = zone_label(reminder.zone.key)
        day = {"weekday": self._name("weekdays", local.weekday()), "month": self._name("months", local.month - 1)}
        return self.say("time", **day, day=local.day, year=local.year, clock=f"{local:%H:%M}", zone=zone)

    def _repeats(self, pattern: Pattern) -> str:
        if pattern.repeat == "minutely":
            hours, minutes = divmod(pattern.interval, 60)
            key = "minutes" if minutes else "hours" if hours > 1 else "hour"
            return self.say(f"every.{key}", count=pattern.interval if minutes else hours)
        key = "every.working_day" if tuple(pattern.weekdays) == WORKING_DAYS else f"every.{pattern.repeat}"
        month = self._name("months", pattern.month - 1) if pattern.month else ""
        words = self.say(
            f"every.spaced_{pattern.repeat}" if pattern.interval > 1 else key,
            count=pattern.interval,
            weekdays=", ".join(self._name("weekdays", each) for each in pattern.weekdays),
            day=pattern.day,
            month=month,
            clock=f"{pattern.hour:02}:{pattern.minute:02}",
        )
        may_be_missing = (pattern.day or 0) > _SHORTEST_MONTH and pattern.month in (None, 2)
        return f"{words} {self.say('every.or_last_day')}" if may_be_missing else words

    def _name(self, key: str, index: int) -> str:
        return self.say(key).split()[index]
