"""What a skill is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol, runtime_checkable

from pydantic import BaseModel, ConfigDict, model_validator

from dinah.domain.clock import Clock, Deadline
from dinah.domain.commands import Handler
from dinah.domain.errors import ModelError, ModelFailure
from dinah.domain.files import PromptFolders
from dinah.domain.messages import Messages
from dinah.domain.settings import Settings
from dinah.domain.turns import FileRecipe, Outgoing
from dinah.llm.prompt import Prompt
from dinah.storage.store import Store

Renderer = Callable[[FileRecipe], bytes]


@dataclass(frozen=True, kw_only=True)
class Asker:
    """Who a skill is working for. It comes from code, never from the model."""

    user: str
    server: str | None
    language: str | None = None
    at: datetime | None = None
    """The turn's clock. None is now."""
    deadline: Deadline | None = None


class Arguments(BaseModel):
    """What a tool takes, as models really send it."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True, use_enum_values=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        """Models send null for what they mean to leave out."""
        return {name: value for name, value in given.items() if value is not None} if isinstance(given, dict) else given


@dataclass(frozen=True)
class Tool:
    """One thing that a model, or a plain question, can ask a skill for. Its words are in prompts/skills/."""

    name: str
    arguments: type[BaseModel]
    run: Callable[[Asker, Any], Outgoing]
    """Takes validated arguments. Its one message is the result in words, and `data` the same for programs."""
    read: Callable[[Asker, str], dict[str, Any] | None]
    """The arguments, if the person's words ask for this tool and it can honour every one of them. Else None."""
    private: bool = False
    """Its result is for the asker alone, and is not remembered."""
    verbatim: bool = False
    """Code puts its result in the reply, and the model only comments."""


def _no_model(_purpose: str, _forms: Sequence[Prompt], _deadline: Deadline) -> str:
    raise ModelError(ModelFailure.UNAVAILABLE)


@dataclass(frozen=True, kw_only=True)
class Workbench:
    """What the wiring hands to every skill."""

    settings: Settings
    store: Store
    clock: Clock
    folders: PromptFolders
    messages: Messages
    start_task: Callable[[str], None]
    """Has the named background task run soon, elsewhere, and returns at once."""
    ask_small_model: Callable[[str, Sequence[Prompt], Deadline], str] = _no_model
    """Takes a purpose for the meter, and the prompt's forms. Raises ModelError."""


class Skill(Protocol):
    def tools(self) -> Sequence[Tool]: ...

    def handlers(self) -> Mapping[str, Handler]:
        """By the command's full name."""

    def briefing(self, asker: Asker, max_characters: int) -> str:
        """What the persona should know on every message: as much as fits, saying what was left out."""


@runtime_checkable
class MakesFiles(Protocol):
    """A skill whose replies carry files."""

    def renderers(self) -> Mapping[str, Renderer]:
        """By a recipe's kind, which is stored. One must not raise, or the reply's words would go down with the file."""
