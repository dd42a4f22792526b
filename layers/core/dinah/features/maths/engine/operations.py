"""Hands a problem to the method for its operation, and reads those of algebra itself."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy as sp

from dinah.core.errors import Refused
from dinah.features.maths.engine import algebra, calculus_operations, matrix_operations, time_limit
from dinah.features.maths.engine.builder import Builder, only, point, variables_in, with_real_roots
from dinah.features.maths.engine.conditions import Condition
from dinah.features.maths.engine.congruences import is_congruence, solve_congruences
from dinah.features.maths.engine.equations import find_roots, solution_of
from dinah.features.maths.engine.inequalities import solve_conditions
from dinah.features.maths.engine.ode_operation import differential_equation
from dinah.features.maths.engine.questions import asked, at_point, function_in, variable_of, variables_listed
from dinah.features.maths.engine.regions import simplify_where
from dinah.features.maths.engine.systems import solve_system
from dinah.features.maths.engine.whole_numbers import primality
from dinah.features.maths.limits import MAX_RESULT_CHARACTERS
from dinah.features.maths.notation.assumptions import without_assumptions
from dinah.features.maths.notation.derivative_marks import marks_in
from dinah.features.maths.notation.differential import (
    without_derivative,
    without_differential,
    without_mixed_derivative,
    without_sum_sign,
)
from dinah.features.maths.notation.grammar import read_formulas
from dinah.features.maths.notation.names import RELATIONS
from dinah.features.maths.notation.tree import Node, number
from dinah.features.maths.notation.vectors import shape_of
from dinah.features.maths.notation.writer import as_latex, as_text
from dinah.features.maths.protocol import Problem, Solution

_PLAIN = {"simplify": algebra.simplify, "expand": algebra.expand, "factor": algebra.factor}
_WITH_ASSUMPTIONS = (*_PLAIN, "apart", "diff", "integrate", "limit", "sum", "series", "ode")
_TAKEN_BY = {
    "at": (
        *_PLAIN,
        "diff",
        "limit",
        "series",
        "ode",
        "isprime",
        "transpose",
        "dot",
        "cross",
        *matrix_operations.ON_A_MATRIX,
    ),
    "lower": ("integrate", "solve", "sum"),
    "upper": ("integrate", "solve", "sum"),
    "order": ("diff", "series", "ode", "integrate"),  # the last two can tell it for themselves
}
_FOR_LACK_OF_TIME = {"maths.no_antiderivative": "maths.slow_antiderivative"}
_FOR_LACK_OF_TIME |= dict.fromkeys(("maths.unsure", "maths.no_closed_sum", "maths.no_closed_ode"), "maths.too_hard")
_RADIANS = re.compile(r"\b(?:sin|cos|tan|cot|sec|csc)\((?!0\))[\d.]+\)")


def work_out(problem: Problem) -> Solution:
    """Raises Refused."""
    if problem.operation in ("plot", "latex", "display"):
        from dinah.features.maths.engine.pictures import picture  # Matplotlib is slow to import

        return picture(problem)
    problem = _as_meant(problem)
    _refuse_unused(problem)
    solution = _in_time(problem)
    if sum(map(len, solution.values.values())) > MAX_RESULT_CHARACTERS:
        raise Refused("maths.too_big")
    if solution.read_as.count("ln(") > problem.formula.lower().count("ln") and "log" in problem.formula.lower():
        solution = replace(solution, notes=solution.notes | {"natural_log": {}})
    if _RADIANS.search(solution.read_as):
        solution = replace(solution, notes=solution.notes | {"radians": {}})
    return solution


def _as_meant(problem: Problem) -> Problem:
    """A formula may say by itself what is to be done, as `d/dx x^2` and `y' = y` do."""
    formula, operation, first = problem.formula, problem.operation, problem.variable[:1]
    if first not in formula and first.lower() in formula:  # a phone begins each field with a capital
        problem = replace(problem, variable=first.lower() + problem.variable[1:])
    if operation == "simplify" and (without_derivative(formula) or without_mixed_derivative(formula)):
        return replace(problem, operation="diff")
    if operation in ("simplify", "series") and without_sum_sign(formula)[1]:
        return replace(problem, operation="sum")
    if operation == "series" and problem.lower and not problem.at:  # a class calls an infinite sum a series too
        is_a_sum = problem.upper or re.search(r"\b[nk]\b", formula)
        return replace(problem, operation="sum") if is_a_sum else replace(problem, lower="", at=problem.lower)
    if operation == "solve" and any("'" in each.name for each in marks_in(formula)):
        return replace(problem, operation="ode")
    return problem


def _under_assumptions(problem: Problem) -> Solution:
    """Only `simplify` makes use of them. Elsewhere they must not go against what a result takes for granted."""
    may_have_some = problem.operation in _WITH_ASSUMPTIONS and not re.search(
        r"(?:^|=)\s*<", problem.formula
    )  # a vector
    formula, assumptions = without_assumptions(problem.formula) if may_have_some else ("", [])
    if not assumptions:
        return _METHODS[problem.operation](problem)
    problem = replace(problem, formula=formula)
    solution = _rewrite(problem, assumptions) if problem.operation in _PLAIN else _METHODS[problem.operation](problem)
    only_signs = all(
        each.kind == ">" and each.parts[1] == number("0") and not each.parts[0].parts for each in assumptions
    )
    if "positive" in solution.notes and not only_signs:
        raise Refused("maths.unsure")
    return replace(solution, read_as="; ".join([solution.read_as, *map(as_text, assumptions)]))


def _refuse_unused(problem: Problem) -> None:
    """To ignore an argument would be to answer another question."""
    given = vars(problem) | {"order": (problem.order or 0) > 1}
    for name, operations in _TAKEN_BY.items():
        if given[name] and problem.operation not in operations:
            raise Refused(f"maths.unused.{'range' if name in ('lower', 'upper') else name}", name=problem.operation)


def _in_time(problem: Problem) -> Solution:
    """Where a method was cut short, that is given as the reason for a refusal, or for a lesser answer."""
    with time_limit.noting_cuts() as cuts:
        try:
            solution = _under_assumptions(problem)
        except Refused as refused:
            if cuts and refused.message_key in _FOR_LACK_OF_TIME:
                raise Refused(_FOR_LACK_OF_TIME[refused.message_key]) from None
            raise
    is_lesser = not solution.exact or solution.notes.keys() & {"perhaps_more", "searched"}
    return replace(solution, notes=solution.notes | {"cut_short": {}}) if cuts and is_lesser else solution


def _rewrite(problem: Problem, assumptions: Sequence[Node] = ()) -> Solution:
    if (formula := only(read_formulas(problem.formula))).text == "isprime":
        return _is_prime(problem)
    builder = Builder()
    value, (known, where) = builder.build(formula), at_point(problem, formula)
    value = builder.build(known) if where else value
    if assumptions and problem.operation == "simplify" and not value.is_Matrix:
        conditions = [Condition(Builder().expression(Node("-", each.parts)), each.kind) for each in assumptions]
        return asked(simplify_where(value, conditions), as_text(formula) + where, "")
    solution = _PLAIN[problem.operation](value)
    if builder.has_inverted:
        solution = replace(solution, notes=solution.notes | {"modular_division": {}})
    return asked(solution, as_text(formula) + where, "" if where else as_latex(formula))


def _partial_fractions(problem: Problem) -> Solution:
    formulas = read_formulas(without_differential(problem.formula)[0], has_unknown=True)
    formula = function_in(formulas)
    solution = algebra.partial_fractions(Builder().expression(formula), variable_of(problem, formulas))
    return asked(solution, as_text(formula), as_latex(formula))


def _is_prime(problem: Problem) -> Solution:
    formula = only(read_formulas(problem.formula))
    formula = formula.parts[0] if formula.text == "isprime" else formula
    known, where = at_point(problem, formula)
    return asked(primality(Builder().expression(known)), f"isprime({as_text(formula)}){where}", "")


def _solve(problem: Problem) -> Solution:
    formulas = read_formulas(problem.formula, has_unknown=True)
    if any(shape_of(each) for each in formulas):
        return matrix_operations.solve_linear(problem, formulas)
    relations = [each if each.kind in RELATIONS else Node("=", (each, number("0"))) for each in formulas]
    unknowns, builder = list(dict.fromkeys(variables_listed(problem.variable))) or variables_in(relations), Builder()
    if not {each.name for each in unknowns} <= {name for each in relations for name in each.symbols}:
        raise Refused("maths.no_unknown", name=", ".join(map(str, unknowns)))
    if bool(problem.lower) != bool(problem.upper):
        raise Refused("maths.both_bounds")
    if any(map(is_congruence, relations)):
        if problem.lower:
            raise Refused("maths.congruence")
        return asked(solve_congruences(relations, unknowns[0]), "; ".join(map(as_text, relations)), "")
    if problem.lower:
        x = Node("symbol", text=unknowns[0].name)
        (start, lower), (end, upper) = point(problem.lower), point(problem.upper)
        start, end = (end, start) if (upper - lower).is_extended_negative else (start, end)
        relations += [Node("<=", (start, x)), Node("<=", (x, end))]
    differences = [with_real_roots(builder.expression(Node("-", each.parts))) for each in relations]
    # For SymPy x - oo is -oo, which no substitution would bear out.
    differences = [sp.sign(each) if each in (sp.oo, -sp.oo) else algebra.zero_if_identity(each) for each in differences]
    conditions = [Condition(each, relation.kind) for each, relation in zip(differences, relations, strict=True)]
    equations = sum(each.kind == "=" for each in relations)
    if not problem.variable:
        usual = [each for each in unknowns if re.fullmatch(r"[xyzw](?:_\d+)?", each.name)] if equations > 1 else []
        unknowns = usual if len(usual) >= max(equations, 1) else unknowns[: max(equations, 1)]
    solution = _solved(conditions, unknowns, builder.guards)
    return asked(solution, "; ".join(map(as_text, relations)), "")


def _solved(conditions: list[Condition], unknowns: list[sp.Symbol], guards: list[Condition]) -> Solution:
    if len(unknowns) > 1:
        return solve_system(conditions, unknowns, guards)
    (x,), first = unknowns, conditions[0]
    if len(conditions) == 1 and first.relation == "=":
        roots = find_roots(first.expression, x, guards)
        if not roots.has_stretch:
            return solution_of(roots, x)
    return solve_conditions(conditions, x, guards)


_METHODS: dict[str, Callable[[Problem], Solution]] = {
    **dict.fromkeys(_PLAIN, _rewrite),
    **dict.fromkeys(matrix_operations.ON_A_MATRIX, matrix_operations.on_matrix),
    **dict.fromkeys(("dot", "cross"), matrix_operations.product),
    "transpose": matrix_operations.transpose,
    "apart": _partial_fractions,
    "isprime": _is_prime,
    "solve": _solve,
    "diff": calculus_operations.differentiate,
    "integrate": calculus_operations.integrate,
    "limit": calculus_operations.take_limit,
    "sum": calculus_operations.add_up,
    "series": calculus_operations.expand_in_powers,
    "ode": differential_equation,
}
