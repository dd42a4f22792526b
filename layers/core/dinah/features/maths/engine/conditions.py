"""An equation or an inequality, and the test of whether a number satisfies it."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import mpmath as mp
import sympy as sp

from dinah.features.maths.engine.numeric import Values, is_real, precise, value_of

COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_DIGITS = 60


@dataclass(frozen=True)
class Condition:
    """`expression`, compared with zero."""

    expression: sp.Expr
    relation: str

    def holds(self, values: Values) -> bool:
        """By substitution."""
        with mp.workdps(_DIGITS):
            at = [value_of(each) for each in values.values()]
            value = self._value(values, at)
            if not mp.isfinite(value):
                return False
            if self.relation in ("=", "!="):
                return bool(COMPARISONS[self.relation](value, 0))
            return is_real(value) and bool(COMPARISONS[self.relation](mp.re(value), 0))

    def _value(self, values: Values, at: list[Any]) -> Any:
        """Zero if it is far smaller here than a little way off, which takes no guess at the formula's scale."""
        function = precise(self.expression, list(values))
        value = function(*at)
        if value and all(each.is_Rational for each in values.values()) and self.expression.is_rational_function():
            return value_of(self.expression.xreplace(values))
        if self.expression.has(sp.floor, sp.ceiling, sp.sign, sp.Mod, sp.tan, sp.cot, sp.sec, sp.csc):
            value = value_of(self.expression.xreplace(values))  # rounding would land on one side of the step or pole
        moved = [each + (abs(each) or 1) * mp.mpf(10) ** -12 / (place + 1) ** 0.5 for place, each in enumerate(at)]
        if not 0 < abs(value) < 1e-3:
            return value
        with mp.workdps(2 * _DIGITS):
            is_rounding = abs(function(*map(value_of, values.values()))) < abs(value) * 1e-20
        return mp.mpf(0) if is_rounding or abs(value) < abs(function(*moved)) * 1e-7 else value


def all_hold(conditions: Sequence[Condition], values: Values) -> bool:
    return all(each.holds(values) for each in conditions)
