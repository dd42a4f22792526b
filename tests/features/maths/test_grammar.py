from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dinah.core.errors import Refused
from dinah.features.maths.engine.algebra import is_identity
from dinah.features.maths.engine.builder import Builder
from dinah.features.maths.engine.printer import text
from dinah.features.maths.notation.grammar import read_formulas
from dinah.features.maths.notation.names import SIGNS
from dinah.features.maths.notation.tree import Node, call, number
from dinah.features.maths.notation.writer import as_latex, as_text


def read(typed):
    return "; ".join(map(as_text, read_formulas(typed)))


@pytest.mark.parametrize(
    ("typed", "read_as"),
    [
        ("sen(x) + tg(x) + arctg(x) + raiz(x) + ln(x)", "sin(x) + tan(x) + atan(x) + sqrt(x) + ln(x)"),
        ("e^x", "exp(x)"),
        ("x²+1", "x^2 + 1"),
        ("x⁻¹ + √x + π", "x^(-1) + sqrt(x) + pi"),
        ("2×3−1", "2*3 - 1"),
        ("|x|", "abs(x)"),
        ("||x|-|y||", "abs(abs(x) - abs(y))"),
        ("|x-1||x+1|", "abs(x - 1)*abs(x + 1)"),
        ("sin^2(x)", "sin(x)^2"),
        ("sin²x + sin^-1 x", "sin(x)^2 + asin(x)"),
        ("2x", "2*x"),
        ("(x+1)(x-1)", "(x + 1)*(x - 1)"),
        ("sin 2x cos x", "sin(2*x)*cos(x)"),
        ("xsinx + 4ac + xe^x", "x*sin(x) + 4*a*c + x*exp(x)"),
        ("1/2x", "(1/2)*x"),
        ("-x^2^3", "-x^(2^3)"),
        ("3,5*x", "3.5*x"),
        ("[[3,5],[1,2]]", "[[3, 5], [1, 2]]"),
        ("[1,2;3,4]", "[[1, 2], [3, 4]]"),
        ("2[x+1]", "2*(x + 1)"),
        ("max(3,5)", "max(3, 5)"),
        ("x+y=3,2x-y=0", "x + y = 3; 2*x - y = 0"),
        ("x+y=3\r\nx-y=1\r\n", "x + y = 3; x - y = 1"),
        ("0 < x ≤ 1", "0 < x; x <= 1"),
        ("N*S + lambda + E + I", "N*S + lambda + E + I"),
        (r"\frac{1}{x} + \frac12", "1/x + 1/2"),
        ("$x^{2}$", "x^2"),
        (r"\sqrt[3]{x} \cdot \left(\log_2 x\right)", "root(x, 3)*log(x, 2)"),
        (r"\begin{pmatrix}1&2\\3&4\end{pmatrix}", "[[1, 2], [3, 4]]"),
        ("\ufeffSEN(𝑥)\xa0＋ x₁", "sin(x) + x_1"),
        ("f(x) = sin(30°) + 5! + 7 % 3", "sin(30*pi/180) + 5! + (7 mod 3)"),
        ("2^100 mod 1e9+7", "2^100 mod (1e9 + 7)"),
        ("2^100 % 10^9+7", "2^100 mod (10^9 + 7)"),
        ("3 + 4 mod 5", "(3 + 4) mod 5"),
        (r"3x ≡ 1 (mod 7); x \equiv 2 \pmod{3}", "3*x = 1 mod 7; x = 2 mod 3"),
        ("10 % -3", "10 mod (-3)"),
        ("1e+9 + 2e+1", "1e+9 + 2*e + 1"),
        ("C(10,3) + 10C3 + nCr(10,3) + 10 choose 3", " + ".join(["binomial(10, 3)"] * 4)),
        ("P(5,2) + 5P2 + A(5,2)", " + ".join(["perm(5, 2)"] * 3)),
        ("φ(100) + fib(10)", "totient(100) + fibonacci(10)"),
        ("P(1+r)^n + pi(5)^2", "P*(1 + r)^n + pi*5^2"),
        ("12 x 4 + 3x10^8 + 2 x (1+3)", "12*4 + 3*10^8 + 2*(1 + 3)"),
        ("2x(1+3)", "2*x*(1 + 3)"),
        ("x.e^x + 2.senx.cosx", "x*exp(x) + 2*sin(x)*cos(x)"),
        ("x1 + x2", "x_1 + x_2"),
        ("e^-2x + 2^3x + e^iπ", "exp(-2*x) + 2^(3*x) + exp(i*pi)"),
        ("x^2y + e^2 x + e^{2}x + e^xsinx + 5^2π", "x^2*y + exp(2)*x + exp(2)*x + exp(x)*sin(x) + 5^2*pi"),
        ("x^1/2 + x^3/3 + x**1/2", "x^(1/2) + x^3/3 + (x^1)/2"),
        ("-b/2a + 1/x(x+1) + 1 / 2x", "-b/(2*a) + 1/(x*(x + 1)) + 1/(2*x)"),
        ("[[1 -2],[3 -4]]*2", "[[1, -2], [3, -4]]*2"),
        ("[1 -2; 3 - 4 x]", "[[1, -2], [3 - 4, x]]"),
        ("[[cos t -sin t] [sin t cos t]]", "[[cos(t), -sin(t)], [sin(t), cos(t)]]"),
        ("[1 2\n3 4]", "[[1, 2], [3, 4]]"),
        ("sin 30 graus + cos pi/3 + tan(30 rad)", "sin(30*pi/180) + cos(pi/3) + tan(30.0)"),
        ("sqrt(2,25) + ln(2,5) + log(8,2) + log2 8", "sqrt(2.25) + ln(2.5) + log(8, 2) + log(8, 2)"),
        ("arc sen x + tg⁻¹(x)", "asin(x) + atan(x)"),
    ],
)
def test_formulas_are_read_as_people_mean_them(typed, read_as):
    assert read(typed) == read_as


