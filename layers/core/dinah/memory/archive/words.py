"""Turns text into the terms that word search matches.

A line is stemmed in the languages that it may be in, and a question in all of them, so a wrong guess loses little.
"""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import regex
import Stemmer

from dinah.core.errors import SettingsError
from dinah.core.folding import UNSPACED, fold, is_unspaced
from dinah.core.patterns import deferred
from dinah.core.prompt_folders import PromptFolders

_WORD = deferred(rf"[{UNSPACED}]+|(?:[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]|(?<=\p{{L}})'(?=\p{{L}}))+", regex.V1)
_ELISION = deferred(r"^(?:[ldc]|un|[dn]ell|d?all|sull|quest|quell|dov|com|cos)'|'s$|'")
_KANJI_OR_KANA = deferred(r"\p{Han}+|[\p{Hiragana}ー]+")
_DRAWN_OUT = deferred(r"(\p{L})\1{2,}")
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:(?<=[a-z])'[a-z][a-z0-9]*)*")
_ASCII_DRAWN_OUT = re.compile(r"([a-z])\1{2,}")
_LAUGHTER = deferred(r"a?(?:h[aei]){2,}h?|(?:ja){2,}|(?:rs)+|l(?:ol)+|k+|w+|xd+|h+m+")
_ARABIC = deferred(r"\p{Arabic}")
_LONGEST_TERM = 24
_SHORTEST_STEM = 3
_OPENING = 3  # words
_TEXTS_KEPT = 1024
_OTHER_LANGUAGE = 0.5  # what a match is worth by the stemmer of a language that the question seems not to be in


@dataclass(frozen=True)
class QueryWord:
    """One word of a question."""

    text: str
    terms: dict[str, float]
    """Each with what a match on it is worth."""


class _Language:
    def __init__(self, name: str, table: dict[str, str]) -> None:
        def listed(key: str, section: str = "words") -> list[str]:
            return fold(table.get(f"{section}.{key}", "")).split()

        self.name = name
        self.script = table.get("words.script", "Latin")
        self.stop = frozenset(listed("stop"))
        self.small_talk = frozenset(listed("small_talk"))
        self.asking = frozenset(listed("asking"))
        self.asking_when = frozenset(listed("asking_when"))
        named = (listed(key, "names") for key in ("month", "weekday", "unit"))
        days = (phrase for key in ("today", "yesterday") for phrase in " ".join(listed(key, "dates")).split("|"))
        self.times = frozenset(
            [*(form for groups in named for group in groups for form in group.split("/")), *map(str.strip, days)]
        )
        self._endings = frozenset(listed("endings"))
        self._irregular = {form: group.split("/")[0] for group in listed("irregular") for form in group.split("/")}
        try:
            self._stemmer = Stemmer.Stemmer(table["words.stemmer"], 0) if "words.stemmer" in table else None
        except KeyError:
            raise SettingsError(f"prompts/search/{name}.toml: words.stemmer names no Snowball stemmer.") from None
        self._lock = threading.Lock()

    def stems(self, word: str) -> list[str]:
        word = self._irregular.get(word, word)
        with self._lock:
            stem = self._stemmer.stemWord(word) if self._stemmer else word
        if not self._endings:
            return [stem]
        # Snowball expects accents, and leaves some common endings on.
        cuts = range(max(_SHORTEST_STEM, len(word) - 7), len(word))
        bare = next((word[:cut] for cut in cuts if word[cut:] in self._endings), word)
        return [word, bare, stem if len(stem) >= _SHORTEST_STEM else word]


