"""Solves differential equations. SymPy proposes, conditions fix the constants, and `ode.py` tries each proposal."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import mpmath as mp
import sympy as sp

from dinah.core.errors import Refused
from dinah.features.maths.engine import first_order
from dinah.features.maths.engine.builder import symbol, with_real_roots
from dinah.features.maths.engine.derivatives import find_antiderivative
from dinah.features.maths.engine.numeric import (
    approximate,
    is_real,
    letters_note,
    parameter_values,
    precise,
    value_of,
)
from dinah.features.maths.engine.ode import Known, Ode, holds_at, is_general, primed, solves, stays_level, stepped_to
from dinah.features.maths.engine.printer import decimals, equals_sign, floats, latex, text
from dinah.features.maths.engine.simplest import simplest, size, with_logarithm_of_secant
from dinah.features.maths.engine.time_limit import attempt
from dinah.features.maths.engine.zeros import break_points
from dinah.features.maths.protocol import Solution

_Functions = dict[str, sp.Expr]
_LONGEST_EXPLICIT = 60  # by `size`: a cubic's radicals say less than the cubic
_UNFINISHED = (sp.Integral, sp.Order, sp.Derivative, sp.nan, sp.zoo, sp.oo, sp.RootOf, sp.Piecewise, sp.meijerg)
_MOST_HINTS = 4


def solve_ode(ode: Ode, at: sp.Expr | None) -> Solution:
    level = _level_of(ode)
    if (branches := _branches(ode, level)) is not None:
        return _explicit(ode, branches, at) if branches else Solution(phrase="conditions_unmet")
    if at is not None:
        if (values := attempt(lambda: stepped_to(ode, at), 0.9)) is None:
            raise Refused("maths.unsure")
        return _values(ode, [dict(zip(ode.orders, map(approximate, values), strict=True))], at, {})
    if level is None:
        raise Refused("maths.no_closed_ode")
    return _implicit(ode, level)


def _level_of(ode: Ode) -> sp.Expr | None:
    if sum(ode.orders.values()) > 1 or ode.is_linear:
        return None
    return attempt(lambda: next(filter(partial(_is_level, ode), _levels(ode)), None), 0.4)


def _branches(ode: Ode, level: sp.Expr | None) -> list[_Functions] | None:
    """The explicit solutions: none if the conditions of a linear equation can't be met. None if none was found."""
    fitted = (_fitted(ode, family) for family in _families(ode, level))
    return next((each for each in fitted if each or (each is not None and ode.is_linear)), None)


def _families(ode: Ode, level: sp.Expr | None) -> Iterator[list[_Functions]]:
    """General solutions, each with its branches. With a condition, a first-order one has its constant already."""
    name, *others = ode.orders
    if not (others or ode.is_linear) and ode.conditions and not ode.conditions[0].order:
        yield [{name: ode.conditions[0].value}]  # an equilibrium, which no general solution may hold
    if level is not None:
        for each in dict.fromkeys((_without_logarithms(level, symbol(name)), level)):
            constant = _level_at_start(ode, each) if ode.conditions else _constants(ode)[0]
            solved = (
                attempt(partial(_solved_for, each - constant, symbol(name)), 0.15) if constant is not None else None
            )
            if solved:
                yield [{name: one} for one in solved]
        return
    methods = (_by_sympy, _by_parameters) if ode.is_linear else (_by_reduction, _by_sympy)
    yield from filter(None, (attempt(partial(method, ode), 0.4) for method in methods))


