"""For the moments when trying the whole job again would cost a second model call or a doubled message."""

from collections.abc import Callable
from typing import TypeVar

from tenacity import (
    Retrying,
    retry_if_exception_type,
    retry_if_not_exception_type,
    stop_after_attempt,
    wait_incrementing,
)

from dinah.core.clock import Clock
from dinah.core.errors import Conflict, DinahError, StoreError

Result = TypeVar("Result")


def retry(clock: Clock, action: Callable[[], Result], *also: type[DinahError]) -> Result:
    """For a read or a conditional write. A Conflict may be with an earlier try, which took effect after all."""
    return Retrying(
        retry=retry_if_exception_type((StoreError, *also)) & retry_if_not_exception_type(Conflict),
        stop=stop_after_attempt(3),
        wait=wait_incrementing(start=0.1, increment=0.4),
        sleep=clock.sleep,
        reraise=True,
    )(action)
