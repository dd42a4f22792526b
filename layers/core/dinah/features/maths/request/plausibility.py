"""Whether a formula is of the kind that its request's words are about: "solve 4A" and "what is 24/7" are not maths."""

import re
from dataclasses import replace

from dinah.core.errors import Refused
from dinah.features.maths.notation.differential import without_derivative, without_differential
from dinah.features.maths.notation.grammar import read_formulas
from dinah.features.maths.notation.names import OF_ANGLES, RELATIONS
from dinah.features.maths.notation.tree import Node
from dinah.features.maths.protocol import Problem

_CODE = re.compile(
    r"[a-wA-Z]{2}\.[a-zA-Z]|[a-zA-Z]\[|\bO\(|\+\+|--|&&|<<|>>|//|[-+*]=|==|\d:\d|\d+[/-]\d+[/-]\d{4}|\b0\d"
)
_PROBLEM_ID = re.compile(r"(?!\d+[CP]\d)\d+[A-Za-wyz]\d?|[A-Za-z]\d+")
_SCORE_OR_DATE = re.compile(r"(\d\d?)([-/])(\d\d?)")
_MEANT_AS_MATHS = re.compile(r"\\[a-z]|[\w)] ?[\^(]|\[\[|[xy]'* ?[-+*/=]|\dx")
_WORKED = re.compile(r"[*×÷+√]|\w\(|mod|sqrt|cbrt|factorial|!\)|(?<!\b10)(?:\^|[²³])")
_ON_MATRICES = ("det", "inverse", "eigenvalues")
_CALCULUS = ("diff", "integrate", "limit")
_HALF_X = re.compile(r"(?<![\w^])\d+/\d+[a-z](?![a-z])")  # 1/2x, as often 1/(2x) there
_USUAL_LIMIT = re.compile(r"\+.*|(?:\d ?\* ?)?(?:10\^|1e)\d+(?: ?\+ ?\d)?")
_MANY_RADIANS = 90


def fitted(problem: Problem, asked: set[str], roles: set[str]) -> Problem | None:
    """`asked` names the lists of its asking words, and `roles` those of all its words."""
    is_question = "value" in roles
    text = _without_exclamation(problem)
    if not text or _PROBLEM_ID.fullmatch(text) or (_CODE.search(text) and problem.operation != "latex"):
        return None
    problem = replace(problem, formula=text)
    if problem.operation == "latex":
        is_formula = "\\" in text or ("latex" in asked and re.search(r"[\^_=/+*(²]", text))
        return problem if is_formula and ("latex" in asked or not is_question) else None  # an image is also a range
    if problem.operation in ("value", "simplify") and (found := without_derivative(text)):
        problem, text = replace(problem, operation="diff"), found[0]
    elif problem.operation == "integrate":
        text, variable = without_differential(text)
        problem = replace(problem, variable=problem.variable or variable)
    try:
        formulas = read_formulas(text, has_unknown=problem.operation in (*_CALCULUS, "plot"))
    except Refused:  # the engine will say what is wrong with it
        is_meant = "=" in text if asked == {"solve"} else asked and _MEANT_AS_MATHS.search(text)
        return problem if is_meant and (problem.at or problem.operation != "limit") else None
    if _has_doubtful_log(problem, formulas) or (problem.operation in _CALCULUS and _HALF_X.search(text)):
        return None
    if problem.operation in ("value", "solve"):
        return _sum_or_equation(problem, formulas, asked, is_firm="firm" in roles)
    if problem.operation == "inverse" and formulas[0].kind == "mod" and re.fullmatch(r"\d+ ?\(?mod .+", text):
        return Problem("simplify", re.sub(r"^\d+", r"\g<0>^(-1)", text))
    if "area" in asked:  # which counts what is below the axis too
        problem = replace(problem, formula=f"abs({text.rpartition('=')[2].strip()})")
    return problem if _fits(problem, formulas, asked) else None


def _without_exclamation(problem: Problem) -> str:
    """5! is a factorial, and the mark after x^2 an exclamation. Empty where it could be either."""
    text = re.sub(r" ?=$", "", problem.formula)
    bare = text.rstrip("! ")
    if bare == text or "!" in bare or problem.operation == "latex":
        return text
    if problem.operation not in ("value", "simplify", "factor") or re.search("[x=]", bare):
        return bare
    return text if problem.operation != "factor" and re.fullmatch(r"\d+ ?!|\([^()]*\)!", text) else ""


def _has_doubtful_log(problem: Problem, formulas: list[Node]) -> bool:
    """Outside calculus, a bare log is as often to base 10 or 2."""
    is_bare = any(each.text == "log" and len(each.parts) == 1 for whole in formulas for each in whole.walk())
    return is_bare and "log" in problem.formula.lower() and problem.operation in ("value", "solve", "simplify")


