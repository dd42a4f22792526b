"""One equation. Each root is put back in, and a numerical search looks for those that SymPy missed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import mpmath as mp
import sympy as sp
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from dinah.core.errors import Refused
from dinah.features.maths.engine.conditions import Condition, all_hold
from dinah.features.maths.engine.numeric import Values, agree, letters_note, parameter_values, sampled, value_of
from dinah.features.maths.engine.printer import decimals, equals_sign, floats, latex, text
from dinah.features.maths.engine.time_limit import attempt
from dinah.features.maths.engine.zeros import (
    DIGITS,
    FAR,
    SEARCH_RADIUS,
    break_points,
    is_real_number,
    ordered,
    polynomial_roots,
    real_first,
    scan,
)
from dinah.features.maths.protocol import Solution

_MOST_SHOWN = 10  # of endless roots that follow no rule


@dataclass(frozen=True)
class Roots:
    points: list[sp.Expr]
    """The real ones in order, and then a polynomial's complex ones."""
    period: sp.Expr | None = None
    """The points are those of one period, from 0."""
    is_complete: bool = True
    has_more: bool = False
    has_stretch: bool = False
    notes: dict[str, dict[str, str]] = field(default_factory=dict)


def solution_of(roots: Roots, x: sp.Symbol) -> Solution:
    points, notes = roots.points, roots.notes | search_note(roots)
    exact = not any(each.has(sp.Float) for each in points)
    if not points:
        return Solution(phrase="no_solution", latex=r"\emptyset", exact=roots.is_complete, notes=notes)
    if roots.period is not None:
        n = sp.Symbol("k" if x.name == "n" else "n")
        families = [start + n * step for start, step in _families(points, roots.period)]
        values = {"value": ", ".join(f"{x} = {text(each)}" for each in families), "n": n.name}
        typeset = r",\quad ".join([*(f"{latex(x)} = {latex(each)}" for each in families), rf"{n} \in \mathbb{{Z}}"])
        return Solution(phrase="periodic", values=values, latex=typeset, exact=exact, notes=notes)
    if roots.has_more:
        points = ordered(sorted(points, key=lambda each: abs(value_of(each)))[:_MOST_SHOWN])
    return Solution(
        values={"value": ", ".join(f"{x} {'≈' if each.has(sp.Float) else '='} {text(each)}" for each in points)},
        latex=r",\quad ".join(f"{latex(x)} {equals_sign(each)} {latex(each)}" for each in points),
        numbers=[] if roots.has_more else floats(points),
        decimal=decimals(points),
        exact=exact,
        notes=notes,
    )


def search_note(roots: Roots) -> dict[str, dict[str, str]]:
    if roots.has_more:
        return {"nearest": {}}
    return {} if roots.is_complete else {"searched": {"radius": str(SEARCH_RADIUS)}}


def find_roots(expression: sp.Expr, x: sp.Symbol, guards: list[Condition]) -> Roots:
    conditions = [Condition(expression, "="), *guards]
    if parameters := {name for each in conditions for name in each.expression.free_symbols} - {x}:
        return _with_parameters(expression, x, conditions, parameters)
    if expression.is_rational_function(x):
        return _of_polynomial(expression, x, conditions)
    if (period := period_of([each.expression for each in conditions], x)) is not None:
        return _of_periodic(expression, x, conditions, period)
    found, edges = scan(expression, x), break_points(expression, x).points
    if found.has_stretch:
        return Roots([], has_stretch=True)
    solved = attempt(lambda: sp.solveset(expression, x, sp.S.Reals), 0.25)
    exact = list(_members(solved))
    is_complete = solved is sp.S.EmptySet or isinstance(solved, sp.FiniteSet)
    points = _holding([*exact, *found.points, *edges], x, conditions)
    has_more = found.has_more or (not is_complete and len(points) > 2 * _MOST_SHOWN)
    if not has_more and (any(each.has(sp.Float) for each in points) or not (points or is_complete)):
        points = _holding([*points, *(attempt(lambda: sp.solve(expression, x), 0.15) or [])], x, conditions)
    if not (points or is_complete) and (solved is None or _crosses_far_out(expression, x)):
        raise Refused("maths.unsure")  # finding none is no answer where a method was cut short
    return Roots(points, is_complete=is_complete and len(points) <= len(exact), has_more=has_more)


def period_of(expressions: list[sp.Expr], x: sp.Symbol) -> sp.Expr | None:
    """A common period, if x is only ever inside waves whose rates are in whole ratios."""
    waves = {each for whole in expressions for each in whole.atoms(TrigonometricFunction) if each.has(x)}
    rates = {each: rate for each in waves if not (rate := sp.diff(each.args[0], x)).has(x)}
    if not rates or any(each.xreplace({wave: sp.Dummy() for wave in rates}).has(x) for each in expressions):
        return None
    unit = abs(next(iter(rates.values())))
    ratios = [abs(rate) / unit for rate in rates.values()]
    return 2 * sp.pi / (unit * reduce(sp.gcd, ratios)) if all(each.is_Rational for each in ratios) else None