@pytest.mark.parametrize(
    ("typed", "fault", "place"),
    [
        ("2 + foo(x)", "name", "2 + ▸foo(x)"),
        ("f(x) + 1", "function", "▸f(x) + 1"),
        ("sinc(x)", "name", "▸sinc(x)"),
        ("x.real", "name", "x.▸real"),
        ("np.sin(x)", "name", "▸np.sin(x)"),
        ("x @ y", "character", "x ▸@ y"),
        ("open('a')", "name", "▸open('a')"),
        ("sin(x", "unclosed", "sin▸(x"),
        ("x +* 2", "unexpected", "x +▸* 2"),
        ("2 3", "unexpected", "2 ▸3"),
        ("1,000,000", "thousands", "▸1,000,000"),
        ("2*1.500", "thousands", "2*▸1.500"),
        ("(1,2)+(3,4)", "pair", "▸(1,2)+(3,4)"),
        ("g(x+1)", "function", "▸g(x+1)"),
        ("f^-1(x)", "function", "▸f^-1(x)"),
        ("sigma(12)", "function", "▸sigma(12)"),
        ("pi(100)", "function", "▸pi(100)"),
        ("B(n+1,2)", "function", "▸B(n+1,2)"),
        ("atan2(1,1)", "function", "▸atan2(1,1)"),
        ("ln^-1(x)", "function", "▸ln^-1(x)"),
        ("det [[1,2],[3,4]]", "name", "▸det [[1,2],[3,4]]"),
        ("15% of 80", "name", "15% ▸of 80"),
        ("y' + 2y = 0", "derivative", "y▸' + 2y = 0"),
        ("dy/dx = y", "derivative", "▸dy/dx = y"),
        (r"\frac{dy}{dx}", "derivative", r"\frac{▸dy}{dx}"),
        ("x y dx", "differential", "x y ▸dx"),
        ("17 mod 5 + 1", "reach", "17 ▸mod 5 + 1"),
        ("8^2/3", "reach", "8^2▸/3"),
        ("x^-1/2", "reach", "x^-1▸/2"),
        ("sin x/2", "reach", "sin x▸/2"),
        ("log2x", "reach", "▸log2x"),
        ("x2 + 2x", "sign", "x▸2 + 2x"),
        ("(x+1)2", "sign", "(x+1)▸2"),
        ("200 + 10%", "percent", "200 + 10▸%"),
        ("sin(30)", "degrees", "▸sin(30)"),
        ("0x1F", "base", "▸0x1F"),
        ("2½", "unexpected", "2▸½"),
        ("x^", "unfinished", "x^▸"),
        ("", "unfinished", "▸"),
        ("sin(3, 5)", "arguments", "▸sin(3, 5)"),
        ("[[1,2],[3]]", "ragged", "▸[[1,2],[3]]"),
        ("x=y=z", "equals", "x=y▸=z"),
    ],
)
def test_a_bad_formula_is_refused_with_its_place(typed, fault, place):
    with pytest.raises(Refused, match=f"maths.misread.{fault}") as caught:
        read_formulas(typed)
    assert caught.value.values["place"] == place


