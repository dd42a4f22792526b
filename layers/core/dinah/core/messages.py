"""The fixed texts said to people, from prompts/messages/."""

from collections.abc import Mapping
from string import Template
from typing import Protocol

from dinah.core.errors import Refused
from dinah.core.prompt_folders import PromptFolders

DEFAULT_LANGUAGE = "en"
WITHOUT_A_LOCALE = ("ar", "fa")  # Discord can't be set to these, so only a person's own words show them


class Say(Protocol):
    def __call__(self, key: str, /, **values: object) -> str: ...


def fill(template: str, **values: object) -> str:
    """Replaces each `$name` once. Values are never read as templates, so a person's text stays text."""
    return Template(template).safe_substitute(values)


class Messages:
    def __init__(self, folders: PromptFolders) -> None:
        self._folders = folders
        self._tables: dict[str, Mapping[str, str]] = {}

    def text(self, key: str, locale: str | None = None, /, **values: object) -> str:
        """The text in the locale's language (`pt-BR`, then `pt`) where there is one, else in English."""
        locale = (locale or DEFAULT_LANGUAGE).lower()
        for language in (locale, locale.partition("-")[0]):
            if key in (table := self._table(language)):
                return fill(table[key], **values)
        return fill(self._table(DEFAULT_LANGUAGE)[key], **values)

    def has(self, key: str, language: str) -> bool:
        return key in self._table(language)

    def under(self, section: str, locale: str | None = None) -> Say:
        """`text`, for the keys of one section in one language."""
        return lambda key, /, **values: self.text(f"{section}.{key}", locale, **values)

    def translations(self, key: str) -> dict[str, str]:
        """The text in each other language that has it."""
        languages = (name.removesuffix(".toml") for name in self._folders.entries("messages") if name.endswith(".toml"))
        tables = {language: self._table(language) for language in languages if language != DEFAULT_LANGUAGE}
        return {language: table[key] for language, table in tables.items() if key in table}

    def referral(self, crisis_language: str | None) -> str | None:
        return self.text("safety.referral", crisis_language) if crisis_language else None

    def refusal(self, refused: Refused, locale: str | None = None) -> str:
        return self.text(refused.message_key, locale, **refused.values)

    def _table(self, language: str) -> Mapping[str, str]:
        if language not in self._tables:
            self._tables[language] = self._folders.messages(language)
        return self._tables[language]