def _crosses_far_out(expression: sp.Expr, x: sp.Symbol) -> bool:
    return any((side > 0).any() and (side < 0).any() for side in sampled(expression, [x])(FAR))


def _of_polynomial(expression: sp.Expr, x: sp.Symbol, conditions: list[Condition]) -> Roots:
    polynomial = sp.Poly(expression.as_numer_denom()[0], x)
    if polynomial.is_zero:
        return Roots([], has_stretch=True)
    roots = polynomial_roots(polynomial) if polynomial.degree() else {}
    vanishes = Condition(polynomial.as_expr(), "=")
    if sum(roots.values()) != polynomial.degree() or not all(vanishes.holds({x: each}) for each in roots):
        raise Refused("maths.unsure")
    return Roots(real_first([each for each in roots if all_hold(conditions[1:], {x: each})]))


def _of_periodic(expression: sp.Expr, x: sp.Symbol, conditions: list[Condition], period: sp.Expr) -> Roots:
    length = value_of(period)
    found = scan(expression, x, 0, length)
    if found.has_more:
        raise Refused("maths.unsure")
    if found.has_stretch:
        return Roots([], period, has_stretch=True)
    points = _holding([*found.points, *break_points(expression, x, 0, length).points], x, conditions)
    if any(each.has(sp.Float) for each in points):
        exact = _members(attempt(lambda: sp.solveset(expression, x, sp.S.Reals), 0.25))
        points = _holding([*points, *exact], x, conditions)
    return Roots([each for each in points if -1e-12 < mp.re(value_of(each)) < length - 1e-12], period)


def _with_parameters(
    expression: sp.Expr, x: sp.Symbol, conditions: list[Condition], parameters: set[sp.Symbol]
) -> Roots:
    """A root is kept if it holds for some of the numbers tried in place of the other letters."""
    plain = {each: sp.Dummy() for each in expression.free_symbols} if expression.is_rational_function(x) else {}
    found = attempt(lambda: sp.solve(expression.xreplace(plain), plain.get(x, x)), 0.6) or []
    found = [each.xreplace({dummy: name for name, dummy in plain.items()}) for each in found]
    found = [each.replace(sp.Piecewise, lambda first, *_: first[0]) for each in found]  # a root, and when it is one

    def holds(root: sp.Expr, letters: Values) -> bool:
        return all_hold(conditions, letters | {x: root.xreplace(letters)})

    samples = parameter_values(parameters) + parameter_values(parameters, -1)
    kept = [root for root in found if any(holds(root, each) for each in samples)]
    if not kept:
        raise Refused("maths.unsure")
    is_complete = bool(plain) and len(kept) == sp.Poly(expression.as_numer_denom()[0], x).sqf_part().degree()
    notes: dict[str, dict[str, str]] = {} if is_complete else {"perhaps_more": {}}
    notes |= letters_note(lambda letters: all(holds(root, letters) for root in kept), parameters)
    is_generic = not is_complete or any(each.as_numer_denom()[1].free_symbols for each in kept)
    return Roots(kept, notes=notes | ({"generic": {}} if is_generic else {}))


def _holding(candidates: list[sp.Expr], x: sp.Symbol, conditions: list[Condition]) -> list[sp.Expr]:
    real = ordered(each for each in candidates if each.is_number and is_real_number(each))
    return [each for each in real if all_hold(conditions, {x: each})]


def _members(solved: Any) -> Iterator[sp.Expr]:
    """What may be in one of SymPy's sets. Of an endless one, the members near zero."""
    if isinstance(solved, sp.FiniteSet):
        yield from solved
    elif isinstance(solved, sp.ImageSet) and solved.base_sets == (sp.S.Integers,):
        yield from (solved.lamda(each) for each in range(-8, 9))
    elif isinstance(solved, sp.Union | sp.Intersection | sp.Complement | sp.ConditionSet):
        for part in solved.args:
            yield from _members(part)


def _families(points: list[sp.Expr], period: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Starts and steps, as few as cover the points: 0 and π in a period of 2π are the multiples of π."""
    with mp.workdps(DIGITS):
        left = {each: mp.re(value_of(each / period)) for each in points}
        families = []
        for count in range(len(points), 0, -1):
            for start in [each for each in left if left[each] < mp.mpf(1) / count]:
                places = [left[start] + mp.mpf(step) / count for step in range(count)] if start in left else []
                members = [each for each in left if any(agree(left[each], place, 20, floor=1) for place in places)]
                if len(members) == count:
                    families.append((start, period / count))
                    left = {each: place for each, place in left.items() if each not in members}
    yield from sorted(families, key=lambda each: points.index(each[0]))
