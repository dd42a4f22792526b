"""Makes the many ways of typing a word look the same."""

import unicodedata
from collections.abc import Iterable

import regex

from dinah.core.letters import folded
from dinah.core.patterns import deferred

# Scripts written without spaces, for use inside a character class.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー"

# Accents, vowel signs and invisible characters. Kana voicing marks stay: they make another word.
_MARKS = deferred(r"[[\p{Mn}\p{Cf}ـ]--[\u3099\u309a]]+", regex.V1)
_VARIANTS = str.maketrans("’‘ʼ`´łøđيىكةە", "'''''lodییکهه") | {
    katakana: katakana - 0x60 for katakana in range(ord("ァ"), ord("ヶ") + 1)
}
# Persian's verb prefix is typed joined, with a zero-width non-joiner, or with a space.
_DETACHED_PREFIX = deferred(r"\b(ن?می) (?=\p{Arabic})")
_UNSPACED_LETTER = deferred(f"[{UNSPACED}]")


def fold(text: str) -> str:
    """The text in lower case, without accents, in Persian letter forms and in hiragana."""
    if text.isascii():  # the same, several times sooner
        return text.lower().replace("`", "'")
    plain = folded(text.replace("´", "'"), lambda each: _MARKS.sub("", each)).translate(_VARIANTS)
    return _DETACHED_PREFIX.sub(r"\1", unicodedata.normalize("NFC", plain))


def is_unspaced(letter: str) -> bool:
    return _UNSPACED_LETTER.match(letter) is not None


def mentions(text: str, cues: Iterable[str]) -> bool:
    """Whether a cue starts a word of the text. In Japanese it may be anywhere."""
    spaced = " ".join(fold(text).split())
    return any(_starts_a_word(" ".join(fold(cue).split()), spaced) for cue in cues)


def _starts_a_word(cue: str, text: str) -> bool:
    start = text.find(cue) if cue else -1
    while start > 0:
        before = text[start - 1]
        if not before.isalnum() or is_unspaced(before) or is_unspaced(cue[0]):
            return True
        start = text.find(cue, start + 1)
    return start == 0
