"""Turns a tree into SymPy objects, from a fixed list of names. SymPy never sees the text."""

import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy as sp
from sympy.matrices.exceptions import MatrixError

from dinah.core.errors import Refused
from dinah.features.maths.engine.conditions import Condition
from dinah.features.maths.engine.vectors import OF_VECTORS, of_vectors
from dinah.features.maths.engine.whole_numbers import confirm, is_power
from dinah.features.maths.notation.grammar import read_formulas
from dinah.features.maths.notation.names import FUNCTIONS, RELATIONS
from dinah.features.maths.notation.tree import Node

_MAX_DIGITS = 100_000  # of a number on the way; a result has a lower limit
_MAX_FACTORIAL = 20_000
_CONSTANTS = {"pi": sp.pi, "e": sp.E, "i": sp.I, "oo": sp.oo}
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "neg": operator.neg,
}
_NOT_SYMPYS = (*OF_VECTORS, "isprime", "powmod", "modinv")
_RENAMED = {"abs": "Abs", "ceil": "ceiling", "min": "Min", "max": "Max", "perm": "ff"}
_CALLS = {name: getattr(sp, _RENAMED.get(name, name)) for name in FUNCTIONS.values() if name not in _NOT_SYMPYS}
_CALLS |= {"!": sp.factorial, "!!": sp.factorial2, "mod": sp.Mod}
_CALLS |= {"gcd": lambda *each: sp.gcd_list(each), "lcm": lambda *each: sp.lcm_list(each)}
_DOMAINS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "log": (lambda u: u, ">"),
    "acosh": (lambda u: u - 1, ">="),
    "atanh": (lambda u: 1 - u**2, ">"),
    **dict.fromkeys(("asin", "acos"), (lambda u: 1 - u**2, ">=")),
    **dict.fromkeys(("asec", "acsc"), (lambda u: u**2 - 1, ">=")),
    **dict.fromkeys(("tan", "sec"), (sp.cos, "!=")),
    **dict.fromkeys(("cot", "csc"), (sp.sin, "!=")),
}
_GROWING = ("!", "!!", "factorial", "gamma", "fibonacci")
_OF_WHOLE_NUMBERS = ("totient", "fibonacci", "perm")
_PREFERRED = ("x", "y", "z", "t", "theta", "n", "u")


class Builder:
    def __init__(self) -> None:
        self.guards: list[Condition] = []
        """Where the formulas are defined. SymPy forgets that as it turns x^2/x into x."""
        self.has_inverted = False
        """A fraction's residue was taken, which is not its remainder."""

    def build(self, node: Node) -> Any:
        """An expression or a matrix. Raises Refused."""
        built = self._build(node)
        if node.parts and node.kind != "matrix" and built.has(sp.nan, sp.zoo, sp.AccumBounds):
            raise Refused("maths.undefined")
        return built

    def expression(self, node: Node) -> sp.Expr:
        if (built := self.build(node)).is_Matrix:
            raise Refused("maths.no_matrix")
        return built

    def _build(self, node: Node) -> Any:
        if node.kind in RELATIONS:
            raise Refused("maths.no_relation")
        if not node.parts:
            return _leaf(node)
        if node.kind == "matrix":
            return sp.ImmutableMatrix([[self.expression(each) for each in row.parts] for row in node.parts])
        if node.kind == "mod" and (remainder := self._remainder(node)) is not None:
            return remainder
        parts = [self.build(each) for each in node.parts]
        try:
            return self._apply(node.text or node.kind, parts)
        except (MatrixError, TypeError, ValueError, ZeroDivisionError, NotImplementedError):
            raise Refused("maths.shapes" if any(each.is_Matrix for each in parts) else "maths.undefined") from None

    def _apply(self, name: str, parts: list[Any]) -> Any:
        if name == "/":
            self._guard(parts[1], "!=")
        if name in _ARITHMETIC:
            return _ARITHMETIC[name](*parts)
        if name == "^":
            return self._power(*parts)
        if name in OF_VECTORS:
            return of_vectors(name, parts)
        if any(each.is_Matrix for each in parts):
            raise Refused("maths.no_matrix")
        if name in ("sqrt", "cbrt", "root"):
            return self._power(parts[0], sp.S.One / {"sqrt": 2, "cbrt": 3, "root": parts[-1]}[name])
        if name in _DOMAINS:
            edge, relation = _DOMAINS[name]
            for part in parts:
                self._guard(edge(part), relation)
        if name == "log" and len(parts) > 1:
            self._guard(parts[1] - 1, "!=")
        return _called(name, parts)

    def _power(self, base: Any, exponent: Any) -> Any:
        if exponent.is_Matrix or (base.is_Matrix and not exponent.is_Integer):
            raise Refused("maths.no_matrix")
        if base.is_Matrix:
            return base**exponent
        digits = math.log10(max(abs(base.p), base.q)) if base.is_Rational else 0
        if exponent.is_Rational and abs(exponent) * digits > _MAX_DIGITS:
            raise Refused("maths.too_big")
        if exponent.is_Rational and exponent.q % 2 == 0:
            self._guard(base, ">=")
        if exponent.is_Rational and exponent < 0:
            self._guard(base, "!=")
        if base.is_number and base.is_negative and _is_odd_root(exponent):
            return (-1) ** exponent.p * (-base) ** exponent
        return base**exponent

    def _remainder(self, node: Node) -> sp.Integer | None:
        """Among whole numbers, to divide is to multiply by the inverse: 1/3 mod 7 is 5. None for any others."""
        dividend, modulus = node.parts[0], self.build(node.parts[1])
        has_decimals = any(each.kind == "number" and not _leaf(each).is_Integer for each in dividend.walk())
        if has_decimals or not (isinstance(modulus, sp.Integer) and modulus > 0):
            return None
        try:
            residue = self._residue(dividend, int(modulus))
        except ValueError:
            raise Refused("maths.no_inverse", modulus=str(modulus)) from None
        if residue is not None and dividend.kind == "^":
            base, exponent = self._residue(dividend.parts[0], int(modulus)), self.build(dividend.parts[1])
            if base is not None and exponent.is_Integer and not is_power(residue, base, int(exponent), int(modulus)):
                raise Refused("maths.unsure")
        return None if residue is None else sp.Integer(residue % modulus)

    def _residue(self, node: Node, modulus: int) -> int | None:
        try:
            value = self.build(node)
        except Refused as refused:
            if refused.message_key != "maths.too_big" or node.kind not in (*_ARITHMETIC, "^"):
                raise
            return self._residue_by_parts(node, modulus)
        self.has_inverted |= bool(value.is_Rational and value.q > 1)
        return int(value.p * pow(value.q, -1, modulus)) if isinstance(value, sp.Rational) else None

    def _residue_by_parts(self, node: Node, modulus: int) -> int | None:
        """2^(10^9) mod 7 is small, though its power is not."""
        if node.kind == "^":
            base, exponent = self._residue(node.parts[0], modulus), self.build(node.parts[1])
            return pow(base, int(exponent), modulus) if base is not None and isinstance(exponent, sp.Integer) else None
        parts = [found for each in node.parts if (found := self._residue(each, modulus)) is not None]
        if len(parts) < len(node.parts):
            return None
        if node.kind == "/" and math.gcd(parts[1], modulus) > 1:
            raise Refused("maths.too_big")  # the division may be exact, which the residues can't tell
        return parts[0] * pow(parts[1], -1, modulus) if node.kind == "/" else int(_ARITHMETIC[node.kind](*parts))

    def _guard(self, expression: Any, relation: str) -> None:
        if expression.free_symbols and not expression.is_Matrix:
            self.guards.append(Condition(expression, relation))


