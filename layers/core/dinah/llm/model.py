"""What a model is, whether it runs at an endpoint or in this process."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from dinah.core.clock import Deadline

CHARACTERS_PER_TOKEN = 3.5


def estimate_tokens(text: str) -> int:
    """A high estimate, for where the tokenizer is unknown."""
    ascii_length = len(text.encode("ascii", "ignore"))
    return math.ceil(ascii_length / CHARACTERS_PER_TOKEN + (len(text.encode()) - ascii_length) / 2)


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    fixed: bool = False
    """Part of the prefix that is the same on every turn."""
    wire: dict[str, Any] | None = None
    """Inside a tool exchange, the message exactly as the endpoint must get it."""


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str

    def answered(self, result: str) -> Message:
        return Message("tool", result, wire={"role": "tool", "tool_call_id": self.id, "content": result})


def calling_message(text: str, calls: Sequence[ToolCall]) -> dict[str, Any]:
    listed = [
        {"id": each.id, "type": "function", "function": {"name": each.name, "arguments": each.arguments}}
        for each in calls
    ]
    return {"role": "assistant", "content": text or None, "tool_calls": listed}


@dataclass(frozen=True)
class Completion:
    text: str
    usage: Usage
    finish_reason: str = "stop"
    tool_calls: Sequence[ToolCall] = ()
    wire: dict[str, Any] | None = None
    """The message that made the calls. Some providers need its unknown fields back."""


@dataclass(frozen=True)
class Steering:
    """What goes with the messages. Each model uses what it can: an endpoint the tools, a tiny model the rest."""

    tools: Sequence[dict[str, Any]] = ()
    sentences: int | None = None
    """How many the caller has use for."""
    lead: str = ""
    """The words that the answer starts with."""
    questions: int | None = None
    """0 or 1: the most that it may ask."""


class Model(Protocol):
    @property
    def name(self) -> str: ...


class ChatModel(Model, Protocol):
    @property
    def context_tokens(self) -> int:
        """The budget that a prompt is fitted to."""

    @property
    def follows_notes(self) -> bool:
        """False for a tiny model, which reads a note as something to repeat."""

    @property
    def calls_tools(self) -> bool: ...

    @property
    def is_on_one_machine(self) -> bool:
        """Then each call slows the others."""

    def count_tokens(self, text: str) -> int: ...

    def complete(self, messages: Sequence[Message], deadline: Deadline, steering: Steering) -> Completion:
        """One attempt, with no retry. Raises ModelError."""
