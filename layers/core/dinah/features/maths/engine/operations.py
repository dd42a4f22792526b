"""Reads a problem and hands it to the method for its operation."""

import re
from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from dinah.core.errors import Refused
from dinah.features.maths.engine import algebra, matrices, time_limit
from dinah.features.maths.engine.builder import Builder, only, point, variables_in, with_real_roots
from dinah.features.maths.engine.conditions import Condition, all_hold
from dinah.features.maths.engine.congruences import is_congruence, solve_congruences
from dinah.features.maths.engine.derivatives import antiderivative, derivative
from dinah.features.maths.engine.equations import find_roots, solution_of
from dinah.features.maths.engine.function_limits import limit
from dinah.features.maths.engine.inequalities import solve_conditions
from dinah.features.maths.engine.integrals import integral
from dinah.features.maths.engine.systems import solve_system
from dinah.features.maths.limits import MAX_ORDER, MAX_RESULT_CHARACTERS
from dinah.features.maths.notation.differential import without_derivative, without_differential
from dinah.features.maths.notation.grammar import read_formulas
from dinah.features.maths.notation.names import OF_ANGLES, RELATIONS
from dinah.features.maths.notation.tree import Node, number
from dinah.features.maths.notation.writer import as_latex, as_text
from dinah.features.maths.protocol import Problem, Solution

_SIDED = re.compile(r"(.+?)\s*(?:\^?\{?([-+⁻⁺])\}?)?", re.DOTALL)
_PLAIN = {"simplify": algebra.simplify, "expand": algebra.expand, "factor": algebra.factor}
_MATRIX = {
    "det": (matrices.determinant, r"\det %s"),
    "inverse": (matrices.inverse, "%s^{-1}"),
    "eigenvalues": (matrices.eigenvalues, ""),
}
_TAKEN_BY = {
    "at": (*_PLAIN, "diff", "limit"),
    "lower": ("integrate", "solve"),
    "upper": ("integrate", "solve"),
    "order": ("diff",),
}
_FOR_LACK_OF_TIME = {"maths.unsure": "maths.too_hard", "maths.no_antiderivative": "maths.slow_antiderivative"}


def work_out(problem: Problem) -> Solution:
    """Raises Refused."""
    if problem.operation in ("plot", "latex", "display"):
        from dinah.features.maths.engine.pictures import picture  # Matplotlib is slow to import

        return picture(problem)
    problem = _without_notation(problem)
    _refuse_unused(problem)
    formulas = read_formulas(problem.formula, has_unknown=problem.operation in ("diff", "integrate", "limit", "solve"))
    solution = _in_time(problem, formulas)
    if sum(map(len, solution.values.values())) > MAX_RESULT_CHARACTERS:
        raise Refused("maths.too_big")
    calls = [node for each in formulas for node in each.walk() if node.kind == "call"]
    if "log" in problem.formula.lower() and any(each.text == "log" and len(each.parts) == 1 for each in calls):
        solution = replace(solution, notes=solution.notes | {"natural_log": {}})
    if any(each.text in OF_ANGLES and each.parts[0].kind == "number" and each.parts[0].text != "0" for each in calls):
        solution = replace(solution, notes=solution.notes | {"radians": {}})
    return solution


def _without_notation(problem: Problem) -> Problem:
    """Moves a `dx`, a `d/dx` or primes out of the formula, into the arguments that they stand for."""
    if problem.operation == "integrate":
        formula, variable = without_differential(problem.formula)
    elif problem.operation in ("diff", "simplify") and (found := without_derivative(problem.formula)):
        formula, variable, order = found
        if problem.order not in (1, order):
            raise Refused("maths.disagrees")
        problem = replace(problem, operation="diff", order=order)
    else:
        return problem
    if variable and problem.variable and variables_in([], variable) != variables_in([], problem.variable):
        raise Refused("maths.disagrees")
    return replace(problem, formula=formula, variable=problem.variable or variable)


