"""Finds a problem in a person's own words, for models without tool calls. The words are in prompts/skills/maths.toml.

A message needs a word that asks for an operation, and a run of words that the grammar reads as a formula.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from dinah.domain.errors import Refused
from dinah.skills.maths.declarations import OPERATIONS
from dinah.skills.maths.exchange import Problem
from dinah.skills.maths.notation.grammar import read_formulas
from dinah.skills.maths.notation.names import RELATIONS
from dinah.skills.maths.notation.tokens import tokenize
from dinah.skills.maths.notation.tree import Node
from dinah.skills.maths.spoken import Spoken, any_of, phrases, unaccented
from dinah.skills.mentions import without_mentions

_PLACEHOLDER = "FORMULA"
_MARK = "§"  # where a clause was taken out, so that no formula runs across it
_SIGNS = "+-*/^=<>−×·÷≤≥(["
_POINT = r"([-+−]?\s?[^\s,;?§]+(?:,\d+)?(?:\s?[*/]\s?[^\s,;?§]+| pi\b)?)"
_GOES_ON = re.compile(rf"{_MARK} +[-+*/^] ")  # from 0 to 1 + e
_WORDS_BETWEEN = {"value": 0, "plot": 3}
_ON_MATRICES = ("det", "inverse", "eigenvalues")
_IN_DOLLARS = re.compile(r"[$`]+([^$`]+)[$`]+")
_LATEX_COMMAND = re.compile(r"\\[a-z]")
_BARE_NUMBERS = re.compile(r"[\d.,e]+(?:[-+/][\d.,]+)?")
_CODE = re.compile(r"\w\.[a-zA-Z]|[a-zA-Z]\[|\bO\(|\+\+|&&|<<|>>|[-+*]=|https?:|\d:\d|\d+[/-]\d+[/-]\d{4}")


@dataclass(frozen=True)
class Found:
    problem: Problem
    outline: str
    """The message, with one word in place of the formula and without its bounds."""


class Finder:
    def __init__(self, texts: Mapping[str, str]) -> None:
        def listed(name: str) -> str:
            return any_of(phrases(texts[f"words.{name}"]))

        def compiled(pattern: str) -> re.Pattern[str]:
            return re.compile(pattern, re.IGNORECASE)

        self._spoken = Spoken(texts)
        self._asks = {name: compiled(listed(f"asks.{name}")) for name in (*OPERATIONS, "plot", "latex", "value")}
        self._to_typeset = compiled(f"{listed('asks.latex')}|{listed('asks.picture')}")
        self._other_subject = compiled(listed("other_subjects"))
        self._polite = compiled(listed("polite"))
        self._ordinary, self._and = set(phrases(texts["words.ordinary"])), set(phrases(texts["words.and"]))
        self._orders = {order: compiled(listed(f"order.{order}")) for order in (2, 3, 4)}
        self._sides = {"-": compiled(listed("left")), "+": compiled(listed("right"))}
        shapes = (line.rpartition(" = ") for line in texts["words.shapes"].splitlines())
        self._shapes = [(compiled(any_of(phrases(names))), formula.replace("==", "=")) for names, _, formula in shapes]
        self._ranges = [
            compiled(rf"{listed('from')} (?:[a-z] ?= ?)?{_POINT} {listed('to')} (?:[a-z] ?= ?)?{_POINT}"),
            compiled(rf"{listed('interval')} [\[(] ?([^\s,;]+)[,;] ?([^\s,;]+?) ?[\])](?![\w)])"),
        ]
        self._approach = compiled(rf"(?<![\w^])([a-z]) ?(?:->|→|\\to\b|{listed('approaches')}) ?{_POINT}")
        self._at = compiled(rf"{listed('at')} (?:([a-z]) ?= ?)?{_POINT}(?= ?[?.!§]*$| [^\W\d]{{2}})")
        self._variable = compiled(rf"{listed('variable')} ([a-z])(?=[,:?.!]|$| (?![-+*/^=<>]))")
        self.find = lru_cache(maxsize=16)(self._find)  # the classifier asks once for each tool

    def _find(self, message: str) -> Found | None:
        text = self._spoken.written(message)
        if self._other_subject.search(text) or _CODE.search(message):
            return None
        if typeset := self._typed_latex(message):
            return typeset
        for operation in self._operations(text):
            if operation == "latex" and (marked := _IN_DOLLARS.search(message)):
                return Found(Problem("latex", marked[1].strip()), _IN_DOLLARS.sub(_PLACEHOLDER, message))
            rest, given = self._without_clauses(text, operation)
            if (found := self._with_formula(operation, rest, given)) and self._is_asked_for(operation, found):
                return found
        return None

    def _typed_latex(self, message: str) -> Found | None:
        """LaTeX to be typeset is taken as it was typed: put into words, an integral would lose its sign and bounds."""
        text = " ".join(unaccented(without_mentions(message)).split())
        if not _LATEX_COMMAND.search(text) or _IN_DOLLARS.search(message) or not self._to_typeset.search(text):
            return None
        asks_more = any(self._asks[name].search(text) for name in ("plot", "solve", "value"))
        return None if asks_more else self._with_formula("latex", text, {})

    def _is_asked_for(self, operation: str, found: Found) -> bool:
        """Whether the asking word is near the formula. In "what is the score, 2-1?" it asks for something else."""
        before, _, after = self._polite.sub(" ", found.outline).partition(_PLACEHOLDER)
        asks = self._asks[operation]
        if _BARE_NUMBERS.fullmatch(found.problem.formula) and self._telling_words(asks.sub(" ", after)):
            return False  # 24/7 support, 2 more days
        gaps = [before[each.end() :] for each in asks.finditer(before)]
        gaps += [after[: each.start()] for each in asks.finditer(after) if len(after[each.end() :].split()) <= 2]
        gaps += [f"{before} {after}"] if operation == "value" else []
        return any(self._telling_words(gap) <= _WORDS_BETWEEN.get(operation, 5) for gap in gaps)

    def _telling_words(self, text: str) -> int:
        return sum(word not in self._ordinary for word in re.findall(r"\w\w+", text.lower()))

    def _operations(self, text: str) -> list[str]:
        """Those asked for, the most particular first: "calculate the integral" is an integral."""
        asked = {name for name, pattern in self._asks.items() if pattern.search(text)}
        particular = [name for name in ("latex", *_ON_MATRICES, "integrate", "diff", "limit") if name in asked]
        if "plot" in asked and set(particular) - {"latex"}:
            return []  # two steps, which take a model
        general = [name for name in ("plot", "factor", "expand", "simplify", "solve") if name in asked]
        return particular or [*general, *(["value"] if "value" in asked or not general else [])]

    def _without_clauses(self, text: str, operation: str) -> tuple[str, dict[str, Any]]:
        given: dict[str, Any] = {}
        if operation in ("integrate", "plot", "solve"):
            for pattern in self._ranges:
                if not given and (found := _last_clause(pattern, text)):
                    text, given = _cut(text, found), {"lower": _point(found[1]), "upper": _point(found[2])}
        patterns = {"limit": [self._approach, self._at], "diff": [self._at], "value": [self._at]}.get(operation, [])
        for pattern in patterns:
            if "at" not in given and (found := _last_clause(pattern, text, points=1)):
                side = "".join(sign for sign, words in self._sides.items() if words.search(text))
                text, given = _cut(text, found), {"variable": found[1] or "", "at": _point(found[2]) + side[:1]}
        if operation in ("solve", "diff", "integrate") and (found := self._variable.search(text)):
            text, given = _cut(text, found), given | {"variable": found[1]}
        return text, given

    def _with_formula(self, operation: str, text: str, given: dict[str, Any]) -> Found | None:
        words = text.split()
        runs = sorted(self._runs(words, operation), key=lambda each: -len(each[2]))
        for start, end, formula in runs[:1]:
            others = [word for word in (*words[:start], *words[end:]) if word != _MARK]
            if _has_maths(others) or _GOES_ON.search(text):
                return None  # part of the question would be left out
            if chosen := _fitting(operation, formula, given, is_alone=not others):
                order = next((each for each, pattern in self._orders.items() if pattern.search(text)), 1)
                problem = Problem(chosen, formula, order=order if chosen == "diff" else 1, **given)
                return Found(problem, " ".join([*words[:start], _PLACEHOLDER, *words[end:]]).replace(_MARK, ""))
        for pattern, formula in self._shapes if operation == "plot" else ():
            if pattern.search(text):
                return Found(Problem("plot", formula, **given), pattern.sub(_PLACEHOLDER, text).replace(_MARK, ""))
        return None

    def _runs(self, words: list[str], operation: str) -> Iterator[tuple[int, int, str]]:
        """Each stretch of words that could all be maths, with its text."""
        words = [word.rstrip("?:") if word != "?" else _MARK for word in words]
        fits = [self._is_maths(words, at, operation) for at in range(len(words))]
        for at in range(1, len(words) - 1):
            if words[at].lower() in self._and and not fits[at] and fits[at - 1] and fits[at + 1]:
                words[at - 1], words[at], fits[at] = words[at - 1].rstrip(","), ";", True
        start = 0
        for end in range(len(words) + 1):
            if end == len(words) or not fits[end]:
                if formula := _trimmed(" ".join(words[start:end]), operation):
                    yield start, end, formula
                start = end + 1

    def _is_maths(self, words: list[str], at: int, operation: str) -> bool:
        word = words[at].strip('.,!"')
        if operation == "latex" and len(word) == 1 and at and not words[at - 1].isalpha():
            return word != _MARK
        if word.lower() in self._ordinary or (word.isalpha() and len(word) in (2, 3) and _is_letters(word)):
            # "a", "e" and "to" are symbols only beside a sign
            before, after = words[at - 1] if at else "", words[at + 1] if at + 1 < len(words) else ""
            is_between = before[-1:] in tuple(_SIGNS) or after in tuple(_SIGNS) or after[:1] == "^"
            return is_between and (len(word) == 1 or word.lower() not in self._ordinary)
        if operation == "latex" and not word.isalpha():
            return word != _MARK
        return _tokens(word or words[at]) is not None or bool(re.match(r"[a-zA-Z]+\(\w", word))


def _is_letters(word: str) -> bool:
    """Whether it is only a product of letters, with no x or y to vouch for it."""
    return set(_tokens(word) or ()) <= {"symbol", "constant"} and not re.search("[xy]|^(pi|oo|inf)$", word)


def _has_maths(words: list[str]) -> bool:
    return any(re.search(r"[=^²³°]|\d[-+*/]|^\d+[.,?]?$", word) for word in words)


def _tokens(word: str) -> list[str] | None:
    try:
        return [each.kind for each in tokenize(word)[:-1]]
    except Refused:
        return None


def _trimmed(run: str, operation: str) -> str:
    """Without the sentence's own punctuation. 5! is a factorial, but the mark after x^2 is an exclamation."""
    run = run.strip(' .,;"').removesuffix("=").strip()
    keeps_mark = operation in ("value", "simplify", "factor", "latex") and re.search(r"(?<![\d^])\d+ ?!$|\)!$", run)
    return run if keeps_mark else run.rstrip("! ")


