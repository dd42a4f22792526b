"""A reply as the checks read it: which of its words are the writer's own."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import regex

from dinah.core.messages import DEFAULT_LANGUAGE
from dinah.core.patterns import deferred
from dinah.features.culture.rule import ANY_LANGUAGE
from dinah.features.culture.words import TextWord, read_words
from dinah.turn.pacing.spans import hide_literals

HIDDEN = "\ue000"
# A mark that is never closed is a stray one, unless a colon or a comma leads up to it: a reply may stop in a quotation.
_QUOTATION = deferred(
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
# Brackets, emphasis, a list's item, a table's row, and a line whose marks don't pair.
_SET_APART = deferred(
    r"""
      (?P<round>\((?:[^()]|(?&round))*+\)) | \[[^\[\]]*+\] | \{[^{}]*+\} | <[^<>\n]*+> | ‹[^‹›]*+› | ‘[^‘\n]+’(?!\w)
    | (?P<mark>\*{1,3}+|(?<!\w)_{1,3}+|\|\||~~)(?=\S)(?:[^\n]|\n(?!\n))+?(?:(?<=[^\s*])(?P=mark)|(?=\n\n)|\Z)
    | ^[ \t]*+(?:[-*+•–—]\s|\d+[.)-]\s|[|•]|[ ]{4}).* | ^.*["“”«»﴿﴾].* | [(\[{].*
    """,
    regex.MULTILINE | regex.VERBOSE,
)
# What a colon or a verb of saying leads up to, unless marks show where it ends.
_INTRODUCED = deferred(
    rf"""(?:(?<!\d):|:(?!\d)|\b(?:said|says?|recites?),|\b(?:witness|testify)\ that)
      [\s*_]*+(?![{HIDDEN}(])(?:[^\n]|\n(?!\n))+
    | \b(?:[وفلک]?(?:قال|قالت|يقول|قوله|أشهد)|تعالى|سبحانه|فرمود|فرمودند|فرماید)\b[^.:\n{HIDDEN}]*+(?![:{HIDDEN}])""",
    regex.VERBOSE,
)
_SENTENCE = deferred(rf"[^.!?؟\n{HIDDEN}]+")
# Only scripture is written with its vowels, or has a verse's number after it.
_SCRIPTURE = deferred(r"(?:\p{Mn}\w{0,3}\s\w\w?\p{Mn}\w*){2}|\p{Arabic}\s?[(\[][^()\[\]\d]{0,30}\d|[ۖ-۩]")


class ReplyText:
    """`plain` is the text at the same length, with marked quotations, code and addresses blanked out."""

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
    def words(self) -> list[TextWord]:
        return read_words(self.plain)

    def possible_quotations(self, start: int, end: int) -> list[str]:
        """The stretches around that place which may be unmarked quotations. Only the model could tell."""
        return [self.plain[first:last] for first, last in self._possible_quotations if first < end and start < last]

    @cached_property
    def _possible_quotations(self) -> list[tuple[int, int]]:
        plain = self.plain
        is_latin = len(regex.findall(r"\p{Latin}", plain)) > len(regex.findall(r"\p{Arabic}", plain))
        foreign = regex.finditer(r"\p{Arabic}[^\p{Latin}\n]*", plain) if is_latin else ()
        scripture = (each for each in _SENTENCE.finditer(plain) if _SCRIPTURE.search(each[0]))
        return [
            each.span() for each in (*_SET_APART.finditer(plain), *_INTRODUCED.finditer(plain), *foreign, *scripture)
        ]


def inserted(text: str, insertions: Iterable[tuple[int, str]]) -> str:
    """The only change that a rule makes to a reply."""
    for position, words in sorted(insertions, reverse=True):
        text = text[:position] + words + text[position:]
    return text


def form_for(forms: Mapping[str, Sequence[str]], language: str | None) -> str:
    """The one that code writes."""
    return next(forms[each][0] for each in (language or "", ANY_LANGUAGE, DEFAULT_LANGUAGE, *forms) if each in forms)


def letters_of(text: str) -> str:
    return "".join(word.key for word in read_words(text) if word.key[0].isalpha())