def _refuse_unused(problem: Problem) -> None:
    """To ignore an argument would be to answer another question."""
    given = vars(problem) | {"order": problem.order > 1}
    for name, operations in _TAKEN_BY.items():
        if given[name] and problem.operation not in operations:
            raise Refused(f"maths.unused.{'range' if name in ('lower', 'upper') else name}", name=problem.operation)


def _in_time(problem: Problem, formulas: list[Node]) -> Solution:
    """Where a method was cut short, that is given as the reason for a refusal, or for a lesser answer."""
    with time_limit.noting_cuts() as cuts:
        try:
            solution = _METHODS[problem.operation](problem, formulas)
        except Refused as refused:
            if cuts and refused.message_key in _FOR_LACK_OF_TIME:
                raise Refused(_FOR_LACK_OF_TIME[refused.message_key]) from None
            raise
    is_lesser = not solution.exact or solution.notes.keys() & {"perhaps_more", "searched"}
    return replace(solution, notes=solution.notes | {"cut_short": {}}) if cuts and is_lesser else solution


def _asked(solution: Solution, read_as: str, question: str, ending: str = "") -> Solution:
    """With the question, in text and in LaTeX."""
    sign = "=" if solution.exact else r"\approx"
    display = f"{question} {sign} {solution.latex}{ending}" if question and solution.latex else solution.latex
    return replace(solution, read_as=read_as, display=display)


def _rewrite(problem: Problem, formulas: list[Node]) -> Solution:
    formula = only(formulas)
    value, read_as, question = Builder().build(formula), as_text(formula), as_latex(formula)
    if problem.at:
        x, (node, _) = _variable(problem, formulas), point(problem.at)
        value = Builder().build(_substituted(formula, x.name, node))
        read_as, question = f"{read_as} | {x} = {as_text(node)}", ""
    return _asked(_PLAIN[problem.operation](value), read_as, question)


def _on_matrix(problem: Problem, formulas: list[Node]) -> Solution:
    formula, (method, question) = _function(formulas), _MATRIX[problem.operation]
    question = question % as_latex(formula) if question and formula.kind == "matrix" else ""
    return _asked(method(Builder().build(formula)), f"{problem.operation}({as_text(formula)})", question)


def _differentiate(problem: Problem, formulas: list[Node]) -> Solution:
    if not 1 <= problem.order <= MAX_ORDER:
        raise Refused("maths.order", limit=MAX_ORDER)
    formula, x = _function(formulas), _variable(problem, formulas)
    node, at = point(problem.at) if problem.at else (None, None)
    builder = Builder()
    expression = builder.expression(formula)
    guards = [Condition(with_real_roots(each.expression), each.relation) for each in builder.guards]
    guards = [each for each in guards if each.expression.free_symbols == {x}]
    if at is not None and at.is_number and not all_hold(guards, {x: at}):
        raise Refused("maths.undefined")
    solution = derivative(with_real_roots(expression) if node else expression, x, problem.order, at)
    power = f"^{problem.order}" if problem.order > 1 else ""
    read_as = f"d{power}/d{x}{power} ({as_text(formula)})" + (f" | {x} = {as_text(node)}" if node else "")
    power = f"^{{{problem.order}}}" if power else ""
    question = rf"\frac{{d{power}}}{{d{sp.latex(x)}{power}}}\left({as_latex(formula)}\right)"
    return _asked(solution, read_as, question + (f"_{{{sp.latex(x)} = {as_latex(node)}}}" if node else ""))


