"""From a time as it was asked for to an instant, and from one instant to the next."""

from calendar import monthrange
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Literal

from dinah.core.errors import Refused

MAX_YEARS = 5
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
WORKING_DAYS = (0, 1, 2, 3, 4)
_MOST_DAYS = MAX_YEARS * 366
_LEAP_YEAR = 2000

Repeat = Literal["daily", "weekly", "monthly", "yearly"]


@dataclass(frozen=True, kw_only=True)
class Pattern:
    """A time on the wall clock, on the days that fit."""

    hour: int
    minute: int
    repeat: Repeat | None = None
    weekdays: Sequence[int] = ()
    day: int | None = None
    month: int | None = None

    def next_after(self, moment: datetime, zone: tzinfo, start: date = date.min) -> datetime:
        """Raises Refused if there is none within the limit."""
        first = max(moment.astimezone(zone).date() - timedelta(days=1), start)
        instants = (self.on(day, zone) for day in _days_from(first) if self.fits(day))
        if found := next((each for each in instants if each > moment), None):
            return found
        raise Refused("reminders.too_far", years=MAX_YEARS)

    def on(self, day: date, zone: tzinfo) -> datetime:
        """A time that the clocks skip comes that much later, and one that they repeat comes the first time."""
        return datetime.combine(day, time(self.hour, self.minute), zone).astimezone(UTC)

    def fits(self, day: date) -> bool:
        """What repeats on a day that a month lacks comes on that month's last day."""
        wanted = self.day and self.repeat and min(self.day, monthrange(day.year, day.month)[1])
        is_its_day = (wanted or self.day) in (None, day.day) and self.month in (None, day.month)
        return is_its_day and (not self.weekdays or day.weekday() in self.weekdays)


@dataclass(frozen=True, kw_only=True)
class When:
    """What was said of the time, by the model or in a command. Whatever was not said is empty."""

    seconds_ahead: float | None = None
    days_ahead: int | None = None
    months_ahead: int = 0
    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekdays: Sequence[int] = ()
    clock: tuple[int, int] | None = None
    repeat: Repeat | None = None

    @property
    def needs_zone(self) -> bool:
        return replace(self, seconds_ahead=None, days_ahead=None, months_ahead=0) != When()

    def resolved(self, now: datetime, zone: tzinfo) -> tuple[datetime, Pattern | None]:
        """The first instant, and the pattern if it repeats. Raises Refused."""
        seconds, days = self.seconds_ahead or 0, self.days_ahead or 0
        if seconds / 86_400 + days + self.months_ahead * 30.5 > _MOST_DAYS:
            raise Refused("reminders.too_far", years=MAX_YEARS)
        at, pattern = self._from_now(now, zone) if self.clock is None else self._on_the_clock(self.clock, now, zone)
        if at <= now:
            raise Refused("reminders.past", time=f"{at.astimezone(zone):%Y-%m-%d %H:%M}")
        if at - now > timedelta(days=_MOST_DAYS):
            raise Refused("reminders.too_far", years=MAX_YEARS)
        return at, pattern if self.repeat else None

    def _from_now(self, now: datetime, zone: tzinfo) -> tuple[datetime, Pattern]:
        is_ahead = self.seconds_ahead is not None or self.days_ahead or self.months_ahead
        if not is_ahead or self.day or self.weekdays:
            raise Refused("reminders.no_time")
        local = now.astimezone(zone)
        if self.days_ahead or self.months_ahead:  # days go by the wall clock, and hours by the time that passes
            local = datetime.combine(self._day_ahead(local.date()), local.time(), zone)
        at = local.astimezone(UTC) + timedelta(seconds=self.seconds_ahead or 0)
        local = at.astimezone(zone)
        pattern = self._starting(local.date(), (local.hour, local.minute))
        return at, pattern

    def _on_the_clock(self, clock: tuple[int, int], now: datetime, zone: tzinfo) -> tuple[datetime, Pattern]:
        if self.seconds_ahead is not None or (len(self.weekdays) > 1 and not self.repeat):
            raise Refused("reminders.two_times")
        if not (0 <= clock[0] < 24 and 0 <= clock[1] < 60):
            raise Refused("reminders.no_such_time")
        if (start := self._date(now.astimezone(zone).date())) is None:
            return self._at_the_next(clock, now, zone)
        pattern = self._starting(start, clock)
        if self.repeat:
            return pattern.next_after(now, zone, start), pattern
        if self.weekdays and start.weekday() not in self.weekdays:
            raise Refused("reminders.wrong_weekday", date=start.isoformat())
        return pattern.on(start, zone), pattern

    def _at_the_next(self, clock: tuple[int, int], now: datetime, zone: tzinfo) -> tuple[datetime, Pattern]:
        known = {None: True, "daily": True, "weekly": self.weekdays, "monthly": self.day, "yearly": self.month}
        if not known[self.repeat]:
            raise Refused("reminders.no_day")
        if self.repeat and self.weekdays and (self.day or self.repeat == "monthly"):
            raise Refused("reminders.two_times")
        pattern = Pattern(hour=clock[0], minute=clock[1], repeat=self.repeat, day=self.day, month=self.month)
        if self.day is None:
            pattern = replace(pattern, weekdays=self.weekdays, repeat="weekly" if self.weekdays else self.repeat)
            return pattern.next_after(now, zone), pattern
        at = pattern.next_after(now, zone)
        start = at.astimezone(zone).date()
        if self.weekdays and start.weekday() not in self.weekdays:
            raise Refused("reminders.wrong_weekday", date=start.isoformat())
        return at, replace(self._starting(start, clock), day=self.day if self.repeat != "daily" else None)

    def _date(self, today: date) -> date | None:
        """None unless one whole date was named."""
        if self.days_ahead is not None or self.months_ahead:
            if self.day is not None:
                raise Refused("reminders.two_times")
            return self._day_ahead(today)
        if self.day is None:
            return None
        try:
            named = date(
                _LEAP_YEAR if self.year is None else self.year, 1 if self.month is None else self.month, self.day
            )
        except ValueError:
            raise Refused("reminders.no_such_date") from None
        if self.year and abs(self.year - today.year) > MAX_YEARS + 1:
            if self.year > today.year:
                raise Refused("reminders.too_far", years=MAX_YEARS)
            if not self.repeat:
                raise Refused("reminders.past", time=named.isoformat())
        return named if self.year else None

    def _day_ahead(self, today: date) -> date:
        year, month = divmod(today.year * 12 + today.month - 1 + self.months_ahead, 12)
        day = date(year, month + 1, min(today.day, monthrange(year, month + 1)[1]))
        return day + timedelta(days=self.days_ahead or 0)

    def _starting(self, start: date, clock: tuple[int, int]) -> Pattern:
        """The pattern that has its first time on that date."""
        is_weekly = self.repeat == "weekly" or (self.repeat == "daily" and self.weekdays)
        return Pattern(
            hour=clock[0],
            minute=clock[1],
            repeat="weekly" if is_weekly else self.repeat,
            weekdays=(self.weekdays or (start.weekday(),)) if is_weekly else (),
            day=start.day if self.repeat in ("monthly", "yearly") else None,
            month=start.month if self.repeat == "yearly" else None,
        )


def _days_from(first: date) -> Iterator[date]:
    return (first + timedelta(days=count) for count in range(_MOST_DAYS))
