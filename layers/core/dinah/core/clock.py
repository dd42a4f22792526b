"""Time, passed in so that tests and simulations can move it."""

import math
import time
from dataclasses import dataclass
from datetime import UTC, datetime


class Clock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    def monotonic(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


@dataclass(frozen=True)
class Deadline:
    clock: Clock
    ends_at: float

    @classmethod
    def after(cls, seconds: float, clock: Clock) -> "Deadline":
        return cls(clock, clock.monotonic() + seconds)

    @classmethod
    def never(cls, clock: Clock) -> "Deadline":
        return cls(clock, math.inf)

    @property
    def remaining(self) -> float:
        return max(0.0, self.ends_at - self.clock.monotonic())

    def within(self, seconds: float) -> "Deadline":
        """This deadline, or `seconds` from now if that comes first."""
        return Deadline.after(min(seconds, self.remaining), self.clock)


def read_time(given: object) -> datetime | None:
    """From a datetime or ISO 8601 text. None for anything else, and for a year that arithmetic could overflow from."""
    try:
        moment = datetime.fromisoformat(given.strip().upper()) if isinstance(given, str) else given
    except ValueError:
        return None
    return moment if isinstance(moment, datetime) and 1970 <= moment.year < 9000 else None