def _read(formula: str) -> list[Node] | None:
    try:
        return read_formulas(formula)
    except Refused:
        return None


def _fitting(operation: str, formula: str, given: dict[str, Any], *, is_alone: bool) -> str | None:
    """The operation, if this is the kind of formula that it takes. A broken one is let through, to get its error."""
    if (formulas := _read(formula)) is None:
        is_meant = re.search(r"\\[a-z]|[\w)] ?[\^(]|\[\[|x ?[-+*/=]", formula)
        return operation if is_meant and operation != "value" else None
    nodes = [node for each in formulas for node in each.walk()]
    symbols = {name for each in formulas for name in each.symbols}
    is_relation, is_compound = formulas[0].kind in RELATIONS, len(nodes) > 1
    is_code = re.fullmatch(r"\d+[A-Za-z]\d?|[A-Za-z]\d+", formula) and not formula.endswith("x")  # problem 4A
    if operation in ("solve", "value") and is_relation:
        return "solve" if _is_posed(formulas) or (symbols and operation == "solve") else None
    fits = {
        "solve": is_compound and (not symbols or ("x" in symbols and len(nodes) > 3)),
        "value": is_compound and len(formulas) == 1 and (not symbols or "at" in given) and formulas[0].kind != "neg",
        "plot": bool(symbols) and (is_compound or symbols == {"x"}) and formulas[0].kind not in RELATIONS[1:],
        "factor": is_compound or formulas[0].kind == "number",
        "diff": bool(symbols),
        "integrate": bool(symbols) or "lower" in given,
        "limit": bool(symbols) and "at" in given,
        **dict.fromkeys(_ON_MATRICES, any(each.kind == "matrix" for each in nodes)),
    }.get(operation, is_compound or "\\" in formula)
    if is_code or not fits or (is_alone and not re.search(r"[*^!(√×²³+a-z]", formula)):  # 10/10
        return None
    return "simplify" if operation == "value" or (operation == "solve" and not symbols) else operation


def _is_posed(formulas: list[Node]) -> bool:
    """Unlike x = 5, it has the unknown inside something."""
    return any("x" in side.symbols and side.parts for each in formulas for side in each.parts)


def _last_clause(pattern: re.Pattern[str], text: str, points: int = 2) -> re.Match[str] | None:
    """The last match whose points are formulas: the first "de" of "integral de x de 0 a 1" opens no range."""
    starts = (word.start() for word in re.finditer(r"\S+", text))
    matches = [found for start in starts if (found := pattern.match(text, start))]
    valid = [each for each in matches if all(_is_point(point) for point in each.groups()[-points:])]
    return valid[-1] if valid else None


def _is_point(typed: str) -> bool:
    formulas = _read(_point(typed).rstrip("+-^⁺⁻"))
    return formulas is not None and not (len(word := _point(typed)) > 1 and word.isalpha() and formulas[0].symbols)


def _point(typed: str) -> str:
    return typed.rstrip(".!:").replace(" ", "")


def _cut(text: str, clause: re.Match[str]) -> str:
    return f"{text[: clause.start()]} {_MARK} {text[clause.end() :]}"
