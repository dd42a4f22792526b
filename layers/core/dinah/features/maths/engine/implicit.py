"""dy/dx where an equation ties y to x. It is checked by following the curve itself, with Newton's method."""

from functools import partial
from typing import Any

import mpmath as mp
import sympy as sp

from dinah.core.errors import Refused
from dinah.features.maths.engine.conditions import Condition
from dinah.features.maths.engine.equations import find_roots
from dinah.features.maths.engine.numeric import Values, agree, finite_difference, parameter_values, precise, value_of
from dinah.features.maths.engine.printer import floats, latex, text, valued
from dinah.features.maths.engine.simplest import simplest, size
from dinah.features.maths.engine.time_limit import attempt
from dinah.features.maths.engine.zeros import is_real_number, zeros
from dinah.features.maths.protocol import Solution

_PLACES = ("0.3719", "-0.6143", "1.4327", "0.8291", "2.7903", "-1.8711", "0.0713", "7.3541", "-4.1587", "31.417")
_POINTS_CHECKED = 3


def implicit_derivative(level: sp.Expr, y: sp.Symbol, x: sp.Symbol, order: int, at: Values) -> Solution:
    """The curve is where `level` is zero."""
    by_x, by_y = (_with_secants(sp.diff(level, each)) for each in (x, y))
    found = slope = sp.factor(-by_x / by_y)
    for _ in range(order - 1):
        found = sp.factor(sp.diff(found, x) + sp.diff(found, y) * slope)
    found = simplest(found, 0.05)
    if order > 1:
        found = min(found, attempt(lambda: _on_the_curve(found, level, y, x), 0.2) or found, key=size)
    points = _points_on(level, y, x)
    if not (points and all(_is_slope(found, level, y, x, order, each) for each in points)):
        raise Refused("maths.unsure")
    return _at(found, level, y, at) if at else valued(found)


def _with_secants(slope: sp.Expr) -> sp.Expr:
    """SymPy's 1 + tan² would be multiplied out."""
    squares = {each**2: sp.sec(each.args[0]) ** 2 - 1 for each in slope.atoms(sp.tan)}
    return min(slope, slope.xreplace(squares), key=size)


def _on_the_curve(fraction: sp.Expr, level: sp.Expr, y: sp.Symbol, x: sp.Symbol) -> sp.Expr:
    """On x² + y² = 25, -(x² + y²)/y³ is -25/y³."""
    (top, bottom), (constant, rest) = fraction.as_numer_denom(), level.as_independent(x, y, as_Add=True)
    reduced = (attempt(partial(sp.rem, top, sp.numer(sp.together(level)), each)) for each in (x, y))
    return min(fraction.subs(rest, -constant), *(sp.factor((each or top) / bottom) for each in reduced), key=size)


def _at(found: sp.Expr, level: sp.Expr, y: sp.Symbol, at: Values) -> Solution:
    rest = level.subs(at)
    if rest.free_symbols - {y}:
        raise Refused("maths.whole_point")
    if y in at:
        heights = [at[y]] if Condition(rest, "=").holds({}) else []
    else:
        roots = find_roots(rest, y, [])
        if roots.period is not None or roots.has_more or roots.has_stretch:
            raise Refused("maths.whole_point")
        heights = [each for each in roots.points if is_real_number(each)]
    if not heights:
        raise Refused("maths.not_on_curve")
    if any(Condition(sp.diff(level, y).subs(at | {y: each}), "=").holds({}) for each in heights):
        raise Refused("maths.no_slope")
    slopes = [simplest(found.subs(at | {y: each})) for each in heights]
    if any(each.has(sp.nan, sp.zoo) for each in slopes):
        raise Refused("maths.no_slope")
    notes = {"derivative": {"value": text(found)}}
    if len(slopes) == 1:
        return valued(slopes[0], notes)
    pairs = list(zip(slopes, heights, strict=True))
    return Solution(
        values={"value": "; ".join(f"{text(slope)} ({y} = {text(height)})" for slope, height in pairs)},
        latex=r",\quad ".join(rf"{latex(slope)}\;({latex(y)} = {latex(height)})" for slope, height in pairs),
        numbers=floats(slopes),
        exact=not any(each.has(sp.Float) for each in slopes),
        notes=notes,
    )


def _points_on(level: sp.Expr, y: sp.Symbol, x: sp.Symbol) -> list[Values]:
    points: list[Values] = []
    for scale in (1, sp.Rational(1, 10)):
        others = parameter_values(level.free_symbols - {x, y}, scale)[0]
        # A small curve far from the origin is found by its centre.
        centres = zeros(sp.diff(level, x).xreplace(others | {y: sp.S.One}), x).points if scale != 1 else []
        for place in (*map(sp.Rational, _PLACES), *(each + sp.Rational(_PLACES[0]) / 9 for each in centres[:2])):
            heights = zeros(level.xreplace(others | {x: place}), y).points
            points += [others | {x: place, y: each} for each in sorted(heights, key=abs)[:2]]
            if len(points) >= _POINTS_CHECKED:
                return points
    return points


def _is_slope(claimed: sp.Expr, level: sp.Expr, y: sp.Symbol, x: sp.Symbol, order: int, point: Values) -> bool:
    others = {each: value for each, value in point.items() if each not in (x, y)}
    function = precise(level.xreplace(others), [x, y])
    with mp.workdps(30 * (order + 2)):
        at, near, step = value_of(point[x]), value_of(point[y]), mp.ldexp(1, -60)

        def height(place: Any) -> Any:
            return mp.findroot(lambda each: function(place, each), (near, near + step), verify=False)

        return agree(
            finite_difference(height, at, order), precise(claimed.xreplace(others), [x, y])(at, height(at)), 12
        )
