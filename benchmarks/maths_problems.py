"""Integrals, limits and equations with random numbers in them. Each answer comes from a formula worked out in advance,
or from the roots that the equation was built on: never from SymPy.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from dinah.features.maths.protocol import Problem

NO_VALUE = "no value"
"""The integral diverges, or the limit does not exist."""
INFINITY = math.inf


@dataclass(frozen=True)
class Family:
    """Roots: each start, plus every multiple of the step."""

    starts: tuple[float, ...]
    step: float


Answer = float | str | list[float] | Family


@dataclass(frozen=True)
class Case:
    problem: Problem
    answer: Answer
    is_awkward: bool
    """It has a kink, a pole, two sides, false roots or endless ones."""


_Row = tuple[str, str, Answer]  # the formula, in a spelling that SymPy reads too; its bounds or point; the answer


def _plain_integrals(a: int, b: int, n: int) -> Iterator[_Row]:
    yield f"{a}*x**{n} + {b}", f"0 {b}", a * b ** (n + 1) / (n + 1) + b * b
    yield f"x*exp({a}*x)", "0 1", (math.exp(a) * (a - 1) + 1) / a**2
    yield f"sin({a}*x)**2", "0 pi", math.pi / 2
    yield f"1/(x**2 + {a})", f"0 {b}", math.atan(b / a**0.5) / a**0.5
    yield f"x**{n}*log(x)", f"1 {b}", b ** (n + 1) * (math.log(b) - 1 / (n + 1)) / (n + 1) + 1 / (n + 1) ** 2
    yield f"sqrt({a * a} - x**2)", f"-{a} {a}", math.pi * a * a / 2
    yield f"1/((x + {a})*(x + {a + b}))", "0 1", math.log((1 + a) * (a + b) / (a * (1 + a + b))) / b
    yield f"x**{n}*exp(-{a}*x)", "0 oo", math.factorial(n) / a ** (n + 1)
    yield f"exp(-{a}*x**2)", "-oo oo", math.sqrt(math.pi / a)
    yield f"exp(-{a}*x)*cos({b}*x)", "0 oo", a / (a * a + b * b)
    yield f"x*cos({a}*x)", f"0 {b}", b * math.sin(a * b) / a + (math.cos(a * b) - 1) / a**2
    yield f"x/sqrt(x**2 + {a})", f"0 {b}", math.sqrt(b * b + a) - math.sqrt(a)


def _awkward_integrals(a: int, b: int, n: int) -> Iterator[_Row]:
    yield f"Abs(sin({a}*x))", f"0 {n}*pi", 2 * n
    yield f"Abs(x**2 - {a * a})", f"0 {a + b}", 4 * a**3 / 3 + (a + b) ** 3 / 3 - a * a * (a + b)
    yield f"sqrt({a + b} - x)*sqrt(1/({a + b} - x))", f"0 {a}", a
    yield f"1/(x - {a})**{n}", f"0 {a + b}", NO_VALUE
    yield f"1/sqrt(Abs(x - {a}))", f"0 {a + b}", 2 * (a**0.5 + b**0.5)
    yield f"1/({a + 1} + cos(x))", f"0 {2 * n}*pi", 2 * n * math.pi / math.sqrt((a + 1) ** 2 - 1)
    yield f"floor({a}*x)", f"0 {n}", n * (a * n - 1) / 2
    yield f"sqrt(1 - cos({2 * a}*x))", "0 pi", 2 * math.sqrt(2)
    yield f"x**({a}*x)", "0 1", sum((-a) ** k / (k + 1) ** (k + 1) for k in range(80))
    yield f"1/(x*log(x)**{n})", f"{a} oo", 1 / ((n - 1) * math.log(a) ** (n - 1)) if n > 1 else NO_VALUE
    yield f"sin({a}*x)/x", "0 oo", math.pi / 2
    yield f"log({a}*sin(x))", "0 pi/2", math.pi / 2 * math.log(a / 2)
    yield f"x**{n}/(exp({a}*x) - 1)", "0 oo", math.factorial(n) * _zeta(n + 1) / a ** (n + 1)


def _plain_limits(a: int, b: int, n: int) -> Iterator[_Row]:
    yield f"sin({a}*x)/({b}*x)", "0", a / b
    yield f"(1 - cos({a}*x))/x**2", "0", a * a / 2
    yield f"(1 + {a}/x)**({n}*x)", "oo", math.exp(a * n)
    yield f"(x**{n + 1} - {a ** (n + 1)})/(x - {a})", str(a), (n + 1) * a**n
    yield f"sqrt(x**2 + {a}*x) - x", "oo", a / 2
    yield f"({a}**x - {b}**x)/x", "0", math.log(a / b)
    yield f"({a}*x**{n} + 1)/({b}*x**{n} - x**{n - 1})", "-oo", a / b
    yield f"(tan({a}*x) - sin({a}*x))/x**3", "0", a**3 / 2
    yield f"cos({a}*x)**(1/x**2)", "0", math.exp(-a * a / 2)


def _awkward_limits(a: int, b: int, n: int) -> Iterator[_Row]:
    yield f"Abs(x - {a})/(x - {a})", str(a), NO_VALUE
    yield f"{b}/(x - {a})**{n}", str(a), NO_VALUE if n % 2 else INFINITY
    yield f"sin({a}/x)", "0", NO_VALUE
    yield f"x**{n}*cos({a}/x) + {b}", "0", b
    yield f"floor(x) + {b}", str(a), NO_VALUE
    yield f"atan({b}/(x - {a}))", str(a), NO_VALUE
    yield f"sqrt({a * a}*x**2 + {b})/x", "-oo", -a
    yield f"({a}*x + sin(x))/(x + cos({b}*x))", "oo", a


def _plain_equations(a: int, b: int, n: int) -> Iterator[_Row]:
    yield f"x**2 + {b - a}*x - {a * b}", "", [-b, a]
    yield f"x**3 - {a}*x**2 - {b}*x + {a * b}", "", [-(b**0.5), b**0.5, a]
    yield f"{a}**x - {b}", "", [math.log(b, a)]
    yield f"exp(2*x) - {a + b}*exp(x) + {a * b}", "", [math.log(a), math.log(b)]
    yield f"(x + {a})/(x - {b}) - {n + 1}", "", [(a + b * (n + 1)) / n]
    yield f"sqrt(x + {a}) - {b}", "", [b * b - a]
    yield f"log({a}*x + 1) - {n}", "", [(math.exp(n) - 1) / a]


def _awkward_equations(a: int, b: int, n: int) -> Iterator[_Row]:
    yield f"Abs(x - {a}) - {b}", "", [a - b, a + b]
    yield f"Abs(x - {a}) + Abs(x + {a}) - {2 * (a + b)}", "", [-a - b, a + b]
    yield f"sqrt(x + {a * a - a}) - x", "", [a]
    yield f"log(x) + log(x - {a}) - log({(a + b) * b})", "", [a + b]
    yield f"(x**2 - {a * a})/(x - {a}) - {2 * a}", "", []
    yield f"sin({a}*x)", "", Family((0,), math.pi / a)
    yield f"{a}*cos({n}*x) - 1", "", Family((math.acos(1 / a) / n, -math.acos(1 / a) / n), 2 * math.pi / n)
    yield f"tan(x) - {a}", "", Family((math.atan(a),), math.pi)
    yield f"x + sin(x) - {a} - sin({a})", "", [a]
    yield f"x**5 + {a}*x - {b}", "", [_bisected(lambda x: x**5 + a * x - b)]
    yield f"exp(x) + {a}*x - {b}", "", [_bisected(lambda x: math.exp(x) + a * x - b)]


_KINDS = (
    ("integrate", _plain_integrals, False),
    ("integrate", _awkward_integrals, True),
    ("limit", _plain_limits, False),
    ("limit", _awkward_limits, True),
    ("solve", _plain_equations, False),
    ("solve", _awkward_equations, True),
)


def cases(rounds: int, seed: int) -> list[Case]:
    """60 a round, less those that repeat."""
    random, found = Random(seed), dict[Problem, Case]()
    for _ in range(rounds):
        for operation, rows, is_awkward in _KINDS:
            a, b = random.sample(range(2, 10), 2)
            for formula, where, answer in rows(a, b, random.randint(1, 4)):
                lower, upper = where.split() if operation == "integrate" else ("", "")
                problem = Problem(operation, formula, "", lower, upper, where if operation == "limit" else "")
                found[problem] = Case(problem, answer, is_awkward)
    return list(found.values())


def _zeta(s: int) -> float:
    return {2: math.pi**2 / 6, 3: 1.2020569031595942, 4: math.pi**4 / 90, 5: 1.0369277551433699}[s]


def _bisected(rising: Callable[[float], float]) -> float:
    low, high = -10.0, 10.0
    for _ in range(80):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < 0 else (low, middle)
    return low
