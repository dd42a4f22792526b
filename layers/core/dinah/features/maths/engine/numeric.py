"""Evaluates an expression with mpmath or NumPy, which is the second opinion on all that SymPy says.

It builds closures, where `lambdify` would write source code and run it.
"""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import Any

import mpmath as mp
import numpy as np
import sympy as sp

Function = Callable[..., Any]
Values = dict[sp.Symbol, Any]

_MAX_BITS = 4000  # of an argument of exp or sin, whose cost grows with it
_COSTLY = {"exp", "sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "gamma", "factorial", "floor"}
# Odd values, so that none is a root or a pole by chance.
_SAMPLES = ("0.3719", "-0.6143", "1.4327", "-1.8711", "2.7903", "0.8291", "-4.1587", "7.3541", "-12.613", "31.417")
_COMMON: dict[str, Function] = {
    "Add": lambda *terms: reduce(operator.add, terms),
    "Mul": lambda *factors: reduce(operator.mul, factors),
    "Abs": abs,
    "Mod": operator.mod,
}
_MPMATH: dict[str, Function] = _COMMON | {"Min": min, "Max": max, "ceiling": mp.ceil, "LambertW": mp.lambertw}
_MPMATH |= {"factorial2": mp.fac2}
_MPMATH |= {name: getattr(mp, name.lower()) for name in ("Si", "Ci", "Ei", "Shi", "Chi")}
_MPMATH |= {name: getattr(mp, name) for name in (*_COSTLY, "log", "sign", "erf", "erfc", "erfi", "binomial", "coth")}
_MPMATH |= {name: getattr(mp, name) for name in ("asin", "acos", "atan", "acot", "asinh", "acosh", "atanh", "sech")}
_NUMPY: dict[str, Function] = _COMMON | {"Pow": np.power, "ceiling": np.ceil}
_NUMPY |= {name: getattr(np, name) for name in ("exp", "log", "sign", "floor")}
_NUMPY |= {name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}
_NUMPY |= {f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}
_NUMPY |= {"cot": lambda x: 1 / np.tan(x), "sec": lambda x: 1 / np.cos(x), "csc": lambda x: 1 / np.sin(x)}
_NUMPY |= {"Min": lambda *each: reduce(np.minimum, each), "Max": lambda *each: reduce(np.maximum, each)}


def precise(expression: sp.Expr, variables: Sequence[sp.Symbol] = (), *, real: bool = False) -> Function:
    """At mpmath's current precision. NaN where it is undefined or, with `real`, where any step is not real."""
    evaluate = _for_mpmath(expression, list(variables), real)

    def function(*values: Any) -> Any:
        try:
            return evaluate(values)
        except (ArithmeticError, ValueError, TypeError, mp.libmp.NoConvergence):
            return mp.nan

    return function


def sampled(expression: sp.Expr, variables: Sequence[sp.Symbol]) -> Function:
    """On arrays of floats. NaN wherever it is not a finite real number."""
    evaluate = _for_numpy(expression, list(variables))

    def function(*arrays: Any) -> Any:
        with np.errstate(all="ignore"):
            values = evaluate(arrays) + np.zeros_like(arrays[0])
        return np.where(np.isfinite(values), values, np.nan)

    return function


def value_of(expression: sp.Expr) -> Any:
    return precise(expression)()


def approximate(value: Any) -> sp.Expr:
    """A Float, which is what marks a result as numeric. SymPy would make a zero exact."""
    return sp.N(value, 15) if value else sp.Float(0)


def is_real(value: Any) -> bool:
    return bool(mp.isfinite(value) and abs(mp.im(value)) <= abs(mp.re(value)) * mp.sqrt(mp.eps))


def agree(first: Any, second: Any, digits: int = 15, floor: Any = 1e-10) -> bool:
    """To that many digits, counted from `floor` for numbers smaller than it."""
    size = max(abs(first), abs(second), floor)
    return bool(mp.isfinite(first - second) and abs(first - second) <= size * mp.mpf(10) ** -digits)


def sample_points(count: int) -> Iterator[list[Any]]:
    """Values for that many variables: of both signs, then all positive."""
    values = [mp.mpf(each) for each in _SAMPLES]
    points = [[values[(start + 3 * each) % len(values)] for each in range(count)] for start in range(len(values))]
    yield from points if count else [[]]
    if count > 1:
        yield from ([abs(each) for each in point] for point in points[:4])


def same_function(claimed: Function, reference: Function, count: int, digits: int = 15) -> bool:
    """Whether they agree at every sample where the reference is real. If it never is, complex values count."""
    known = [(point, value) for point in sample_points(count) if mp.isfinite(value := reference(*point))]
    compared = [(point, value) for point, value in known if is_real(value)] or known
    return bool(compared) and all(agree(claimed(*point), value, digits) for point, value in compared)


def finite_difference(function: Function, at: Any, order: int) -> Any:
    """Its derivative of that order, for which the precision must have 20 digits to spare for each order."""
    step = mp.ldexp(1, -60)
    weights = [(-1) ** each * math.comb(order, each) for each in range(order + 1)]
    values = [function(at + (order - 2 * each) * step) for each in range(order + 1)]
    return mp.fdot(weights, values) / (2 * step) ** order


def parameter_values(parameters: Iterable[sp.Symbol], scale: Any = 1) -> list[Values]:
    """A few exact values to stand in for the other letters of a formula."""
    ordered = sorted(parameters, key=str)
    choices = [sp.Rational(*each) for each in ((7, 4), (3, 5), (13, 4), (9, 7), (2, 7))]
    return [
        {
            each: scale * choices[(start + place) % 5] * (1 + place // 5) ** (2 + place % 2)
            for place, each in enumerate(ordered)
        }
        for start in range(3 if ordered else 1)
    ]


def letters_note(holds: Callable[[Values], bool], parameters: set[sp.Symbol]) -> dict[str, dict[str, str]]:
    """For a result that holds at the usual samples: whether it does for large, small and negative ones too."""
    for scale, note in ((20, "some_values"), (sp.Rational(1, 20), "some_values"), (-1, "positive")):
        if not holds(parameter_values(parameters, scale)[0]):
            return {note: {}}
    return {}


def _for_mpmath(node: Any, variables: list[sp.Symbol], real: bool) -> Function:
    if node.is_Symbol:
        return operator.itemgetter(variables.index(node))
    if not node.args:
        return _constant(node)
    name = type(node).__name__
    if name == "Piecewise" or not (name in _MPMATH or node.is_Pow):
        return lambda values: _by_sympy(node, dict(zip(variables, values, strict=True)), real)
    parts = [_for_mpmath(each, variables, real) for each in node.args]
    if node.is_Pow and node.exp.is_Integer:
        base, exponent = parts[0], int(node.exp)
        return lambda values: base(values) ** exponent
    function = _power if node.is_Pow else _MPMATH[name]
    if node.is_Add or node.is_Mul:
        return lambda values: function(*[part(values) for part in parts])

    def checked(values: Any) -> Any:
        arguments = [part(values) for part in parts]
        if name in _COSTLY and mp.mag(arguments[0]) > _MAX_BITS:
            raise OverflowError
        return _real_if(real, function(*arguments))

    return checked


def _constant(node: Any) -> Function:
    if node.is_Rational:
        top, bottom = mp.mpmathify(node.p), node.q
        return (lambda _: top) if bottom == 1 else (lambda _: top / bottom)
    known = {sp.pi: mp.pi, sp.E: mp.e, sp.oo: mp.inf, -sp.oo: -mp.inf, sp.nan: mp.nan, sp.zoo: mp.nan}
    return (lambda _: +known[node]) if node in known else (lambda _: node._to_mpmath(mp.mp.prec, allow_ints=False))


def _power(base: Any, exponent: Any) -> Any:
    if mp.mag(exponent) > _MAX_BITS:
        raise OverflowError
    return base**exponent


def _by_sympy(node: Any, values: Values, real: bool) -> Any:
    """For the rarer functions."""
    number = node.xreplace({name: sp.Float(mp.mpf(value), mp.mp.dps) for name, value in values.items()})
    return _real_if(real, number._to_mpmath(mp.mp.prec, allow_ints=False))


def _real_if(real: bool, value: Any) -> Any:
    if real and isinstance(value, mp.mpc) and value.imag:
        raise ValueError("not real")
    return value


def _for_numpy(node: Any, variables: list[sp.Symbol]) -> Function:
    if node.is_Symbol:
        return operator.itemgetter(variables.index(node))
    if node.is_number:
        constant = np.float64(_as_float(value_of(node)))
        return lambda _: constant
    if (function := _NUMPY.get(type(node).__name__)) is None:
        one = precise(node, variables, real=True)
        each = np.vectorize(lambda *values: _as_float(one(*map(mp.mpf, values))), otypes=[float])  # slow, but rare
        return lambda arrays: each(*arrays)
    parts = [_for_numpy(each, variables) for each in node.args]
    return lambda arrays: function(*[part(arrays) for part in parts])


def _as_float(value: Any) -> float:
    return float(mp.re(value)) if is_real(value) else math.nan
