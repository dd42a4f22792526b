"""Takes the bounds, the point, the variable and the order out of a request's pieces."""

import re
from dataclasses import dataclass, field
from typing import Any

from dinah.core.errors import Refused
from dinah.features.maths.notation.grammar import read_formulas
from dinah.features.maths.request.pieces import RequestPiece

_GAP = RequestPiece("", {"pause": ""})
_NAMED = re.compile(r"(?:(\w) ?= ?)?(.+)", re.DOTALL)
_INTERVAL = re.compile(r"([\[(]) ?([^,;]+?) ?[,;] ?([^,;]+?) ?([\])])")
_SIDE = re.compile(r" ?\^?\{?[-+⁺⁻]\}?$")


@dataclass
class Clauses:
    """What no clause takes stays in `rest`, where it has to be accounted for too."""

    rest: list[RequestPiece]
    given: dict[str, Any] = field(default_factory=dict)
    variables: set[str] = field(default_factory=set)

    def take_all(self, operation: str) -> None:
        if operation in ("integrate", "plot", "solve"):
            self._take_range(operation)
        if operation == "solve" and "lower" not in self.given and self._take("real"):
            self.given |= {"lower": "-oo", "upper": "oo"}
        if operation == "limit":
            self._take_approach()
        if operation in ("diff", "value", "simplify", "limit") and "at" not in self.given:
            self._take_point()
        if operation == "diff":
            self._take_order()
            self.variables.update(
                "x" for each in self.rest if each.has("asks.diff") and not each.text.isalpha()
            )  # dy/dx
        if operation in ("solve", "diff", "integrate", "plot"):
            found = self._take("variable", "letter", "and", "letter") or self._take("variable", "letter")
            self.variables.update(each.text for each in found[1::2])

    def _take_range(self, operation: str) -> None:
        if found := self._take("from", "point", "to", "point"):
            self.given |= {"lower": self._value(found[1]), "upper": self._value(found[3])}
        elif found := self._take("within", "closed" if operation == "solve" else "interval"):
            self.given |= dict(zip(("lower", "upper"), _ends(found[1].text), strict=True))

    def _take_approach(self) -> None:
        found = self._take("when", "letter", "approaches", "point") or self._take("letter", "approaches", "point")
        if found:
            self.variables.add(found[-3].text)
            self.given["at"] = self._value(found[-1])
        elif found := self._take("approaches", "point"):
            self.given["at"] = self._value(found[-1])
        else:
            self._take_point()
        if "at" in self.given and not _SIDE.search(self.given["at"]):
            self.given["at"] += "-" if self._take("left") else "+" if self._take("right") else ""

    def _take_point(self) -> None:
        if found := self._take("when", "assignment") or self._take("at", "point"):
            self.given["at"] = self._value(found[1])

    def _take_order(self) -> None:
        """It must stand beside its noun: "segunda" is also Monday."""
        for roles in (("orders", "asks.diff"), ("asks.diff", "orders")):
            if found := self._take(*roles, leaving="asks.diff"):
                self.given["order"] = int(found[roles.index("orders")].roles["orders"])
                return
        if self._take("twice"):
            self.given["order"] = 2

    def _value(self, piece: RequestPiece) -> str:
        name, value = _parts(piece.text)
        self.variables.update(name)
        return value.replace(" ", "") if re.fullmatch(r"[-+] \S+|\S+ [-+]", value) else value

    def _take(self, *roles: str, leaving: str = "") -> list[RequestPiece]:
        """The last pieces that have those roles in a row: the first "de" of "de x de 0 a 1" opens no range."""
        for start in reversed(range(len(self.rest) - len(roles) + 1)):
            found = self.rest[start : start + len(roles)]
            if all(map(_plays, found, roles)):
                self.rest[start : start + len(roles)] = [each for each in found if each.has(leaving)] or [_GAP]
                return found
        return []


def _plays(piece: RequestPiece, role: str) -> bool:
    if role == "letter":
        return piece.has("formula") and len(piece.text) == 1 and piece.text.isalpha()
    if role in ("point", "assignment"):
        name, value = _parts(piece.text)
        return piece.has("formula") and _is_point(value) and (role == "point" or bool(name))
    if role in ("interval", "closed"):
        ends, brackets = _ends(piece.text), piece.text[:1] + piece.text[-1:]
        return bool(ends) and all(map(_is_point, ends)) and (role == "interval" or brackets == "[]")
    return piece.has(role)


def _parts(text: str) -> tuple[str, str]:
    """The x and the 2 of `x = 2`."""
    found = _NAMED.fullmatch(text)
    return (found[1] or "", found[2]) if found else ("", text)


def _ends(text: str) -> tuple[str, ...]:
    return (found[2], found[3]) if (found := _INTERVAL.fullmatch(text)) else ()


def _is_point(text: str) -> bool:
    """A number, or a letter that is not the usual unknown."""
    try:
        node, *others = read_formulas(_SIDE.sub("", text))
    except Refused:
        return False
    is_plain = not any(each.kind in ("matrix", "=", "<", ">", "<=", ">=") for each in node.walk())
    return is_plain and not others and (not node.symbols or (len(text) == 1 and text != "x"))
