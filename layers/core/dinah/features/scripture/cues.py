"""The words that introduce a quotation, and the references that go with one."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

import regex

from dinah.core.errors import SettingsError
from dinah.core.patterns import deferred
from dinah.core.prompt_folders import PromptFolders
from dinah.features.scripture.quran import Passage
from dinah.features.scripture.spelling import is_arabic_script, letters_of

_TOKEN = deferred(r"[\p{L}\p{M}\u200c'’‘`]+|\d+|[:：\-–—ـ]")
_JOINED_ON = deferred(r"^[وف]?[بلك]?")
_ARTICLE = deferred(r"^a(?:l|n|r|s|t|z|d|sh|dh) ")
_SOUNDS = (("ee", "i"), ("oo", "u"), ("e", "i"), ("o", "u"), ("y", "i"), ("w", "u"))
_DASHES = frozenset("-–—ـ")
_LONGEST_NAME = 5  # tokens, with hyphens
_MOST_DIGITS = 3
_LAST_VERSE = 286


@dataclass(frozen=True)
class Reference:
    """As it was written, which may be only a part of one."""

    named: int | None = None
    """The sura, by its name."""
    numbered: int | None = None
    verses: tuple[int, int] | None = None

    @property
    def sura(self) -> int | None:
        return self.named or self.numbered

    @property
    def passage(self) -> Passage | None:
        return Passage(self.sura, *self.verses) if self.sura and self.verses else None

    def fits(self, passage: Passage) -> bool:
        verses = Passage(passage.sura, *self.verses or (1, _LAST_VERSE))
        return {self.named, self.numbered} <= {None, passage.sura} and verses.meets(passage)

    def __bool__(self) -> bool:
        return bool(self.sura or self.verses)

    def __str__(self) -> str:
        """A name that belies the number is left to the reader."""
        return str(self.passage or self.sura or Passage(0, *self.verses or (0, 0))).removeprefix("0")


class Cues:
    def __init__(self, folders: PromptFolders) -> None:
        self._phrases = {
            name: [tuple(map(_plain, _TOKEN.findall(each))) for each in phrases.split(",") if each.strip()]
            for name, phrases in folders.table("scripture", "cues.toml").items()
        }
        self._by_first_word = {
            name: {first: [*some] for first, some in groupby(sorted(phrases), key=itemgetter(0))}
            for name, phrases in self._phrases.items()
        }
        suras = folders.table("scripture", "suras.toml")
        if not all(map(str.isdecimal, suras)):
            raise SettingsError("prompts/scripture/suras.toml must list names under the suras' numbers.")
        self._suras = {_name_key(name): int(number) for number, names in suras.items() for name in names.split("|")}

    def phrases(self, name: str) -> Sequence[tuple[str, ...]]:
        return self._phrases[name]

    def last_in(self, name: str, text: str) -> int:
        """How many words into the text the last such cue ends. 0 if there is none."""
        tokens, by_first_word = _TOKEN.findall(text), self._by_first_word[name]
        ends = (
            index + len(phrase)
            for index, token in enumerate(tokens)
            for form in _forms(token)
            for phrase in by_first_word.get(form, ())
            if tuple(map(_plain, tokens[index + 1 : index + len(phrase)])) == phrase[1:]
        )
        return max(ends, default=0)

    def reference_in(self, text: str) -> Reference:
        """Empty if there is none, or more than one: a doubtful reference is not judged."""
        tokens = _TOKEN.findall(text)
        last_number = max((index for index, each in enumerate(tokens) if each.isdecimal()), default=-1)
        named, numbered, verses = set[int](), set[int](), set[tuple[int, int]]()
        index = 0
        while index < len(tokens):
            before, token = tokens[index - 1] if index else "", tokens[index]
            if (number := _number(token)) and tokens[index + 1 : index + 2] in ([":"], ["："]):
                is_a_book = before[:1].isupper() and not (named or self.last_in("quran", before))  # John 3:16
                if (found := self._verses_at(tokens, index + 2)) and not is_a_book:
                    numbered.add(number)
                    verses.add(found[0])
                index = found[1] if found else index + 1
            elif number and self._is("sura", before):
                numbered.add(number)
                index += 1
            elif number and (self._is("verse", before) or self._follows_a_verse_word(tokens, index)):
                if found := self._verses_at(tokens, index):
                    verses.add(found[0])
                index = found[1] if found else index + 1
            elif (0 < last_number - index <= 2 * _LONGEST_NAME or self._may_be_named(tokens, index)) and (
                name := self._name_at(tokens, index)
            ):
                after = self._past_fillers(tokens, name[1])
                is_followed = after < len(tokens) and _number(tokens[after])
                if is_followed or self._may_be_named(tokens, index):
                    named.add(name[0])
                is_pair = tokens[after + 1 : after + 2] == [":"] and self._verses_at(tokens, after + 2)
                found = None if is_pair or not is_followed else self._verses_at(tokens, after)
                verses |= {found[0]} if found else set()
                index = found[1] if found else name[1]
            else:
                index += 1
        if max(len(named), len(numbered), len(verses)) > 1:
            return Reference()
        return Reference(min(named, default=None), min(numbered, default=None), min(verses, default=None))

    def _is(self, name: str, token: str) -> bool:
        return any((form,) in self._phrases[name] for form in _forms(token))

    def _follows_a_verse_word(self, tokens: list[str], index: int) -> bool:
        return index > 1 and tokens[index - 1] == ":" and self._is("verse", tokens[index - 2])

    def _may_be_named(self, tokens: list[str], index: int) -> bool:
        """After the word for a sura, and perhaps its number."""
        before = index - 1 - (index > 1 and tokens[index - 1].isdecimal())
        return before >= 0 and self._is("sura", tokens[before])

    def _past_fillers(self, tokens: list[str], index: int) -> int:
        while index < len(tokens) and (tokens[index] in (":", *_DASHES) or self._is("verse", tokens[index])):
            index += 1
        return index

    def _name_at(self, tokens: list[str], index: int) -> tuple[int, int] | None:
        """The sura, and where its name stops."""
        for stop in range(min(index + _LONGEST_NAME, len(tokens)), index, -1):
            some = tokens[index:stop]
            if not any(each[0].isdecimal() or each == ":" for each in some) and some[-1][0].isalpha():
                is_lower = some[-1].islower() and some[0].islower()  # "sad" and "nor" are words
                if not is_lower and (sura := self._suras.get(_name_key(" ".join(some)))):
                    return sura, stop
        return None

    def _verses_at(self, tokens: list[str], index: int) -> tuple[tuple[int, int], int] | None:
        first, joint, following = (*tokens[index : index + 3], "", "", "")[:3]
        if not (start := _number(first)):
            return None
        if (stop := _number(following)) > start and (joint in _DASHES or self._is("to", joint)):
            return (start, stop), index + 3
        if (stop := _number(joint)) > start:  # as in "10, 11"
            return (start, stop), index + 2
        return (start, start), index + 1


@lru_cache(maxsize=10_000)
def _plain(token: str) -> str:
    return letters_of(regex.sub("['’‘`]", "", token)) or token


@lru_cache(maxsize=10_000)
def _forms(token: str) -> frozenset[str]:
    """With and without the letters that Arabic joins to a word's front."""
    word = _plain(token)
    return frozenset([word, word[1:] if word[:1] in "وفبلك" else word, _JOINED_ON.sub("", word)])


def _number(token: str) -> int:
    return int(token) if token.isdecimal() and len(token) <= _MOST_DIGITS else 0


def _name_key(name: str) -> str:
    """Alike for the many ways in which a name is written in Latin letters."""
    if is_arabic_script(name):
        return letters_of(name).removeprefix("ال").replace(" ", "")
    key = " ".join(letters_of(unicodedata.normalize("NFD", name)).replace("-", " ").split())
    key = "".join(filter(str.isalpha, _ARTICLE.sub("", key)))
    for written, sound in _SOUNDS:
        key = key.replace(written, sound)
    return "".join(letter for letter, _ in groupby(key)).removesuffix("h")
