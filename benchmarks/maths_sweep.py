"""Scores the maths skill, and SymPy as it comes, on problems with known answers.

python -m benchmarks.maths_sweep [seed]
"""

import json
import math
import sys
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import sympy as sp

from benchmarks.maths_course import Formula, Known, Span, course_cases
from benchmarks.maths_problems import NO_VALUE, Answer, Case, Family, cases
from benchmarks.measuring import print_target
from dinah.core.errors import Refused
from dinah.features.maths.calculator import calculator_for
from dinah.features.maths.engine import time_limit
from dinah.features.maths.limits import MAX_SECONDS
from dinah.features.maths.protocol import Problem, Solution

ROUNDS = 6
_WINDOW = 6.1  # endless roots are compared this far from zero
_X = sp.Symbol("x")


def ours(case: Case) -> str:
    try:
        solution = calculator_for(None).solve(case.problem)
    except Refused:
        return "declined"
    return _verdict(_answer_of(solution, case.problem), case.answer)


def on_the_course(problem: Problem, known: Known) -> str:
    try:
        solution = calculator_for(None).solve(problem)
    except Refused:
        return "declined"
    if solution.phrase == "series_converges" and not isinstance(known, str):
        return "declined"
    return "right" if _is_known(solution, problem, known) else "wrong"


def _is_known(solution: Solution, problem: Problem, known: Known) -> bool:
    if isinstance(known, str):
        return known in (solution.phrase, solution.values.get("range"))
    if isinstance(known, Span):
        return _has_span(solution.numbers if known.eigenvalues is None else solution.values["value"], known)
    if isinstance(known, Formula):
        result = sp.sympify(solution.values.get("value", "nan").removeprefix("y = "), {"e": sp.E})
        pairs = [(float(result.subs({"x": x, "y": 1.3 - x})), known.values(x, 1.3 - x)) for x in known.places]
        shift = pairs[0][0] - pairs[0][1] if known.up_to_a_constant else 0
        is_split = problem.operation != "apart" or len(sp.Add.make_args(result)) > 1
        return is_split and all(_is_close(found - shift, value) for found, value in pairs)
    numbers = known if isinstance(known, list) else [known]
    return len(solution.numbers) == len(numbers) and all(map(_is_close, solution.numbers, numbers))


def _has_span(found: list[float] | str, known: Span) -> bool:
    if isinstance(found, str):  # λ = 2: [1, 0], [0, 1]; λ = 3: …
        spaces = dict(each.removeprefix("λ = ").split(": ") for each in found.split("; "))
        pairs = list(zip(known.eigenvalues or [], known.vectors, strict=True))
        return spaces.keys() == {str(value) for value, _ in pairs} and all(
            _has_span(
                np.ravel(json.loads(f"[{basis}]")).tolist(), Span([each for own, each in pairs if str(own) == value])
            )
            for value, basis in spaces.items()
        )
    if len(found) != np.size(known.vectors):
        return False
    vectors, rank = np.reshape(found, np.shape(known.vectors)), np.linalg.matrix_rank
    return bool(rank(vectors) == rank(np.vstack([vectors, known.vectors])) == len(known.vectors))


def stock(case: Case) -> str:
    """Its defaults, with the same time. An unevaluated or undefined result, or an exception, counts as declining."""
    with time_limit.at_most(2 * MAX_SECONDS):
        found = time_limit.attempt(lambda: _stock_answer(bare_sympy(case.problem)), 0.5)
    if case.problem.operation == "integrate" and found in (math.inf, -math.inf):
        found = NO_VALUE  # its word for a divergent integral
    return "declined" if found is None else _verdict(found, case.answer)


def bare_sympy(problem: Problem) -> Any:
    """Only for formulas that the benchmarks wrote: `sympify` runs its input."""
    formula = sp.sympify(problem.formula)
    if problem.operation == "integrate" and problem.lower:
        return sp.integrate(formula, (_X, sp.sympify(problem.lower), sp.sympify(problem.upper)))
    if problem.operation == "limit":
        return sp.limit(formula, _X, sp.sympify(problem.at))
    if problem.operation in ("det", "inverse", "eigenvalues"):
        matrix = sp.Matrix(formula)
        return {"det": matrix.det, "inverse": matrix.inv, "eigenvalues": matrix.eigenvals}[problem.operation]()
    needs_variable = problem.operation in ("diff", "integrate", "solve")
    return getattr(sp, problem.operation)(formula, *([_X] if needs_variable else []))


