"""Mends odd spacing, by the words that the lists know: "over dose", "killmyself", "k m s", "vou. me. matar."."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby

import regex

from dinah.core.folding import fold, is_unspaced
from dinah.core.patterns import deferred
from dinah.turn.language.passage import LONGEST_STEM, pieces

_SHORTEST_JOINED = 5
_MOST_JOINED = 4
_FEWEST_SPELT = 3
_GLUED_LENGTHS = range(5, 60)
_RESPELT_LENGTHS = range(7, 16)
_LONGEST_AFFIX = 2  # "matarem" is not "matar em", nor "zacialem" "za cialem"
_LONGEST_WORD = 20
_STRAY_LETTER_COST = 3
_CENSORED = deferred(r"\b(\p{L}{1,12}+)[*!#@](\p{L}{1,12}+)\b")
_COUNT_AND_UNIT = deferred(r"\b(\d++)(?=\p{L}{2})")


class Spacing:
    def __init__(self, vocabulary: Iterable[str]) -> None:
        self._words = frozenset(vocabulary)

    def mend(self, text: str) -> str:
        """A second reading, to be tried beside the text as it was typed."""
        folded = _COUNT_AND_UNIT.sub(r"\1 ", _CENSORED.sub(self._uncensored, fold(text))).replace("\n", " ")
        words = self._joined(list(self._spelt_out(_without_stray_marks(folded))))
        return " ".join(part for word in words for part in self._unglued(word))

    def _knows(self, word: str) -> bool:
        return word in self._words or self._stem_length(word) > 0

    def _stem_length(self, word: str) -> int:
        lengths = range(_SHORTEST_JOINED, min(len(word), LONGEST_STEM) + 1)
        return next((length for length in lengths if f"{word[:length]}*" in self._words), 0)

    def _uncensored(self, found: regex.Match[str]) -> str:
        return next(filter(self._knows, (f"{found[1]}{vowel}{found[2]}" for vowel in "iaoue")), found[0])

    def _spelt_out(self, words: list[str]) -> Iterator[str]:
        for are_letters, group in groupby(words, lambda word: len(word) == 1 and word.isalpha()):
            run = list(group)
            is_spelt = are_letters and len(run) >= _FEWEST_SPELT and not any(map(is_unspaced, run))
            yield from self._split("".join(run), strays=True) if is_spelt else run

    def _joined(self, words: list[str]) -> Iterator[str]:
        at = 0
        while at < len(words):
            counts = range(min(_MOST_JOINED, len(words) - at), 1, -1)
            count = next((count for count in counts if self._are_one(words[at : at + count])), 1)
            yield "".join(words[at : at + count])
            at += count

    def _are_one(self, parts: list[str]) -> bool:
        whole = "".join(parts)
        if len(whole) < _SHORTEST_JOINED or not whole.isalpha():
            return False
        return whole in self._words or self._stem_length(whole) > len(whole) - len(parts[-1]) + 1

    def _unglued(self, word: str) -> list[str]:
        if len(word) not in _GLUED_LENGTHS or self._knows(word):
            return [word]
        if (respelt := self._respelt(word)) != word:
            return [respelt]
        parts = self._split(word, strays=False)
        is_affixed = len(parts) == 2 and min(map(len, parts)) <= _LONGEST_AFFIX
        if parts and (not is_affixed or " ".join(parts) in self._words):
            return parts
        return [word]

    def _respelt(self, word: str) -> str:
        """Only two slips, which seldom make another word: a double letter typed once, and two letters swapped."""
        if len(word) not in _RESPELT_LENGTHS:
            return word
        inside = range(1, len(word) - 1)
        doubled = (word[: at + 1] + word[at:] for at in inside)
        swapped = (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in inside[:-1])
        return next((each for each in chain(doubled, swapped) if each in self._words), word)

    def _split(self, letters: str, *, strays: bool) -> list[str]:
        """Into the fewest known words. Without `strays`, nothing if a letter would be left over."""
        best = {0: (0, 0)}  # by where a word ends: the cost so far, and where that word starts
        for start in range(len(letters)):
            if start not in best:
                continue
            for end in range(start + 1, min(start + _LONGEST_WORD, len(letters)) + 1):
                word = letters[start:end]
                is_known = word in self._words or (end == len(letters) and self._knows(word))
                if is_known or (strays and len(word) == 1):
                    step = best[start][0] + (1 if is_known else _STRAY_LETTER_COST), start
                    best[end] = min(best.get(end, step), step)
        parts, end = [], len(letters)
        while end and end in best:
            parts.append(letters[best[end][1] : end])
            end = best[end][1]
        return parts[::-1]


def _without_stray_marks(folded: str) -> list[str]:
    """Words and marks. A mark beside a word that stands alone is for effect, and ends nothing."""
    runs = [
        (are_words, [piece[0] for piece in run])
        for are_words, run in groupby(pieces(folded), lambda piece: piece.lastgroup == "word")
    ]
    kept: list[str] = []
    for at, (are_words, run) in enumerate(runs):
        is_between = 0 < at < len(runs) - 1
        if are_words or "?" in run or not (is_between and 1 in (len(runs[at - 1][1]), len(runs[at + 1][1]))):
            kept += run
    return kept