@pytest.mark.parametrize(
    ("at_the_limit", "past_it", "key"),
    [
        ("1" * 500, "1" * 501, "too_long"),
        ("(" * 25 + "x" + ")" * 25, "(" * 26 + "x" + ")" * 26, "too_deep"),
        ("x^" * 25 + "x", "x^" * 26 + "x", "too_deep"),
        ("-" * 25 + "x", "-" * 26 + "x", "too_deep"),
        (str([[1] * 8] * 8), str([[1] * 9] * 9), "matrix_too_big"),
        ("x;" * 6, "x;" * 7, "too_many"),
    ],
)
def test_limits_are_exact(at_the_limit, past_it, key):
    assert read_formulas(at_the_limit)
    with pytest.raises(Refused, match=key):
        read_formulas(past_it)


PIECES = [*SIGNS, *"xyef12 .\n²₁½π∞$\\'", "sin", "log", "max", "binom", r"\sqrt", r"\begin{matrix}", r"\end{matrix}"]


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
    | st.binary(max_size=20).map(lambda raw: raw.decode("utf-16", "ignore"))
)
@pytest.mark.slow
def test_any_text_is_read_or_refused_and_what_is_read_reads_back(typed):
    formulas = []
    with suppress(Refused):
        formulas = read_formulas(typed)
    for formula in formulas:
        assert as_latex(formula)
        assert read(as_text(formula)) == as_text(formula)


def trees(operators, functions):
    leaves = [*map(number, ("2", "3", "0.5")), *(Node("symbol", text=name) for name in ("x", "y", "theta", "a_1"))]
    return st.recursive(
        st.sampled_from([*leaves, Node("constant", text="pi")]),
        lambda inner: (
            st.builds(Node, st.sampled_from(operators), st.tuples(inner, inner))
            | st.builds(Node, st.just("neg"), st.tuples(inner))
            | st.builds(call, st.sampled_from(functions), inner)
        ),
        max_leaves=6,
    )


@given(trees([*"+-*/^", "mod"], ["sin", "log", "abs", "sqrt", "floor"]))
def test_a_printed_tree_reads_back_as_itself(tree):
    assert read_formulas(as_text(tree)) == [tree]


@given(trees([*"+-*/"], ["sin", "exp", "abs", "sqrt", "atan"]))
def test_a_printed_result_reads_back_with_the_same_value(tree):
    try:
        value = Builder().build(tree)
    except Refused:
        return
    again = Builder().build(*read_formulas(text(value)))
    assert again == value or is_identity(again, value)