def _sum_or_equation(problem: Problem, formulas: list[Node], asked: set[str], *, is_firm: bool) -> Problem | None:
    symbols, first = _symbols(formulas), formulas[0]
    if all(each.kind in RELATIONS for each in formulas):
        is_posed = all(side.kind != "symbol" for side in first.parts) and "x" in symbols and first.kind == "="
        is_meant = problem.operation == "solve" or (is_posed and "%" not in problem.formula)
        return _equation(problem, formulas) if is_meant and not problem.at else None
    if len(formulas) > 1 or not first.parts or (first.kind == "neg" and not first.parts[0].parts):
        return None
    if problem.at:
        return replace(problem, operation="simplify") if _is_of_one(problem, symbols, alone=True) else None
    if symbols:
        is_zero = (
            problem.operation == "solve"
            and ("roots" in asked or (asked == {"solve"} and first.kind in "+-"))
            and "x" in symbols
        )
        return _equation(problem, formulas) if is_zero else None
    if asked - {"solve"} or problem.lower or problem.variable or _is_talk(problem, is_firm=is_firm):
        return None
    return replace(problem, operation="simplify")


def _is_talk(problem: Problem, *, is_firm: bool) -> bool:
    """A date, a score or a range of ratings."""
    if problem.operation == "solve":
        return bool(re.fullmatch(r"\d+[-/]\d+|\d+%", problem.formula))
    if is_firm or not (pair := _SCORE_OR_DATE.fullmatch(problem.formula)):
        return problem.formula.rstrip("%° ").isdigit()
    first, second = int(pair[1]), int(pair[3])
    return first <= second or (first % (second or 1) != 0 if pair[2] == "/" else first < 10)


def is_plainly_a_sum(text: str) -> bool:
    """For a formula with no word beside it. `10/10`, `2x1`, `5!` and `10^9+7` are things that people say."""
    return bool(_WORKED.search(text) or "=" in text) and not _USUAL_LIMIT.fullmatch(text)


def _equation(problem: Problem, formulas: list[Node]) -> Problem | None:
    symbols = _symbols(formulas)
    has_angles = any(each.text in OF_ANGLES for whole in formulas for each in whole.walk())
    if has_angles and problem.upper.isdigit() and int(problem.upper) >= _MANY_RADIANS:
        return None
    if (equations := sum(each.kind == "=" for each in formulas)) > 1:
        is_system = len(symbols) >= equations or "mod" in problem.formula  # and not a list of exercises
        return replace(problem, operation="solve", variable="") if is_system else None
    is_clear = problem.variable in symbols if problem.variable else len(symbols) == 1 or "x" in symbols
    return replace(problem, operation="solve") if is_clear else None


def _fits(problem: Problem, formulas: list[Node], asked: set[str]) -> bool:
    first, symbols, operation = formulas[0], _symbols(formulas), problem.operation
    if operation == "plot":
        is_drawn = all(each.kind not in RELATIONS[1:] and (each.parts or each.text == "x") for each in formulas)
        return bool(symbols) and is_drawn and problem.variable in ("", *symbols)
    if first.kind == "=" and first.parts[0].kind == "symbol" and operation in (*_CALCULUS, *_ON_MATRICES):
        first, symbols = first.parts[1], first.parts[1].symbols
    has_matrix = any(each.kind == "matrix" for each in first.walk())
    is_modular = first.kind == "mod" and (symbols or has_matrix)  # "factor x^2 + 1 mod 5"
    if len(formulas) > 1 or first.kind in RELATIONS or is_modular or (has_matrix and operation in _CALCULUS):
        return False
    if operation in _ON_MATRICES:
        return any(each.kind == "matrix" and len(each.parts) > 1 for each in first.walk())
    if operation == "factor":
        return not symbols if "prime" in asked else bool(symbols and first.parts) or not (symbols or "factors" in asked)
    if operation == "expand" and any(map(_has_a_series, first.walk())):
        return False
    if operation in ("simplify", "expand"):
        return bool(first.parts) and (not problem.at or _is_of_one(problem, symbols, alone=True))
    if (operation == "limit" and not problem.at) or (asked & {"area", "definite"} and not problem.lower):
        return False
    return _is_of_one(problem, symbols) if symbols else bool(problem.lower or problem.variable)


def _has_a_series(node: Node) -> bool:
    """To "expand" e^x or 1/(1 - x) is to ask for its series."""
    if node.kind == "call":
        return bool(node.symbols) and (node.text not in OF_ANGLES or not node.parts[0].parts)
    if node.kind == "^":
        return bool(node.symbols) and not node.parts[1].text.isdigit()
    return node.kind == "/" and bool(node.parts[1].symbols)


def _is_of_one(problem: Problem, symbols: set[str], *, alone: bool = False) -> bool:
    """Whether it is plain which letter is the variable."""
    if alone:
        return len(symbols) == 1 and problem.variable in ("", *symbols)
    if problem.variable:
        return problem.variable in symbols
    return len(symbols) == 1 or symbols & {"x", "y", "z", "t"} == {"x"}


def _symbols(formulas: list[Node]) -> set[str]:
    return {name for each in formulas for name in each.symbols}
