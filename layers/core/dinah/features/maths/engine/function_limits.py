"""Limits. Each side is taken by itself, and SymPy's value must be the one that the numbers approach."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import mpmath as mp
import sympy as sp

from dinah.core.errors import Refused
from dinah.features.maths.engine.numeric import (
    Values,
    agree,
    approximate,
    is_real,
    letters_note,
    parameter_values,
    precise,
    value_of,
)
from dinah.features.maths.engine.printer import text, valued
from dinah.features.maths.engine.time_limit import attempt
from dinah.features.maths.protocol import Solution

OSCILLATES = sp.nan
_DEPTHS = (3, 6, 12, 24, 48)  # the distance to the point is about 10 to the minus each
_SHALLOW_DEPTHS = (0.3, 0.6, 1.2, 2.4)  # for what overflows at the others
_OFFSETS = ("1.37", "1.71", "2.23", "2.93", "3.61", "4.43", "5.39", "6.47", "7.93", "9.11")


def limit(expression: sp.Expr, x: sp.Symbol, at: sp.Expr, sides: str) -> Solution:
    """`sides` is "-", "+" or both."""
    if at.is_infinite:
        expression, sides = _as_wave(expression, x), "-" if at == sp.oo else "+"
    found = side_limits(expression, x, at, sides)
    values = list(found.values())
    if OSCILLATES in values:
        return Solution(phrase="oscillates")

    def holds(letters: Values) -> bool:
        return all(Approach(expression, x, at, side, letters, real=False).confirms(found[side]) for side in found)

    notes: dict[str, dict[str, str]] = {"one_side": {}} if len(found) < len(sides) else {}
    if parameters := expression.free_symbols - {x} - at.free_symbols:
        notes |= letters_note(holds, parameters | at.free_symbols)
    if not are_equal(values[0], values[-1]):
        exact = not any(each.has(sp.Float) for each in values)
        both = {"left": text(values[0]), "right": text(values[1])}
        return Solution(phrase="sides_differ", values=both, exact=exact, notes=notes)
    return valued(min(values, key=lambda each: each.has(sp.Float)), notes)


def side_limits(expression: sp.Expr, x: sp.Symbol, at: sp.Expr, sides: str, *, real: bool = True) -> dict[str, sp.Expr]:
    """For each side on which the formula is defined: the limit, or OSCILLATES. Raises Refused."""
    samples = parameter_values((expression.free_symbols - {x}) | at.free_symbols)
    real = real and not expression.has(sp.I)
    found: dict[str, sp.Expr] = {}
    for side in sides:
        approaches = [Approach(expression, x, at, side, values, real=real) for values in samples]
        if approaches[0].is_defined:
            found[side] = _side_limit(expression, _candidates(expression, x, at, side, [*found.values()]), approaches)
    if not found:
        raise Refused("maths.not_real")
    return found


class Approach:
    """The formula's values ever closer to a point, from one side, with numbers for its other letters."""

    def __init__(self, formula: sp.Expr, x: sp.Symbol, at: sp.Expr, side: str, values: Values, *, real: bool) -> None:
        self._function = precise(formula.xreplace(values), [x], real=real)
        self._at, self._sign, self._parameters = at.xreplace(values), 1 if side == "+" else -1, values
        self._known: dict[tuple[float, str], Any] = {}
        self._depths = _DEPTHS if mp.isfinite(self._value(_DEPTHS[2])) else _SHALLOW_DEPTHS

    @property
    def is_defined(self) -> bool:
        if self._depths is _DEPTHS:
            return True
        return any(mp.isfinite(self._value(_DEPTHS[2], each)) for each in _OFFSETS) or self._overflows()

    def confirms(self, claimed: sp.Expr) -> bool:
        if claimed is OSCILLATES:
            return self._oscillates()
        with mp.workdps(60):
            target = value_of(claimed.xreplace(self._parameters))
            if mp.isinf(target):
                return self._runs_off(mp.sign(target))
            gaps = []
            for depth in self._depths:
                gaps.append(abs(self._value(depth) - target))
                if depth >= _DEPTHS[2] and gaps[-1] <= 1e-9 * (abs(target) or 1e-6) and gaps[-1] <= max(gaps[:-1]):
                    return True
            # As slowly as 1/log(x): the gap must still be closing at a steady rate.
            if all(later <= 0.8 * earlier for earlier, later in pairwise(gaps[-3:])) and gaps[-1] < 0.1:
                return True
            return self._closes_far_out(target)

    def estimate(self) -> sp.Expr | None:
        """The value on which the numbers settle, if they do."""
        with mp.workdps(60):
            last = [self._value(self._depths[-2]), *(self._value(self._depths[-1], each) for each in _OFFSETS[:3])]
            if all(is_real(each) and agree(each, last[-1], 11, floor=1e-3) for each in last):
                return approximate(mp.chop(mp.re(last[-1]), 1e-14))
        return None

    def _closes_far_out(self, target: Any) -> bool:
        """log(x)/x^0.01 is still rising at 10^40. Next to 0 and infinity, mpmath can look much further."""
        if not (self._at.is_infinite or self._at == 0):
            return False
        distances = (mp.mpf(10) ** -depth for depth in (10**4, 10**5))
        near, nearer = (abs(self._function(beside(self._at, self._sign, each)) - target) for each in distances)
        return bool(0 < nearer < min(near, 1e-12))

    def _overflows(self) -> bool:
        values = [self._value(each) for each in _SHALLOW_DEPTHS]
        return all(map(mp.isfinite, values)) and (self._at.is_infinite or abs(mp.mag(values[-1] or 1)) > 100)

    def _runs_off(self, sign: Any) -> bool:
        depths = self._depths[:4]
        values = [sign * mp.re(self._value(depth)) for depth in depths]
        rises = [later - earlier for earlier, later in pairwise(values)]
        stays_up = all(sign * mp.re(self._value(depths[-1], each)) > values[-2] for each in _OFFSETS[1:6])
        return bool(stays_up and values[-1] > 0 and rises[-2] > 0 and rises[-1] >= 0.7 * rises[-2])

    def _oscillates(self) -> bool:
        """It goes both up and down, however close to the point, and by no less."""
        spreads = []
        for depth in self._depths[1:4]:
            values = [mp.re(value) for each in _OFFSETS if mp.isfinite(value := self._value(depth, each))]
            if len(values) < 3 or values in (sorted(values), sorted(values, reverse=True)):
                return False
            spreads.append(max(values) - min(values))
        return bool(spreads[-1] > spreads[0] / 5) and not (self._runs_off(1) or self._runs_off(-1))

    def _value(self, depth: float, offset: str = _OFFSETS[0]) -> Any:
        if (depth, offset) not in self._known:
            with mp.workdps(int(40 + 12 * depth)):  # (sin x - x + …)/x^9 cancels nine digits for each of x's
                distance = mp.mpf(offset) * mp.mpf(10) ** -depth * mp.sqrt(2) / 2
                self._known[depth, offset] = self._function(beside(self._at, self._sign, distance))
        return self._known[depth, offset]


