"""Finds a problem in a person's own words, for when no model calls a tool. The words are in prompts/skills/maths.toml.

Every word must be accounted for: as part of the one formula, as a clause such as its bounds, as what asks for the one
operation, or as filler. One word more may make it another question, so then there is no problem to be found.
"""

from collections.abc import Mapping
from functools import lru_cache

from dinah.core.text import without_mentions
from dinah.features.maths.protocol import Problem
from dinah.features.maths.request import words
from dinah.features.maths.request.clauses import Clauses
from dinah.features.maths.request.order import around_formula, asked, is_request
from dinah.features.maths.request.pieces import RequestPiece, pieces_of
from dinah.features.maths.request.plausibility import fitted, is_plainly_a_sum
from dinah.features.maths.request.vocabulary import MathsVocabulary, unaccented

_MAX_CHARACTERS = 300
_OPERATIONS = {"roots": "solve", "prime": "factor", "factors": "factor", "area": "integrate", "definite": "integrate"}
_OPERATIONS |= {"picture": "latex", "system": "solve", "integral_sign": "integrate"}
_PARTICULAR = {"diff", "integrate", "limit", "det", "inverse", "eigenvalues"}
_ONCE = [{"integrate", "area", "definite"}, {"integral_sign"}, {"diff"}, {"det"}, {"inverse"}, {"eigenvalues"}]


class RequestParser:
    def __init__(self, texts: Mapping[str, str]) -> None:
        self._vocabulary = MathsVocabulary(texts)
        self.find = lru_cache(maxsize=16)(self._find)  # each of the tools asks

    def _find(self, message: str) -> Problem | None:
        if len(message) > _MAX_CHARACTERS or "```" in message:
            return None
        text = self._vocabulary.without_idioms(unaccented(words.without_emoji(without_mentions(message))))
        pieces = pieces_of(words.split(text), self._vocabulary)
        if not {"latex", "picture"} & {*asked(pieces or [])}:  # which is set as it was typed
            pieces = pieces_of(words.split(words.with_operators_in_words(text)), self._vocabulary)
        return _problem(pieces, ends_asking=text.rstrip().endswith(("?", "="))) if pieces else None


def _problem(pieces: list[RequestPiece], *, ends_asking: bool) -> Problem | None:
    if (operation := _operation(asked(pieces))) is None:
        return None
    clauses = Clauses(list(pieces))
    if operation in ("value", "solve") and (at := _unknown(pieces)) is not None:
        start = at - 1 if at and pieces[at - 1].has("link") else at
        operation, clauses = "solve", Clauses([*pieces[:start], *pieces[at + 1 :]], {}, {pieces[at].text[0]})
    clauses.take_all(operation)
    if not (found := around_formula(clauses.rest, operation)):
        return None
    before, formula, after = found
    if not is_request(before, after) or (len(clauses.variables) > 1 and ";" not in formula):
        return None
    others = before + after
    if operation == "value" and not any(each.has("value") for each in others):
        is_a_sum = is_plainly_a_sum(formula) or (ends_asking and (" " in formula or formula.endswith("=")))
        if not is_a_sum or any(each.has("is", "link") for each in others):
            return None
    problem = Problem(operation, formula, variable=min(clauses.variables, default=""), **clauses.given)
    return fitted(problem, set(asked(others)), {role for each in others for role in each.roles})


def _operation(lists: list[str]) -> str | None:
    """The one that is asked for. "Solve the integral" asks for one, and "plot the integral" for two."""
    operations = {_OPERATIONS.get(each, each) for each in lists}
    if any(sum(each in names for each in lists) > 1 for names in _ONCE):
        return None  # "the derivative of the derivative"
    if operations & _PARTICULAR and not {"roots", "system"} & {*lists}:
        operations.discard("solve")
    if "plot" in operations and "latex" not in lists:
        operations.discard("latex")  # "an image of the graph"
    if "expand" in operations:
        operations.discard("simplify")
    return None if len(operations) > 1 else min(operations, default="value")


def _unknown(pieces: list[RequestPiece]) -> int | None:
    """The place of the lone x of "find x if 2x = 6" and of "2x = 6, x = ?"."""
    formulas = [(at, each) for at, each in enumerate(pieces) if each.is_formula]
    in_clauses = {at + 1 for at, each in enumerate(pieces) if each.has("variable", "and")}
    lone = [
        at
        for at, each in formulas
        if len(each.text.rstrip(" =")) == 1 and each.text[0].isalpha() and at not in in_clauses
    ]
    is_posed = any("=" in each.text.rstrip("=") for _, each in formulas)
    return lone[0] if len(lone) == 1 and is_posed else None
