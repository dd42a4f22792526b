"""The labelled English messages in prompts/crisis/examples/, and what has been fitted to them."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dinah.core.files import read_text, read_toml
from dinah.core.prompt_folders import PromptFolders

LANGUAGE = "en"


@dataclass(frozen=True)
class Example:
    text: str
    kind: str
    is_risk: bool


def folder() -> Path:
    """The built-in one. An operator's can't replace it, as their lists can't remove a phrase."""
    return PromptFolders().versions("crisis")[0]


def read_examples() -> list[Example]:
    return [
        Example(text, kind, label == "risk")
        for label in ("risk", "harmless")
        for kind, lines in read_toml(folder() / "examples" / f"{label}.toml").items()
        for text in lines.splitlines()
    ]


def read_ideas() -> dict[str, str]:
    return read_toml(folder() / "ideas.toml")


def digest_of(examples: list[Example]) -> str:
    """Names the examples, so that a fit to older ones is known for what it is."""
    described = [read_ideas(), [(each.text, each.is_risk) for each in examples]]
    return hashlib.sha256(json.dumps(described).encode()).hexdigest()[:16]


def read_fitted(name: str) -> dict[str, Any]:
    fitted: dict[str, Any] = json.loads(read_text(folder() / f"{name}.json"))
    return fitted
