"""Reads personas and styles from the prompt folders, each once, and imported characters from the store."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from dinah.core.errors import SettingsError
from dinah.core.files import read_text, read_toml
from dinah.core.on_demand import LateList
from dinah.core.prompt_folders import PromptFolders
from dinah.core.settings import describe_faults
from dinah.core.store import Store
from dinah.personas.cards.repository import CharacterRepository, owner_of
from dinah.personas.persona import MAX_LORE_ENTRIES, DayFile, Instruction, LoreEntry, Persona, PersonaFile, StoryDay
from dinah.personas.prepare import prepared, prepared_day

if TYPE_CHECKING:
    from dinah.personas.front_matter import Markdown

_DAY_FILE = re.compile(r"day_(\d+)\.md")


class Library:
    def __init__(
        self,
        folders: PromptFolders,
        store: Store | None = None,
        skills: Collection[str] | None = None,
        *,
        on_demand: bool = False,
    ) -> None:
        """A built-in persona does without any skill that is not among `skills`, since a feature can be taken out.

        With `on_demand`, a story is read when it is first used, so its faults must have been looked for before.
        """
        self._on_demand = on_demand
        self._skills = skills
        self._folders = folders
        self.words = folders.table("tasks", "card.toml")
        self._characters = CharacterRepository(store, self.words) if store else None
        self._personas: dict[str, Persona] = {}
        self._style_texts: dict[str, str] = {}

    @property
    def characters(self) -> CharacterRepository:
        if self._characters is None:
            raise SettingsError("A server's own character is kept in the store, and can't be used here.")
        return self._characters

    def persona_ids(self) -> list[str]:
        """The folders' only."""
        return sorted(name for name, path in self._folders.entries("personas").items() if path.is_dir())

    def persona(self, persona_id: str) -> Persona:
        if owner_of(persona_id):
            return self.characters.persona(persona_id)
        persona_id = persona_id.lower()
        if persona_id not in self._personas:
            if persona_id not in self.persona_ids():
                raise SettingsError(
                    f"There is no persona called {persona_id!r}. Choose from: {', '.join(self.persona_ids())} "
                    "(with DINAH_PERSONA or --persona), or add its folder under DINAH_PROMPTS."
                )
            self._personas[persona_id] = prepared(self._read_persona(persona_id), self.words)
        return self._personas[persona_id]

    def unread_files(self, persona_id: str) -> list[Path]:
        """Those whose names keep them out of the persona, such as `day1.md` or Notepad's `notes.md.txt`."""
        return [
            path
            for folder in (("profile",), ("greetings",), ("greetings", "channel"), ("lore",), ("story",))
            for name, path in self._folders.entries("personas", persona_id, *folder).items()
            if not (name == "after.md" or _DAY_FILE.fullmatch(name) if folder == ("story",) else name.endswith(".md"))
            and (*folder, name) != ("greetings", "channel")
        ]

    def style_text(self, name: str) -> str:
        if name not in self._style_texts:
            self._style_texts[name] = _text_of(self._folders.find("strategies", f"{name}.md"))
        return self._style_texts[name]

    def _read_persona(self, persona_id: str) -> Persona:
        files = self._folders.entries("personas", persona_id)
        story = self._folders.entries("personas", persona_id, "story")
        texts = self._texts(persona_id, "profile")
        if "persona.toml" not in files or not texts:
            folder = self._folders.find("personas", persona_id)
            raise SettingsError(f"{folder} needs a persona.toml with a name, and a profile/ folder with a .md file.")
        limits = [path for path in self._markdown(persona_id, "profile") if "limits" in path.stem.lower()]
        file = self._persona_file(files["persona.toml"])
        days = LateList(lambda: (prepared_day(day, file.name) for day in _read_story(story)))
        return Persona(
            id=persona_id,
            file=file,
            profile=Instruction("\n\n".join(texts), _text_of(files.get("short.md"))),
            limits=("\n\n".join(map(_text_of, limits)),) if limits else (),
            story=days if self._on_demand else tuple(days),
            after=_text_of(story.get("after.md")),
            greetings=self._texts(persona_id, "greetings"),
            channel_greetings=self._texts(persona_id, "greetings", "channel"),
            lore=_read_lore(self._markdown(persona_id, "lore")),
            reminder=_text_of(files.get("reminder.md")),
        )

    def _persona_file(self, path: Path) -> PersonaFile:
        file = _read_persona_file(path)
        if self._skills is None or self._folders.is_the_operators(path):
            return file
        return file.model_copy(update={"skills": [each for each in file.skills if each in self._skills]})

    def _markdown(self, *parts: str) -> list[Path]:
        files = self._folders.entries("personas", *parts)
        return [files[name] for name in sorted(files, key=_natural) if name.endswith(".md")]

    def _texts(self, *parts: str) -> tuple[str, ...]:
        return tuple(filter(None, map(_text_of, self._markdown(*parts))))


def _natural(name: str) -> str:
    """Sorts 2_x before 10_x."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), name)


def _text_of(path: Path | None) -> str:
    return read_text(path).strip() if path else ""


def _read_persona_file(path: Path) -> PersonaFile:
    try:
        return PersonaFile.model_validate({key.lower(): value for key, value in read_toml(path).items()})
    except ValidationError as error:
        raise SettingsError(f"{path}: {describe_faults(error)}") from None


def _parsed(path: Path) -> "Markdown":
    from dinah.personas.front_matter import parse_markdown  # YAML is slow to import, and most commands need none

    return parse_markdown(path)


def _read_story(files: dict[str, Path]) -> tuple[StoryDay, ...]:
    paths = {int(match[1]): path for name, path in files.items() if (match := _DAY_FILE.fullmatch(name))}
    days = []
    for number in range(1, len(paths) + 1):
        if number not in paths:
            raise SettingsError(
                f"{paths[max(paths)].parent} has no day_{number}.md. Number the days from 1, with no gap."
            )
        day = _parsed(paths[number]).read_as(DayFile, body="text")
        days.append(StoryDay(Instruction(day.text, day.short), day.recap, day.cues))
    return tuple(days)


def _read_lore(paths: list[Path]) -> tuple[LoreEntry, ...]:
    if len(paths) > MAX_LORE_ENTRIES:
        raise SettingsError(f"{paths[-1].parent} has over {MAX_LORE_ENTRIES:,} files. Join or remove some.")
    return tuple(entry for entry in map(_read_lore_entry, paths) if entry.text)


def _read_lore_entry(path: Path) -> LoreEntry:
    entry = _parsed(path).read_as(LoreEntry, body="text")
    if entry.text and not (entry.always or entry.keys):
        raise SettingsError(f"{path} would never be used. Give it front matter with `keys: [a, b]` or `always: true`.")
    return entry
