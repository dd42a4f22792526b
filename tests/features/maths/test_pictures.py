import base64
import io

import numpy as np
import pytest
from PIL import Image

from dinah.core.errors import Refused
from dinah.features.maths.engine import plot_range
from dinah.features.maths.engine.builder import point, symbol
from dinah.features.maths.engine.numeric import sampled

X = symbol("x")
BLUE, ORANGE = (0x7F, 0xB2, 0xFF), (0xFF, 0xB4, 0x54)


def opened(solution):
    return Image.open(io.BytesIO(base64.b64decode(solution.png))).convert("RGBA")


def colours(solution):
    return {colour[:3] for _, colour in opened(solution).getcolors(10**6)}


def traced(formula, span):
    return plot_range.trace(sampled(point(formula)[1], [X]), span)


@pytest.mark.parametrize(
    ("formula", "breaks"),
    [
        ("tan x", [-np.pi / 2, np.pi / 2]),
        ("1/(x-1)^2", [1]),
        ("floor(x/2)", [-2, 0, 2]),
        ("atan(500x)", []),
        ("sin(x)/x", []),
    ],
)
def test_the_pen_is_lifted_at_poles_and_jumps_and_nowhere_else(formula, breaks):
    xs, ys, _ = traced(formula, (-3, 3.1))
    assert sorted(set(xs[np.isnan(ys)].round(4))) == pytest.approx(breaks, abs=1e-3)


def test_a_pole_does_not_flatten_the_curve_and_a_peak_is_not_cut_off():
    assert plot_range.upwards([traced("1/x", (-5, 5))])[1] < 10
    assert plot_range.upwards([traced("e^(-100x^2)", (-5, 5))])[1] > 1


@pytest.mark.parametrize(("formula", "inside", "widest"), [("(x-40)(x-50)", (40, 50), 30), ("sqrt(1-x^2)", (-1, 1), 3)])
def test_the_range_shows_what_matters(formula, inside, widest):
    low, high = plot_range.across([point(formula)[1]], X)
    assert low < inside[0] < inside[1] < high < low + widest


def test_a_chosen_range_is_in_round_numbers():
    assert plot_range.across([point("sin(x)/x")[1]], X) == (-21, 21)


@pytest.mark.slow
def test_each_curve_has_a_colour_on_an_opaque_card(solve):
    assert colours(solve("plot", "sin x")) & {BLUE, ORANGE} == {BLUE}
    both = solve("plot", "x^2 + y^2 = 4; y = x")
    assert colours(both) >= {BLUE, ORANGE}
    assert opened(both).getextrema()[3] == (255, 255)


def test_two_variables_make_a_surface(solve):
    solution = solve("plot", "z = x^2 - y^2", lower="-1", upper="1")
    assert (solution.phrase, solution.values) == ("surface", {"variable": "x, y", "low": "-1", "high": "1"})
    assert len(colours(solution)) > 200


def test_a_matrix_is_set_in_rows_however_it_is_typed(solve):
    typed = opened(solve("latex", "[[1,2],[3,4],[5,6]]"))
    assert typed == opened(solve("latex", r"\left[\begin{matrix}1&2\\3&4\\5&6\end{matrix}\right]"))
    assert typed.height > 1.8 * opened(solve("latex", "[[1,2]]")).height


@pytest.mark.parametrize(
    ("operation", "formula", "rest", "key"),
    [
        ("plot", "sqrt(-1-x^2)", {}, "nothing_to_plot"),
        ("plot", "x y z", {}, "too_many_variables"),
        ("plot", "x", {"lower": "0", "upper": "oo"}, "range"),
        ("latex", r"\frac{1}{\nonsense}", {}, "misread.latex"),
        ("latex", r"x\hspace{99999}y", {}, "picture_too_big"),
    ],
)
def test_what_cannot_be_drawn_is_refused(solve, operation, formula, rest, key):
    with pytest.raises(Refused, match=key):
        solve(operation, formula, **rest)


@pytest.mark.parametrize("place", [r"x + ▸\nonsense", r"\frac▸{1}{"])
def test_bad_latex_is_pointed_at(solve, place):
    with pytest.raises(Refused) as caught:
        solve("latex", place.replace("▸", ""))
    assert caught.value.values["place"] == place
