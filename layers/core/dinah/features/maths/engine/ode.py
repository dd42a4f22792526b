"""An ordinary differential equation, and the numerical tests of what is said to solve it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import mpmath as mp
import sympy as sp

from dinah.features.maths.engine.builder import symbol, with_real_roots
from dinah.features.maths.engine.numeric import (
    Values,
    agree,
    finite_difference,
    is_real,
    parameter_values,
    precise,
    value_of,
)

_PLACES = ("0.3719", "-0.6143", "1.4327", "0.8291", "2.7903", "-1.8711", "0.0713", "7.3541", "-4.1587", "12.613")
_OFFSETS = ("0.0013", "-0.0017", "0.0171", "-0.0193")
_STEPS = (100, 200, 400, 800, 1600, 3200)
_LEAST_AGREEING = 2


@dataclass(frozen=True)
class Known:
    """A condition, such as y'(0) = 1."""

    name: str
    order: int
    at: sp.Expr
    value: sp.Expr


@dataclass(frozen=True)
class Ode:
    equations: list[sp.Expr]
    """Each is zero. A derivative is a symbol with primes in its name."""
    orders: dict[str, int]
    """Of each unknown function."""
    x: sp.Symbol
    conditions: list[Known]

    @cached_property
    def states(self) -> list[sp.Symbol]:
        """Each function, and each of its derivatives up to the highest."""
        return [primed(name, each) for name, order in self.orders.items() for each in range(order + 1)]

    @property
    def letters(self) -> set[sp.Symbol]:
        parts = [*self.equations, *(part for each in self.conditions for part in (each.at, each.value))]
        return set().union(*(each.free_symbols for each in parts)) - {self.x, *self.states}

    @property
    def is_linear(self) -> bool:
        return not any(sp.diff(each, state).has(*self.states) for each in self.equations for state in self.states)

    @property
    def start(self) -> sp.Expr | None:
        """Where the conditions are, if they are all at one point."""
        return self.conditions[0].at if len({each.at for each in self.conditions}) == 1 else None

    def with_values(self, values: Values) -> "Ode":
        known = [
            replace(each, at=each.at.xreplace(values), value=each.value.xreplace(values)) for each in self.conditions
        ]
        return Ode([each.xreplace(values) for each in self.equations], self.orders, self.x, known)


def primed(name: str, order: int) -> sp.Symbol:
    return symbol(name + "'" * order)


def solves(ode: Ode, functions: dict[str, sp.Expr], letters: Values) -> bool:
    """By finite differences, with numbers for the constants. A nonlinear solution may hold only in places."""
    constants = set().union(*(each.free_symbols for each in functions.values())) - {ode.x, *letters}
    known, verdicts = ode.with_values(letters), list[bool]()
    for values in [parameter_values(constants, scale)[0] for scale in ((1, -1, 20) if constants else (1,))]:
        own = {name: each.xreplace(letters | values) for name, each in functions.items()}
        if not all(_meets(own[each.name], ode.x, each) for each in known.conditions):
            return False
        near = [each.at + sp.Rational(offset) for each in known.conditions[:1] for offset in _OFFSETS]
        places = near if near and not ode.is_linear else [*near, *map(sp.Rational, _PLACES)]
        verdicts += [found for at in places if (found := holds_at(known, own, at)) is not None]
    is_strict = ode.conditions or ode.is_linear
    return sum(verdicts) >= _LEAST_AGREEING and (all(verdicts) if is_strict else 3 * sum(verdicts) >= len(verdicts))


def holds_at(ode: Ode, functions: dict[str, sp.Expr], at: sp.Expr) -> bool | None:
    """None where the solution or the equation is not real."""
    with mp.workdps(40 * (max(ode.orders.values()) + 2)):
        place = value_of(at)
        own = {name: precise(each, [ode.x]) for name, each in functions.items()}
        values = [
            finite_difference(own[name], place, each) for name, order in ode.orders.items() for each in range(order + 1)
        ]
        if not all(mp.isfinite(each) and abs(mp.im(each)) <= 1e-30 * max(abs(each), 1) for each in values):
            return None
        for equation in ode.equations:
            parts = (
                precise(each, [ode.x, *ode.states], real=True)
                for each in sp.Add.make_args(with_real_roots(sp.expand_mul(equation)))
            )
            terms = [each(place, *map(mp.re, values)) for each in parts]
            if not all(map(mp.isfinite, terms)):
                return None
            if abs(mp.fsum(terms)) > 1e-20 * max(*map(abs, terms), *map(abs, values), 1e-30):
                return False
    return True