def _stock_answer(result: Any) -> Answer | None:
    if isinstance(result, list):
        return [value.real for value in (complex(each.evalf(30)) for each in result) if abs(value.imag) < 1e-12]
    if result.has(sp.Integral, sp.Limit, sp.nan):
        return None
    if result.has(sp.AccumBounds, sp.zoo):
        return NO_VALUE
    value = complex(result.evalf(30))
    return value.real if abs(value.imag) < 1e-12 or math.isinf(value.real) else "complex"


def _answer_of(solution: Solution, problem: Problem) -> Answer:
    if solution.phrase in ("diverges", "sides_differ", "oscillates"):
        return NO_VALUE
    if solution.phrase == "periodic":
        families = [sp.sympify(each.partition("=")[2]) for each in solution.values["value"].split(", ")]
        roots = [float(each.subs("n", n)) for each in families for n in range(-30, 31)]
        return [each for each in roots if abs(each) < _WINDOW]
    if problem.operation == "solve":
        return list(solution.numbers) if solution.phrase in ("value", "no_solution") else str(solution.phrase)
    return (
        solution.numbers[0] if solution.numbers else {"∞": math.inf, "-∞": -math.inf}.get(solution.values["value"], "?")
    )


def _verdict(found: Answer, known: Answer) -> str:
    if isinstance(known, Family):
        roots = [start + n * known.step for start in known.starts for n in range(-30, 31)]
        known = [each for each in roots if abs(each) < _WINDOW]
    if isinstance(found, list) and isinstance(known, list):
        is_right = len(found) == len(known) and all(map(_is_close, sorted(found), sorted(known)))
    elif isinstance(found, float | int) and isinstance(known, float | int):
        is_right = _is_close(found, known)
    else:
        is_right = found == known
    return "right" if is_right else "wrong"


def _is_close(found: float, known: float) -> bool:
    return math.isclose(found, known, rel_tol=1e-8, abs_tol=1e-12)


def main() -> None:
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else 1
    scores: Counter[tuple[str, bool, str]] = Counter()
    generated = cases(ROUNDS, seed)
    with ThreadPoolExecutor(1) as beside:
        pending = beside.map(ours, generated)
        scores.update(("SymPy", case.is_awkward, stock(case)) for case in generated)
        verdicts = list(pending)
        for case, verdict in zip(generated, verdicts, strict=True):
            scores["ours", case.is_awkward, verdict] += 1
            if verdict != "right":
                print(f"  {verdict}: {case.problem}")

    print(f"Maths sweep, {len(generated)} problems, seed {seed}")
    for who in ("ours", "SymPy"):
        for is_awkward, kind in ((False, "plain"), (True, "awkward")):
            counts = ", ".join(f"{scores[who, is_awkward, each]} {each}" for each in ("right", "wrong", "declined"))
            print(f"  {who:6}{kind:8} {counts}")
    _print_target("integrals, limits and equations", Counter(verdicts))
    _sweep_the_course(seed)


def _print_target(problems: str, score: Counter[str]) -> None:
    found = f"{score['wrong']} wrong and {score['declined']} declined of {score.total()}"
    is_met = not score["wrong"] and score["declined"] <= 0.05 * score.total()
    print_target(f"{problems}: none wrong, at most 5% declined", found, met=is_met)


def _sweep_the_course(seed: int) -> None:
    generated, scores = course_cases(ROUNDS, seed), defaultdict[str, Counter[str]](Counter)
    for problem, (kind, known) in generated.items():
        scores[kind][verdict := on_the_course(problem, known)] += 1
        if verdict != "right":
            print(f"  {verdict}: {problem}")
    print(f"The rest of the first year, {len(generated)} problems")
    for kind, score in scores.items():
        print(f"  {kind:32}{', '.join(f'{score[each]} {each}' for each in ('right', 'wrong', 'declined'))}")
    _print_target("the rest of the first year", sum(scores.values(), Counter[str]()))


if __name__ == "__main__":
    main()
