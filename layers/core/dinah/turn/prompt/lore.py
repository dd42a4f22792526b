"""Which of a persona's lore the last few messages call up."""

import re
from collections.abc import Sequence
from functools import lru_cache

from dinah.core.folding import fold, is_unspaced
from dinah.llm.model import estimate_tokens
from dinah.personas.macros import USER
from dinah.personas.persona import LoreEntry, Persona

_MAX_SCANNED_CHARACTERS = 16_000
_MAX_RECURSION = 3
_WORD_OR_SIGN = re.compile(r"\w+|\S")

_folded_key = lru_cache(16_384)(fold)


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
        self._text = {True: exact, False: fold(exact)}  # by whether case counts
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
        if entry.whole_words and not is_unspaced(key[0]):
            return _spaced(key) in self._words[entry.case_sensitive]
        return key in self._text[entry.case_sensitive]


def _spaced(text: str) -> str:
    """With a space on each side of every word and sign, so that a plain search finds whole words only."""
    return f" {' '.join(_WORD_OR_SIGN.findall(text))} "
