"""Text as words, and the phrases of a rule found in it. A phrase is only ever compared, never compiled."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from math import prod
from typing import NamedTuple

import regex

from dinah.core.folding import UNSPACED, fold
from dinah.core.patterns import deferred

MAX_SPELLINGS = 200
_APOSTROPHES = "'’‘ʼʻʿʾ´"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}ﷺ﷽{_APOSTROPHES}]]"
# Hyphens, emphasis and loose apostrophes are left out, so that they make no difference to a match.
_WORD = deferred(
    rf"""(?<={_LETTER}[*_)]{{0,3}})['’][sS](?!{_LETTER})
      | {_LETTER}++(?:[{_APOSTROPHES}](?![sS](?!{_LETTER})){_LETTER}++)*+
      | \n | [^\s\p{{Cf}}\p{{M}}\-‐‑*_{_APOSTROPHES}]\p{{M}}*+""",
    regex.VERBOSE | regex.V1,
)
_INNER_APOSTROPHE = deferred(rf"(?<=.)[{_APOSTROPHES}]")
_PUNCTUATION = deferred(r"[\p{P}\n<>|~`]")
# Arabic writes "and", "so", "with", "like" and "to" as part of the next word.
_PROCLITIC = deferred(r"(?:[وف]?[بکل]|[وف])(?=\p{Arabic}{2})")


class TextWord(NamedTuple):
    """A word, a symbol, a punctuation mark or a line end."""

    key: str
    raw: str
    is_punctuation: bool
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class PhraseMatch:
    """Words `first` up to `last`, not including it, and the languages that list the phrase."""

    first: int
    last: int
    languages: tuple[str, ...]


def read_words(text: str) -> list[TextWord]:
    return [TextWord(*_read(match[0]), *match.span()) for match in _WORD.finditer(text)]


def spoken(words: Iterable[TextWord]) -> list[TextWord]:
    return [word for word in words if not word.is_punctuation]


def count_spellings(phrase: str) -> int:
    return prod(map(len, _alternatives(phrase)))


@dataclass(frozen=True, slots=True)
class _Spelling:
    language: str
    words: Sequence[TextWord]
    marked: tuple[int, int]


class Phrases:
    """`a|b` is either word, and `[…]` marks the part that counts, when the rest is only its setting.

    A formula is taken as it is written, less its punctuation. With `proper`, capitals have to be there.
    """

    def __init__(self, forms: Mapping[str, Sequence[str]], *, formulas: bool = False, proper: bool = False) -> None:
        self._formulas, self._proper = formulas, proper
        self._spellings: dict[tuple[str, ...], list[_Spelling]] = {}
        for language, phrases in forms.items():
            for phrase in phrases:
                for words, marked in [_formula(phrase)] if formulas else _spellings(phrase):
                    keys = tuple(word.key for word in words)
                    self._spellings.setdefault(keys, []).append(_Spelling(language, words, marked))
        self._first_keys = {keys[0] for keys in self._spellings}
        self._beginnings = {keys[:size] for keys in self._spellings for size in range(1, len(keys) + 1)}

    def find(self, words: Sequence[TextWord]) -> list[PhraseMatch]:
        """From the left, and the longest where several overlap."""
        kept: list[PhraseMatch] = []
        for each in sorted(self.every(words), key=lambda each: (each.first, -each.last)):
            if not kept or each.first >= kept[-1].last:
                kept.append(each)
        return kept

    def every(self, words: Sequence[TextWord]) -> Iterator[PhraseMatch]:
        starters = {key for key in {word.key for word in words} if self.may_start_with(key)}
        for position in [position for position, word in enumerate(words) if word.key in starters]:
            yield from self._starting_at(words, position)

    def may_start_with(self, key: str) -> bool:
        return not self._first_keys.isdisjoint(_readings(key))

    def _starting_at(self, words: Sequence[TextWord], position: int) -> Iterator[PhraseMatch]:
        for first_key in _readings(words[position].key) if position < len(words) else ():
            keys: tuple[str, ...] = (first_key,)
            while keys in self._beginnings:
                end = position + len(keys)
                fitting = [each for each in self._spellings.get(keys, ()) if self._fits(each, words[position:end])]
                for first, last in dict.fromkeys(each.marked for each in fitting):
                    yield PhraseMatch(position + first, position + last, tuple(each.language for each in fitting))
                keys = (*keys, words[end].key) if end < len(words) else ()

    def end_from(self, words: Sequence[TextWord], position: int) -> int | None:
        """Where the longest phrase that starts there ends."""
        return max((each.last for each in self._starting_at(words, position)), default=None)

    def _fits(self, spelling: _Spelling, words: Sequence[TextWord]) -> bool:
        pairs = [(wanted.raw, word.raw) for wanted, word in zip(spelling.words, words, strict=True)]
        if self._formulas:  # an abbreviation may spell an ordinary word
            return not any(len(wanted) > 1 and wanted.isupper() and word.islower() for wanted, word in pairs)
        # Folding makes the name علي and the preposition على one word.
        return not self._proper or not any(
            (wanted[0].isupper() and word[0].islower()) or word[-1] == "ى" != wanted[-1] for wanted, word in pairs
        )


def _alternatives(phrase: str) -> list[list[str]]:
    return [part.split("|") for part in phrase.replace("-", " ").split()]


def _formula(phrase: str) -> tuple[list[TextWord], tuple[int, int]]:
    words = spoken(read_words(phrase))
    return words, (0, len(words))


def _spellings(phrase: str) -> Iterator[tuple[list[TextWord], tuple[int, int]]]:
    setting = regex.fullmatch(r"([^\[\]]*)\[([^\[\]]+)\]([^\[\]]*)", phrase)
    pieces = setting.groups() if setting else ("", phrase, "")
    choices = ([" ".join(each) for each in product(*_alternatives(piece))] for piece in pieces)
    for texts in product(*choices):
        before, marked, after = map(read_words, texts)
        if marked:
            yield [*before, *marked, *after], (len(before), len(before) + len(marked))


@lru_cache(maxsize=8192)
def _read(raw: str) -> tuple[str, str, bool]:
    return fold(_INNER_APOSTROPHE.sub("", raw)) or raw, raw, _PUNCTUATION.fullmatch(raw) is not None


@lru_cache(maxsize=8192)
def _readings(key: str) -> tuple[str, ...]:
    if not (prefix := _PROCLITIC.match(key)):
        return (key,)
    rest = key[prefix.end() :]
    elided = [f"ا{rest}"] if prefix[0].endswith("ل") and rest.startswith("ل") else []
    return tuple(dict.fromkeys([key, rest, *elided, *([key[1:]] if key[0] in "وف" else [])]))
