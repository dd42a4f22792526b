"""From a time as it was asked for to an instant, and from one instant to the next."""

from calendar import monthrange
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Literal

from dinah.core.errors import Refused

MAX_YEARS = 5
LEAST_INTERVAL_MINUTES = 30
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
WORKING_DAYS = (0, 1, 2, 3, 4)
_MOST_DAYS = MAX_YEARS * 366
_LEAP_YEAR = 2000

_DAYS_IN = {"minutely": 1 / 1440, "daily": 1, "weekly": 7, "monthly": 30.4, "yearly": 365}

Repeat = Literal["minutely", "daily", "weekly", "monthly", "yearly"]


@dataclass(frozen=True, kw_only=True)
class Pattern:
    """A time on the wall clock, on the days that fit. One that is `minutely` goes by the time that passes instead."""

    hour: int
    minute: int
    repeat: Repeat | None = None
    weekdays: Sequence[int] = ()
    day: int | None = None
    month: int | None = None
    interval: int = 1
    """So many minutes, days, weeks, months or years lie between two times."""

    def first_after(self, moment: datetime, zone: tzinfo, start: date = date.min) -> datetime:
        """Raises Refused if there is none within the limit."""
        first = max(moment.astimezone(zone).date() - timedelta(days=1), start)
        return self._earliest(_days_from(first), moment, zone)

    def following(self, last: datetime, now: datetime, zone: tzinfo) -> datetime:
        """The first time after both, in step with `last`, which is one of its times."""
        moment = max(last, now)
        if self.repeat == "minutely":
            step = timedelta(minutes=self.interval)
            return last.astimezone(UTC) + ((moment - last) // step + 1) * step
        # A time that the clocks skipped may have come on the next day.
        period = self._period((last.astimezone(zone) - timedelta(hours=self.hour, minutes=self.minute)).date())
        days = _days_from(moment.astimezone(zone).date() - timedelta(days=1))
        return self._earliest((day for day in days if (self._period(day) - period) % self.interval == 0), moment, zone)

    def on(self, day: date, zone: tzinfo) -> datetime:
        """A time that the clocks skip comes that much later, and one that they repeat comes the first time."""
        return datetime.combine(day, time(self.hour, self.minute), zone).astimezone(UTC)

    def fits(self, day: date) -> bool:
        """What repeats on a day that a month lacks comes on that month's last day."""
        wanted = self.day and self.repeat and min(self.day, monthrange(day.year, day.month)[1])
        is_its_day = (wanted or self.day) in (None, day.day) and self.month in (None, day.month)
        return is_its_day and (not self.weekdays or day.weekday() in self.weekdays)

    def _earliest(self, days: Iterator[date], moment: datetime, zone: tzinfo) -> datetime:
        instants = (self.on(day, zone) for day in days if self.fits(day))
        if found := next((each for each in instants if each > moment), None):
            return found
        raise Refused("reminders.too_far", years=MAX_YEARS)

    def _period(self, day: date) -> int:
        """The number of its day, week, month or year. Weeks start on Monday."""
        numbers = {"weekly": (day.toordinal() - 1) // 7, "monthly": day.year * 12 + day.month, "yearly": day.year}
        return numbers.get(self.repeat or "", day.toordinal())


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
    interval: int = 1

    @property
    def needs_zone(self) -> bool:
        first = self._first if self.repeat == "minutely" else self
        return replace(first, seconds_ahead=None, days_ahead=None, months_ahead=0) != When()

    def resolved(self, now: datetime, zone: tzinfo) -> tuple[datetime, Pattern | None]:
        """The first instant, and the pattern if it repeats. Raises Refused."""
        self._check_interval()
        if self.repeat == "minutely":
            at, _ = self._first.resolved(now, zone)
            local = at.astimezone(zone)
            return at, Pattern(hour=local.hour, minute=local.minute, repeat="minutely", interval=self.interval)
        seconds, days = self.seconds_ahead or 0, self.days_ahead or 0
        if seconds / 86_400 + days + self.months_ahead * 30.5 > _MOST_DAYS:
            raise Refused("reminders.too_far", years=MAX_YEARS)
        at, pattern = self._from_now(now, zone) if self.clock is None else self._on_the_clock(self.clock, now, zone)
        if at <= now:
            raise Refused("reminders.past", time=f"{at.astimezone(zone):%Y-%m-%d %H:%M}")
        if at - now > timedelta(days=_MOST_DAYS):
            raise Refused("reminders.too_far", years=MAX_YEARS)
        return at, replace(pattern, interval=self.interval) if self.repeat else None

    @property
    def _first(self) -> "When":
        """Of one that is `minutely`. If no start was named, it is one interval from now."""
        once = replace(self, repeat=None, interval=1)
        return When(seconds_ahead=self.interval * 60) if once == When() else once

    def _check_interval(self) -> None:
        if self.interval < (LEAST_INTERVAL_MINUTES if self.repeat == "minutely" else 1):
            raise Refused("reminders.too_often", minutes=LEAST_INTERVAL_MINUTES)
        if self.repeat and self.interval * _DAYS_IN[self.repeat] > MAX_YEARS * 365:
            raise Refused("reminders.too_far", years=MAX_YEARS)
        most_weekdays = {"minutely": 1, "daily": 0 if self.interval > 1 else 7}  # one may name the first time
        if len(self.weekdays) > most_weekdays.get(self.repeat or "", 7):
            raise Refused("reminders.no_end")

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
            return pattern.first_after(now, zone, start), pattern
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
            return pattern.first_after(now, zone), pattern
        at = pattern.first_after(now, zone)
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
