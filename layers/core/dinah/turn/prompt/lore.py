"""Which of a persona's lore the last few messages call up."""

from collections.abc import Sequence
from functools import lru_cache

import regex

from dinah.core.folding import fold
from dinah.core.patterns import deferred
from dinah.llm.model import estimate_tokens
from dinah.memory.matching import KOREAN_PARTICLES, LETTER
from dinah.personas.macros import USER
from dinah.personas.persona import LoreEntry, Persona

_MAX_SCANNED_CHARACTERS = 16_000
_MAX_RECURSION = 3
_WORD_OR_SIGN = deferred(rf"\p{{Hangul}}+|[{LETTER}--\p{{Hangul}}]+|\S", regex.V1)
_HANGUL = deferred(r"\p{Hangul}")
_NOT_LIKE_THAI = deferred(r"[^\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]+")


def called_up(persona: Persona, messages: Sequence[str], user: str) -> list[LoreEntry]:
    """In the persona's order. `messages` end with the newest."""
    settings, entries = persona.file.lore, persona.lore
    text = "\n".join(messages[-settings.scan_depth :])[-_MAX_SCANNED_CHARACTERS:]
    fired: set[int] = set()
    for _ in range(1 + _MAX_RECURSION * settings.recursive if entries else 0):
        scan = _Scan(text, user)
        new = [index for index, entry in enumerate(entries) if index not in fired and scan.fires(entry)]
        if not new:
            break
        fired.update(new)
        added = "\n".join(each for index in new for each in (entries[index].text, *entries[index].hidden_keys))
        text += f"\n{added[:_MAX_SCANNED_CHARACTERS]}"
    return [entries[index] for index in sorted(fired)]


def within_budget(entries: Sequence[LoreEntry], tokens: int, user: str) -> list[str]:
    """The texts that fit, in the same order. The lowest priority goes first, and among equals the earliest."""
    texts, kept = [entry.text.replace(USER, user) for entry in entries], []
    for index in sorted(range(len(entries)), key=lambda index: (entries[index].priority, index), reverse=True):
        if texts[index] and (size := estimate_tokens(texts[index])) <= tokens:
            kept.append(index)
            tokens -= size
    return [texts[index] for index in sorted(kept)]


class _Scan:
    def __init__(self, text: str, user: str) -> None:
        exact = " ".join(text.split())
        self._text = {True: exact, False: _any_case(exact)}  # by whether case counts
        self._words = {is_exact: _spaced(each) for is_exact, each in self._text.items()}
        self._user = user

    def fires(self, entry: LoreEntry) -> bool:
        if entry.always:
            return True
        if not any(self._holds(key, entry) for key in entry.keys):
            return False
        found = [self._holds(key, entry) for key in entry.also]
        met = {"any": any(found), "all": all(found), "none": not any(found), "not_all": not all(found)}
        return not found or met[entry.also_needs]

    def _holds(self, key: str, entry: LoreEntry) -> bool:
        key = key.replace(USER, self._user)
        key = key if entry.case_sensitive else _folded_key(key)
        if not key:
            return False
        if not entry.whole_words:
            return key in self._text[entry.case_sensitive]
        # A Korean word takes its particles without a space. One syllable starts too many other words for any to do.
        words, spaced = self._words[entry.case_sensitive], _spaced(key)
        if not (_HANGUL.match(key[-1]) and spaced.rstrip() in words):
            return spaced in words
        return len(key) > 1 or bool(regex.search(f" {key}(?:{KOREAN_PARTICLES})? ", words))


def _any_case(text: str) -> str:
    """Without accents too, but for Thai and its like, whose marks are vowels and tones."""
    return _NOT_LIKE_THAI.sub(lambda found: fold(found[0]), text)


def _spaced(text: str) -> str:
    """With a space on each side of every word and sign, so that a plain search finds whole words only.

    In a script that is written without spaces, each letter stands for a word.
    """
    return f" {' '.join(_WORD_OR_SIGN.findall(text))} "


_folded_key = lru_cache(16_384)(_any_case)
