"""A text as words, indexed so that a phrase is tried at every position at once."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import groupby, product

import regex

from dinah.core.folding import UNSPACED, fold
from dinah.core.patterns import deferred

ANY_NUMBER = "0"
TEN_OR_MORE = "00"
LONGEST_STEM = 16
LONGEST_ENDING = 6
_MOST_STRETCHES = 4

_PIECE = deferred(
    rf"(?P<word>[[{UNSPACED}]--ー]|[[\p{{L}}\p{{N}}\p{{Mc}}]--[{UNSPACED}]]+)"
    r"|(?P<pause>\.{2,}|[,;:()\n、،؛—–\p{Extended_Pictographic}])"
    r"|(?P<question>[?؟])"
    r"|(?P<stop>[.!。])",
    regex.V1,
)
# "don't" and "dont" are one word, while "l'ho" and "j'ai" are two.
_CONTRACTION = deferred(r"'(?=(?:s|t|m|d|re|ve|ll)\b)")
_REPEATED_LETTER = deferred(r"(.)\1(?:\1|$)")
_DROPPED_G = deferred(r"[a-z]*[aeiouy][a-z]*in")
_DIGITS_AS_LETTERS = str.maketrans("01345", "oieas")


def split_words(folded: str) -> list[str]:
    """The words of a folded text. In Japanese each character counts as one."""
    if folded.isascii() and folded.isalnum():
        return [folded]
    return [piece[0] for piece in pieces(folded) if piece.lastgroup == "word"]


@dataclass(frozen=True)
class Passage:
    """Each number here is a set of positions: bit n stands for word n, or for the point just before it."""

    spellings: dict[str, int]  # "word", "wo*" and "*rd" alike
    words: int
    clause_edges: int
    sentence_edges: int
    question_ends: int

    @cached_property
    def held(self) -> frozenset[str]:
        """Its spellings, and the empty one."""
        return frozenset(["", *self.spellings])

    def without(self, positions: int) -> "Passage":
        return replace(self, words=self.words & ~positions)


@lru_cache(maxsize=4)  # one turn asks several things of the same message
def read_passage(text: str) -> Passage:
    written: defaultdict[str, int] = defaultdict(int)
    marks = {"pause": 0, "question": 0, "stop": 0}
    position = 1
    for piece in pieces(fold(text)):
        if piece.lastgroup in marks:
            marks[piece.lastgroup] |= position
        else:
            written[piece[0]] |= position
            position <<= 1
    spellings: defaultdict[str, int] = defaultdict(int)
    for word, positions in written.items():
        for spelling in _readings(word):
            spellings[spelling] |= positions
            for length in range(1, min(len(spelling), LONGEST_STEM) + 1):
                spellings[f"{spelling[:length]}*"] |= positions
            for length in range(1, min(len(spelling), LONGEST_ENDING) + 1):
                spellings[f"*{spelling[-length:]}"] |= positions
    sentence_edges = marks["question"] | marks["stop"]
    clause_edges = sentence_edges | marks["pause"] | 1 | position
    return Passage(dict(spellings), position - 1, clause_edges, sentence_edges, marks["question"])


def pieces(folded: str) -> Iterator[regex.Match[str]]:
    """Each is a word, a pause, a question mark or a stop, as its `lastgroup` says."""
    return _PIECE.finditer(_CONTRACTION.sub("", folded))


def _readings(word: str) -> set[str]:
    """The word, and what it may stand for: "diiie" and "d1e" are both "die", and "takin" is "taking"."""
    if word.isdigit():
        return {ANY_NUMBER, word, TEN_OR_MORE} if len(word.lstrip("0")) > 1 else {ANY_NUMBER, word.lstrip("0") or "0"}
    readings = {word, word.translate(_DIGITS_AS_LETTERS)}
    if _DROPPED_G.fullmatch(word):
        readings.add(f"{word}g")
    if _REPEATED_LETTER.search(word):
        runs = [(letter, len(list(run))) for letter, run in groupby(word)]
        if sum(length > 1 for _, length in runs) <= _MOST_STRETCHES:
            choices = [(letter, letter * 2) if length > 1 else (letter,) for letter, length in runs]
            readings.update("".join(letters) for letters in product(*choices))
    return readings
