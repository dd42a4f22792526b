"""Numerical integration over a stretch that has no kink or pole inside."""

from itertools import pairwise
from typing import Any

import mpmath as mp
import numpy as np
import sympy as sp

from dinah.features.maths.engine.numeric import Function, agree, precise, sampled, value_of
from dinah.features.maths.engine.zeros import grid

DIGITS = 30
_MAX_PARTS = 300


def integrand(expression: sp.Expr, x: sp.Symbol) -> Function:
    """A node that rounds onto a singular end counts as nothing."""
    function = precise(expression, [x])
    return lambda at: value if mp.isfinite(value := function(at)) else mp.mpf(0)


def quick(function: Function, low: Any, high: Any) -> Any:
    """Good enough to confirm a value, and never to be given as one."""
    with mp.workdps(15):
        return mp.quad(function, [low, high], maxdegree=5)


def careful(expression: sp.Expr, x: sp.Symbol, start: sp.Expr, end: sp.Expr) -> Any:
    """The value to ten digits, or None if that is in doubt."""
    function = integrand(expression, x)
    for digits in (DIGITS, 3 * DIGITS):
        with mp.workdps(digits):
            low, high = mp.re(value_of(start)), mp.re(value_of(end))
            if (mp.isinf(low) or mp.isinf(high)) and (waves := _oscillating(expression, x, low, high)) is not None:
                return waves
            cuts = [low, *(each for each in _peak(expression, x, low, high) if low < each < high), high]
            # mpmath's errors are absolute, so the integrand is brought to about 1.
            scale = sum(quick(lambda at: abs(function(at)), *each) for each in pairwise(cuts)) or 1
            if max(_beyond_the_nodes(function, low, 1), _beyond_the_nodes(function, high, -1)) < scale * 1e-12:
                return _adaptive(function, scale, cuts)
    return None


def _adaptive(function: Function, scale: Any, cuts: list[Any]) -> Any:
    parts = [_part(function, scale, *each) for each in pairwise(cuts)]
    while sum(error for error, *_ in parts) > 1e-13:
        if len(parts) > _MAX_PARTS:
            return None
        parts.sort(key=lambda each: each[0])
        _, _, start, end = parts.pop()
        middle = inside(start, end)
        parts += [_part(function, scale, start, middle), _part(function, scale, middle, end)]
    return mp.chop(mp.fsum(value for _, value, _, _ in parts), 1e-13) * scale


def _beyond_the_nodes(function: Function, end: Any, inwards: int) -> Any:
    """Roughly the area nearer to an end than this precision reaches: for 1/(x log²x) it is a hundredth."""
    distance = mp.eps * 1000 * (1 if mp.isinf(end) else max(abs(end), 1))
    if mp.isinf(end):
        return abs(function(-inwards / distance)) / distance
    return abs(function(end + inwards * distance)) * distance


def inside(low: Any, high: Any) -> Any:
    """A point between the two, and no special one."""
    if mp.isinf(low) and mp.isinf(high):
        return mp.mpf("0.1372")
    if mp.isinf(low) or mp.isinf(high):
        return high - 1.137 * (1 + abs(high)) if mp.isinf(low) else low + 1.137 * (1 + abs(low))
    return low + (high - low) * mp.mpf("0.4871")


def _part(function: Function, scale: Any, low: Any, high: Any) -> tuple[Any, Any, Any, Any]:
    """The error is taken against the sum of two halves: mpmath's own estimate is often too hopeful."""

    def scaled(at: Any) -> Any:
        return function(at) / scale

    middle = inside(low, high)
    halves = _stretch(scaled, low, middle) + _stretch(scaled, middle, high)
    return abs(_stretch(scaled, low, high) - halves), halves, low, high


def _stretch(function: Function, low: Any, high: Any) -> Any:
    """A tail's nodes spread with its start. Merely shifted, two tails share their far nodes, and so their error."""
    if mp.isinf(low) == mp.isinf(high):
        return mp.quad(function, [low, high], maxdegree=4)
    start, outwards = (high, -1) if mp.isinf(low) else (low, 1)
    spread = 1 + abs(start)
    return spread * mp.quad(lambda step: function(start + outwards * spread * step), [0, mp.inf], maxdegree=4)


def _peak(expression: sp.Expr, x: sp.Symbol, low: Any, high: Any) -> list[Any]:
    """Cuts around the highest point, since a narrow peak can fall between all the nodes."""
    points = grid(float(low), float(high))
    exponents = [each.args[0] for each in expression.atoms(sp.exp)]  # these still rise where a float has underflowed
    cuts = set()
    for height in (sp.Abs(expression, evaluate=False), *exponents):
        rough, near = sampled(height, [x]), points
        for _ in range(3):
            top = int(np.argmax(np.nan_to_num(rough(near), nan=-np.inf)))
            if top in (0, len(near) - 1):
                break
            centre, near = near[top], np.linspace(near[top - 1], near[top + 1], 101)
        else:
            cuts |= {mp.mpf(centre)} if min(centre - low, high - centre) > 1e-4 else set()
    return sorted(cuts)


def _oscillating(expression: sp.Expr, x: sp.Symbol, low: Any, high: Any) -> Any:
    """Sums a fading wave period by period, twice over from different starts."""
    rates = {sp.diff(each.args[0], x) for each in expression.atoms(sp.sin, sp.cos) if each.has(x)}
    if not rates or any(each.has(x) for each in rates):
        return None
    function, rate = integrand(expression, x), min(abs(value_of(each)) for each in rates)
    total = 0
    for end, sign in ((high, 1), (low, -1)):
        if mp.isinf(end):
            start = (low if sign > 0 else high) if mp.isfinite(low) or mp.isfinite(high) else 0
            far = [max(abs(function(sign * size * (1 + each / 7))) for each in range(7)) for size in (1e6, 1e12)]
            if far[1] > far[0] / 2:
                return None
            tails = [_tail(lambda at, sign=sign: function(sign * at), sign * start, rate, skip) for skip in (3, 5)]
            if not agree(tails[0], tails[1], 11, floor=1e-3):
                return None
            total += tails[0]
    return total


def _tail(function: Function, start: Any, rate: Any, periods: int) -> Any:
    period = 2 * mp.pi / rate
    with mp.workdps(15):
        first = int(max(start, 0) / period) + periods
        head = mp.quad(function, mp.linspace(start, first * period, 2 * periods + 1))
        return head + mp.quadosc(function, [first * period, mp.inf], zeros=lambda n: (first + n / 2) * period)