def symbol(name: str) -> sp.Symbol:
    return sp.Symbol(name, real=True)


def only(formulas: list[Node]) -> Node:
    if len(formulas) > 1:
        raise Refused("maths.one_formula")
    return formulas[0]


def point(typed: str) -> tuple[Node, sp.Expr]:
    node = only(read_formulas(typed))
    return node, Builder().expression(node)


def variables_in(formulas: list[Node], typed: str = "") -> list[sp.Symbol]:
    """Those that were named; or else all, the usual unknowns first."""
    if typed:
        named = read_formulas(re.sub(r"(?<=[a-zA-Z])(?=\d)", "_", typed))  # here x2 can only be an index
        if any(each.kind != "symbol" for each in named):
            raise Refused("maths.not_a_variable")
        return [symbol(name) for name in dict.fromkeys(each.text for each in named)]
    names = {name for formula in formulas for name in formula.symbols} or {"x"}
    return [symbol(name) for name in (*(each for each in _PREFERRED if each in names), *sorted(names - {*_PREFERRED}))]


def with_real_roots(expression: sp.Expr) -> sp.Expr:
    """In a calculus class the cube root of -8 is -2. For SymPy it is complex."""
    return expression.replace(
        lambda each: each.is_Pow and _is_odd_root(each.exp),
        lambda each: sp.sign(each.base) ** (each.exp.p % 2) * sp.Abs(each.base) ** each.exp,
    )


def _called(name: str, parts: list[Any]) -> Any:
    if name in _OF_WHOLE_NUMBERS and not all(each.is_Integer and each >= 0 for each in parts):
        raise Refused("maths.whole_numbers", name=name)
    if name in _GROWING and parts[0].is_Rational and abs(parts[0]) > _MAX_FACTORIAL:
        raise Refused("maths.too_big")
    if name in ("binomial", "perm") and all(each.is_Integer for each in parts) and _is_huge(name, *parts):
        raise Refused("maths.too_big")
    if name == "isprime":
        raise Refused("maths.isprime_alone")
    confirm(name, parts, found := _CALLS[name](*parts))
    return found


def _is_huge(name: str, total: int, chosen: int) -> bool:
    return bool((min(chosen, total - chosen) if name == "binomial" and total > 0 else chosen) > _MAX_FACTORIAL)


def _is_odd_root(exponent: sp.Expr) -> bool:
    return bool(exponent.is_Rational and exponent.q > 1 and exponent.q % 2)


def _leaf(node: Node) -> sp.Expr:
    if node.kind == "number":
        return (
            sp.Integer(int(node.text)) if node.text.isdigit() else sp.Rational(*Fraction(node.text).as_integer_ratio())
        )
    return symbol(node.text) if node.kind == "symbol" else _CONSTANTS[node.text]
