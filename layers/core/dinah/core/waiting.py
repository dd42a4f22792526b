"""Lets a laptop's jobs share its processor: one says when it is waiting for a server, and learns of a crowd."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

on_waiting: ContextVar[Callable[[bool], None]] = ContextVar("on_waiting", default=lambda _is_waiting: None)
"""Whoever runs the job sets it. It is told of each wait's start and end."""
is_crowded: ContextVar[Callable[[], bool]] = ContextVar("is_crowded", default=lambda: False)
"""Likewise. It tells whether so many people are waiting that what helps only a little should be left out."""


@contextmanager
def waiting() -> Iterator[None]:
    tell = on_waiting.get()
    tell(True)
    try:
        yield
    finally:
        tell(False)
