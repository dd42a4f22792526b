"""Lets a job say that it is waiting for a server, so that a laptop can give the processor to another."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

on_waiting: ContextVar[Callable[[bool], None]] = ContextVar("on_waiting", default=lambda _is_waiting: None)
"""Whoever runs the job sets it. It is told of each wait's start and end."""


@contextmanager
def waiting() -> Iterator[None]:
    tell = on_waiting.get()
    tell(True)
    try:
        yield
    finally:
        tell(False)