def _by_reduction(ode: Ode) -> list[_Functions]:
    """With no x in an equation of the second order, y' is a function p of y, and y'' is p p'."""
    (y, slope, bend), (p, p_slope) = ode.states, (primed("ρ", 0), primed("ρ", 1))
    height, speed = sorted(ode.conditions, key=lambda each: each.order)
    if ode.equations[0].has(ode.x) or ode.start is None or (height.order, speed.order) != (0, 1):
        return []
    equation = sp.factor(ode.equations[0].xreplace({slope: p, bend: p * p_slope}))
    equation = sp.Mul(*(each for each in sp.Mul.make_args(equation) if each.has(p_slope)))
    first = Ode([equation], {p.name: 1}, y, [Known(p.name, 0, height.value, speed.value)])
    seconds = (
        Ode([slope - each[p.name]], {y.name: 1}, ode.x, [height]) for each in _branches(first, _level_of(first)) or []
    )
    return [branch for each in seconds for branch in _branches(each, _level_of(each)) or []]


def _solved_for(zero: sp.Expr, y: sp.Symbol) -> list[sp.Expr]:
    plain = {each: sp.Dummy() for each in zero.free_symbols}
    found = sp.solve(zero.xreplace(plain), plain[y], check=False)
    found = [each.xreplace({dummy: name for name, dummy in plain.items()}) for each in found]
    found = [each for each in found if not each.has(sp.I, sp.LambertW)]
    return found if all(size(each) < _LONGEST_EXPLICIT for each in found) else []


def _by_sympy(ode: Ode) -> list[_Functions]:
    equations, functions, back = _for_sympy(ode)
    found = sp.dsolve(equations, functions) if len(equations) > 1 else sp.dsolve(equations[0], functions[0])
    branches = [found] if len(equations) > 1 else [[each] for each in (found if isinstance(found, list) else [found])]
    return [
        {each.lhs.name: _named(ode, each.rhs, back) for each in branch}
        for branch in branches
        if all(each.lhs in functions and not each.rhs.has(*functions) for each in branch)
    ]


def _by_parameters(ode: Ode) -> list[_Functions]:
    """A linear equation of the first order, with antiderivatives that SymPy alone does not find."""
    y, slope = ode.states
    rate = sp.solve(ode.equations[0], slope)[0]
    factor = sp.simplify(sp.exp(find_antiderivative(-sp.diff(rate, y), ode.x)))
    return [{y.name: (find_antiderivative(sp.simplify(factor * rate.subs(y, 0)), ode.x) + _constants(ode)[0]) / factor}]


def _for_sympy(ode: Ode) -> tuple[list[sp.Expr], list[sp.Expr], dict[sp.Expr, sp.Expr]]:
    """The equations, the functions, and the way back. Other letters are positive, so that y'' + k y = 0 has waves."""
    x, functions = sp.Dummy("x"), {name: sp.Function(name) for name in ode.orders}
    plain = {ode.x: x} | {each: sp.Dummy(positive=True) for each in ode.letters}
    states = {
        primed(name, at): functions[name](x).diff(x, at)
        for name, order in ode.orders.items()
        for at in range(order + 1)
    }
    back = {dummy: each for each, dummy in plain.items()} | {each(x): symbol(name) for name, each in functions.items()}
    return [each.xreplace(plain | states) for each in ode.equations], [each(x) for each in functions.values()], back


def _named(ode: Ode, found: sp.Expr, back: dict[sp.Expr, sp.Expr]) -> sp.Expr:
    """With our own letters and constants."""
    constants = _constants(ode)
    return found.xreplace(back | {sp.Symbol(f"C{at}"): each for at, each in enumerate(constants, 1)})


def _constants(ode: Ode) -> list[sp.Symbol]:
    """C1, C2 and so on. A typed C1 is C_1, so these are never the person's own."""
    return [symbol(f"C{each}") for each in range(1, sum(ode.orders.values()) + 1)]


