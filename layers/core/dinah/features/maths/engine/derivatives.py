"""Derivatives and antiderivatives, both checked by finite differences."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import mpmath as mp
import numpy as np
import sympy as sp
from sympy.functions.elementary.trigonometric import TrigonometricFunction
from sympy.integrals.manualintegrate import manualintegrate

from dinah.core.errors import Refused
from dinah.features.maths.engine.algebra import tidied
from dinah.features.maths.engine.function_limits import are_equal, side_limits
from dinah.features.maths.engine.numeric import (
    Values,
    finite_difference,
    is_real,
    precise,
    same_function,
    sample_points,
    sampled,
    value_of,
)
from dinah.features.maths.engine.printer import text, valued
from dinah.features.maths.engine.simplest import (
    if_clearly_simpler,
    may_cancel,
    simplest,
    size,
    with_logarithm_of_secant,
    with_reciprocals,
)
from dinah.features.maths.engine.substitutions import (
    by_substitution,
    has_root,
    may_have_shorter,
    with_root_of_quadratic,
)
from dinah.features.maths.engine.time_limit import attempt
from dinah.features.maths.engine.zeros import STEPS
from dinah.features.maths.protocol import Solution

_AWKWARD = (sp.I, sp.Piecewise, sp.hyper)


def derivative(expression: sp.Expr, x: sp.Symbol, order: int, at: sp.Expr | None) -> Solution:
    chain = [expression]
    for _ in range(order):  # steps are flat wherever they have a derivative at all
        found = sp.diff(chain[-1], x).replace(sp.DiracDelta, lambda *_: sp.S.Zero)
        if found.has(sp.Derivative):
            found = found.replace(_is_slope_of_step, lambda _: sp.S.Zero).doit()
        chain.append(found)
    if order > 1 or any(each.base.is_Add and each.exp.is_negative for each in found.atoms(sp.Pow)):
        found = _factored(found)
    forms = dict.fromkeys((_cancelled(found), found))
    if (found := next((each for each in forms if is_derivative(each, expression, x, order)), None)) is None:
        raise Refused("maths.unsure")
    return valued(found) if at is None else _derivative_at([*chain[:-1], found], x, at)


def mixed_derivative(expression: sp.Expr, variables: list[sp.Symbol], at: Values) -> Solution:
    """By each variable in turn, and each step is checked."""
    found = expression
    for step, x in enumerate(variables, 1):
        before, found = found, sp.diff(found, x).replace(sp.DiracDelta, lambda *_: sp.S.Zero)
        found = _cancelled(_factored(found)) if step == len(variables) else found
        if not is_derivative(found, before, x):
            raise Refused("maths.unsure")
    if not at:
        return valued(found)
    value = found.subs(at, simultaneous=True)
    on_a_step = any(
        each.args[0].subs(at) == 0 or not isinstance(each, sp.Abs | sp.sign) for each in expression.atoms(*STEPS)
    )
    if on_a_step or value.has(sp.nan, sp.zoo, sp.oo, -sp.oo) or (value.is_number and not is_real(value_of(value))):
        raise Refused("maths.unsure")
    return valued(tidied(value), {"derivative": {"value": text(found)}})


def _factored(found: sp.Expr) -> sp.Expr:
    factored = attempt(lambda: sp.factor(found), 0.1)
    return found if factored is None else min(found, factored, key=sp.count_ops)


def _cancelled(found: sp.Expr) -> sp.Expr:
    if any(each.base.is_Symbol and each.exp.free_symbols for each in found.atoms(sp.Pow)):
        found = sp.powsimp(found)  # n x^n/x
    return if_clearly_simpler(found, lambda each: simplest(each, 0.03)) if may_cancel(found) else found


def antiderivative(expression: sp.Expr, x: sp.Symbol) -> Solution:
    if (found := find_antiderivative(expression, x)) is None:
        raise Refused("maths.no_antiderivative")
    notes: dict[str, dict[str, str]] = {"constant": {}}
    if found.as_numer_denom()[1].free_symbols - {x}:
        notes["generic"] = {}
    if may_have_shorter(expression, x, found):
        others = (attempt(partial(method, expression, x), 0.1) for method in (_substituted, manualintegrate))
        others = (each for each in others if each is not None and not each.has(sp.Integral, *_AWKWARD))
        found = min([found, *(each for each in others if is_derivative(expression, each, x))], key=size)
    for rewrite in (_shorter, _with_all_bars):
        if (other := rewrite(found, x, expression)) != found and is_derivative(expression, other, x):
            found = other
    if letters := {each: each.args[0] for each in found.atoms(sp.Abs) if each.args[0].is_Symbol and not each.has(x)}:
        found, notes = found.xreplace(letters), notes | {"positive": {}}
    return replace(valued(found, notes), display=" + C")


def _shorter(found: sp.Expr, x: sp.Symbol, integrand: sp.Expr) -> sp.Expr:
    """With no constant term. Logarithms stay apart, as partial fractions leave them."""
    found = with_logarithm_of_secant(found.as_independent(x, as_Add=True)[1])
    plain, logarithms = found.as_independent(sp.log, sp.Piecewise, as_Add=True)
    found = (plain if logarithms and plain.is_rational_function(x) else _cancelled(plain)) + logarithms
    return with_reciprocals(found) if integrand.has(sp.sec, sp.csc) else found


def _with_all_bars(found: sp.Expr, x: sp.Symbol, integrand: sp.Expr) -> sp.Expr:
    return sp.Add(*(_with_bars(term, x, integrand) for term in sp.Add.make_args(found)))


def _substituted(expression: sp.Expr, x: sp.Symbol) -> sp.Expr | None:
    found = (each for each in by_substitution(expression, x) if not each.has(*_AWKWARD))
    checked = (each for each in found if is_derivative(expression, each, x))
    if (first := next(checked, None)) is None or not expression.has(TrigonometricFunction):
        return first
    return min([first, *(attempt(lambda: list(checked), 0.3) or [])], key=size)


def find_antiderivative(expression: sp.Expr, x: sp.Symbol) -> sp.Expr | None:
    """One in cases or complex numbers is taken only if there is no other."""
    awkward = None
    for found in (each for each in _candidates(expression, x) if is_derivative(expression, each, x)):
        if expression.has(sp.I) or not found.has(*_AWKWARD):
            return found
        awkward = awkward or found
    return awkward


def is_derivative(claimed: sp.Expr, function: sp.Expr, x: sp.Symbol, order: int = 1) -> bool:
    variables = [x, *sorted((claimed.free_symbols | function.free_symbols) - {x}, key=str)]
    expected = precise(claimed, variables, real=not claimed.has(sp.I))
    original = precise(function, variables)

    def slope(at: Any, *others: Any) -> Any:
        return finite_difference(lambda each: original(each, *others), at, order)

    for digits in (30, 300):
        with mp.workdps(digits * (order + 1)):
            if same_function(slope, expected, len(variables), 12):
                return True
            if not any(mp.isfinite(expected(*each)) for each in sample_points(len(variables))):
                expected = precise(claimed, variables)  # it is real only somewhere far from the samples
    return False


def _candidates(expression: sp.Expr, x: sp.Symbol) -> Iterator[sp.Expr]:
    """Each method finds some that the others miss, or get wrong."""
    plain = sp.Dummy("x")
    methods = [
        (lambda: sp.integrate(expression, x, conds="none"), 0.3),
        (lambda: manualintegrate(expression, x), 0.2),
        (lambda: sp.integrate(expression.xreplace({x: plain}), plain, conds="none").xreplace({plain: x}), 0.15),
    ]
    # With a root, SymPy is slow, and answers in cases and complex numbers.
    methods.insert(0 if has_root(expression, x) else 1, (lambda: _substituted(expression, x), 0.25))
    for method, share in [(lambda: with_root_of_quadratic(expression, x), 0.25), *methods]:
        found = attempt(method, share)
        if found is not None and not found.has(sp.Integral, sp.nan, sp.zoo, sp.meijerg, sp.RootSum):
            yield found.replace(lambda each: isinstance(each, sp.Piecewise), lambda each: _with_sign(each, x))


def _with_sign(pieces: sp.Piecewise, x: sp.Symbol) -> sp.Expr:
    """Two cases that meet at a point, as one formula that can be typed back in."""
    (below, condition), *rest = pieces.args
    if len(rest) != 1 or not isinstance(condition, sp.Le | sp.Lt) or condition.lhs != x:
        return pieces
    above = rest[0].expr
    return (above + below) / 2 + sp.sign(x - condition.rhs) * sp.factor((above - below) / 2)


def _with_bars(term: sp.Expr, x: sp.Symbol, integrand: sp.Expr) -> sp.Expr:
    """log|u| for log(u), where the integrand goes on being real after u turns negative."""
    constant, rest = term.as_independent(x)
    if not isinstance(rest, sp.log) or rest.free_symbols != {x} or integrand.free_symbols != {x}:
        return term
    places = np.outer([-1, 1], np.geomspace(0.0137, 1e6, 300))
    goes_on = ((sampled(rest.args[0], [x])(places) < -1e-9) & ~np.isnan(sampled(integrand, [x])(places))).any()
    return constant * sp.log(sp.Abs(rest.args[0])) if goes_on else term


def _derivative_at(chain: list[sp.Expr], x: sp.Symbol, at: sp.Expr) -> Solution:
    """Each derivative in turn, by the definition, because the formula for it says 0 at the corner of |x|."""
    value = chain[0].subs(x, at)
    if value.has(sp.nan, sp.zoo, sp.oo, -sp.oo) or (value.is_number and not is_real(value_of(value))):
        raise Refused("maths.undefined")
    for below, found in pairwise(chain):
        start, value = value, found.subs(x, at)
        if start.has(sp.Float):  # its rounding would look like a jump
            raise Refused("maths.unsure")
        if chain[0].has(*STEPS) or value.has(sp.nan, sp.zoo):
            sides = list(side_limits((below - start) / (x - at), x, at, "-+").values())
            value = min(sides, key=lambda each: each.has(sp.Float))
            if not are_equal(sides[0], sides[-1]) or value.has(sp.oo, -sp.oo, sp.nan):
                return Solution(phrase="no_derivative")
    return valued(value, {"derivative": {"value": text(found)}})


def _is_slope_of_step(node: Any) -> bool:
    return isinstance(node, sp.Derivative) and isinstance(node.expr, sp.floor | sp.ceiling | sp.sign)
