"""Reading, changing and writing again when another writer got there first."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from tenacity import Retrying, retry_if_exception_type, retry_if_not_exception_type, stop_after_attempt, stop_never

from dinah.core.clock import Clock
from dinah.core.errors import Conflict

Result = TypeVar("Result")


def again_on_conflict(
    work: Callable[[], Result],
    attempts: int | None = 8,
    *,
    clock: Clock | None = None,
    jitter: float = 0,
    unless: tuple[type[Conflict], ...] = (),
) -> Result:
    """`work` has to read anew. Pauses are random, and each may be `jitter` seconds longer than the last."""
    return Retrying(
        retry=retry_if_exception_type(Conflict) & retry_if_not_exception_type(unless),
        stop=stop_after_attempt(attempts) if attempts else stop_never,
        wait=lambda state: random.uniform(0, jitter * state.attempt_number),
        sleep=clock.sleep if clock else time.sleep,
        reraise=True,
    )(work)