def _levels(ode: Ode) -> Iterator[sp.Expr]:
    """Functions of x and y that may be constant along the solutions of a first-order equation."""
    x, (y, slope) = ode.x, ode.states
    m, n = ode.equations[0].subs(slope, 0), sp.diff(ode.equations[0], slope)
    if not n.has(slope):
        m, n = sp.fraction(sp.together(m / n)) if n.is_number else (m, n)
        yield from filter(None, (attempt(partial(method, m, n, x, y), 0.3) for method in first_order.METHODS))
    (equation,), (function,), back = _for_sympy(ode)
    hints = [each for each in sp.classify_ode(equation, function) if not each.endswith(("_Integral", "series", "best"))]
    for hint in [each for each in hints if each != "factorable"][:_MOST_HINTS]:
        found = attempt(partial(sp.dsolve, equation, function, hint=hint, simplify=False), 0.3)
        for each in [] if found is None else found if isinstance(found, list) else [found]:
            levels = attempt(partial(sp.solve, each, sp.Symbol("C1"), check=False), 0.2) or []
            yield from (one.xreplace(back) for one in levels[:1] if not one.has(*_UNFINISHED))


def _is_level(ode: Ode, level: sp.Expr) -> bool:
    return all(stays_level(ode, level, each) for each in parameter_values(ode.letters)[:2])


def _without_logarithms(level: sp.Expr, y: sp.Symbol) -> sp.Expr:
    """ln y - x is constant where y e^-x is, which also covers a negative y."""
    y_logs = [each.as_independent(sp.log, as_Add=False) for each in sp.Add.make_args(sp.expand_mul(level))]
    factors = [factor for factor, rest in y_logs if isinstance(rest, sp.log) and rest.has(y) and not factor.has(y)]
    if not factors:
        return level
    return sp.powsimp(sp.expand_power_exp(sp.exp(sp.expand_mul(level / min(factors, key=size)))))


def _level_at_start(ode: Ode, level: sp.Expr) -> sp.Expr | None:
    (known, *others), y = ode.conditions, ode.states[0]
    value = level.subs({ode.x: known.at, y: known.value})
    return None if others or known.order or value.has(*_UNFINISHED) else value


def _fitted(ode: Ode, family: list[_Functions]) -> list[_Functions] | None:
    """The branches that meet the conditions and pass the tests. None if the family itself is in doubt."""
    letters, constants = parameter_values(ode.letters)[0], _constants(ode)
    family = [each for each in family if not any(one.has(*_UNFINISHED) for one in each.values())]
    family = [{name: _with_bars(one, ode) for name, one in each.items()} for each in family]
    free = replace(ode, conditions=[])
    if ode.is_linear or not ode.conditions:
        family = [each for each in family if solves(free, each, letters)]
        if not any(is_general(free, each, constants, letters) for each in family):
            return None
    proposed = [one for each in family for one in _meeting_conditions(ode, each, constants)]
    kept = []
    for branch in proposed:
        forms = [{name: _tidied(each, ode, constants) for name, each in branch.items()}, branch]
        forms = [{name: with_real_roots(each) for name, each in form.items()} for form in forms] + forms
        passing = (form for form in forms if all(solves(ode, form, each) for each in parameter_values(ode.letters)[:2]))
        kept += [form for form in islice(passing, 1) if form not in kept]
    return kept if kept or not proposed else None


def _with_bars(function: sp.Expr, ode: Ode) -> sp.Expr:
    """ln|u| for a logarithm that came from an integral, unless a condition shows u to be positive."""
    typed = set().union(*(each.atoms(sp.log) for each in ode.equations))

    def barred(logarithm: sp.Expr) -> sp.Expr:
        inside = logarithm.args[0].args[0] if isinstance(logarithm.args[0], sp.Abs) else logarithm.args[0]
        is_kept = logarithm in typed or inside.free_symbols != {ode.x} or inside.has(sp.exp)
        if ode.conditions and not is_kept and (first := inside.subs(ode.x, ode.conditions[0].at)).is_nonzero:
            return sp.log(sp.sign(first) * inside)
        return logarithm if is_kept else sp.log(sp.Abs(inside))

    return with_logarithm_of_secant(function).replace(lambda each: isinstance(each, sp.log), barred)


