"""Whether a text is for the English embedder. A wrong guess costs little, since both embedders share one space."""

from functools import cache

import regex
import wordfreq

_WORD = regex.compile(r"[\p{L}\p{M}]+(?:'\p{L}+)?")
_UNSPOKEN = regex.compile(r"https?://\S+|<[^<>\s]+>|```.*?```", regex.DOTALL)
_OTHER_SCRIPT = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)
# In wordfreq's centibels, where 400 is one word in 10,000.
_LISTED, _UNLISTED = 480, 560
_LEAD, _CLEAR_LEAD = 160, 600
_CLEAR_LETTERS, _CLEAR_WORDS = 8, 3
_PLAINLY_ENGLISH = 330


def is_foreign(text: str, *, clearly: bool = False) -> bool:
    """Whether most of it is in another script, or its words are likelier in another language."""
    words = _WORD.findall(_UNSPOKEN.sub(" ", text).lower().replace("’", "'"))
    letters = "".join(words)
    if 2 * len(_OTHER_SCRIPT.findall(letters)) > len(letters):
        return not clearly or len(letters) >= _CLEAR_LETTERS
    in_english = _rarity(words, "en")
    if in_english <= _PLAINLY_ENGLISH * len(words):  # so that most English needs no other list
        return False
    at_best = min(_rarity(words, language) for language in _lists())
    lead = in_english - at_best
    return lead >= _CLEAR_LEAD and len(set(words)) >= _CLEAR_WORDS if clearly else lead >= _LEAD


def load_word_lists() -> None:
    for language in _lists():
        _rarities(language)


def _rarity(words: list[str], language: str) -> int:
    rarities = _rarities(language)
    return sum(rarities.get(word, _UNLISTED) for word in words)


@cache
def _rarities(language: str) -> dict[str, int]:
    bands = wordfreq.read_cBpack(_lists()[language])[:_LISTED]
    return {word: rarity for rarity, words in enumerate(bands) for word in words}


@cache
def _lists() -> dict[str, str]:
    return dict(wordfreq.available_languages("small"))
