"""Gives every word of a request its part: a phrase of the vocabulary, or a share in a formula."""

import re
from dataclasses import dataclass, field

from dinah.core.errors import Refused
from dinah.features.maths.notation.names import CONSTANTS, FUNCTIONS, GREEK
from dinah.features.maths.notation.tokens import tokenize
from dinah.features.maths.request.vocabulary import MathsVocabulary
from dinah.features.maths.request.words import PAUSE

_SIGNS = "+-*/^=<>−×·÷≤≥≡%&"
_ORDINAL = re.compile(r"(\d{1,2})(?:st|nd|rd|th|\.?[ªº])")
_LETTERS = re.compile(r"[^\W\d_²³ⁿˣ]+(?:['-][^\W\d_]{2,}|'[smtd])*")
_NAMES = {*FUNCTIONS, *CONSTANTS, *GREEK.values(), "mod", "rad", "xy", "dx", "dy", "dz", "dt", "du", "dθ"}
_PROSE = re.compile(r"[^\W\d_]{2}\s+[^\W\d_]{3}|^\([^\W\d]{3,}\)$")  # a remark in brackets
_BEFORE_A_LETTER = ("variable", "to", "from", "when", "value")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}")
_SUM = re.compile(r"[\w!°#]\s*[-+−]")
_RELATION = re.compile("[=<>≤≥]")


@dataclass(frozen=True)
class RequestPiece:
    text: str
    roles: dict[str, str] = field(default_factory=dict)
    """A formula has the role `formula`. So has a lone a, e or o, beside its roles as a word."""

    def has(self, *roles: str) -> bool:
        return any(role in self.roles for role in roles)

    @property
    def is_formula(self) -> bool:
        return self.roles.keys() == {"formula"}


def formula(text: str) -> RequestPiece:
    return RequestPiece(text, {"formula": ""})


def pieces_of(words: list[str], vocabulary: MathsVocabulary) -> list[RequestPiece] | None:
    """None if a word is neither known nor maths, or if it is unclear how far a spoken sign reaches."""
    phrases = _phrases(words, vocabulary)
    pieces: list[RequestPiece] = []
    run: list[RequestPiece] = []
    for at, phrase in enumerate([*phrases, RequestPiece(PAUSE, {"pause": ""})]):
        is_maths = at < len(phrases) and _is_maths(phrases, at)
        if run and (not is_maths or _opens_another(pieces, run, phrases[at:])):
            if _is_unclear(run):
                return None
            pieces, run = [*pieces, formula(" ".join(map(_written, run)))], []
        if is_maths:
            run.append(phrase)
        elif not phrase.roles:
            return None
        else:
            pieces.append(
                RequestPiece(phrase.text, phrase.roles | ({"formula": ""} if _is_letter(phrase.text) else {}))
            )
    return pieces[:-1]


def _phrases(words: list[str], vocabulary: MathsVocabulary) -> list[RequestPiece]:
    """The longest known phrase at each place."""
    phrases, at = [], 0
    while at < len(words):
        spans = (words[at : at + count] for count in range(vocabulary.longest, 0, -1))
        span = next((each for each in spans if vocabulary.roles(" ".join(each))), words[at : at + 1])
        text, at = " ".join(span), at + len(span)
        roles = {"pause": ""} if text == PAUSE else vocabulary.roles(re.sub("^k{4,}$", "kkk", text))
        phrases.append(RequestPiece(text, {"orders": found[1]} if (found := _ORDINAL.fullmatch(text)) else roles))
    return phrases


def _written(phrase: RequestPiece) -> str:
    return phrase.roles.get("signs", phrase.text)


def _is_letter(text: str) -> bool:
    return len(text) == 1 and text.isalpha()


