import pytest
from dinah.skills.classifier import Classifier

from dinah.skills.maths.exchange import Problem
from dinah.skills.maths.skill import MathsSkill
from dinah.skills.skill import Asker


@pytest.fixture
def find(make_chat):
    bench = make_chat("alisa").services.bench
    classifier = Classifier(bench.folders, {"maths": MathsSkill(bench).tools()})
    return lambda text: (found := classifier.classify(Asker(user="ana", server=None), text)) and Problem(**found[1])


def test_problems_are_read_from_a_persons_words(find):
    asked = {
        "plot sin(x)/x": Problem("plot", "sin(x)/x"),
        "plot a saddle": Problem("plot", "x^2 - y^2"),
        "desenha o seno de x ao quadrado": Problem("plot", "sin x ^2"),
        "plot sin x and cos x from -pi to pi": Problem("plot", "sin x ; cos x", lower="-pi", upper="pi"),
        "integral of x^2 from 0 to 1": Problem("integrate", "x^2", lower="0", upper="1"),
        "<@1> Alisa, qual a integral de x de 0 a 1?": Problem("integrate", "x", lower="0", upper="1"),
        r"\int_0^1 x^2 dx": Problem("integrate", "x^2 dx", lower="0", upper="1"),
        "quanto é 2^100?": Problem("simplify", "2^100"),
        "what's 12 x 13": Problem("simplify", "12*13"),
        "what is 10 factorial?": Problem("simplify", "10!"),
        "resolve x²=4": Problem("solve", "x²=4"),
        "solve for y: 2y + x = 9": Problem("solve", "2y + x = 9", "y"),
        "resolva o sistema x + y = 10 e x - y = 2": Problem("solve", "x + y = 10 ; x - y = 2"),
        "second derivative of e^x sin x at x=0": Problem("diff", "e^x sin x", "x", at="0", order=2),
        "limite de (1+1/n)^n quando n tende ao infinito": Problem("limit", "(1+1/n)^n", "n", at="oo"),
        "limit of 1/x as x goes to 0 from the left": Problem("limit", "1/x", "x", at="0-"),
        "qual a inversa de [[1, 2], [3, 4]]?": Problem("inverse", "[[1, 2], [3, 4]]"),
        r"render $\sum_{i=1}^n i \text{ for all } n$": Problem("latex", r"\sum_{i=1}^n i \text{ for all } n"),
        "could you differentiate tan(2x) for me": Problem("diff", "tan(2x)"),
        "derive x^3 duas vezes": Problem("diff", "x^3", order=2),
        "plot sin(x": Problem("plot", "sin(x"),
    }
    assert {text: find(text) for text in asked} == asked


def test_talk_and_programming_go_to_no_tool(find):
    talk = """
        the plot of that movie was great
        I got 7/10 on the exam
        10/10
        what is 24/7 support
        we need to factor in 2 more days
        a prova é dia 12/05
        qual é o placar, 2x1?
        how do I solve 4A
        resolve o 1068
        what is O(n log n)
        how do I plot x^2 in matplotlib
        is n^2 ok for n = 5000?
        what is a derivative
        what is half of 2^10
        plot the derivative of x^3
        fifth derivative of e^(2x)
        what is 3 * 2 million
        solve sin x = 0.5 in degrees
        integrate x from 0 to 1 + e
        I finally solved x^2 = 4 yesterday lol
    """
    assert [text for text in talk.splitlines() if find(text.strip())] == []
