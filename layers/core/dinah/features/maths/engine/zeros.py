"""Finds where an expression is zero, and where it has a kink, a jump, a pole or an edge."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import Any

import mpmath as mp
import numpy as np
import sympy as sp

from dinah.features.maths.engine.numeric import Function, agree, is_real, precise, sampled, value_of

SEARCH_RADIUS = 10**6
FAR = np.outer([-1.37, 1.37], [SEARCH_RADIUS / 2, 1e9, 1e13, 1e18])  # on each side, from inside the search outwards
DIGITS = 40
STEPS = (sp.Abs, sp.sign, sp.floor, sp.ceiling, sp.Min, sp.Max, sp.Mod)
_MAX_ZEROS = 120
_ZOOMS = 2
_NEAR = 20


@dataclass(frozen=True)
class Zeros:
    points: list[sp.Expr]
    """In order. One that has no simple exact form is a Float."""
    has_more: bool = False
    has_stretch: bool = False
    """It is zero, or as good as zero for a float, all along some interval."""


def zeros(expression: sp.Expr, x: sp.Symbol, low: Any = -mp.inf, high: Any = mp.inf) -> Zeros:
    """Of a fraction of polynomials, those of its numerator, however far out."""
    if expression.is_rational_function(x):
        polynomial = sp.Poly(expression.as_numer_denom()[0], x)
        roots = polynomial_roots(polynomial) if polynomial.degree() > 0 else {}
        return Zeros(_within([each for each in roots if is_real_number(each)], low, high))
    return scan(expression, x, low, high)


def polynomial_roots(polynomial: sp.Poly) -> dict[sp.Expr, int]:
    """Every root with its multiplicity. A root is numeric where radicals can't give it, or only by the page."""
    found: dict[sp.Expr, int] = {}
    for factor, power in polynomial.factor_list()[1]:
        has_letters = len(factor.free_symbols) > 1
        exact = sp.roots(factor, cubics=has_letters, quartics=has_letters) if factor.degree() else {}
        if sum(exact.values()) < factor.degree() and not has_letters:
            exact = dict.fromkeys(factor.sqf_part().nroots(n=DIGITS, maxsteps=500), 1)
        found |= {root: found.get(root, 0) + times * power for root, times in exact.items()}
    return found


def real_first(roots: Collection[sp.Expr]) -> list[sp.Expr]:
    """A polynomial's, which are all different however close: the real ones in order, and then the rest."""
    real = sorted((each for each in roots if each.is_number and is_real_number(each)), key=_place)
    return [*real, *(each for each in roots if each not in real)]


def is_real_number(value: sp.Expr) -> bool:
    with mp.workdps(DIGITS):
        return is_real(value_of(value))


def scan(expression: sp.Expr, x: sp.Symbol, low: Any = -mp.inf, high: Any = mp.inf) -> Zeros:
    """Looks along a grid, and then closer wherever the values cross or touch zero."""
    rough, function = sampled(expression, [x]), precise(expression, [x], real=True)
    points = grid(float(low), float(high))
    values = rough(points)
    brackets = sorted(_brackets(points, values), key=lambda each: abs(each[0] + each[1]))
    starts = [start for bracket in brackets[:_MAX_ZEROS] for start in _zoomed(rough, bracket, _ZOOMS)]
    with mp.workdps(3 * DIGITS):
        found = [recognised(zero) for start in starts if (zero := _polished(function, start)) is not None]
        flat = points[1:-1][(values[:-2] == 0) & (values[1:-1] == 0) & (values[2:] == 0)]
        has_stretch = any(function(mp.mpf(each)) == 0 for each in flat[np.argsort(abs(flat))[:3]])
        if expression.has(*STEPS):  # far out, one step is narrower than the grid
            has_stretch |= any(function(mp.mpf(each)) == function(mp.mpf(each) + 1e-9) == 0 for each in starts)
    return Zeros(_within(found, low, high), len(brackets) > _MAX_ZEROS, has_stretch)


def break_points(expression: sp.Expr, x: sp.Symbol, low: Any = -mp.inf, high: Any = mp.inf) -> Zeros:
    found = [zeros(each, x, low, high) for each in dict.fromkeys(_switches(expression, x))]
    return Zeros(ordered(point for each in found for point in each.points), any(each.has_more for each in found))


def ordered(points: Iterable[sp.Expr]) -> list[sp.Expr]:
    """Real numbers in order, each once: in its exact and shortest form where it comes in several."""
    kept: list[tuple[Any, sp.Expr]] = []
    with mp.workdps(DIGITS):
        for value, point in sorted(((_place(each), each) for each in points), key=lambda each: each[0]):
            is_plainly_new = kept and point.is_Rational and kept[-1][1].is_Rational and point != kept[-1][1]
            if kept and not is_plainly_new and agree(value, kept[-1][0], 20):
                point = min(kept.pop()[1], point, key=lambda each: (each.has(sp.Float), sp.count_ops(each)))
            kept.append((value, point))
    return [point for _, point in kept]


def recognised(value: Any, digits: int = 30) -> sp.Expr:
    """A fraction or a fraction of π, if the value is one to that many digits."""
    for unit, size in ((sp.S.One, 1), (sp.pi, mp.pi)):
        fraction = Fraction(float(value / size)).limit_denominator(1000)
        if agree(value, size * fraction.numerator / mp.mpf(fraction.denominator), digits, floor=1e-3):
            return sp.Rational(*fraction.as_integer_ratio()) * unit
    return sp.Float(value, DIGITS)


