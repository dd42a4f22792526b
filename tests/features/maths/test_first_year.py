"""Sums, series, differential equations, several variables, linear algebra and whole numbers."""

import json
import math
from pathlib import Path

import pytest
import sympy as sp

from benchmarks.maths_course import Formula, Span, course_cases
from benchmarks.maths_sweep import on_the_course
from dinah.core.errors import Refused
from dinah.core.incoming import Asker
from dinah.core.messages import Messages
from dinah.core.prompt_folders import PromptFolders
from dinah.features.maths.engine import convergence, multiple_integrals, plots, sums
from dinah.features.maths.engine.operations import work_out
from dinah.features.maths.formatter import MathsFormatter
from dinah.features.maths.protocol import Problem
from dinah.features.maths.spec import OPERATIONS
from tests.support.processes import run_dinah

WORDING = MathsFormatter(Messages(PromptFolders()))
SAMPLES = Path(__file__).parents[2] / "samples"
UNIT_SQUARE = {"variable": "x; y", "lower": "0; 0", "upper": "1; 1"}

pytestmark = pytest.mark.slow


def between(lower, upper="oo"):
    return {"lower": lower, "upper": upper}


def sample(name):
    return [json.loads(line) for line in (SAMPLES / name).read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize(
    ("operation", "formula", "rest", "result", "note"),
    [
        ("sum", "i^2", between("1", "n"), "n*(n + 1)*(2*n + 1)/6", ""),
        ("sum", "k", between("1", "10^9"), "500000000500000000", ""),
        ("sum", "(-1)^(n+1)/n", {}, "ln(2)", "conditionally"),
        ("sum", "(-30)^n/n!", between("0"), "exp(-30)", "ratio test"),
        ("sum", "1/(n ln n)", {}, "the series diverges", "integral test"),
        ("sum", "1/n^0.999", {}, "the series diverges", "p-series"),
        ("sum", "(2 + sin n)/n", {}, "the series diverges", "p-series"),
        ("sum", "1/(2 + sin n)", {}, "the series diverges", "do not tend to 0"),
        ("sum", "(2n-1)!!/(2n)!!", between("1"), "the series diverges", "Raabe"),
        ("sum", "x^n/n", {}, "-ln(1 - x)", "-1 <= x < 1"),
        ("sum", "n! x^n", {}, "the series converges for x = 0", "radius of convergence is 0"),
        ("series", "sin x", {}, "x - x^3/6 + x^5/120 - x^7/5040", ""),
        ("series", "ln x", {"at": "1", "order": 2}, "(x - 1) - (x - 1)^2/2", ""),
        ("series", "e^x", {"order": 1}, "1 + x", ""),
        ("series", "1/sin(x)", {"order": 1}, "1/x + x/6", "no Taylor series"),
        ("ode", "y'' + y = 0", {}, "y = C1*sin(x) + C2*cos(x)", "C1, C2"),
        ("ode", "y' = y; y(0) = 1", {"at": "1"}, "e", "y = exp(x)"),
        ("ode", "y' = -x/y; y(0) = -3", {}, "y = -sqrt(9 - x^2)", ""),
        ("ode", "y' = 3y^(2/3); y(0) = 0", {}, "y = 0", "other solutions"),
        ("ode", "y' = (x + y)^2", {}, "y = tan(C1 + x) - x", "other solutions"),
        ("ode", "(2xy + 3)dx + (x^2 + 4y^3)dy = 0", {}, "x^2*y + 3*x + y^4 = C1", "implicit"),
        ("ode", "ẋ = y; ẏ = -x; x(0) = 1; y(0) = 0", {}, "x = cos(t), y = -sin(t)", ""),
        ("ode", "di/dt + 2i = 4; i(0) = 0", {}, "i = 2 - 2*exp(-2*t)", ""),
        ("ode", "y' = y; y(0) = 1; y(1) = 5", {}, "no solution meets those conditions", ""),
        ("apart", "(x + 5)/(x^2 + x - 2)", {}, "2/(x - 1) - 1/(x + 2)", ""),
        ("integrate", "sqrt(x^2-4)/x", {}, "sqrt(x^2 - 4) - 2*atan(sqrt(x^2 - 4)/2)", ""),
        ("integrate", "sqrt(a^2 - x^2)", {}, "a^2*asin(x/a)/2 + x*sqrt(a^2 - x^2)/2", "positive"),
        ("integrate", "sec(x)^3", {}, "ln(abs(tan(x) + sec(x)))/2 + tan(x)*sec(x)/2", ""),
        ("integrate", "x (x^2+1)^5", {}, "(x^2 + 1)^6/12", ""),
        ("integrate", "1/(x + 20)", {}, "ln(abs(x + 20))", ""),
        ("integrate", "sin x/(sin x + cos x)", between("0", "pi/2"), "pi/4", ""),
        ("integrate", "x y dy dx", between("0; 0", "x; 1"), "1/8", ""),
        ("integrate", "x", between("0; 0", "x; 1"), "1/3", ""),
        ("diff", "ln(x + sqrt(x^2 + 1))", {}, "1/sqrt(x^2 + 1)", ""),
        ("diff", "∂²/∂x∂y (x^2 y^3)", {"at": "(1,2)"}, "24", "6*x*y^2"),
        ("diff", "x^2 + y^2 = 25", {"order": 2}, "-25/y^3", ""),
        ("diff", "x^2 + y^2 = 25", {"at": "3"}, "3/4 (y = -4); -3/4 (y = 4)", "-x/y"),
        ("simplify", "1/(1 + sqrt(2))", {}, "sqrt(2) - 1", ""),
        ("simplify", "(x - 1)/(sqrt(x) - 1)", {}, "sqrt(x) + 1", ""),
        ("simplify", "[1,2,3]·[4,5,6] + |[3,4]|", {}, "37", ""),
        ("simplify", "[[1,2],[3,4]]^T", {}, "[[1, 3], [2, 4]]", ""),
        ("simplify", "pow(3, 200, 50) + modinv(3, 7)", {}, "6", ""),
        ("nullspace", "[[1,2],[3,4]]", {}, "only the zero vector", ""),
        ("eigenvectors", "[[1,1],[0,1]]", {}, "λ = 1: [1, 0]", "too few"),
        ("eigenvectors", "[[0,-1],[1,0]]", {}, "λ = -i: [-i, 1]; λ = i: [i, 1]", ""),
        ("rank", "[[1,k],[k,1]]", {}, "2", "1 (k = -1), 1 (k = 1)"),
        ("solve", "[[1,2,5],[3,4,6]]", {}, "x_1 = -4, x_2 = 9/2", ""),
        ("solve", "[[0,0],[0,0]] x = 0", {}, "every real x_1, x_2", ""),
        ("isprime", "561", {}, "it is not prime", "divisible by 3"),
        ("isprime", "2^127 - 1", {}, "it is prime", "no proof"),
    ],
)
def test_exact_results(solve, operation, formula, rest, result, note):
    data = WORDING.data(solve(operation, formula, **rest))
    assert (data["result"], data["exact"]) == (result, True)
    assert note in " ".join(data["notes"])


@pytest.mark.parametrize(
    ("operation", "formula", "rest", "number"),
    [
        ("sum", "(-1)^n/sqrt(n)", {}, -0.6048986434),  # (√2 - 1) ζ(1/2)
        ("sum", "1/k", between("1", "2000"), math.fsum(1 / k for k in range(1, 2001))),
        ("ode", "y' = x^2 + y^2; y(0) = 0", {"at": "1"}, 0.3502318443),
    ],
)
def test_what_has_no_closed_form_is_marked_as_numeric(solve, operation, formula, rest, number):
    solution = solve(operation, formula, **rest)
    assert (solution.numbers, solution.exact) == ([pytest.approx(number, rel=1e-9)], False)


@pytest.mark.parametrize(
    ("operation", "formula", "rest", "key"),
    [
        ("sum", "1/(n - 50)", between("1", "100"), "no_term"),
        ("sum", "k", between("5", "1"), "whole_bounds"),
        ("sum", "2^k", between("0", "10^9"), "too_big"),
        ("sum", "sqrt(k)", between("1", "20001"), "too_many_terms"),
        ("sum", "(-1)^n/(sqrt(n) + (-1)^n)", between("2"), "unsure"),  # it diverges, though it alternates and fades
        ("series", "ln x", {}, "no_series"),
        ("series", "|x|", {}, "no_series"),
        ("series", "x", {"order": 21}, "degree"),
        ("apart", "sin(x)/x", {}, "not_a_fraction"),
        ("apart", "1/(x^2 - 1)", {"variable": "s"}, "no_variable"),
        ("ode", "y' = y^2; y(0) = 1", {"at": "2"}, "beyond_solution"),
        ("ode", "y = x", {}, "no_ode"),
        ("ode", "y'(x) = y(2x)", {}, "no_ode"),
        ("ode", "y' = y; y(0)", {}, "ode_condition"),
        ("ode", "y''''''' = y", {}, "ode_order"),
        ("ode", "y' = __import__('os')", {}, "misread.name"),
        ("integrate", "(x^2 - y^2)/(x^2 + y^2)^2", UNIT_SQUARE, "unsure"),  # each order gives another value
        ("integrate", "1/(x y)", UNIT_SQUARE, "unsure"),
        ("integrate", "sqrt(x - y)", UNIT_SQUARE, "not_real"),
        ("integrate", "x", UNIT_SQUARE | {"upper": "1; x"}, "innermost_first"),
        ("integrate", "1", UNIT_SQUARE | {"variable": "w; x; y; z"}, "too_many_integrals"),
        ("integrate", "sqrt(a^2 - x^2), a < 0", {}, "unsure"),
        ("diff", "x^2 + y^2 = 25", {"at": "(1, 1)"}, "not_on_curve"),
        ("diff", "x^2 + y^2 = 25", {"at": "(5, 0)"}, "no_slope"),
        ("diff", "x^2 y^3", {"variable": "y; x", "at": "1; 2"}, "whole_point"),
        ("diff", "x y", {"variable": ";".join("x" * 11)}, "order"),
        ("dot", "[1,2]; [1,2,3]", {}, "needs_vectors"),
        ("rank", "5", {}, "needs_matrix"),
        ("solve", "[[1,2],[3,4]] x = [1,2,3]", {}, "shapes"),
        ("isprime", "10^1000", {}, "prime_too_big"),
        ("simplify", "C(10^9, 10^8)", {}, "too_big"),
    ],
)
def test_a_question_with_no_answer_is_told_why(solve, operation, formula, rest, key):
    with pytest.raises(Refused, match=f"maths.{key}") as caught:
        solve(operation, formula, **rest)
    assert "$" not in WORDING.refusal(caught.value)


def seven(*_, **__):
    return sp.Integer(7)


@pytest.mark.parametrize(
    ("owner", "name", "wrong", "problem"),
    [
        (sp, "series", lambda formula, h, *_: 1 + h + h**2, Problem("series", "e^x", order=2)),
        (sp, "apart", seven, Problem("apart", "1/(x^2 - 1)")),
        (sp, "summation", seven, Problem("sum", "k^2", lower="1", upper="n")),
        (convergence, "_tests", lambda *_: [(convergence.Decay.NONE, "by_terms")], Problem("sum", "1/n^2")),
        (sp, "dsolve", lambda _, y, **__: sp.Eq(y, sp.Symbol("C1") * sp.sin(*y.args)), Problem("ode", "y'' + y = 0")),
        (sp, "diff", lambda formula, x: x + 7, Problem("diff", "x^2 + y^2 = 25")),
        (sp, "diff", seven, Problem("diff", "x^2 y^2", "x; y")),
        (sp.ImmutableMatrix, "rref", lambda *_, **__: (sp.eye(2), (0, 1)), Problem("rank", "[[1,2],[2,4]]")),
        (sp.ImmutableMatrix, "dot", seven, Problem("dot", "[1,2]; [3,4]")),
        (sp, "isprime", lambda _: True, Problem("isprime", "561")),
        (sp.totient, "eval", seven, Problem("simplify", "phi(4321)")),
    ],
)
def test_a_wrong_answer_from_sympy_is_never_shown(monkeypatch, owner, name, wrong, problem):
    monkeypatch.setattr(owner, name, wrong)
    with pytest.raises(Refused, match=r"unsure|no_closed"):
        work_out(problem)


@pytest.mark.parametrize(
    ("owner", "name", "problem", "number"),
    [
        (sums, "closed_forms", Problem("sum", "1/n^2"), math.pi**2 / 6),
        (multiple_integrals, "_candidates", Problem("integrate", "x y", **UNIT_SQUARE), 0.25),
    ],
)
def test_where_sympy_is_wrong_the_numbers_win(monkeypatch, owner, name, problem, number):
    monkeypatch.setattr(owner, name, lambda *_: [sp.Integer(7)])
    solution = work_out(problem)
    assert (solution.numbers, solution.exact) == ([pytest.approx(number)], False)


def test_a_lemniscate_has_both_its_loops_and_they_meet(monkeypatch):
    figures = []
    monkeypatch.setattr(plots, "as_png", lambda figure: figures.append(figure) or b"")
    assert work_out(Problem("plot", "r^2 = 4 sin θ")).phrase == "polar"
    heights = [y for line in figures[0].axes[0].lines[:2] for y in line.get_ydata() if not math.isnan(y)]
    assert (min(heights), max(heights), min(map(abs, heights))) == pytest.approx((-2, 2, 0), abs=1e-4)


def test_problems_as_a_model_playing_students_typed_them(solve):
    """Those that were first declined, misread or left unsimplified. Each `shown` agrees with the writer's `answer`."""
    rows = sample("maths_students.jsonl")
    assert [WORDING.data(solve(**each["problem"]))["result"] for each in rows] == [each["shown"] for each in rows]


def test_the_calls_that_a_capable_model_made_get_the_right_results(make_chat):
    calls = [call for each in sample("maths_first_year_calls.jsonl") for call in each["calls"]]
    toolkit = make_chat("alisa").engine.services.skills.toolkit(["maths"], Asker(user="ana", server=None))

    results = [toolkit.run_call(call["name"], json.dumps(call["arguments"])) for call in calls]

    assert [(each.outgoing.reply.data or {}).get("result") for each in results] == [call["shown"] for call in calls]


def test_a_slice_of_the_sweep_and_that_it_can_fail():
    cases = list(course_cases(1, seed=2).items())[::4]
    assert {
        problem: verdict for problem, (_, known) in cases if (verdict := on_the_course(problem, known)) != "right"
    } == {}
    assert on_the_course(Problem("ode", "y' = y; y(0) = 1"), Formula(lambda x, _: 2**x)) == "wrong"
    assert on_the_course(Problem("eigenvectors", "[[1,0],[0,2]]"), Span([[0, 1], [1, 0]], [1, 2])) == "wrong"


def test_the_slash_command_and_the_tool_offer_every_operation(make_bot, make_chat):
    options = {"operation": "sum", "formula": "x^n", "from": "0"}
    (reply,) = make_bot(DINAH_PERSONA="alisa").run("math", options=options).messages
    toolkit = make_chat("alisa").engine.services.skills.toolkit(["maths"], Asker(user="ana", server=None))
    (tool,) = (each["function"] for each in toolkit.schemas if each["function"]["name"] == "maths_calculate")

    assert "**Result:** `1/(1 - x)`, and it converges for `-1 < x < 1`" in reply.text
    assert list(reply.files) == ["result.png"]
    assert tool["parameters"]["properties"]["operation"]["enum"] == list(OPERATIONS)


def test_the_command_line_takes_lists_innermost_first():
    done = run_dinah("math", "integrate", "x y^2", "--var", "y;x", "--from", "0;0", "--to", "x;1", "--json")
    assert json.loads(done.stdout)["result"] == "1/15"


def test_a_division_that_was_done_by_a_modular_inverse_says_so(solve):
    said = {formula: WORDING.solution(solve("simplify", formula)) for formula in ("7/2 % 3", "6/2 mod 5", "3.5 mod 3")}
    assert [formula for formula, text in said.items() if "by its inverse" in text] == ["7/2 % 3"]
