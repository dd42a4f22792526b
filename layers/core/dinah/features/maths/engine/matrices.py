"""Determinants, inverses and eigenvalues, each checked by arithmetic that is not SymPy's."""

import math
from fractions import Fraction
from operator import mul
from typing import Any

import mpmath as mp
import sympy as sp
from sympy.matrices.exceptions import NonInvertibleMatrixError

from dinah.core.errors import Refused
from dinah.features.maths.engine.algebra import tidied
from dinah.features.maths.engine.numeric import Values, agree, parameter_values, value_of
from dinah.features.maths.engine.printer import decimals, floats, latex, text, valued
from dinah.features.maths.engine.zeros import polynomial_roots, real_first
from dinah.features.maths.protocol import Solution

_DIGITS = 60


def determinant(matrix: Any) -> Solution:
    return valued(_determinant(_square(matrix)))


def inverse(matrix: Any) -> Solution:
    if _is_rational(_square(matrix)):
        return _rational_inverse(matrix)
    if (found := _determinant(matrix)) == 0:
        return Solution(phrase="singular")
    result = matrix.inv().applyfunc(tidied)
    with mp.workdps(_DIGITS):
        values = _values(matrix)
        _require(mp.mnorm(_numeric(matrix, values) * _numeric(result, values) - mp.eye(matrix.rows), 1) < 1e-20)
    return valued(result, {"unless_zero": {"value": text(found)}} if found.free_symbols else {})


def checked_eigenvalues(matrix: Any) -> dict[sp.Expr, int]:
    """With their multiplicities. The sums of their powers must be the traces of the matrix's powers."""
    variable = sp.Dummy()
    roots = polynomial_roots(sp.Poly(_square(matrix).charpoly().all_coeffs(), variable))
    with mp.workdps(_DIGITS):
        values = _values(matrix)
        numbers = [value_of(root.xreplace(values)) for root, times in roots.items() for _ in range(times)]
        numeric, power = _numeric(matrix, values), mp.eye(matrix.rows)
        for exponent in range(1, matrix.rows + 1):
            power *= numeric
            trace, size = sum(power[at, at] for at in range(matrix.rows)), mp.mnorm(numeric, 1) ** exponent or 1
            _require(len(numbers) == matrix.rows and agree(sum(each**exponent for each in numbers), trace, 20, size))
    return roots


def eigenvalues(matrix: Any) -> Solution:
    roots = checked_eigenvalues(matrix)
    listed = [each for each in real_first(roots) for _ in range(roots[each])]
    return Solution(
        values={"value": ", ".join(map(text, listed))},
        latex=r",\quad ".join(map(latex, listed)),
        numbers=floats(listed),
        decimal=decimals(listed),
        exact=not any(each.has(sp.Float) for each in listed),
    )


def _rational_inverse(matrix: Any) -> Solution:
    """The usual case, which whole numbers check exactly and several times sooner."""
    try:
        result = matrix.inv()
    except NonInvertibleMatrixError:
        _require(_by_elimination(_fractions(matrix)) == 0)
        return Solution(phrase="singular")
    (rows, below), (inverse_rows, inverse_below) = _over_one_denominator(matrix), _over_one_denominator(result)
    for i, row in enumerate(rows):
        for j, column in enumerate(zip(*inverse_rows, strict=True)):
            _require(sum(map(mul, row, column)) == (i == j) * below * inverse_below)
    return valued(result)


def _determinant(matrix: Any) -> sp.Expr:
    found = matrix.det()
    if _is_rational(matrix):
        _require(Fraction(found.p, found.q) == _by_elimination(_fractions(matrix)))
        return found
    found = sp.simplify(found) if found.has(sp.Function) else tidied(found)
    with mp.workdps(_DIGITS):
        values = _values(matrix)
        numeric = _numeric(matrix, values)
        size = (mp.mnorm(numeric, 1) or 1) ** matrix.rows
        _require(agree(value_of(found.xreplace(values)), _by_elimination(numeric.tolist()), 20, floor=size * 1e-20))
    return found


def _by_elimination(rows: list[list[Any]]) -> Any:
    """mpmath's own `det` raises on some singular matrices."""
    if not rows:
        return 1
    place = max(range(len(rows)), key=lambda each: abs(rows[each][0]))
    pivot, *top = rows.pop(place)
    if not pivot:
        return 0
    rest = [[each - row[0] / pivot * above for each, above in zip(row[1:], top, strict=True)] for row in rows]
    return (-1) ** place * pivot * _by_elimination(rest)


def _square(matrix: Any) -> Any:
    if not (matrix.is_Matrix and matrix.is_square):
        raise Refused("maths.not_square")
    return matrix


def _is_rational(matrix: Any) -> bool:
    return all(each.is_Rational for each in matrix.flat())


def _fractions(matrix: Any) -> list[list[Fraction]]:
    return [[Fraction(each.p, each.q) for each in row] for row in matrix.tolist()]


def _over_one_denominator(matrix: Any) -> tuple[list[list[int]], int]:
    rows = matrix.tolist()
    below = math.lcm(*(each.q for row in rows for each in row))
    return [[each.p * below // each.q for each in row] for row in rows], below


def _values(matrix: Any) -> Values:
    return parameter_values(matrix.free_symbols)[0]


def _numeric(matrix: Any, values: Values) -> Any:
    return mp.matrix([[value_of(each.xreplace(values)) for each in row] for row in matrix.tolist()])


def _require(is_confirmed: bool) -> None:
    if not is_confirmed:
        raise Refused("maths.unsure")
