"""Writes results: as text that the grammar reads back, as LaTeX, and as decimals."""

import math
from collections.abc import Iterable
from typing import Any

import sympy as sp
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from dinah.core.errors import Refused
from dinah.features.maths.limits import MAX_RESULT_CHARACTERS
from dinah.features.maths.protocol import Solution

DIGITS = 10
_NAMES = {"Abs": "abs", "ceiling": "ceil", "Min": "min", "Max": "max", "log": "ln"}
_ATOMS = {sp.E: "e", sp.I: "i", sp.oo: "∞", -sp.oo: "-∞"}


def _in_reading_order(terms: list[Any]) -> list[Any]:
    """√2 - 1, and not -1 + √2. A complex number keeps its real part first."""
    is_backwards = len(terms) == 2 and terms[0].could_extract_minus_sign() and not terms[1].could_extract_minus_sign()
    return terms[::-1] if is_backwards and not terms[1].has(sp.I) else terms


class _Latex(LatexPrinter):  # type: ignore[misc]
    def _as_ordered_terms(self, expression: Any, order: Any = None) -> list[Any]:
        return _in_reading_order(super()._as_ordered_terms(expression, order))

    def _print_MatrixBase(self, matrix: Any) -> str:  # noqa: N802
        """SymPy's own makes a new matrix of each row, which takes as long as a small inverse."""
        rows = r"\\".join(" & ".join(map(self._print, row)) for row in matrix.tolist())
        return rf"\begin{{bmatrix}}{rows}\end{{bmatrix}}"


class _Text(StrPrinter):  # type: ignore[misc]
    def _as_ordered_terms(self, expression: Any, order: Any = None) -> list[Any]:
        return _in_reading_order(super()._as_ordered_terms(expression, order))

    def _print(self, expression: Any, **settings: Any) -> str:
        if isinstance(expression, sp.Atom) and expression in _ATOMS:
            return _ATOMS[expression]
        if name := _NAMES.get(type(expression).__name__):
            return f"{name}({self.stringify(expression.args, ', ')})"
        if isinstance(expression, sp.Mod):
            return "({} mod {})".format(*(self.parenthesize(each, PRECEDENCE["Mul"]) for each in expression.args))
        if isinstance(expression, sp.Pow) and expression.exp.is_Integer and expression.exp < -1:
            return f"1/{self._print(expression.base**-expression.exp)}"
        if isinstance(expression, sp.MatrixBase) and expression.rows == 1 < expression.cols:
            return f"[{self.stringify(expression, _COMMA)}]"
        if isinstance(expression, sp.MatrixBase):
            return f"[{', '.join(f'[{self.stringify(row, _COMMA)}]' for row in expression.tolist())}]"
        return str(super()._print(expression, **settings))


_COMMA = ", "
_TEXT = _Text({"full_prec": False})
_LATEX = _Latex({"ln_notation": True, "inv_trig_style": "full"})


def text(value: Any) -> str:
    written = str(_TEXT.doprint(_rounded(value))).replace("**", "^")
    if len(written) > MAX_RESULT_CHARACTERS:
        raise Refused("maths.too_big")
    return written


def latex(value: Any) -> str:
    return str(_LATEX.doprint(_rounded(value)))


def equals_sign(value: Any) -> str:
    """In LaTeX."""
    return r"\approx" if value.has(sp.Float) else "="


def floats(values: Iterable[Any]) -> list[float]:
    """The real ones, as far as a float can hold them."""
    return [number for each in values if each.is_number and (number := _float(each)) is not None]


def decimals(values: list[Any]) -> str:
    """Empty if they would say nothing new."""
    if not all(each.is_number for each in values) or all(map(_is_plain, values)):
        return ""
    return ", ".join(text(_decimal(each, DIGITS)) for each in values)


def valued(value: Any, notes: dict[str, dict[str, str]] | None = None) -> Solution:
    """A solution that is one expression or matrix."""
    entries = value.flat() if value.is_Matrix else [value]
    return Solution(
        values={"value": text(value)},
        latex=latex(value),
        numbers=floats(entries) if all(each.is_number for each in entries) else [],
        decimal="" if value.is_Matrix else decimals(entries),
        exact=not any(each.has(sp.Float) for each in entries),
        notes=notes or {},
    )


def _float(value: Any) -> float | None:
    if not (value.is_Rational or (value := _decimal(value, 17)).is_Number):
        return None
    try:
        number = value.p / value.q if value.is_Rational else float(value)  # far quicker than through a Float
    except OverflowError:
        return None
    return number if 0 < abs(number) < math.inf or value.is_zero else None


def _is_plain(value: Any) -> bool:
    return all(not each.is_Rational or each.is_Integer for each in value.atoms()) and all(
        each.is_Number for each in (value.as_real_imag() if value.has(sp.I) else [value])
    )


def _decimal(value: Any, digits: int) -> Any:
    if value.is_Rational:
        return sp.Float(value, digits)
    number = value.evalf(digits + 5, maxn=400)
    if any(each._prec < 3 * digits for each in number.atoms(sp.Float)):  # a part that cancels to nothing
        number = value.evalf(digits + 5, chop=True)
    return number.evalf(digits)


def _rounded(value: Any) -> Any:
    if value.is_Matrix and all(each.is_Rational for each in value.flat()):
        return value
    found = value.atoms(sp.Float)
    return value.xreplace({each: sp.Float(each, DIGITS) for each in found}) if found else value