def _meeting_conditions(ode: Ode, branch: _Functions, constants: list[sp.Symbol]) -> list[_Functions]:
    if not ode.conditions or not any(each.has(*constants) for each in branch.values()):
        return [branch]
    gaps = [sp.diff(branch[each.name], ode.x, each.order).subs(ode.x, each.at) - each.value for each in ode.conditions]
    if any(each.has(*_UNFINISHED) for each in gaps):
        raise Refused("maths.unsure")
    solved = sp.solve(gaps, constants, dict=True) if any(gaps) else [{}]
    if not solved and ode.is_linear and _can_be_met(gaps, constants):
        raise Refused("maths.unsure")
    return [{name: each.xreplace(values) for name, each in branch.items()} for values in solved]


def _can_be_met(gaps: list[sp.Expr], constants: list[sp.Symbol]) -> bool:
    """The second opinion on conditions that SymPy can't meet: by ranks, from singular values."""
    matrix, right = sp.linear_eq_to_matrix(gaps, constants)
    letters = parameter_values(matrix.free_symbols | right.free_symbols)[0]
    with mp.workdps(60):
        both = [
            mp.matrix([[value_of(one.xreplace(letters)) for one in row] for row in each.tolist()])
            for each in (matrix, matrix.row_join(right))
        ]
        return len({sum(one > 1e-40 for one in mp.svd_c(each, compute_uv=False)) for each in both}) == 1


def _tidied(function: sp.Expr, ode: Ode, constants: list[sp.Symbol]) -> sp.Expr:
    """A linear solution keeps its constants apart."""
    if function.has(*constants) and function.is_polynomial(*constants):
        terms = sp.collect(sp.expand_mul(function), constants, evaluate=False)
        return sp.Add(*(constant * _tidied(each, ode, constants) for constant, each in terms.items()))
    for constant in constants:  # twice any constant is any constant
        factors = [factor for each in function.atoms(sp.Mul) if (factor := each / constant).is_Rational]
        function = min([function, *(function.subs(constant, constant / each) for each in factors)], key=size)
    spread = sp.powsimp(sp.expand(function, power_exp=False, log=False))
    shortest = min(simplest(function, 0.04), sp.powsimp(function, deep=True, force=True), key=size)
    lists_exponentials = ode.is_linear and len(spread.atoms(sp.exp)) > 1 and size(spread) <= 1.3 * size(shortest)
    return spread if lists_exponentials else min(shortest, spread, key=size)


def _explicit(ode: Ode, branches: list[_Functions], at: sp.Expr | None) -> Solution:
    def holds(letters: dict[sp.Symbol, sp.Expr]) -> bool:
        return all(solves(ode, each, letters) for each in branches)

    notes = letters_note(holds, ode.letters) if ode.letters else {}
    constants = set().union(*(one.free_symbols for each in branches for one in each.values())) - {ode.x} - ode.letters
    shown = [{name: _with_odd_roots(one) for name, one in each.items()} for each in branches]
    written = "; ".join(", ".join(f"{name} = {text(one)}" for name, one in each.items()) for each in shown)
    if constants:
        notes |= {"constants": {"names": ", ".join(sorted(map(str, constants)))}} | (
            {} if ode.is_linear else {"singular": {}}
        )
    elif not ode.is_linear and _may_branch(ode):
        notes |= {"perhaps_more": {}}
    if at is not None:
        reached = [each for each in branches if _reaches(ode, each, at)]
        if not reached:
            raise Refused("maths.beyond_solution", solution=written)
        values = [{name: simplest(one.subs(ode.x, at), 0.05) for name, one in each.items()} for each in reached]
        return _values(ode, values, at, {"solution": {"value": written}} | notes)
    rows = (f"{latex(symbol(name))} = {latex(one)}" for each in shown for name, one in each.items())
    return Solution(values={"value": written}, latex=r" \\ ".join(rows), notes=notes)


