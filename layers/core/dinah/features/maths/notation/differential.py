"""Finds the `dx` that people write into an integrand, and the `d/dx` or the primes around a function."""

import re
from itertools import accumulate

from dinah.features.maths.notation.names import GREEK

_GREEK = "|".join([*GREEK, *(rf"\\?{name}" for name in GREEK.values())])
_DIFFERENTIAL = re.compile(
    rf"""(?:(?:[*·]|\\cdot)\s*)?(?:\\mathrm\{{d\}}|(?<![a-zA-Z])d|d(?=[xyztu]))({_GREEK}|[a-z])
    (?=[\s$]*$|\s*(?:\)\s*)?/|\s*\}}\s*\{{)  # it ends the formula, or a numerator""",
    re.VERBOSE,
)
_IS_A_TERM = re.compile(r"(?:[\w)]\s*[-+/]|[a-z]\()\s*$")  # (c + dx)/2, sin(dx)/x
_STANDS_ALONE = re.compile(r"(?:^|[-+({$])\s*$")  # dx/x
_POWER = r"(?:\^?\{?(\d+|[²³⁴⁵])\}?)?"
_D = r"(?:d|∂|\\partial\s*|\\mathrm\{d\})"
_LEIBNIZ = re.compile(
    rf"""[\s$]*(\()?(\\d?frac\{{)?{_D}{_POWER}\s*(?(2)\}}\s*\{{|/)\s*
    {_D}({_GREEK}|[a-z])(?(3){_POWER})(?(2)\}})(?(1)\))""",
    re.VERBOSE,
)
_PRIMES = re.compile(r"\s*(\(.*\))(['’′]+)\s*", re.DOTALL)


def without_differential(typed: str) -> tuple[str, str]:
    """The integrand, with its characters in their places, and the variable, or "" where none is named."""
    for found in _DIFFERENTIAL.finditer(typed):
        before, after = typed[: found.start()], typed[found.end() :]
        if not _IS_A_TERM.search(before):
            return before + ("1" if _STANDS_ALONE.search(before) else "").ljust(len(found[0])) + after, found[1]
    return typed, ""


def without_derivative(typed: str) -> tuple[str, str, int] | None:
    """The function, with its characters in their places, the variable and the order, if it is all one derivative."""
    if (primed := _PRIMES.fullmatch(typed)) and not _after_brackets(primed[1]):
        return typed[: primed.end(1)], "", len(primed[2])
    if not (found := _LEIBNIZ.match(typed)) or found[3] != found[5]:
        return None
    function = typed[found.end() :]
    if _after_brackets(function.strip()).startswith(("+", "-")):  # d/dx(x^2) + 1
        return None
    return " " * found.end() + function, found[4], int((found[3] or "1").translate(str.maketrans("²³⁴⁵", "2345")))


def _after_brackets(text: str) -> str:
    """What follows the brackets that it opens with."""
    depths = list(accumulate((each in "([") - (each in ")]") for each in text))
    return text[depths.index(0) + 1 :].strip() if text.startswith(("(", "[")) and 0 in depths else ""
