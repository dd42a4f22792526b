"""Answers a JSON line with a JSON line, until its input ends. Its argument is the bytes that it may use."""

import json
import resource
import signal
import sys
import time
from contextlib import suppress
from typing import Any

import mpmath

from dinah.core.errors import Refused, loggable
from dinah.features.maths.engine import time_limit
from dinah.features.maths.engine.operations import work_out
from dinah.features.maths.limits import MAX_SECONDS
from dinah.features.maths.protocol import Problem, refusal

_SECONDS_TO_ANSWER = 0.7  # before the parent kills this process


def main() -> None:
    with suppress(ValueError, OSError):  # macOS has no such cap
        resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[1]), int(sys.argv[1])))
    sys.setrecursionlimit(3000)
    sys.set_int_max_str_digits(0)
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        request = json.loads(line)
        signal.setitimer(signal.ITIMER_PROF, 2 * MAX_SECONDS)  # unhandled, it ends a process whose parent has died
        answer = _answer(Problem(**request["problem"]), request["ends_at"] - time.time() - _SECONDS_TO_ANSWER)
        answers.write(json.dumps(answer) + "\n")
        answers.flush()


def _answer(problem: Problem, seconds: float) -> dict[str, Any]:
    mpmath.mp.dps = 15  # an interrupted call may have left it changed
    try:
        with time_limit.at_most(seconds):
            return {"solution": vars(work_out(problem))}
    except Refused as refused:
        return refusal(refused)
    except time_limit.TimeLimitReached:
        return refusal(Refused("maths.too_hard")) | {"spent": True}
    except (MemoryError, RecursionError):
        return refusal(Refused("maths.no_memory")) | {"spent": True}
    except Exception as error:  # SymPy has many ways of giving up
        return refusal(Refused("maths.unsure")) | {"fault": loggable(error)}


if __name__ == "__main__":
    main()
