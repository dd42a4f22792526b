"""Holds one model's calls to as many at once as its provider turns out to take."""

import math
import threading
from bisect import insort
from collections.abc import Iterator
from contextlib import contextmanager

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import ModelError, ModelFailure
from dinah.core.waiting import waiting

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.5, 8.0
_REMEMBERED_SECONDS = 120.0
_A_CROWD = 8


class NoRoom(ModelError):
    """The call was not made."""

    def __init__(self) -> None:
        super().__init__(ModelFailure.BUSY)


class Throttle:
    """A refusal pauses all calls and lowers the limit to those that are still running. Each answer raises it by one."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._changed = threading.Condition()
        self._line: list[float] = []
        self._running = 0
        self._limit = math.inf
        self._pause = 0.0
        self._paused_until = self.answered_at = -math.inf

    @property
    def limit(self) -> float:
        return self._limit if self._clock.monotonic() < self._paused_until + _REMEMBERED_SECONDS else math.inf

    @property
    def seconds_paused(self) -> float:
        return max(self._paused_until - self._clock.monotonic(), 0)

    @contextmanager
    def place(self, since: float, deadline: Deadline) -> Iterator[None]:
        """For one attempt. Whoever has been trying `since` longest goes first. Raises NoRoom at the deadline."""
        self._enter(since, deadline)
        started, is_crowded = self._clock.monotonic(), self._running > _A_CROWD
        try:
            yield
        except ModelError as error:
            if error.failure is ModelFailure.BUSY:
                self._slow_down(error.retry_after)
            # A server that answers one call at a time refuses nobody, and lets a crowd time out.
            elif error.failure is ModelFailure.TIMEOUT and is_crowded and self.answered_at > started:
                self._slow_down(0)
                raise ModelError(ModelFailure.BUSY) from error
            raise
        else:
            with self._changed:
                self._limit, self._pause, self.answered_at = self._limit + 1, 0.0, self._clock.monotonic()
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def _enter(self, since: float, deadline: Deadline) -> None:
        with self._changed:
            insort(self._line, since)
            try:
                while self.seconds_paused or self._running + self._line.index(since) >= self.limit:
                    if self.seconds_paused >= deadline.remaining:
                        raise NoRoom
                    with waiting():
                        self._wait(deadline)
                self._running += 1
            finally:
                self._line.remove(since)

    def _wait(self, deadline: Deadline) -> None:
        if not (seconds := self.seconds_paused):
            self._changed.wait(min(deadline.remaining, 1))
            return
        self._changed.release()
        try:
            self._clock.sleep(seconds)
        finally:
            self._changed.acquire()

    def _slow_down(self, asked_for: float) -> None:
        with self._changed:
            self._limit = max(min(self.limit, self._running - 1), 1)
            if not self.seconds_paused:  # calls that were refused together count once
                self._pause = max(2 * self._pause, _SHORTEST_PAUSE)
            self._pause = min(self._pause, _LONGEST_PAUSE)
            # A longer wait may be meant for that request's size alone, so only its own caller keeps it.
            seconds = max(min(asked_for, _LONGEST_PAUSE), self._pause, self.seconds_paused)
            self._paused_until = self._clock.monotonic() + seconds
