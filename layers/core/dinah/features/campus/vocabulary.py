"""The patterns in prompts/skills/campus.toml."""

import re

from dinah.core.errors import SettingsError
from dinah.core.prompt_folders import PromptFolders


class CampusVocabulary:
    def __init__(self, folders: PromptFolders) -> None:
        self.texts = folders.table("skills", "campus.toml")
        self._patterns: dict[str, re.Pattern[str]] = {}

    def __getitem__(self, key: str) -> re.Pattern[str]:
        """Matches whole words of folded text by any one of the key's lines."""
        if key not in self._patterns:
            lines = [line.strip() for line in self.texts[key].splitlines() if line.strip()]
            try:
                self._patterns[key] = re.compile(rf"(?<!\w)(?:{'|'.join(lines) or '(?!)'})(?!\w)")
            except re.error as error:
                raise SettingsError(f"prompts/skills/campus.toml: {key} is not a pattern ({error.msg}).") from None
        return self._patterns[key]
