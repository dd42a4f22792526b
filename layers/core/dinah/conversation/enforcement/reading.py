"""A reply as the checks read it, and the edits that they ask for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

import regex

from dinah.conversation.pacing.spans import hide_literals
from dinah.domain.messages import DEFAULT_LANGUAGE
from dinah.personas.culture.rule import ANY_LANGUAGE
from dinah.personas.culture.words import Word, read_words, spoken

_LONG_FORMULA = 15  # letters: a shorter one is too like other words
_LIKENESS = 0.7
HIDDEN = "\ue000"
# A mark that is never closed is a stray one, unless a colon or a comma leads up to it: a reply may stop in a quotation.
_QUOTATION = regex.compile(
    r"""
      (?<!\w)"(?=\S)[^"]++(?<=\S)"(?!\w) | (?<!\d)"(?:[^"\n]|\n(?!\n))++(?:(?<=\S)"|"(?!\w))
    | “(?:[^“”]|“[^“”]*+”)++” | «(?:[^«»]|«[^«»]*+»)++» | „[^„”“"]++[”“"]
    | (?<=[:,،][\s*_]{0,4})["“«](?:[^"”»\n]|\n(?!\n))*+["”»]?
    | ﴿[^﴾﴿]++﴾ | ﴾[^﴾﴿]++﴿ | \{\p{Arabic}[^{}]*+\} | 「[^「」]++」 | 『[^『』]++』
    | (?<![\w.!?])['‘]\p{L}(?:(?:[^\n.!?'‘]|(?<=\S)['‘]){0,200}?(?<=\S)|(?:[^\n'‘]|(?<=\S)['‘]){0,600}?[.!?])['’](?!\w)
    | (?<=^|\n)>>>\ .+ | (?<=(?:^|\n)\ {0,3})>[^\n]+
    """,
    regex.DOTALL | regex.VERBOSE,
)


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    text: str


class Reading:
    """`plain` is the text at the same length, with quotations, code and addresses blanked out."""

    def __init__(self, text: str) -> None:
        self.text = text
        literal = hide_literals(text)
        letters = list(text)
        spans = [match.span() for match in _QUOTATION.finditer(literal)]
        spans += [match.span() for match in regex.finditer("x{3,}", literal) if match[0] != text[slice(*match.span())]]
        for start, end in spans:
            letters[start:end] = HIDDEN.ljust(end - start)
        self.plain = "".join(letters)

    @cached_property
    def words(self) -> list[Word]:
        return read_words(self.plain)


def edited(text: str, edits: Iterable[Edit]) -> str:
    pieces, position = [], 0
    for edit in sorted(edits, key=lambda edit: edit.start):
        pieces += [text[position : edit.start], edit.text]
        position = edit.end
    return "".join([*pieces, text[position:]])


def form_for(forms: Mapping[str, Sequence[str]], language: str | None) -> str:
    """The one that code writes."""
    return next(forms[each][0] for each in (language or "", ANY_LANGUAGE, DEFAULT_LANGUAGE, *forms) if each in forms)


def is_misspelling(text: str, forms: Mapping[str, Sequence[str]]) -> bool:
    """A transliteration has more spellings than any list, and a small model invents others."""
    written = _letters(text)
    wanted = (letters for each in forms.values() if len(letters := _letters(each[0])) >= _LONG_FORMULA)
    return any(SequenceMatcher(None, written, each).ratio() >= _LIKENESS for each in wanted)


def _letters(text: str) -> str:
    return "".join(word.key for word in spoken(read_words(text)))
