"""Gives one method part of the time, so that another can be tried when it hangs or gives up.

A share is counted in processor time: a method that only waits for a core, as beside a local model, is not hanging.
"""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

Value = TypeVar("Value")

_REPEAT_SECONDS = 0.2  # an alarm may come before the processor time is used, or be swallowed by a library
_MOST_OF_THE_CLOCK = 2 / 3  # however busy the machine, the next method gets the rest
_SECONDS_WITH_NO_END = 60


class TimeLimitReached(BaseException):
    """Not an Exception, which SymPy would catch in many places."""


class _End(NamedTuple):
    clock: float
    processor: float

    @property
    def seconds_left(self) -> float:
        return min(self.clock - time.monotonic(), self.processor - time.process_time())


_ends: list[_End] = []
_cut_short: list[float] = []


@contextmanager
def noting_cuts() -> Iterator[list[float]]:
    """The shares of the methods inside it that ran out of time, and so proved nothing."""
    _cut_short.clear()
    yield _cut_short


@contextmanager
def at_most(seconds: float, processor_seconds: float | None = None) -> Iterator[None]:
    signal.signal(signal.SIGALRM, _on_alarm)
    depth = len(_ends)
    try:
        working = seconds if processor_seconds is None else processor_seconds
        _ends.append(_End(time.monotonic() + seconds, time.process_time() + working))
        _set_timer()
        yield
    finally:
        del _ends[depth:]
        _set_timer()


def attempt(method: Callable[[], Value], share: float = 0.35) -> Value | None:
    """What the method gives within that share of the time left, or None."""
    on_the_clock = _ends[-1].clock - time.monotonic() if _ends else _SECONDS_WITH_NO_END
    try:
        with at_most(_MOST_OF_THE_CLOCK * on_the_clock, share * _seconds_left()):
            return method()
    except (TimeLimitReached, Exception) as error:  # SymPy has many ways of giving up
        if _seconds_left() <= 0:
            raise TimeLimitReached from None
        if isinstance(error, TimeLimitReached):
            _cut_short.append(share)
        return None


def _seconds_left() -> float:
    return min((each.seconds_left for each in _ends), default=_SECONDS_WITH_NO_END)


def _set_timer() -> None:
    signal.setitimer(signal.ITIMER_REAL, max(_seconds_left(), 0.001) if _ends else 0, _REPEAT_SECONDS)


def _on_alarm(_signal: int, _frame: object) -> None:
    if _seconds_left() <= 0:
        raise TimeLimitReached