def _side_limit(expression: sp.Expr, candidates: Iterator[sp.Expr], approaches: list[Approach]) -> sp.Expr:
    for candidate in candidates:
        if all(each.confirms(candidate) for each in approaches):
            return candidate
    if len(approaches) > 1 or _has_extreme_number(expression) or (estimate := approaches[0].estimate()) is None:
        raise Refused("maths.unsure")
    return estimate


def _has_extreme_number(expression: sp.Expr) -> bool:
    """Then the samples may end too soon: x/(x + e^200) looks settled at 0 as far as they go."""
    constants = (each for each in sp.preorder_traversal(expression) if each.is_number)
    parts = (part for each in constants for part in (each.as_numer_denom() if each.is_Rational else [each]))
    sizes = (abs(value_of(each)) for each in parts)
    return any(size and max(size, 1 / size) > 10 ** _DEPTHS[2] for size in sizes)


def beside(point: sp.Expr, sign: int, distance: Any) -> Any:
    """The number that far above the point if `sign` is 1, or below if -1. Next to infinity it is ±1/distance."""
    return -sign / distance if point.is_infinite else value_of(point) + sign * distance


def nearing(point: sp.Expr, sign: int, t: sp.Symbol) -> sp.Expr:
    """`beside` as a formula, at a distance of 1/t."""
    return -sign * t if point.is_infinite else point + sign / t


def _candidates(expression: sp.Expr, x: sp.Symbol, at: sp.Expr, side: str, known: list[sp.Expr]) -> Iterator[sp.Expr]:
    """The other side's limit comes first: it is usually the same, and checking is quicker than finding."""
    yield from (each for each in known if not each.has(sp.Float))
    # With x = at ± 1/t for a positive t, SymPy can drop the bars and signs that mislead it.
    t, sign = sp.Dummy("t", positive=True), 1 if side == "+" else -1
    positive = {each: sp.Dummy(positive=True) for each in expression.free_symbols - {x} - at.free_symbols}
    formula = expression.xreplace(positive)
    methods = (
        lambda: sp.limit(formula, x, at, side),
        lambda: sp.limit(formula.subs(x, nearing(at, sign, t)), t, sp.oo),
    )
    # A wave that fades slowly looks like one that doesn't, so the numbers alone never decide that it oscillates.
    undecided = 0
    for method in methods:
        if (found := attempt(method, 0.25)) is None:
            continue
        if found.has(sp.Limit, sp.nan):
            undecided += 1
        elif found.has(sp.AccumBounds):
            yield OSCILLATES
        elif found.has(sp.oo, -sp.oo, sp.zoo):
            yield from (sp.oo, -sp.oo, OSCILLATES)
        else:
            yield found.xreplace({dummy: each for each, dummy in positive.items()})
    if undecided == len(methods):
        yield OSCILLATES


def _as_wave(expression: sp.Expr, n: sp.Symbol) -> sp.Expr:
    """The (-1)^n of a sequence is real only at whole numbers, where it is cos(πn)."""
    powers = (each for each in sp.preorder_traversal(expression) if each.is_Pow)
    match [each for each in powers if each.base.is_number and each.base.is_negative and (each.exp - n).is_Integer]:
        case [power]:
            return expression.xreplace({power: (-power.base) ** power.exp * sp.cos(sp.pi * power.exp)})
    return expression


def are_equal(left: sp.Expr, right: sp.Expr) -> bool:
    if left == right:
        return True
    values = parameter_values(left.free_symbols | right.free_symbols)[0]
    with mp.workdps(30):
        return agree(value_of(left.xreplace(values)), value_of(right.xreplace(values)), 10)
