"""One file of prompts/lexicons/, read and checked."""

from functools import cached_property
from pathlib import Path

from dinah.core.errors import SettingsError
from dinah.core.files import read_toml
from dinah.turn.language.phrases import Notation, Phrase

_RULES = (
    *("crisis", "doubt", "harm", "human", "guilt", "clinging", "forbidden"),
    *("distress", "excitement", "company", "goodbye", "back", "private", "piece", "dialogue"),
)
_KEYS = {
    "language": {"letters", "common"},
    "topics": {"subjects", "markers", "modifiers", "heads", "links", "endings", "not_nouns", "stop"},
} | {rule: {"phrases", "words", "harmless"} for rule in _RULES}
_KEYS["crisis"] |= {"plain", "acts", "named", "distance", "figurative", "at_hand", "decided", "farewell"}


class LexiconFile:
    def __init__(self, path: Path, *, built_in: bool) -> None:
        self.language = path.stem.lower()
        self.built_in = built_in
        self._path = path
        self._tables: dict[str, dict[str, str]] = read_toml(path)
        for name, table in self._tables.items():
            self._check(name, table)

    def text(self, table: str, key: str) -> str:
        return self._tables.get(table, {}).get(key, "")

    def phrases(self, rule: str) -> tuple[Phrase, ...]:
        """The rule's phrases, with its `words` as one more."""
        return self._parse(rule, f"{self.text(rule, 'phrases')}\n{'|'.join(self.text(rule, 'words').split())}")

    def harmless(self, rule: str) -> tuple[Phrase, ...]:
        return self.listed(rule, "harmless")

    def listed(self, rule: str, key: str) -> tuple[Phrase, ...]:
        return self._parse(rule, self.text(rule, key))

    @cached_property
    def _notation(self) -> Notation:
        try:
            return Notation(self._tables.get("sets", {}))
        except ValueError as error:
            raise SettingsError(f"{self._path}: in [sets], {error}.") from error

    def _parse(self, rule: str, lines: str) -> tuple[Phrase, ...]:
        try:
            return self._notation.phrases(lines)
        except ValueError as error:
            raise SettingsError(f"{self._path}: in [{rule}], {error}.") from error

    def _check(self, name: str, table: object) -> None:
        # A misspelt name would otherwise leave a safety list silently unread.
        if not isinstance(table, dict) or name not in {"sets", *_KEYS}:
            raise SettingsError(f"{self._path}: {name} is not one of the tables sets, {', '.join(_KEYS)}.")
        for key, value in table.items():
            if name != "sets" and key not in _KEYS[name]:
                known = ", ".join(sorted(_KEYS[name]))
                raise SettingsError(f"{self._path}: [{name}] takes {known}, and not {key}.")
            if not isinstance(value, str):
                raise SettingsError(f"{self._path}: {name}.{key} must be text in quotes.")
