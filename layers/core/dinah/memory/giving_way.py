"""A process's threads share one processor, so on a laptop forgetting would halve the speed of a turn beside it."""

import threading
import time

_STRETCH_SECONDS = 0.002
_LONGEST_PAUSE_SECONDS = 0.05
_PAUSE_FACTOR = 3  # which leaves it a quarter of a busy process, and all of an idle one
_last = threading.local()


def give_way() -> None:
    """To call often. It pauses if other threads have been at work since the last call."""
    own_before, others_before = getattr(_last, "times", (0.0, 0.0))
    if (worked := (own := time.thread_time()) - own_before) < _STRETCH_SECONDS:
        return
    _last.times = own, (others := time.process_time() - own)
    if own_before and others - others_before > worked / 10:
        time.sleep(min(_PAUSE_FACTOR * worked, _LONGEST_PAUSE_SECONDS))
