"""What sort of thing each setting is, read off the settings' own types."""

from pathlib import Path
from typing import ClassVar, get_args

from pydantic import SecretStr

from dinah.core.settings import Settings
from dinah.core.settings.values import Section
from dinah.runtime import features

PROMPTS, STORE, TOKEN = "DINAH_PROMPTS", "DINAH_STORE", "DISCORD_TOKEN"
KEY, BASE_URL, MODEL = "OPENAI_API_KEY", "OPENAI_BASE_URL", "DINAH_MODEL"
SETTINGS_VERSION = "SettingsVersion"  # a parameter that is setup's own
# Each address, with the key that is for it alone.
KEYS = {
    BASE_URL: KEY,
    "DINAH_FALLBACK_BASE_URL": "DINAH_FALLBACK_API_KEY",
    "DINAH_SPEECH_BASE_URL": "DINAH_SPEECH_API_KEY",
}

_SECTIONS: list[type[Section]] = [Settings, *features.setting_sections()]
FIELDS = {str(field.alias): (section, name) for section in _SECTIONS for name, field in section.model_fields.items()}
"""The section and the field of every setting, by its name."""


class StackSettings(Settings):
    of_a_stack: ClassVar[bool] = True


def value_of(settings: Settings, name: str) -> object:
    section, field = FIELDS[name]
    return getattr(settings if section is Settings else settings.section(section), field)


def _holds(annotation: object, kind: type) -> bool:
    return annotation is kind or any(_holds(inner, kind) for inner in get_args(annotation))


def _of_kind(kind: type) -> frozenset[str]:
    return frozenset(
        name for name, (section, field) in FIELDS.items() if _holds(section.model_fields[field].annotation, kind)
    )


SECRETS = _of_kind(SecretStr)
PATHS = _of_kind(Path)
NOT_FOR_AWS = PATHS | {name for name in FIELDS if name.startswith("DINAH_LOCAL_")} | {"DINAH_EVENTS_URL"}
