"""A persona: everything that its folder says."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from dinah.llm.prompt import Pair

MAX_NAME_LENGTH = 80
MAX_TRIGGERS = 20
MAX_SCAN_DEPTH = 20
MAX_LORE_TOKENS = 4000
MAX_LORE_ENTRIES = 1000
MAX_QUESTION_INTERVAL = 100


def _split(value: object) -> object:
    return [name for each in re.split("[,،]", value) if (name := each.strip())] if isinstance(value, str) else value


CommaSeparated = BeforeValidator(_split)
"""For a list of names, which people also write without its brackets."""

Kind = Literal["companion", "assistant", "character"]
AlsoNeeds = Literal["any", "all", "none", "not_all"]
_Keys = Annotated[tuple[str, ...], CommaSeparated]

_ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
_NONE_IS_ONE = BeforeValidator(lambda value: 1 if str(value).lower() == "none" else value)


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Pacing(_Section):
    # Part 1 shares Discord's 2,000 characters with the notices.
    max_part_length: int = Field(default=400, ge=80, le=1500)
    characters_per_second: float = Field(default=20, gt=0)
    question_every: Annotated[int, Field(ge=1, le=MAX_QUESTION_INTERVAL), _NONE_IS_ONE] = 3
    """Of this many replies, one may ask something of her own."""


class LoreSettings(_Section):
    scan_depth: int = Field(default=4, ge=1, le=MAX_SCAN_DEPTH)
    """How many messages are searched for keys, this one included."""
    budget: int = Field(default=1000, ge=1, le=MAX_LORE_TOKENS)
    recursive: bool = False


class LoreEntry(_Section):
    """A file in lore/: its front matter, and its text."""

    text: str
    keys: _Keys = ()
    also: _Keys = ()
    also_needs: Annotated[AlsoNeeds, _ANY_CASE] = "any"
    always: bool = False
    case_sensitive: bool = False
    whole_words: bool = False
    priority: float = Field(default=0, allow_inf_nan=False)
    hidden_keys: _Keys = ()
    """Never shown to the model, but they can call up another entry."""


class DayFile(BaseModel):
    """A file in story/: its front matter, and its text."""

    model_config = ConfigDict(str_strip_whitespace=True)

    text: str
    short: str = ""
    recap: str = ""
    cues: _Keys = ()


class PersonaFile(_Section):
    """persona.toml"""

    name: str = Field(min_length=1, max_length=MAX_NAME_LENGTH)
    kind: Annotated[Kind, _ANY_CASE] = "companion"
    """A companion has paced parts, the question limit and an adapting style. An assistant just answers. A character
    plays a scene."""
    triggers: list[Annotated[str, Field(min_length=2, max_length=80)]] = Field(default=[], max_length=MAX_TRIGGERS)
    skills: list[Annotated[str, _ANY_CASE]] = []
    days: Annotated[Literal["written", "calendar"], _ANY_CASE] = "written"
    standard_limits: bool = False
    """The profile ends with the limits in prompts/tasks/card.toml."""
    pacing: Pacing = Pacing()
    lore: LoreSettings = LoreSettings()
    examples: list[Pair] = []
    """Exchanges shown with the short form: a tiny model copies better than it obeys."""


@dataclass(frozen=True)
class Instruction:
    """An instruction, and the same in a few words for a tiny model."""

    full: str
    short: str = ""


@dataclass(frozen=True)
class StoryDay:
    wording: Instruction
    recap: str = ""
    cues: tuple[str, ...] = ()
    """Words whose presence in a reply shows that the day's news was told."""


@dataclass(frozen=True)
class Persona:
    id: str
    file: PersonaFile
    profile: Instruction
    limits: tuple[str, ...] = ()
    """What follows the short profile, for a model that can obey it: the fullest wording that there is room for."""
    story: Sequence[StoryDay] = ()
    after: str = ""
    greetings: tuple[str, ...] = ()
    channel_greetings: tuple[str, ...] = ()
    lore: tuple[LoreEntry, ...] = ()
    reminder: str = ""
    """An instruction that is repeated with every message."""
    words: Mapping[str, str] = field(default_factory=dict)
    """prompts/tasks/card.toml: how greetings, lore and the reminder are put to the model."""

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def is_companion(self) -> bool:
        return self.file.kind == "companion"

    @property
    def is_character(self) -> bool:
        return self.file.kind == "character"

    @property
    def question_every(self) -> int:
        return self.file.pacing.question_every if self.is_companion else 1

    def story_day(self, day: int) -> StoryDay | None:
        return self.story[day - 1] if 0 < day <= len(self.story) else None

    def has_news(self, day: int) -> bool:
        return self.is_companion and self.story_day(day) is not None
