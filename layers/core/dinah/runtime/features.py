"""Loads the features that features/__init__.py lists. Only `catalogue` and `prompt_folders` are light."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from dinah import features
from dinah.core.commands import Catalogue
from dinah.core.prompt_folders import PromptFolders

if TYPE_CHECKING:
    from dinah.core.feature import Feature
    from dinah.core.settings import Settings
    from dinah.core.settings.values import Section


def names_with(module: str) -> list[str]:
    """The features that have a `spec`, a `feature` or a `cli`."""
    return [name for name in features.NAMES if find_spec(f"{features.__name__}.{name}.{module}")]


def modules(called: str) -> dict[str, ModuleType]:
    return {name: import_module(f"{features.__name__}.{name}.{called}") for name in names_with(called)}


def catalogue() -> Catalogue:
    return Catalogue({name: module.SPEC for name, module in modules("spec").items()})


def prompt_folders(overlay: Path | None = None) -> PromptFolders:
    """With the prompts/ folder of any feature that brings its own."""
    own = (Path(root, name, "prompts") for root in features.__path__ for name in features.NAMES)
    return PromptFolders(overlay, [folder for folder in own if folder.is_dir()])


def feature_class(name: str) -> "type[Feature]":
    found: type[Feature] = import_module(f"{features.__name__}.{name}.feature").FEATURE
    return found


def feature_classes() -> "dict[str, type[Feature]]":
    return {name: module.FEATURE for name, module in modules("feature").items()}


def setting_sections() -> "list[type[Section]]":
    return [each.settings for each in feature_classes().values() if each.settings]


def checked(settings: "Settings") -> "Settings":
    """Raises SettingsError now for any feature's setting that is wrong."""
    for section in setting_sections():
        settings.section(section)
    return settings
