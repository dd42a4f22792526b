"""For the moments when trying the whole job again would cost a second model call or a doubled message."""

from collections.abc import Callable
from typing import TypeVar

from dinah.core.clock import Clock
from dinah.core.errors import Conflict, StoreError

Result = TypeVar("Result")

_PAUSES = (0.1, 0.5)


def insisting(clock: Clock, action: Callable[[], Result]) -> Result:
    """For a read or a conditional write. A Conflict may be with an earlier try, which took effect after all."""
    for pause in _PAUSES:
        try:
            return action()
        except Conflict:
            raise
        except StoreError:
            clock.sleep(pause)
    return action()
