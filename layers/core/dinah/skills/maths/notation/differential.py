"""Finds the `dx` that people write into an integrand, which would otherwise be read as d times x."""

import re

from dinah.skills.maths.notation.names import GREEK

_GREEK = "|".join([*GREEK, *(rf"\\?{name}" for name in GREEK.values())])
_DIFFERENTIAL = re.compile(
    rf"""(?:(?:[*·]|\\cdot)\s*)?(?:\\mathrm\{{d\}}|(?<![a-zA-Z])d|d(?=[xyztu]))({_GREEK}|[a-z])
    (?=[\s$]*$|\s*(?:\)\s*)?/|\s*\}}\s*\{{)  # it ends the formula, or a numerator""",
    re.VERBOSE,
)
_IS_A_TERM = re.compile(r"(?:[\w)]\s*[-+/]|[a-z]\()\s*$")  # (c + dx)/2, sin(dx)/x
_STANDS_ALONE = re.compile(r"(?:^|[-+({$])\s*$")  # dx/x


def without_differential(typed: str) -> tuple[str, str]:
    """The integrand, with its characters in their places, and the variable, or "" where none is named."""
    for found in _DIFFERENTIAL.finditer(typed):
        before, after = typed[: found.start()], typed[found.end() :]
        if not _IS_A_TERM.search(before):
            return before + ("1" if _STANDS_ALONE.search(before) else "").ljust(len(found[0])) + after, found[1]
    return typed, ""
