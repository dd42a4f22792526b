"""Conditions on one variable, by a sign chart, which a dense sample of points must then bear out."""

from collections.abc import Callable
from itertools import pairwise

import mpmath as mp
import numpy as np
import sympy as sp

from dinah.core.errors import Refused
from dinah.features.maths.engine.conditions import COMPARISONS, Condition, all_hold
from dinah.features.maths.engine.equations import Roots, find_roots, period_of, search_note
from dinah.features.maths.engine.numeric import sampled, value_of
from dinah.features.maths.engine.printer import floats, latex, text
from dinah.features.maths.engine.quadrature import inside
from dinah.features.maths.engine.zeros import FAR, break_points, grid, is_real_number, ordered, zeros
from dinah.features.maths.protocol import Solution

_Stretch = tuple[sp.Expr, bool, sp.Expr, bool]  # its start and its end, each with whether it belongs


def solve_conditions(conditions: list[Condition], x: sp.Symbol, guards: list[Condition]) -> Solution:
    everything = [*conditions, *guards]
    if any(each.expression.free_symbols - {x} for each in everything):
        raise Refused("maths.one_variable")
    period = period_of([each.expression for each in everything], x)
    low, high = (sp.S.Zero, period) if period else (-sp.oo, sp.oo)
    low, high = _bounded(conditions, x, low, high)
    cuts, is_complete, has_more = _cuts(everything, x, low, high)
    stretches = _chart(everything, x, cuts)
    if (has_more and not stretches) or not _is_borne_out(stretches, everything, x, cuts):
        raise Refused("maths.unsure")
    notes = {"perhaps_more": {}} if has_more else search_note(Roots([], is_complete=is_complete))
    return _solution(stretches, x, period, notes)


def _bounded(conditions: list[Condition], x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The range that conditions such as 0 <= x < 2π leave to be searched."""
    for each in conditions:
        slope = sp.diff(each.expression, x)
        if each.relation[0] in "<>" and slope.is_Rational and slope and each.expression.is_polynomial(x):
            edge = -each.expression.subs(x, 0) / slope
            is_upper = (each.relation[0] == "<") == bool(slope > 0)
            low, high = (low, sp.Min(high, edge)) if is_upper else (sp.Max(low, edge), high)
    return low, sp.Max(low, high)


def _cuts(conditions: list[Condition], x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> tuple[list[sp.Expr], bool, bool]:
    """Every point at which a condition may change, whether they are known to be all, and whether some were left out."""
    ends, is_bounded = (mp.re(value_of(low)), mp.re(value_of(high))), low.is_finite and high.is_finite
    points, is_complete, has_more = [each for each in (low, high) if each.is_finite], True, False
    for expression in dict.fromkeys(each.expression for each in conditions if each.expression.has(x)):
        found = [zeros(expression, x, *ends), break_points(expression, x, *ends)]
        points += [point for each in found for point in each.points]
        has_more = has_more or any(each.has_more for each in found)
        if not expression.is_polynomial(x) and (not is_bounded or any(each.has(sp.Float) for each in points)):
            roots = find_roots(expression, x, [])
            points += [each for each in roots.points if is_real_number(each) and low <= each <= high]
            is_complete = is_complete and (is_bounded or roots.is_complete)
    cuts = [*([] if low.is_finite else [low]), *ordered(points), *([] if high.is_finite else [high])]
    return cuts, is_complete, has_more


def _chart(conditions: list[Condition], x: sp.Symbol, cuts: list[sp.Expr]) -> list[_Stretch]:
    def holds(at: sp.Expr) -> bool:
        return bool(at.is_finite) and all_hold(conditions, {x: at})

    cells: list[_Stretch] = [(cuts[0], True, cuts[0], True)] if holds(cuts[0]) else []
    for start, end in pairwise(cuts):
        with mp.workdps(40):
            middle = sp.Float(inside(mp.re(value_of(start)), mp.re(value_of(end))), 40)
        cells += [(start, False, end, False)] if holds(sp.Rational(middle)) else []
        cells += [(end, True, end, True)] if holds(end) else []
    stretches: list[_Stretch] = []
    for cell in cells:
        touches = stretches and stretches[-1][2] == cell[0] and (stretches[-1][3] or cell[1])
        stretches.append((*stretches.pop()[:2], *cell[2:]) if touches else cell)
    return stretches


def _is_borne_out(stretches: list[_Stretch], conditions: list[Condition], x: sp.Symbol, cuts: list[sp.Expr]) -> bool:
    edges = np.array([float(mp.re(value_of(each))) for each in cuts])
    functions = [sampled(each.expression, [x]) for each in conditions]
    far = FAR[np.all([abs(each(FAR)) > 0 for each in functions], axis=0)]  # where no float over- or underflows
    points = np.union1d(grid(edges[0], edges[-1]), far)
    points = points[(points > edges[0]) & (points < edges[-1])]
    claimed, actual = np.zeros(len(points), bool), np.ones(len(points), bool)
    for start, _, end, _ in stretches:
        claimed |= (points > edges[cuts.index(start)]) & (points < edges[cuts.index(end)])
    for each, function in zip(conditions, functions, strict=True):
        actual &= COMPARISONS[each.relation](function(points), 0)
    doubtful = points[claimed != actual]  # most are a float's rounding or overflow
    chosen = np.union1d(doubtful[:: len(doubtful) // 12 + 1], np.intersect1d(doubtful, far))
    return all(all_hold(conditions, {x: sp.Rational(at)}) == claimed[points == at][0] for at in chosen)


def _solution(
    stretches: list[_Stretch], x: sp.Symbol, period: sp.Expr | None, notes: dict[str, dict[str, str]]
) -> Solution:
    if not stretches:
        return Solution(phrase="no_solution", latex=r"\emptyset", exact=not notes, notes=notes)
    if stretches[0] in ((-sp.oo, False, sp.oo, False), (0, True, period, True)):
        return Solution(
            phrase="always", values={"variable": x.name}, latex=rf"{latex(x)} \in \mathbb{{R}}", notes=notes
        )
    stretches = [each for each in stretches if each[0] != period]
    is_finite = period is None and all(start == end for start, _, end, _ in stretches)
    return Solution(
        phrase="value" if period is None else "repeating",
        values={"value": ", ".join(_written(each, x, text, "<=") for each in stretches)}
        | ({} if period is None else {"period": text(period)}),
        latex=r"\;\vee\;".join(_written(each, x, latex, r"\leq") for each in stretches)
        + ("" if period is None else rf"\quad (\mathrm{{mod}}\;{latex(period)})"),
        numbers=floats(each[0] for each in stretches) if is_finite else [],
        exact=not any(each[0].has(sp.Float) or each[2].has(sp.Float) for each in stretches),
        notes=notes | ({"any_of": {}} if len(stretches) > 1 and not is_finite else {}),
    )


def _written(stretch: _Stretch, x: sp.Symbol, write: Callable[[sp.Expr], str], at_most: str) -> str:
    start, has_start, end, has_end = stretch
    if start == end:
        return f"{write(x)} = {write(start)}"
    if end == sp.oo:
        return f"{write(x)} {at_most.replace('<', '>').replace('leq', 'geq') if has_start else '>'} {write(start)}"
    left = "" if start == -sp.oo else f"{write(start)} {at_most if has_start else '<'} "
    return f"{left}{write(x)} {at_most if has_end else '<'} {write(end)}"
