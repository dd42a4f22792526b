"""Reduces words to their letters, so that vowels, marks and the ways of writing a hamza make no difference."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import regex

from dinah.core.patterns import deferred

SMALL_ALEF = "\u0670"
_WORD = deferred(
    r"[\p{L}\p{M}\u200c\u200d\u06d6-\u06ed--[\u06dd\u06de\u06e9\ufd40-\ufd4f\ufdf0\ufdf1\ufdf3-\ufdff]]+", regex.V1
)
_MARKS = deferred(r"[\p{M}\p{Cf}ـۥۦʿʾ--\u0670]+", regex.V1)
_ARABIC = deferred(r"\p{Arabic}")
# The nouns that the Quran in places ends with ت, where today's spelling has ة.
_OPEN_TA = deferred(r"(?<=رحم|نعم|امرا|سن|لعن|معصي|كلم|بقي|قر|فطر|شجر|جن|ابن|بين|جمال)ت$")
_FORMS = str.maketrans("أإآٱىیےةۀہھک", "اااايييههههك", "ءؤئ")


class Word(NamedTuple):
    letters: str
    start: int
    end: int


def words_in(text: str, start: int = 0, end: int | None = None) -> list[Word]:
    found = _WORD.finditer(text, start, end)
    return [Word(letters, *each.span()) for each in found if (letters := letters_of(each[0]))]


def letters_of(word: str) -> str:
    return with_small_alefs(word).replace(SMALL_ALEF, "")


@lru_cache(maxsize=50_000)
def with_small_alefs(word: str) -> str:
    """The Uthmani script writes many an alef small, and other spellings write it in full or not at all."""
    letters = _MARKS.sub("", unicodedata.normalize("NFKC", word)).translate(_FORMS).casefold()
    return _OPEN_TA.sub("ه", letters.replace("وو", "و").replace("يي", "ي").replace("ايها", "ايه"))


def without_alefs(letters: str) -> str:
    """What is alike in nearly all spellings of a word. It finds a passage, and is too coarse to verify one."""
    return letters.replace("ا", "") or letters


def is_arabic_script(text: str) -> bool:
    return 2 * len(_ARABIC.findall(text)) > sum(map(str.isalpha, text))