def grid(low: float, high: float) -> Any:
    """Even over a short range. Over a long one, dense near zero and near each end."""
    if high - low <= 4 * _NEAR:
        margin = (high - low) * 1.1e-3
        return np.linspace(low - margin, high + margin, 4000)
    reach = max([SEARCH_RADIUS, *(abs(each) for each in (low, high) if np.isfinite(each))])
    spread = np.concatenate([np.linspace(1.3e-3, _NEAR, 2500), np.geomspace(_NEAR + 0.01, reach, 2500)])
    spread = np.concatenate([np.geomspace(1e-12, 1e-3, 60), spread])
    centres = {0.0, *(each for each in (low, high) if np.isfinite(each))}
    points = np.unique([centre + side * spread for centre in centres for side in (-1, 1)])
    return points[(points >= low - 0.1) & (points <= high + 0.1)]


def _place(point: sp.Expr) -> Any:
    with mp.workdps(DIGITS):
        return mp.re(value_of(point))


def _switches(expression: sp.Expr, x: sp.Symbol) -> Iterator[sp.Expr]:
    """Expressions whose zeros are the break points."""
    for node in sp.preorder_traversal(expression):
        if isinstance(node, sp.Min | sp.Max):
            yield from (first - second for first, second in combinations(node.args, 2))
        elif not node.args or not (inner := node.args[0]).has(x):
            continue
        elif node.is_Pow and not (node.exp.is_Integer and node.exp > 0):
            yield inner
        elif isinstance(node, sp.Mod):
            yield sp.sin(sp.pi * inner / node.args[1])
        elif switch := _SWITCHES.get(type(node)):
            yield switch(inner)


_SWITCHES: dict[type, Function] = {
    kind: switch
    for kinds, switch in (
        ((sp.Abs, sp.sign, sp.log, sp.coth, sp.csch, sp.acot), lambda inner: inner),
        ((sp.tan, sp.sec), sp.cos),
        ((sp.cot, sp.csc), sp.sin),
        ((sp.floor, sp.ceiling, sp.gamma, sp.factorial), lambda inner: sp.sin(sp.pi * inner)),
        ((sp.asin, sp.acos, sp.atanh, sp.acosh, sp.asec, sp.acsc), lambda inner: inner**2 - 1),
    )
    for kind in kinds
}


def _within(points: list[sp.Expr], low: Any, high: Any) -> list[sp.Expr]:
    def is_inside(point: sp.Expr) -> bool:
        """An exact point is allowed only rounding: the pole of 1/(x + 10^-15) is outside 0 to 1."""
        value = mp.re(value_of(point))
        slack = 1e-12 if point.has(sp.Float) or not value else abs(value) * mp.eps * 1000
        return bool(low - slack <= value <= high + slack)

    return ordered(filter(is_inside, points))


def _brackets(points: Any, values: Any) -> list[tuple[float, float]]:
    """Around each point that is nearer zero than its neighbours, and either well nearer or across from one."""
    points, values = _one_point_a_flat(points, values)
    sizes = np.where(np.isnan(values), np.inf, abs(values))
    before, size, after = sizes[:-2], sizes[1:-1], sizes[2:]
    signs = np.sign(values)
    crosses = (signs[:-2] * signs[1:-1] < 0) | (signs[1:-1] * signs[2:] < 0)
    dips = size < 0.7 * np.maximum(before, after)
    found = np.flatnonzero((size < before) & (size <= after) & (crosses | dips))
    return [(points[each], points[each + 2]) for each in found]


def _one_point_a_flat(points: Any, values: Any) -> tuple[Any, Any]:
    """Around a double root, such as that of e^x = 1 + x, a float is zero for many points in a row."""
    is_kept = values != 0
    edges = np.flatnonzero(np.diff(is_kept, prepend=True, append=True))
    is_kept[(edges[::2] + edges[1::2] - 1) // 2] = True
    return points[is_kept], values[is_kept]


def _zoomed(rough: Function, bracket: tuple[float, float], times: int) -> list[float]:
    """Two close zeros look like one until the grid is fine enough."""
    points = np.linspace(*bracket, 202)
    values = rough(points)
    inner = _brackets(points, values)[:3] if times else []
    if not inner:
        return [points[np.argmin(np.where(np.isnan(values), np.inf, abs(values)))]]
    return [start for each in inner for start in _zoomed(rough, each, times - 1)]


def _polished(function: Function, start: float) -> Any:
    """Schröder's method, which unlike Newton's is quick at a double root too. None if there is no zero."""
    at, step = mp.mpf(start), mp.mpf(10) ** -(DIGITS + 5)
    for _ in range(12):
        below, value, above = function(at - step), function(at), function(at + step)
        slope, bend = (above - below) / (2 * step), (above - 2 * value + below) / step**2
        if not (value and mp.isfinite(divisor := slope**2 - value * bend) and divisor):
            break
        at -= (move := value * slope / divisor)
        if abs(at - start) > 1 + abs(start):
            return None
        if abs(move) < 1e-34:
            break
    # A root of high order is found to few digits, but is usually a simple number.
    if (simple := recognised(at, digits=8)).is_Rational or simple.has(sp.pi):
        at = min(value_of(simple), at, key=lambda each: max(abs(function(each)), mp.eps * 1000))
    aside = max(abs(at), 1e-3) * mp.mpf(10) ** -12
    is_zero = any(abs(function(at)) < abs(function(at + side * aside)) / 1000 for side in (-1, 1))
    return at if is_zero else None
