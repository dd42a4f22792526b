"""Finds the one formula among the pieces that no clause took, and checks that the others stand as in a request."""

import re
from itertools import pairwise

from dinah.features.maths.notation.names import FUNCTIONS
from dinah.features.maths.request.pieces import RequestPiece, formula

_MAY_FOLLOW_A_LETTER = re.compile(r"(?!\d).*(?<![a-z])[xyzt](?![a-z])")
_JOINS = ("and", "pause")


def asked(pieces: list[RequestPiece]) -> list[str]:
    """The lists under `words.asks` that its words are in, once for each word."""
    return [role.removeprefix("asks.") for each in pieces for role in each.roles if role.startswith("asks.")]


def around_formula(
    pieces: list[RequestPiece], operation: str
) -> tuple[list[RequestPiece], str, list[RequestPiece]] | None:
    """What comes before the formula, the formula, and what comes after. A system, or several curves, count as one."""
    if operation == "plot":
        pieces = _with_shapes(pieces)
    places = [at for at, each in enumerate(pieces) if each.is_formula]
    if not places or (len(places) > 1 and operation not in ("solve", "plot", "latex")):
        return None
    for start, end in pairwise(places):
        between = pieces[start + 1 : end]
        if not (between and between[0].has(*_JOINS) and all(each.has(*_JOINS, "article") for each in between)):
            return None
    text = "; ".join(pieces[at].text for at in places)
    before, after = pieces[: places[0]], pieces[places[-1] + 1 :]
    if before and before[-1].text in ("a", "e") and operation != "plot" and _MAY_FOLLOW_A_LETTER.match(text):
        return None  # "a x^2": a factor, or an article
    return _without_filler(before), text, _without_filler(after)


def _without_filler(pieces: list[RequestPiece]) -> list[RequestPiece]:
    return [each for each in pieces if not each.has("polite", "pause")]


def is_request(before: list[RequestPiece], after: list[RequestPiece]) -> bool:
    """Known words are not enough: "the derivative is 2x" and "2x is the derivative of what?" ask for no derivative."""
    words = before + after
    if not all(each.has("lead", "link", "article", "is", "value", "and") or asked([each]) for each in words):
        return False
    if before and before[0].has("is") and not any(each.has("asks.prime") for each in words):
        return False  # it wants a yes or a no
    asking = [at for at, each in enumerate(before) if asked([each])]
    if asking and not all(each.has("link", "article") for each in before[asking[-1] + 1 :]):
        return False
    if not after:
        return True
    if not asked(after):
        return after[-1].has("value", "is") and all(each.has("value", "is", "article") for each in after)
    is_stated = any(each.has("is") for each in after) and not any(each.has("value", "asks.prime") for each in after)
    return bool(asked(after[-1:])) and not is_stated


def _with_shapes(pieces: list[RequestPiece]) -> list[RequestPiece]:
    """A shape's name stands for its formula, unless one is given: "the parabola y = 2x^2"."""
    is_given = any(each.is_formula for each in pieces)
    shaped = []
    for at, each in enumerate(pieces):
        if each.has("shapes"):
            introduces = is_given and at + 1 < len(pieces) and pieces[at + 1].is_formula
            shaped.append(RequestPiece(each.text, {"link": ""}) if introduces else formula(each.roles["shapes"]))
        else:
            shaped.append(formula(f"{each.text}(x)") if each.is_formula and each.text.lower() in FUNCTIONS else each)
    return shaped
