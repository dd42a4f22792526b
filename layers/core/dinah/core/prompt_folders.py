"""Finds the words for models and people: prompts/, any that features bring, and the operator's own on top."""

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from dinah.core.errors import SettingsError
from dinah.core.files import read_toml
from dinah.core.on_demand import LateDict

SHIPPED_OVERLAY = "own_prompts"  # where a stack's build puts DINAH_PROMPTS, inside the package


class PromptFolders:
    """Names match in any letter case."""

    def __init__(self, overlay: Path | None = None, of_features: Sequence[Path] = ()) -> None:
        package = Path(__file__).resolve().parents[1]
        shipped = package / "prompts"
        built_in = shipped if shipped.is_dir() else package.parents[2] / "prompts"  # a checkout
        if overlay is None and (package / SHIPPED_OVERLAY).is_dir():
            overlay = package / SHIPPED_OVERLAY
        self.overlay = overlay
        self._roots = [built_in, *of_features, *([overlay] if overlay else [])]

    def is_the_operators(self, path: Path) -> bool:
        return self.overlay in path.parents

    def versions(self, *parts: str) -> list[Path]:
        """The file or folder at that path under each root that has one, the built-in one first."""
        found = self._roots
        for part in parts:
            found = [path for path in _children(found) if path.name.lower() == part]
        return found

    def find(self, *parts: str) -> Path | None:
        versions = self.versions(*parts)
        return versions[-1] if versions else None

    def entries(self, *parts: str) -> dict[str, Path]:
        """What a folder holds, by lower-case name."""
        return {path.name.lower(): path for path in _children(self.versions(*parts))}

    def table(self, *parts: str) -> dict[str, str]:
        """A TOML file's texts by dotted key. The operator's file need only hold the keys that it changes."""
        return dict(_texts(self.versions(*parts)))

    def messages(self, language: str) -> Mapping[str, str]:
        """messages/<language>.toml, with the same file in each of the folders beside it.

        Ours are read only until a key is found. The operator's are read at once, so that a fault in one shows.
        """
        paths = []
        for folder in self.versions("messages"):
            entries = _children([folder])
            paths += [path for path in (*_children(entries), *entries) if path.name.lower() == f"{language}.toml"]
        tables = (_set_in(each) if self.is_the_operators(each) else LateDict(partial(_set_in, each)) for each in paths)
        return ChainMap(*reversed(list(tables)))


def _set_in(path: Path) -> dict[str, str]:
    """An empty text counts as not set: it would silence a notice, or be refused by Discord."""
    return {key: text for key, text in _texts([path]) if text}


def _texts(paths: Iterable[Path]) -> list[tuple[str, str]]:
    return [pair for path in paths for pair in _flatten(read_toml(path), path).items()]


def _children(folders: Iterable[Path]) -> list[Path]:
    try:
        paths = [path for folder in folders if folder.is_dir() for path in sorted(folder.iterdir())]
    except OSError as error:
        raise SettingsError(f"{error.filename} cannot be read: {error.strerror}.") from error
    return [path for path in paths if not path.name.startswith(".")]


def _flatten(table: dict[str, Any], path: Path, prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in table.items():
        name = f"{prefix}{key.lower()}"
        if isinstance(value, dict):
            flat |= _flatten(value, path, f"{name}.")
        elif isinstance(value, str):
            flat[name] = value.strip()
        else:
            raise SettingsError(f"{path}: {name} must be text in quotes.")
    return flat
