"""Pauses that follow the clock that was passed in, without blocking the event loop."""

import asyncio
from collections.abc import Iterator

from dinah.core.clock import Clock, Deadline

TICK_SECONDS = 0.25


async def pause(seconds: float, clock: Clock) -> None:
    deadline = Deadline.after(seconds, clock)
    while remaining := deadline.remaining:
        await asyncio.sleep(min(remaining, TICK_SECONDS))


def doubling(first: float, longest: float) -> Iterator[float]:
    while True:
        yield first
        first = min(first * 2, longest)
