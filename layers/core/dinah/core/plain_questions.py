"""Reads a plain question by a closed vocabulary.

Each word is given a meaning from prompts/skills/. A tool is asked for only if the meanings, all of them, make one of
its `forms`. So a word that nobody listed, or that this tool can't honour, leaves the message to the model.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from dinah.core.errors import SettingsError
from dinah.core.letters import folded
from dinah.core.prompt_folders import PromptFolders

MAX_CHARACTERS = 300  # a longer message is more than one request
OTHER, _FILLER, _ASKED = "other", "filler", "asked"
_LANGUAGES = ("pt", "en")
_LONGEST_PHRASE = 4
_MOST_WORDS = 20  # filler aside. It bounds the backtracking of a form
_SHORTEST_MISSPELT = 7
# A mention anywhere else may be whom the question is about, so it stays, as a word that nothing understands.
_ADDRESS = re.compile(r"^(?:\W*?<@[!&]?\d+>)+|(?<=[?,])\s*<@[!&]?\d+>\s*$")
_EMOJI = re.compile(r"<a?:\w+:\d+>")
_TOKEN = re.compile(r"#1\b|\w+(?:[./:-]\w+)*|[?§<>=≤≥≠+^%\\]")
_QUOTED = re.compile(r'["“«]([^"“”«»]*)["”»]')
_STRETCHED = re.compile(r"([a-z])\1{2,}")
_NAME = re.compile(r"[a-z]+")


class KnownWord(NamedTuple):
    meaning: str
    value: str = ""


Namer = Callable[[Sequence[str]], KnownWord | None]
"""Gives a meaning to words that no list can hold, such as a member's name."""


class Reader:
    def __init__(self, folders: PromptFolders, skill: str) -> None:
        self._skill = skill
        common, own = (folders.table("skills", f"{name}.toml") for name in ("common", skill))
        self._texts = common | own
        self._in_full = {
            short: full
            for full, shorts in folders.table("skills", "shorthand.toml").items()
            for short in shorts.split()
        }
        self._small_words = {language: _listed(common, language) for language in _LANGUAGES}
        # People mix the two languages, so the message's own only settles words such as "no" and "do".
        self._meanings = {
            language: _listed(common, other) | words | _listed(own, "meanings") | _listed(own, language)
            for (language, words), other in zip(self._small_words.items(), reversed(_LANGUAGES), strict=True)
        }
        self._subjects = _listed(own, "meanings")
        self._misspelt = {slip: word for word in self._subjects for slip in _slips(word)}
        # One character for each meaning that a form knows, so that a form is a small regular expression.
        known = " ".join(text for key, text in self._texts.items() if key.endswith(("forms", "anywhere")))
        self._letters = {name: chr(0x100 + number) for number, name in enumerate(set(_NAME.findall(known)))}
        self._forms: dict[str, list[list[re.Pattern[str]]]] = {}

    def tokens(self, text: str) -> list[str]:
        """As they were typed, but with shorthand written out."""
        text = _EMOJI.sub(" ", _ADDRESS.sub(" ", unicodedata.normalize("NFC", text)))
        typed = _TOKEN.findall(re.sub(r"(?i)['’´]s\b|['’´]", "", text))
        if any(folded(word) in self._subjects for each in _QUOTED.findall(text) for word in _TOKEN.findall(each)):
            typed.append('"')  # the question is about that word, which no tool answers
        return [word for each in typed for word in self._in_full.get(each.lower(), each).split()]

    def words(self, tokens: Sequence[str], name: Namer) -> list[KnownWord]:
        """Without filler. They start with `asked` if they ask, and there are none if they only state something."""
        keys = [_STRETCHED.sub(r"\1", folded(token)).replace("-", "_") for token in tokens]
        language = max(_LANGUAGES, key=lambda each: sum(key in self._small_words[each] for key in keys))
        words: list[KnownWord] = []
        while tokens:
            length, found = self._first(tokens, keys, self._meanings[language], name)
            for each in found:
                words += [each] if each.meaning != _FILLER and (each.value or [each] != words[-1:]) else []
            tokens, keys = tokens[length:], keys[length:]
        meanings = [word.meaning for word in words]
        if self._any_is("asking", meanings) or self._any_is("opening", meanings[:1]):
            return [KnownWord(_ASKED), *words]
        return [] if self._any_is("stating", meanings) else words

    def fits(self, tool: str, words: Sequence[KnownWord], forms: str = "forms") -> bool:
        if len(words) > _MOST_WORDS:
            return False
        said = "".join(self._letters.get(word.meaning, "!") for word in words)
        if (key := f"tools.{tool}.{forms}") not in self._forms:
            self._forms[key] = [self._compiled(tool, line) for line in self._texts[key].splitlines() if line.strip()]
        return any(whole.fullmatch(said) and all(each.search(said) for each in has) for whole, *has in self._forms[key])

    def _first(
        self, tokens: Sequence[str], keys: list[str], meanings: dict[str, str], name: Namer
    ) -> tuple[int, list[KnownWord]]:
        """The longest phrase wins. Listed words are never a name, so that a member called Top spoils no question."""
        for length in range(min(_LONGEST_PHRASE, len(keys)), 0, -1):
            if listed := meanings.get("_".join(keys[:length])):
                return length, [KnownWord(*each.split(".", 1)) for each in listed.split()]
            if not all(key in meanings for key in keys[:length]) and (named := name(tokens[:length])):
                return length, [named]
        if meant := self._misspelt.get(keys[0]):
            return self._first([meant], [meant], meanings, name)
        return 1, [KnownWord(OTHER, tokens[0])]

    def _any_is(self, kind: str, meanings: list[str]) -> bool:
        return not set(self._texts[f"sentences.{kind}"].split()).isdisjoint(meanings)

    def _compiled(self, tool: str, form: str) -> list[re.Pattern[str]]:
        anywhere = _NAME.findall(f"{self._texts['sentences.anywhere']} {self._texts[f'tools.{tool}.anywhere']}")
        skip = f"[{''.join(self._letters[each] for each in anywhere)}]*"
        whole, *has = form.split("&")
        patterns = [_NAME.sub(lambda found: f"(?:{skip}{self._letters[found[0]]})", whole).join("()") + skip]
        patterns += [_NAME.sub(lambda found: self._letters[found[0]], each) for each in has]
        try:
            return [re.compile(each.replace(" ", "")) for each in patterns]
        except re.error as error:
            raise SettingsError(f"prompts/skills/{self._skill}.toml: {form!r} is not a form ({error.msg}).") from None


def _listed(texts: dict[str, str], table: str) -> dict[str, str]:
    """The meaning of each word in one table of a file."""
    lists = {key.removeprefix(f"{table}."): text for key, text in texts.items() if key.startswith(f"{table}.")}
    return {word: meaning for meaning, text in lists.items() for word in folded(text).split()}


def _slips(word: str) -> Iterator[str]:
    """An inner letter dropped, or two swapped. A changed letter too often makes another word: context, banking."""
    for at in range(1, len(word) - 1) if len(word) >= _SHORTEST_MISSPELT and "_" not in word else ():
        yield word[:at] + word[at + 1 :]
        yield word[:at] + word[at + 1] + word[at] + word[at + 2 :]