def _is_maths(phrases: list[RequestPiece], at: int) -> bool:
    phrase = phrases[at]
    before = _written(phrases[at - 1]) if at else " "
    after = _written(phrases[at + 1]) if at + 1 < len(phrases) else " "
    is_argument = before.lower().lstrip("\\") in FUNCTIONS and after.lower() not in (*FUNCTIONS, "o", "a")  # sin e cos
    is_bound = is_argument or before[-1] in _SIGNS or after in tuple(_SIGNS) or after[0] == "^"
    if phrase.roles:
        is_a_term = (
            phrase.has("asks.diff") and not phrase.text.isalpha() and (is_bound or after[0] in _SIGNS)
        )  # dy/dx + y
        return phrase.has("signs") or is_a_term or (_is_letter(phrase.text) and is_bound)
    if not _LETTERS.fullmatch(phrase.text) or phrase.text.lower() in _NAMES:
        return not _PROSE.search(phrase.text) or "\\" in phrase.text or _is_readable(phrase.text)
    if _is_letter(phrase.text):  # in a chat, "n" and "q" are words
        is_unknown = phrase.text in "xXyztθπ" or after.lower() in FUNCTIONS or after[0] in "→("
        return is_bound or is_unknown or (at > 0 and phrases[at - 1].has(*_BEFORE_A_LETTER))
    has_x = "x" in (phrase.text[0], phrase.text[-1]) and phrase.text != "ex"  # sinx, unlike cost
    return (has_x or (is_bound and not is_argument and len(phrase.text) == 2)) and _is_readable(phrase.text)


def _is_readable(text: str) -> bool:
    try:
        tokenize(text)
    except Refused:
        return False
    return True


def _opens_another(pieces: list[RequestPiece], run: list[RequestPiece], rest: list[RequestPiece]) -> bool:
    """Whether a formula ends here with no word to say so, as in `lim x → 0 1/x` and `solve for x 2x = 4`."""
    last, word = _written(run[-1]), _written(rest[0])
    if last in tuple(_SIGNS) or last.lower() in FUNCTIONS or word[0] in _SIGNS + "°" or word.lower() in ("pi", "π"):
        return False
    is_variable = len(run) == 1 and _is_letter(last) and (word[0].isdigit() or word[0] == last)
    is_point = bool(pieces) and pieces[-1].has("approaches", "to") and not pieces[-1].has("link")
    return is_variable or is_point or (len(rest) > 1 and rest[1].has("approaches"))


def _is_unclear(run: list[RequestPiece]) -> bool:
    """Speech has no brackets: "the root of x + 1" and "x + 1 over 2" each have two readings."""
    written = [_flat(_written(each)) for each in run]
    return any(_reach_is_unclear(written, at) for at, phrase in enumerate(run) if phrase.has("signs"))


def _reach_is_unclear(written: list[str], at: int) -> bool:
    sign = written[at]
    before = _RELATION.split(" ".join(written[:at]))[-1]
    after = _RELATION.split(" ".join(written[at + 1 :]))[0].strip()
    last, first = before.rpartition(" ")[2], after.partition(" ")[0]
    if sign == "/":
        is_product = first not in FUNCTIONS and re.match(r"[^\s-]+ (?!d[a-z]$)[\w#]", after)
        return bool(_SUM.search(before) or _SUM.search(after) or is_product)
    if sign == "*":
        return not first or bool(_SUM.search(last) or _SUM.search(first))  # "3 times" alone counts something
    if sign == "^":
        return bool(_SUM.search(last) or "/" in first or (_SUM.search(after) and not first.isdigit()))
    if sign[0] == "^":  # "the sine of x squared"
        is_negative = re.fullmatch(r" ?- ?\d+", before)
        return bool(_SUM.search(last) or is_negative) or (
            at > 1 and written[at - 2] in FUNCTIONS and written[at - 2] != "sqrt"
        )
    return sign in FUNCTIONS and after[:1] != "#" and _goes_on(after)


def _goes_on(argument: str) -> bool:
    """Whether more follows that could be part of it. Another function could not, nor the 2 under pi."""
    more = re.search(r"[\w!°#]\s*([-+−/*])\s*([a-z]*)", argument)
    return more is not None and more[2] not in FUNCTIONS and not (more[1] == "/" and re.search("pi|π", argument))


def _flat(text: str) -> str:
    """With # for each pair of brackets."""
    while (flatter := _BRACKETED.sub("#", text)) != text:
        text = flatter
    return text
