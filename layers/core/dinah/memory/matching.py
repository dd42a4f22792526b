"""Finds the words that a person asked to forget: exactly as typed, and apart from that, what is only near."""

import os
import re
import unicodedata

import regex

from dinah.core.letters import folded
from dinah.core.patterns import deferred
from dinah.core.text import UNSTORABLE

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]"
KOREAN_PARTICLES = "(?:{}){{1,3}}".format(
    "에서|에게|한테|께서|으로|부터|까지|이랑|하고|보다|처럼|같이|밖에|마다|조차|이에요|예요|입니다|이었어요|였어요|이었어|였어|"
    "이라고|라고|이라는|라는|이다|이고|인데|은|는|이|가|을|를|의|에|께|로|와|과|도|만|랑|나|야|아|요|엔|서|들|씨|님"
)

# Not `core.folding.fold`: in the scripts of India and Thailand, the marks that it drops are the vowels.
_ACCENTS = deferred(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\ufe0fـ\p{Cf}]+")
_VARIANTS = str.maketrans("’‘ʼ`´łøđıيىك", "'''''lodiییک")
_OF_A_WORD = deferred(LETTER, regex.V1)
_WORD = deferred(f"{LETTER}+", regex.V1)
_BETWEEN_DIGITS = r"[\s().+/-]"
_SHORTEST_STEM, _LONGEST_ENDING, _FEWEST_DIGITS = 3, 4, 4


def plain(text: str) -> str:
    """Without case or accents."""
    if text.isascii():  # the same, many times sooner
        return text.lower().replace("`", "'")
    return unicodedata.normalize("NFC", folded(text, lambda each: _ACCENTS.sub("", each).translate(_VARIANTS)))


def fragments_of(text: str) -> set[str]:
    """Its words, signs, numbers and pairs of unspaced letters. Each of a part's lies inside one of the whole's."""
    text = plain(text)
    numbers = (re.sub(r"\D", "", each) for each in re.findall(rf"\d(?:{_BETWEEN_DIGITS}{{0,2}}\d)+", text))
    if text.isascii():
        return {*re.findall(r"[a-z0-9]+|\S", text), *numbers}
    pairs = regex.findall(f"[{UNSPACED}]{{2}}", text, overlapped=True)
    fragments = {*regex.findall(rf"(?V1){LETTER}+|\S", text), *numbers, *pairs}
    return {each for each in fragments if not (each.isspace() or UNSTORABLE.search(each))}


class SearchPhrase:
    def __init__(self, typed: str) -> None:
        self.typed = typed
        self._words = plain(typed).split()
        self._exact = _whole(self._words)
        self._each = [_whole([word]) for word in self._words]
        digits = regex.sub(_BETWEEN_DIGITS, "", "".join(self._words))
        is_number = digits.isdecimal() and len(digits) >= _FEWEST_DIGITS
        self._digits = regex.compile(f"{_BETWEEN_DIGITS}{{0,2}}".join(digits)) if is_number else None
        # For an index. A text that has the phrase, or nearly, has its number, or one set of fragments for each word.
        self.as_number = [{digits}] if is_number else []
        self.as_words = [_choices(word, is_number=is_number) for word in self._words]

    def is_in(self, text: str) -> bool:
        return self._exact.search(plain(text)) is not None

    def near_in(self, text: str) -> str | None:
        """As the text has it: with another ending, with dashes between its digits, or with its words apart."""
        if self._digits:
            return found[0] if (found := self._digits.search(plain(text))) else None
        forms, written, searched = [], _WORD.findall(text), plain(text)
        for word, exact in zip(self._words, self._each, strict=True):
            near = (each for each in written if _is_near(word, plain(each)))
            if (form := word if exact.search(searched) else next(near, None)) is None:
                return None
            forms.append(form)
        return " … ".join(forms) or None


def _whole(words: list[str]) -> regex.Pattern[str]:
    if not words:
        return regex.compile("(*FAIL)")
    start = f"(?<!{LETTER})" if _OF_A_WORD.match(words[0][0]) else ""
    # An apostrophe ends a word, but "don't" is not about Don.
    end = rf"(?!(?<=n)'t\b)(?:{KOREAN_PARTICLES})?(?!{LETTER})" if _OF_A_WORD.match(words[-1][-1]) else ""
    between = rf"(?:[\s*_~]+|(?<=[{UNSPACED}])|(?=[{UNSPACED}]))"
    return regex.compile(start + between.join(map(regex.escape, words)) + end, regex.V1)


def _choices(word: str, *, is_number: bool) -> list[set[str]]:
    """A space stands for the start of a word, which only in ASCII is sure to be where `near_in` sees it."""
    start = " " * (word.isascii() and word[0].isalnum())
    is_short = len(word) <= _SHORTEST_STEM and word.isalnum()
    whole = {start + word} if is_short and start else fragments_of(word)
    return [whole] if is_number else [whole, {start + word[: max(_SHORTEST_STEM, len(word) - 2)]}]


def _is_near(word: str, other: str) -> bool:
    shared = len(os.path.commonprefix([word, other]))  # noqa: RUF071  (these are no paths)
    has_other_ending = shared >= max(_SHORTEST_STEM, len(word) - 2) and len(other) - shared <= _LONGEST_ENDING
    # Arabic, Hebrew and Korean join small words on, and a handle or a password may hold a name.
    is_joined = word in other and (len(word) > _SHORTEST_STEM or (len(word) > 1 and not word.isascii()))
    return other != word and (has_other_ending or is_joined)