def _may_branch(ode: Ode) -> bool:
    """Picard's theorem says nothing of y' = √y where y is 0."""
    start = {primed(each.name, each.order): each.value for each in ode.conditions} | {ode.x: ode.conditions[0].at}
    slopes = (sp.diff(each, state).subs(start) for each in ode.equations for state in ode.states)
    return any(each.has(sp.nan, sp.zoo) for each in slopes)


def _with_odd_roots(function: sp.Expr) -> sp.Expr:
    """Undoes `with_real_roots`, for the reader."""
    roots = [each for each in function.atoms(sp.Pow) if isinstance(each.base, sp.Abs) and each.exp.is_Rational]
    roots = [each for each in roots if each.exp.q > 1 and each.exp.q % 2]
    plain = {each: each.base.args[0] ** each.exp / sp.sign(each.base.args[0]) ** (each.exp.p % 2) for each in roots}
    return function.xreplace(plain)


def _reaches(ode: Ode, functions: _Functions, at: sp.Expr) -> bool:
    """y' = y², y(0) = 1 ends at 1, though its formula 1/(1 - x) has a value at 2."""
    letters = parameter_values(
        set().union(at.free_symbols, ode.letters, *(each.free_symbols for each in functions.values())) - {ode.x}
    )[0]
    own, end = {name: each.xreplace(letters) for name, each in functions.items()}, at.xreplace(letters)
    start = ode.conditions[0].at.xreplace(letters) if ode.conditions else end
    with mp.workdps(40):
        low, high = sorted(mp.re(value_of(each)) for each in (start, end))
        for function in own.values():
            breaks = [each for each in break_points(function, ode.x, low, high).points if each != start]
            sizes = (abs(precise(function, [ode.x])(value_of(each) + 1e-25)) for each in breaks)
            if not (
                is_real(mp.chop(value_of(function.subs(ode.x, end)), 1e-30)) and all(each < 1e12 for each in sizes)
            ):
                return False
    between = (start + (end - start) * sp.Rational(each, 101) for each in (13, 37, 59, 83, 100))
    return start == end or all(holds_at(ode.with_values(letters), own, each) for each in between)


def _values(ode: Ode, branches: list[_Functions], at: sp.Expr, notes: dict[str, dict[str, str]]) -> Solution:
    """Only a system's are named."""
    pairs = [pair for each in branches for pair in each.items()]
    values, is_system = [value for _, value in pairs], len(ode.orders) > 1
    return Solution(
        values={"value": ", ".join(f"{name} = " * is_system + text(value) for name, value in pairs)},
        latex=r",\quad ".join(
            rf"{latex(symbol(name))}({latex(at)}) {equals_sign(value)} {latex(value)}" for name, value in pairs
        ),
        numbers=floats(values),
        decimal=decimals(values),
        exact=not any(each.has(sp.Float) for each in values),
        notes=notes,
    )


def _implicit(ode: Ode, level: sp.Expr) -> Solution:
    top = sp.expand_mul(level)
    level = top * sp.ilcm(1, 1, *(each.as_coeff_Mul()[0].q for each in sp.Add.make_args(top)))
    level = level.replace(sp.log, lambda inside: sp.log(sp.Abs(inside)))
    level = -level if level.could_extract_minus_sign() and level.is_Add and size(-level) < size(level) else level
    constant = _level_at_start(ode, level) if ode.conditions else _constants(ode)[0]
    if constant is None or not _is_level(ode, level):
        raise Refused("maths.unsure")
    notes: dict[str, dict[str, str]] = {"implicit": {}}
    notes |= {} if ode.conditions else {"constants": {"names": str(constant)}, "singular": {}}
    return Solution(
        values={"value": f"{text(level)} = {text(constant)}"}, latex=f"{latex(level)} = {latex(constant)}", notes=notes
    )