def is_general(ode: Ode, functions: dict[str, sp.Expr], constants: list[sp.Symbol], letters: Values) -> bool:
    """Whether the constants are as many as the order, and each does something that the others can't."""
    if len(constants) != sum(ode.orders.values()):
        return False
    values = letters | parameter_values(constants)[0]
    rows = [sp.diff(functions[name], ode.x, each) for name, order in ode.orders.items() for each in range(order)]
    wronskian = [[precise(sp.diff(row, each).xreplace(values), [ode.x]) for each in constants] for row in rows]
    with mp.workdps(80):
        for place in map(mp.mpf, _PLACES):
            matrix = mp.matrix([[each(place) for each in row] for row in wronskian])
            if all(map(mp.isfinite, matrix)) and min(mp.svd_c(matrix, compute_uv=False)) > 1e-40:
                return True
    return False


def stays_level(ode: Ode, level: sp.Expr, letters: Values) -> bool:
    """Whether the curves on which `level` is constant have the slopes that a first-order equation asks for."""
    y, slope = ode.states
    function = precise(level.xreplace(letters), [ode.x, y])
    equation = precise(ode.equations[0].xreplace(letters), [ode.x, y, slope], real=True)
    verdicts = []
    with mp.workdps(90):
        for across, up in ((mp.mpf(_PLACES[at]), mp.mpf(_PLACES[at - shift])) for at in range(10) for shift in (2, 7)):
            by_x = finite_difference(lambda each, up=up: function(each, up), across, 1)
            by_y = finite_difference(lambda each, across=across: function(across, each), up, 1)
            if by_y and is_real(rise := -by_x / by_y) and mp.isfinite(off := equation(across, up, mp.re(rise))):
                verdicts.append(abs(off) < 1e-18 * abs(equation(across, up, 2 * mp.re(rise) + 1)))
    return sum(verdicts) >= 3 and 2 * sum(verdicts) >= len(verdicts)


def stepped_to(ode: Ode, end: sp.Expr) -> list[Any] | None:
    """Each function's value there, by Runge and Kutta's method, if halving the step no longer changes it."""
    lower = [primed(name, each) for name, order in ode.orders.items() for each in range(order)]
    given = {primed(each.name, each.order): each.value for each in ode.conditions}
    highest = sp.solve(ode.equations, [primed(*each) for each in ode.orders.items()], dict=True)
    if ode.letters or ode.start is None or given.keys() != set(lower) or len(highest) != 1:
        return None
    rates = [precise(primed(each.name, 1).xreplace(highest[0]), [ode.x, *lower], real=True) for each in lower]
    runs, better = [], []
    for steps in _STEPS:
        runs.append(
            _runge_kutta(rates, value_of(ode.start), value_of(end), [value_of(given[each]) for each in lower], steps)
        )
        if len(runs) > 1:
            better.append([fine + (fine - coarse) / 15 for coarse, fine in zip(*runs[-2:], strict=True)])
        if len(better) > 1 and all(agree(old, new, 11, floor=1e-3) for old, new in zip(*better[-2:], strict=True)):
            return [better[-1][lower.index(symbol(name))] for name in ode.orders]
    return None


def _runge_kutta(rates: list[Any], start: Any, end: Any, state: list[Any], steps: int) -> list[Any]:
    def slopes(at: Any, towards: list[Any], part: Any) -> list[Any]:
        moved = [each + part * slope for each, slope in zip(state, towards, strict=True)]
        return [rate(at + part, *moved) for rate in rates]

    step = (end - start) / steps
    for at in (start + each * step for each in range(steps)):
        first = slopes(at, state, 0)
        second = slopes(at, first, step / 2)
        third = slopes(at, second, step / 2)
        four = zip(state, first, second, third, slopes(at, third, step), strict=True)
        state = [each + step * (a + 2 * b + 2 * c + d) / 6 for each, a, b, c, d in four]
        if not all(abs(each) < 1e100 for each in state):
            return [mp.nan] * len(state)
    return state


def _meets(function: sp.Expr, x: sp.Symbol, condition: Known) -> bool:
    """Just beside the point if need be, where x ln x has a limit and no value."""
    own = precise(function, [x])
    with mp.workdps(40 * (condition.order + 2)):
        at, wanted = value_of(condition.at), value_of(condition.value)
        found = finite_difference(own, at, condition.order)
        if mp.isfinite(found) and agree(found, wanted, 15, floor=1):
            return True
        return agree(
            finite_difference(own, at + mp.ldexp(1, -55 if condition.order else -200), condition.order),
            wanted,
            12,
            floor=1,
        )