def _integrate(problem: Problem, formulas: list[Node]) -> Solution:
    formula, x = _function(formulas), _variable(problem, formulas)
    expression = Builder().expression(formula)
    body = rf"\left({as_latex(formula)}\right)" if formula.kind in "+-" else as_latex(formula)
    typeset, written = rf"{body}\,d{sp.latex(x)}", f"({as_text(formula)})" if formula.kind in "+-" else as_text(formula)
    if bool(problem.lower) != bool(problem.upper):
        raise Refused("maths.both_bounds")
    if not problem.lower:
        return _asked(antiderivative(expression, x), f"∫ {written} d{x}", rf"\int {typeset}", " + C")
    (start, lower), (end, upper) = point(problem.lower), point(problem.upper)
    solution = integral(with_real_roots(expression), x, lower, upper)
    read_as = f"∫ {written} d{x}, {x} = {as_text(start)} … {as_text(end)}"
    return _asked(solution, read_as, rf"\int_{{{as_latex(start)}}}^{{{as_latex(end)}}} {typeset}")


def _limit(problem: Problem, formulas: list[Node]) -> Solution:
    formula, x = _function(formulas), _variable(problem, formulas)
    if not (sided := _SIDED.fullmatch(problem.at.strip())):
        raise Refused("maths.no_point")
    (node, at), side = point(sided[1]), (sided[2] or "").replace("⁺", "+").replace("⁻", "-")
    solution = limit(with_real_roots(Builder().expression(formula)), x, at, side or "-+")
    question = rf"\lim_{{{sp.latex(x)} \to {{{as_latex(node)}}}^{{{side}}}}} ".replace("^{}", "")
    body = rf"\left({as_latex(formula)}\right)" if formula.kind in "+-" else as_latex(formula)
    return _asked(solution, f"lim {as_text(formula)}, {x} → {as_text(node)}{side}", question + body)


def _solve(problem: Problem, formulas: list[Node]) -> Solution:
    relations = [each if each.kind in RELATIONS else Node("=", (each, number("0"))) for each in formulas]
    unknowns, builder = variables_in(relations, problem.variable), Builder()
    if not {each.name for each in unknowns} <= {name for each in relations for name in each.symbols}:
        raise Refused("maths.no_unknown", name=", ".join(map(str, unknowns)))
    if bool(problem.lower) != bool(problem.upper):
        raise Refused("maths.both_bounds")
    if any(map(is_congruence, relations)):
        if problem.lower:
            raise Refused("maths.congruence")
        return _asked(solve_congruences(relations, unknowns[0]), "; ".join(map(as_text, relations)), "")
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
        unknowns = unknowns[: max(equations, len({"x", "y", "z"} & set(map(str, unknowns))) if equations > 1 else 1)]
    solution = _solved(conditions, unknowns, builder.guards)
    return _asked(solution, "; ".join(map(as_text, relations)), "")


def _solved(conditions: list[Condition], unknowns: list[sp.Symbol], guards: list[Condition]) -> Solution:
    if len(unknowns) > 1:
        return solve_system(conditions, unknowns, guards)
    (x,), first = unknowns, conditions[0]
    if len(conditions) == 1 and first.relation == "=":
        roots = find_roots(first.expression, x, guards)
        if not roots.has_stretch:
            return solution_of(roots, x)
    return solve_conditions(conditions, x, guards)


def _variable(problem: Problem, formulas: list[Node]) -> sp.Symbol:
    variables = variables_in([_function(formulas)], problem.variable)
    if problem.variable and len(variables) > 1:
        raise Refused("maths.not_a_variable")
    return variables[0]


def _function(formulas: list[Node]) -> Node:
    """`y = x^2` stands for x^2."""
    formula = only(formulas)
    is_named = formula.kind == "=" and formula.parts[0].kind == "symbol"
    return formula.parts[1] if is_named and formula.parts[0].text not in formula.parts[1].symbols else formula


def _substituted(node: Node, name: str, value: Node) -> Node:
    if node.kind == "symbol" and node.text == name:
        return value
    return replace(node, parts=tuple(_substituted(each, name, value) for each in node.parts))


_METHODS: dict[str, Callable[[Problem, list[Node]], Solution]] = {
    **dict.fromkeys(_PLAIN, _rewrite),
    **dict.fromkeys(_MATRIX, _on_matrix),
    "diff": _differentiate,
    "integrate": _integrate,
    "limit": _limit,
    "solve": _solve,
}
