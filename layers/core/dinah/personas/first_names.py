"""The words that call a character: its name, and each part of that which is no common word."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import chain, pairwise

from dinah.core.patterns import deferred
from dinah.personas.persona import MAX_TRIGGERS

# wordfreq's bands are centibels: 570 is two words in a million, and 430 is fifty.
_COMMON_IN_ENGLISH, _COMMON_ELSEWHERE = 570, 430
_ELSEWHERE = ("pt", "es", "fr", "de", "it", "pl", "ru", "fa", "ar", "ja")
_WORD = deferred(r"[\p{Katakana}ー]{2,}|\p{Han}+(?=\p{Katakana})|\p{L}[\p{L}\p{M}]*(?:['’-]\p{L}[\p{L}\p{M}]*)*")
# What follows a name and is none of it: "Kaelen, Warden of the North", "Dante (your rival)", "Miko-chan".
_DESCRIPTION = deferred(r"(?i)(?<=\w)(?:, | \(| [-–—] | the | of ).*|-(?:chan|kun|san|sama|sensei|senpai)\b")


def triggers_for(*names: str, words: Mapping[str, str]) -> list[str]:
    called = [*names, *(part for name in names for part in _parts(name, words))]
    return [each for each in dict.fromkeys(called) if len(each) > 1][:MAX_TRIGGERS]


def _parts(name: str, words: Mapping[str, str]) -> Iterator[str]:
    """Vesper, for Captain Vesper Stone. The family name counts too, since in many languages it comes first."""
    titles, articles, given = (set(words[f"names.{each}"].split()) for each in ("titles", "articles", "given"))
    parts = _WORD.findall(_DESCRIPTION.sub("", name))
    for before, part in pairwise(["", *parts]):
        word = part.casefold()
        is_a_word = word in titles or word.endswith(("'s", "’s")) or before.casefold() in articles
        if part != name and not (is_a_word or part.islower()) and (word in given or not _is_frequent(word)):
            yield part


def _is_frequent(word: str) -> bool:
    return word in _frequent("en", _COMMON_IN_ENGLISH) or any(
        word in _frequent(language, _COMMON_ELSEWHERE) for language in _ELSEWHERE
    )


@cache
def _frequent(language: str, bands: int) -> frozenset[str]:
    import wordfreq  # slow to import, and few names need it

    return frozenset(chain.from_iterable(wordfreq.read_cBpack(wordfreq.available_languages("small")[language])[:bands]))
