"""Decides which jobs a laptop may start now.

Any number of jobs can wait for a model, but Python computes for one at a time. If a whole crowd were started at once,
all would finish together, at the end. So a job starts only when few others are computing.
"""

import math
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from dinah.core.jobs import Priority

MAX_TURNS_AT_ONCE = 256
FEW_TURNS_AT_ONCE = 8
TURNS_OF_A_CROWD = 12
MAX_AT_ONCE = {Priority.SLOW: 4, Priority.TIMED: 8, Priority.BACKGROUND: 4}
_MOST_COMPUTING = 2  # one can use the processor while the other is in SQLite or an embedded model
_MOST_PROMPT_COMPUTING = 4
_BURST_SECONDS = 0.1  # more may be on their way, and Discord gives each acknowledgement only 3 s
_COMPUTING_SECONDS = 1.0  # after so long it is more likely to be waiting for something that does not say so
_SHORT_WAIT_SECONDS = 0.25  # until then the answer may be about to come, and the job to need the processor
_LONGEST_YIELD_SECONDS, _LONGEST_YIELD_OF_A_MODEL_SECONDS = 1.0, 30.0


@dataclass
class Running:
    priority: Priority | None
    """None for a long job, which takes no other's place."""
    waits: int = 0
    since: float = field(default_factory=time.monotonic)
    """When it last began or ended a wait."""

    def is_computing(self, now: float) -> bool:
        return not self.waits and now - self.since < _COMPUTING_SECONDS

    def is_active(self, now: float) -> bool:
        return self.is_computing(now) or now - self.since < _SHORT_WAIT_SECONDS


class Admission:
    def __init__(self, calls_at_once: Callable[[], float]) -> None:
        """`calls_at_once` is how many the chat model can take at present."""
        self._calls_at_once = calls_at_once
        self._last_start = dict.fromkeys(Priority, -math.inf)

    def started(self, priority: Priority) -> None:
        self._last_start[priority] = time.monotonic()

    def allowed(self, running: Collection[Running], last_asked_at: float = -math.inf) -> list[Priority]:
        """In the order of asking."""
        now, calls = time.monotonic(), self._calls_at_once()
        of = {priority: [each for each in running if each.priority is priority] for priority in Priority}
        computing = {priority: sum(each.is_computing(now) for each in of[priority]) for priority in Priority}
        are_people_active = any(each.is_active(now) for each in (*of[Priority.PROMPT], *of[Priority.TURN]))

        def has_yielded(priority: Priority, seconds: float) -> bool:
            """It gives way to people, but not for ever."""
            return now - self._last_start[priority] > seconds

        def fits_in(priority: Priority) -> bool:
            is_its_turn = not are_people_active or has_yielded(priority, _LONGEST_YIELD_SECONDS)
            return is_its_turn and not computing[priority] and len(of[priority]) < MAX_AT_ONCE[priority]

        most_computing = 1 if now - last_asked_at < _BURST_SECONDS else _MOST_COMPUTING
        is_model_needed = calls <= FEW_TURNS_AT_ONCE and bool(of[Priority.TURN])
        may_start = {
            Priority.PROMPT: computing[Priority.PROMPT] < _MOST_PROMPT_COMPUTING,
            Priority.TURN: computing[Priority.PROMPT] + computing[Priority.TURN] < most_computing
            and sum(not each.waits for each in of[Priority.TURN]) < FEW_TURNS_AT_ONCE  # a picture takes much memory
            and len(of[Priority.TURN]) < min(max(calls, FEW_TURNS_AT_ONCE), MAX_TURNS_AT_ONCE),
            Priority.SLOW: len(of[Priority.SLOW]) < MAX_AT_ONCE[Priority.SLOW],
            Priority.TIMED: fits_in(Priority.TIMED),
            Priority.BACKGROUND: fits_in(Priority.BACKGROUND)
            and len(of[Priority.BACKGROUND]) < calls
            and (not is_model_needed or has_yielded(Priority.BACKGROUND, _LONGEST_YIELD_OF_A_MODEL_SECONDS)),
        }
        return [priority for priority, may in may_start.items() if may]
