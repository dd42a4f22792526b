import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dinah.core.prompt_folders import PromptFolders
from dinah.features.maths.protocol import Problem
from dinah.features.maths.request_parser import RequestParser
from tests.support.processes import ROOT

find = RequestParser(PromptFolders().table("skills", "maths.toml")).find

ASKED = {
    "plot sin(x)/x": Problem("plot", "sin(x)/x"),
    "plot a saddle": Problem("plot", "x^2 - y^2"),
    "desenha o seno e o cosseno": Problem("plot", "seno(x); cosseno(x)"),
    "plot sin x and cos x from -pi to pi": Problem("plot", "sin x; cos x", lower="-pi", upper="pi"),
    "integral of x^2 from 0 to 1": Problem("integrate", "x^2", lower="0", upper="1"),
    "<@1> Alisa, qual a integral de x de 0 a 1?": Problem("integrate", "x", lower="0", upper="1"),
    "integral de 1/x de 1 a e": Problem("integrate", "1/x", lower="1", upper="e"),
    "integrate x from 0 to 1 + e": Problem("integrate", "x", lower="0", upper="1 + e"),
    r"\int_0^1 x^2 dx": Problem("integrate", "x^2 dx", "x", lower="0", upper="1"),
    "area under x^3 from -1 to 1": Problem("integrate", "abs(x^3)", lower="-1", upper="1"),
    "quanto é 2^100?": Problem("simplify", "2^100"),
    "what's 12 x 13": Problem("simplify", "12 x 13"),
    "what is 10 factorial?": Problem("simplify", "(10!)"),
    "what is x^2+1 when x = 3": Problem("simplify", "x^2+1", "x", at="3"),
    "mdc de 84 e 36": Problem("simplify", "gcd(84;36)"),
    "inverse of 3 mod 7": Problem("simplify", "3^(-1) mod 7"),
    "is 97 a prime number? 🙏": Problem("factor", "97"),
    "resolve x²=4": Problem("solve", "x²=4"),
    "2x+3=7, x=?": Problem("solve", "2x+3=7", "x"),
    "x^2 - 9 = 0, qual o valor de x?": Problem("solve", "x^2 - 9 = 0", "x"),
    "f(x)=x^3, find f'(x)": Problem("diff", "f(x)=x^3", "x"),
    "solve for y: 2y + x = 9": Problem("solve", "2y + x = 9", "y"),
    "resolva o sistema x + y = 10 e x - y = 2": Problem("solve", "x + y = 10; x - y = 2"),
    "resolva x^2 + 1 = 0 nos reais": Problem("solve", "x^2 + 1 = 0", lower="-oo", upper="oo"),
    "second derivative of e^x sin x at x=0": Problem("diff", "e^x sin x", "x", at="0", order=2),
    "find the 5th derivative of sin(2x)": Problem("diff", "sin(2x)", order=5),
    "derive x^3 duas vezes": Problem("diff", "x^3", order=2),
    "could you differentiate tan(2x) for me": Problem("diff", "tan(2x)"),
    "what is d/dx x^2": Problem("diff", "d/dx x^2"),
    "limite de (1+1/n)^n quando n tende ao infinito": Problem("limit", "(1+1/n)^n", "n", at="oo"),
    "limit of 1/x as x goes to 0 from the left": Problem("limit", "1/x", "x", at="0-"),
    "lim x->0 sin(x)/x": Problem("limit", "sin(x)/x", "x", at="0"),
    "qual a inversa de [[1, 2], [3, 4]]?": Problem("inverse", "[[1, 2], [3, 4]]"),
    r"render $\sum_{i=1}^n i \text{ for all } n$": Problem("latex", r"\sum_{i=1}^n i \text{ for all } n"),
    "plot sin(x": Problem("plot", "sin(x"),
}


def found_in(lines):
    return {text: found for line in lines.splitlines() if (found := find(text := line.strip()))}


def test_problems_are_read_from_a_persons_words():
    assert {text: find(text) for text in ASKED} == ASKED


@pytest.mark.parametrize("word", ["not", "não", "mista", "approximately", "(wrong)"])
def test_one_unknown_word_anywhere_leaves_no_reading(word):
    plain = [text.split() for text in ASKED if not set(text) & set("$[") and not text.endswith("(x")]
    changed = (" ".join([*words[:at], word, *words[at:]]) for words in plain for at in range(len(words) + 1))
    assert found_in("\n".join(changed)) == {}


def test_another_question_is_not_read_as_the_nearest_one():
    assert not found_in("""
        resolva a EDO y' + 2y = 0
        determinante da inversa de [[1,2],[3,4]]
        derivada parcial mista de x^2 y^3
        calcule o volume por integral girando x^2 de 0 a 1
        não quero a resposta, só uma dica pra integral de x e^x
        plot the derivative of x^3
        derivative of the derivative of x^3
        the derivative is 2x
        x^2 is the derivative of what
        is the derivative of sin x cos x?
        ∫∫ x dx
        dy/dx + y = x
        dy/dx if y = t^2
        factor x^2+1 mod 5
        what is -5 squared
        derivative of x^2 y
        derivative of a x^2
        derivada de x^2 no ponto (1,1)
        definite integral of x^2
        what is half of 2^10
        what is 3 * 2 million
        what is 0.333...
        what is log 100
        what are the factors of 12
        qual a imagem de x^2 + 1
        expand e^x
        solve sin x = 0.5 in degrees
        solve sin x = 0.5 from 0 to 360
        solve sin x = 0 in (0, pi)
        resolve 2x = 4 e 3x = 9
        square root of 16 + 9
        derivada do seno de x ao quadrado
        expand x+1 squared
        simplify x + 1 over x
        what is 27 to the 2/3
    """)


def test_talk_and_programming_go_to_no_tool():
    assert not found_in("""
        the plot of that movie was great
        I got 7/10 on the exam
        10/10
        5!
        10^9+7
        what is 24/7
        we need to factor in 2 more days
        qual é o placar, 2x1?
        how do I solve 4A
        resolve o 1068
        solve a+b
        what is O(n log n)
        the limit is 10^9
        how do I plot x^2 in matplotlib
        is n^2 ok for n = 5000?
        what is a derivative
        what does x = x + 1 do
        I finally solved x^2 = 4 yesterday lol
    """)


def test_no_message_for_another_skill_or_for_none_is_read():
    files = [tomllib.loads(path.read_text()) for path in (ROOT / "tests/samples/skill_choice").glob("*.toml")]
    lists = [texts for each in files for tool, texts in each["messages"].items() if not tool.startswith("maths")]
    assert lists
    assert not found_in("\n".join(text for texts in lists for text in texts))


WORDS = sorted({word for text in ASKED for word in text.split()} | {*'$`"(,\n=', "$ $", "over", "squared", "sine of"})


@settings(max_examples=500)
@given(st.lists(st.sampled_from(WORDS), max_size=7).map(" ".join) | st.text(max_size=20))
@pytest.mark.slow
def test_any_message_is_read_or_left_alone(text):
    assert (found := find(text)) is None or found.formula
