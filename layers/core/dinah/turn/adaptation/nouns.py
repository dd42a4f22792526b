"""Finds what a message is about, by the company its words keep, in one language."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from dinah.core.folding import UNSPACED, fold, is_unspaced
from dinah.core.messages import DEFAULT_LANGUAGE
from dinah.core.patterns import deferred
from dinah.turn.language.lexicon import Lexicon

_SHORTEST_STEM = 3

# Addresses, mentions, custom emoji, commands, file names, and anything with a digit in it.
_NOT_PROSE = deferred(r"[@#/\\<>_=\d]|\w\.\w")
_CHUNK = deferred(rf"[^\s{UNSPACED}、。]+")
_WORD = deferred(
    rf"[\p{{Katakana}}ー]+|\p{{Han}}+|\p{{Hiragana}}|[[\p{{L}}\p{{M}}\u200c\-]--[{UNSPACED}]]+|[^\s'’]|\n",
    regex.V1,
)
_CONTRACTION = deferred(r"['’](?:s|m|d|re|ve|ll)\b|(?<=n)['’](?=t\b)", regex.IGNORECASE)
_STRETCHED = deferred(r"(.)\1\1|^(..)\2\2")


@dataclass(frozen=True)
class Mention:
    label: str
    is_noun: bool
    is_sure: bool = False
    """It is a listed subject, or the model named it. Any other noun is a guess until it comes up again."""


class NounFinder:
    def __init__(self, lexicon: Lexicon, language: str) -> None:
        def words(key: str) -> frozenset[str]:
            return lexicon.words(language, "topics", key)

        self._subjects, self._markers, self._modifiers = words("subjects"), words("markers"), words("modifiers")
        self._heads, self._links, self._endings = words("heads"), words("links"), words("endings")
        self._not_noun_endings = tuple(words("not_nouns"))
        # English chat words turn up in every language.
        self._stop = self._markers.union(
            self._modifiers,
            *(lexicon.words(code, "topics", "stop") for code in (language, DEFAULT_LANGUAGE)),
            *(lexicon.words(code, "language", "common") for code in (language, DEFAULT_LANGUAGE)),
        )

    def find(self, text: str) -> list[Mention]:
        """The content words and short noun phrases, as written. None in a language with no topic lists."""
        if not self._markers:
            return []
        return list(dict.fromkeys(self._mentions(_words_of(text))))

    def stems(self, text: str) -> set[str]:
        """Every stem that a content word of the text may have. Two texts that share one share a topic."""
        words = {fold(self._without_stop_prefix(word)) for word in set(_words_of(text))}
        return {stem for word in words if word not in self._stop for stem in self._stems(word)}

    def _mentions(self, written: list[str]) -> Iterator[Mention]:
        folded = {word: fold(word) for word in set(written)}
        words = [*(folded[word] for word in written), ".", "."]
        marked, resume_at = False, 0
        for index, word in enumerate(words[:-2]):
            if index < resume_at:
                continue
            if word and is_unspaced(word[0]):
                yield from self._japanese(written[index], words[index + 1])
            elif self._is_content(word):
                length = self._phrase_length(*words[index : index + 3])
                is_sure = length > 1 or self._is_subject(word)
                is_noun = marked or is_sure
                # In "my grumpy cat" the article belongs to the cat.
                if length == 1 and not self._is_subject(word) and self._is_subject(words[index + 1]):
                    continue
                # In "a proper cup" and "a stir fry" the article belongs to the last word, and the first is no topic.
                if length == 1 and marked and not self._is_subject(word):
                    length += self._is_content(words[index + 1])
                    is_noun = words[index + 1] not in ("one", "ones")
                resume_at = index + length
                yield Mention(" ".join(written[index:resume_at]), is_noun, is_sure)
            marked = word in self._markers or (marked and word in self._modifiers)

    def _phrase_length(self, first: str, second: str, third: str) -> int:
        if second in self._heads:
            return 2
        return 3 if first in self._heads and second in self._links and self._is_content(third) else 1

    def _japanese(self, written: str, following: str) -> Iterator[Mention]:
        label = self._without_stop_prefix(written)
        word = fold(label)
        is_verb = following in self._not_noun_endings
        if word in self._stop or _STRETCHED.search(word):
            return
        if word in self._subjects or (len(word) > 1 and not is_verb):
            yield Mention(label, word in self._subjects or following in self._markers, word in self._subjects)

    def _without_stop_prefix(self, word: str) -> str:
        """With no spaces, "tomorrow" and "interview" arrive as one run of kanji."""
        return word[2:] if len(word) > 2 and "一" <= word[0] <= "鿿" and word[:2] in self._stop else word

    def _is_content(self, word: str) -> bool:
        if self._is_subject(word):
            return True
        return (
            len(word) >= _SHORTEST_STEM
            and word[0].isalpha()
            and not word.endswith(self._not_noun_endings)
            and not _STRETCHED.search(word)
            and self._stop.isdisjoint(self._stems(word))
        )

    def _is_subject(self, word: str) -> bool:
        return word not in self._stop and not self._subjects.isdisjoint(self._stems(word))

    def _stems(self, word: str) -> set[str]:
        if not word[:1].isalpha():
            return set()
        cuts = range(max(len(word) - 5, 2), len(word))
        stems = (word[:cut] for cut in cuts if word[cut:] in self._endings)
        return {word, *(stem for stem in stems if len(stem) >= _SHORTEST_STEM or stem in self._subjects)}


def _words_of(text: str) -> list[str]:
    prose = " . ".join(text.split("`")[::2])  # every other piece is code
    prose = _CHUNK.sub(lambda chunk: "." if _NOT_PROSE.search(chunk[0]) else chunk[0], prose)
    return _WORD.findall(_CONTRACTION.sub("", prose))
