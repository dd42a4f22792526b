"""Derivatives and antiderivatives, both checked by finite differences."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import mpmath as mp
import sympy as sp
from sympy.integrals.manualintegrate import manualintegrate

from dinah.core.errors import Refused
from dinah.features.maths.engine.function_limits import are_equal, side_limits
from dinah.features.maths.engine.numeric import Function, is_real, precise, same_function, sample_points, value_of
from dinah.features.maths.engine.printer import text, valued
from dinah.features.maths.engine.time_limit import attempt
from dinah.features.maths.engine.zeros import STEPS
from dinah.features.maths.protocol import Solution


def derivative(expression: sp.Expr, x: sp.Symbol, order: int, at: sp.Expr | None) -> Solution:
    chain = [expression]
    for _ in range(order):  # steps are flat wherever they have a derivative at all
        found = sp.diff(chain[-1], x).replace(sp.DiracDelta, lambda *_: sp.S.Zero)
        if found.has(sp.Derivative):
            found = found.replace(_is_slope_of_step, lambda _: sp.S.Zero).doit()
        chain.append(found)
    if order > 1 or any(each.base.is_Add and each.exp.is_negative for each in found.atoms(sp.Pow)):
        found = min(found, attempt(lambda: sp.factor(found), 0.1) or found, key=sp.count_ops)
    if not is_derivative(found, expression, x, order):
        raise Refused("maths.unsure")
    return valued(found) if at is None else _derivative_at([*chain[:-1], found], x, at)


def antiderivative(expression: sp.Expr, x: sp.Symbol) -> Solution:
    if (found := find_antiderivative(expression, x)) is None:
        raise Refused("maths.no_antiderivative")
    notes: dict[str, dict[str, str]] = {"constant": {}}
    if found.as_numer_denom()[1].free_symbols - {x}:
        notes["generic"] = {}
    with_bars = sp.Add(*(_with_bars(term, x, expression) for term in sp.Add.make_args(found)))
    return valued(with_bars if with_bars != found and is_derivative(expression, with_bars, x) else found, notes)


def find_antiderivative(expression: sp.Expr, x: sp.Symbol) -> sp.Expr | None:
    return next((each for each in _candidates(expression, x) if is_derivative(expression, each, x)), None)


def is_derivative(claimed: sp.Expr, function: sp.Expr, x: sp.Symbol, order: int = 1) -> bool:
    variables = [x, *sorted((claimed.free_symbols | function.free_symbols) - {x}, key=str)]
    expected = precise(claimed, variables, real=not claimed.has(sp.I))
    slope = _finite_difference(precise(function, variables), order)
    for digits in (30, 300):
        with mp.workdps(digits * (order + 1)):
            if same_function(slope, expected, len(variables), 12):
                return True
            if not any(mp.isfinite(expected(*each)) for each in sample_points(len(variables))):
                expected = precise(claimed, variables)  # it is real only somewhere far from the samples
    return False


def _finite_difference(function: Function, order: int) -> Function:
    def slope(at: Any, *others: Any) -> Any:
        step = mp.ldexp(1, -60)
        weights = [(-1) ** each * math.comb(order, each) for each in range(order + 1)]
        values = [function(at + (order - 2 * each) * step, *others) for each in range(order + 1)]
        return mp.fdot(weights, values) / (2 * step) ** order

    return slope


def _candidates(expression: sp.Expr, x: sp.Symbol) -> Iterator[sp.Expr]:
    """Each method finds some that the others miss, or get wrong."""
    plain = sp.Dummy("x")
    methods = (
        lambda: sp.integrate(expression, x, conds="none"),
        lambda: manualintegrate(expression, x),
        lambda: sp.integrate(expression.xreplace({x: plain}), plain, conds="none").xreplace({plain: x}),
    )
    for method, share in zip(methods, (0.3, 0.2, 0.15), strict=True):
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
    inner, function = precise(rest.args[0], [x], real=True), precise(integrand, [x], real=True)
    goes_on = any(is_real(inner(*at)) and mp.re(inner(*at)) < 0 and is_real(function(*at)) for at in sample_points(1))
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
