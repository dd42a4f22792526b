"""A stopwatch that can leave things out, and tables ready for the docs."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

TARGET, MISSED = "  target: ", "MISSED"


@dataclass
class Span:
    seconds: float = 0.0
    cpu: float = 0.0
    """The whole process's, which a busy machine changes far less."""


@contextmanager
def timed(total: Span | None = None, *, less: Sequence[Span] = ()) -> Iterator[Span]:
    """Adds the time inside to `total`, less what those other spans grew by meanwhile."""

    def now() -> tuple[float, float]:
        seconds, cpu = time.perf_counter(), time.process_time()
        return seconds - sum(each.seconds for each in less), cpu - sum(each.cpu for each in less)

    span, (seconds, cpu) = total or Span(), now()
    try:
        yield span
    finally:
        ended = now()
        span.seconds += ended[0] - seconds
        span.cpu += ended[1] - cpu


def print_table(title: str, head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(head)} |\n|{'---|' * len(head)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)


def print_target(target: str, found: str, *, met: bool) -> None:
    print(f"{TARGET}{target}: {found}, {'met' if met else MISSED}", flush=True)
