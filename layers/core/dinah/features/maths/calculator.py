"""Puts problems to the engine, wherever it runs, and keeps the latest pictures until they are sent."""

import base64
import threading
from collections import OrderedDict
from functools import cache

from dinah.core.errors import Refused
from dinah.features.maths.child import Children
from dinah.features.maths.limits import MAX_FORMULA_CHARACTERS, MAX_POINT_CHARACTERS, MAX_SECONDS
from dinah.features.maths.protocol import MathsEngine, Problem, Solution, solve_with

_PICTURES_KEPT = 32
_LEAST_SECONDS = 1


class Calculator:
    def __init__(self, engine: MathsEngine) -> None:
        self._engine = engine
        self._pictures: OrderedDict[Problem, bytes] = OrderedDict()
        self._lock = threading.Lock()

    def solve(self, problem: Problem, seconds: float = MAX_SECONDS) -> Solution:
        """Raises Refused."""
        if len(problem.formula) > MAX_FORMULA_CHARACTERS and problem.operation != "display":
            raise Refused("maths.too_long", limit=MAX_FORMULA_CHARACTERS)
        if max(map(len, (problem.variable, problem.lower, problem.upper, problem.at))) > MAX_POINT_CHARACTERS:
            raise Refused("maths.point_too_long", limit=MAX_POINT_CHARACTERS)
        if seconds < _LEAST_SECONDS:
            raise Refused("maths.no_time")
        solution = solve_with(self._engine, problem, min(seconds, MAX_SECONDS))
        if solution.png:
            with self._lock:
                self._pictures[problem] = base64.b64decode(solution.png)
                self._pictures.move_to_end(problem)
                if len(self._pictures) > _PICTURES_KEPT:
                    self._pictures.popitem(last=False)
        return solution

    def picture(self, problem: Problem) -> bytes:
        """Drawn again only if this process did not just draw it. Raises Refused."""
        return self._pictures.get(problem) or base64.b64decode(self.solve(problem).png)


@cache
def calculator_for(function: str | None) -> Calculator:
    """One for the whole process, so that its children stay warm when the settings are reread."""
    if function is None:
        return Calculator(Children())
    from dinah.features.maths.remote import MathsFunction  # boto3 is slow to import

    return Calculator(MathsFunction(function))