class Words:
    def __init__(self, folders: PromptFolders) -> None:
        self._folders = folders
        self.kept_terms = lru_cache(_TEXTS_KEPT)(self.terms)
        """For what is read again at every turn: facts and names."""

    def terms(self, text: str) -> set[str]:
        """The stems under which a line with this text is indexed."""
        return set(self.of_line(text)[0])

    def is_small_talk(self, word: str) -> bool:
        return word in self._small_talk or _LAUGHTER.fullmatch(word) is not None

    def of_line(self, text: str) -> tuple[list[str], int]:
        """Its terms, and how many of its words matter."""
        tokens = _tokens(text)
        likely = self._likely(tokens)
        words = self._content(tokens, likely)
        terms = [term for word in words for term in self._stems(word, likely)]
        return list(dict.fromkeys(terms)), len(words)

    def says_something(self, text: str) -> bool:
        """More than small talk."""
        tokens = _tokens(text)
        return not all(map(self.is_small_talk, self._content(tokens, self._likely(tokens))))

    def of_question(self, text: str) -> list[QueryWord]:
        """Empty for small talk."""
        tokens = _tokens(text)
        likely = self._likely(tokens)
        words = self._content(tokens, likely)
        if all(map(self.is_small_talk, words)):
            return []
        found: dict[tuple[str, ...], QueryWord] = {}
        for word in words:
            stems = self._stems(word, likely)
            others = dict.fromkeys(self._stems(word, self._languages), _OTHER_LANGUAGE)
            found.setdefault(tuple(stems), QueryWord(word, others | dict.fromkeys([word[:_LONGEST_TERM], *stems], 1.0)))
        return list(found.values())

    def asks(self, text: str) -> bool:
        """With a question mark or without."""
        tokens = _tokens(text)
        is_marked = any(mark in text for mark in "?？؟")
        return is_marked or any(language.asking.intersection(tokens) for language in self._likely(tokens))

    def asks_when(self, text: str) -> bool:
        tokens = _tokens(text)
        return any(language.asking_when.intersection(tokens[:_OPENING]) for language in self._likely(tokens))

    def names_a_time(self, text: str) -> bool:
        tokens = _tokens(text)
        return any(language.times.intersection(tokens) for language in self._likely(tokens))

    def may_be_english(self, text: str) -> bool:
        tokens = _tokens(text)
        is_plain = 2 * sum(token.isascii() for token in tokens) > len(tokens)
        return is_plain and any(language.name == "en" for language in self._likely(tokens))

    @cached_property
    def _languages(self) -> list[_Language]:
        names = [name for name in self._folders.entries("search") if name.endswith(".toml")]
        return [_Language(name.removesuffix(".toml"), self._folders.table("search", name)) for name in sorted(names)]

    @cached_property
    def _small_talk(self) -> frozenset[str]:
        words = {word for language in self._languages for word in language.small_talk}
        return frozenset(words | {_DRAWN_OUT.sub(r"\1", word + word[-1] * 2) for word in words})

    @cached_property
    def _unspaced_fillers(self) -> regex.Pattern[str]:
        words = [word for each in self._languages if each.script == "Han" for word in each.stop | each.small_talk]
        return regex.compile(r"\L<words>", words=words or [" "])

    def _likely(self, tokens: Sequence[str]) -> list[_Language]:
        """Those with the most of their stop words in the text: all of them, if none has any."""
        counts = [sum(map(language.stop.__contains__, tokens)) for language in self._languages]
        most = max(counts, default=0)
        return [language for language, count in zip(self._languages, counts, strict=True) if count == most]

    def _content(self, tokens: Sequence[str], likely: Sequence[_Language]) -> list[str]:
        words = []
        stopped = {word for language in likely for word in language.stop.intersection(tokens)}
        for token in tokens:
            if not token.isascii() and is_unspaced(token[0]):
                words += self._pairs(token)
            elif (len(token) > 1 or token.isdigit()) and token not in stopped:
                words.append(token)
        return words

    def _pairs(self, run: str) -> list[str]:
        """With no spaces to go by: each kanji, and each pair of kanji or of kana."""
        pieces: list[str] = []
        for part in _KANJI_OR_KANA.findall(self._unspaced_fillers.sub(" ", run)):
            pieces += [part[start : start + 2] for start in range(len(part) - 1)]
            if part[0] >= "\u3400":
                pieces += part
        return pieces

    def _stems(self, word: str, languages: Sequence[_Language]) -> list[str]:
        if not word.isalpha() or (not word.isascii() and is_unspaced(word[0])):
            return [word[:_LONGEST_TERM]]
        if not word.isascii() and _ARABIC.match(word):
            languages = [language for language in self._languages if language.script == "Arabic"]
        else:
            languages = [language for language in languages if language.script == "Latin"] or [
                language for language in self._languages if language.script == "Latin"
            ]
        stems = [stem for language in languages for stem in language.stems(word)]
        return [stem[:_LONGEST_TERM] for stem in dict.fromkeys(stems or [word]) if stem]


def _tokens(text: str) -> list[str]:
    if text.isascii():  # the same, several times sooner
        words = _ASCII_WORD.findall(_ASCII_DRAWN_OUT.sub(r"\1", text.lower().replace("`", "'")))
    else:
        words = _WORD.findall(_DRAWN_OUT.sub(r"\1", fold(text)))
    return [_ELISION.sub("", word) if "'" in word else word for word in words]
