"""The names and rare words by which a reply is known to repeat a message. It needs no model."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain

import regex

from dinah.core.patterns import deferred
from dinah.memory.matching import KOREAN_PARTICLES, LETTER, UNSPACED, plain

Keys = frozenset[str]

_COMMON_BANDS = 400  # wordfreq's centibels: a word is common if it is at least one in 10,000
_STEM, _ROOT = 6, 4
_DECLINE_NAMES = frozenset(["cs", "el", "fi", "hu", "is", "lt", "lv", "pl", "sh", "sk", "sl"])
_CYRILLIC = deferred(r"\p{Cyrillic}")
_WEEKDAYS = frozenset(["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"])
_SPACED_NUMBER = deferred(r"\d+(?:[ ().-]{1,2}\d+){1,8}")
_WORD = deferred(rf"(?P<unspaced>[{UNSPACED}]+)|{LETTER}+", regex.V1)
_SENTENCE_START = deferred(r"(?r)(?:^|[.!?:…\n\"“«])[^\w,;]*")
_PARTICLES = deferred(rf"(?<=\w\w){KOREAN_PARTICLES}$")
_PIECES = deferred(r"\p{Han}{2}|[\p{Katakana}ー]{3}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]{6}")


def keys_in(text: str) -> Keys:
    """All that a text could share with a message."""
    return frozenset(chain.from_iterable(keys for _, keys in _words(text)))


def shared_words(one: str, other: str) -> list[str]:
    """Without the shortest, which in Latin letters are seldom rare."""
    shared = {word for word, _ in _words(one)} & {word for word, _ in _words(other)} if one else set()
    return sorted(word for word in shared if len(word) > 2 or not word.isascii())


def name_keys(name: str) -> Keys:
    """A known name counts wherever it has a capital, however common a word it is."""
    words = [word for word, _ in _words(name) if len(word) > 1]
    return frozenset([*(f"capital {word}" for word in words), *(w for w in words if w not in _common()["en"])])


def telling_keys(text: str, is_small_talk: Callable[[str], bool]) -> Keys:
    """Those of a message's keys that another text would not have by chance."""
    words = list(_words(text))
    languages = _languages_of([word for word, _ in words])
    common = frozenset().union(*(_common()[language] for language in languages))
    found: set[str] = set()
    for word, keys in words:
        if word in _WEEKDAYS or is_small_talk(word):
            continue
        is_rare, has_capital = not _is_common(word, common), len(word) > 1 and f"capital {word}" in keys
        if is_rare:
            found |= {key for key in keys if not key.startswith(("capital ", "root "))}
        # Whether it is a name shows only where the reply has it in mid-sentence, and in German not even there.
        if has_capital and (is_rare or languages != ["de"]):
            found.add(f"name {word}")
        if has_capital and is_rare and (_DECLINE_NAMES.intersection(languages) or _CYRILLIC.match(word)):
            found.add(f"root {word[: _ROOT + (len(word) > 2 * _ROOT)]}")
    return frozenset(found)


def _words(text: str) -> Iterator[tuple[str, list[str]]]:
    for number in _SPACED_NUMBER.findall(text):
        yield (digits := regex.sub(r"\D", "", number)), [digits]
    for found in _WORD.finditer(text):
        if found["unspaced"]:
            yield from ((piece, [piece]) for piece in _PIECES.findall(plain(found[0]), overlapped=True))
            continue
        word = _PARTICLES.sub("", plain(found[0]))
        keys = [word]
        if found[0][0].isupper():
            keys += [f"capital {word}", f"root {word[:_ROOT]}", f"root {word[: _ROOT + 1]}"]
        if found[0].istitle() and len(word) > 1 and not _SENTENCE_START.match(text, endpos=found.start()):
            keys.append(f"name {word}")
        elif found[0].islower() and word.isalpha() and len(word) >= _STEM:  # never a name: Daniel is not Daniela
            keys.append(f"stem {word[:_STEM]}")
        yield word, keys


def _is_common(word: str, common: frozenset[str]) -> bool:
    if word.isdecimal():
        return len(word) < 3
    if _PIECES.fullmatch(word):  # with no spaces to go by, a piece may be two small words
        return any(word in _common()[language] or set(word) <= _common()[language] for language in ("ja", "zh"))
    return len(word) < 2 or word in common


def _languages_of(words: list[str]) -> list[str]:
    """Those that most of these words are common in. One word shows none."""
    hits = {language: sum(word in common for word in words) for language, common in _common().items()}
    most = max(2, *hits.values())
    return ["en"] if hits["en"] == most else [language for language in hits if hits[language] == most] or ["en"]


@cache
def _common() -> dict[str, frozenset[str]]:
    import wordfreq  # few turns need it

    # Read band by band, since the library's own lookups keep every language's whole list in memory.
    return {
        language: frozenset(
            piece
            for word in chain.from_iterable(wordfreq.read_cBpack(path)[:_COMMON_BANDS])
            for piece in plain(word).split("'")
        )
        for language, path in wordfreq.available_languages("small").items()
    }
