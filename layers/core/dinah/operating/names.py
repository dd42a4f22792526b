"""What sort of thing each setting is, read off the settings' own types."""

from pathlib import Path
from typing import ClassVar, get_args

from pydantic import SecretStr

from dinah.domain.settings import Settings

PROMPTS, STORE, TOKEN = "DINAH_PROMPTS", "DINAH_STORE", "DISCORD_TOKEN"
KEY, BASE_URL, MODEL = "OPENAI_API_KEY", "OPENAI_BASE_URL", "DINAH_MODEL"
SETTINGS_VERSION = "SettingsVersion"  # a parameter that is setup's own
# Each address, with the key that is for it alone.
KEYS = {
    BASE_URL: KEY,
    "DINAH_FALLBACK_BASE_URL": "DINAH_FALLBACK_API_KEY",
    "DINAH_SPEECH_BASE_URL": "DINAH_SPEECH_API_KEY",
}

FIELDS = {str(field.alias): name for name, field in Settings.model_fields.items()}


class StackSettings(Settings):
    of_a_stack: ClassVar[bool] = True


def _holds(annotation: object, kind: type) -> bool:
    return annotation is kind or any(_holds(inner, kind) for inner in get_args(annotation))


def _of_kind(kind: type) -> frozenset[str]:
    return frozenset(name for name, field in FIELDS.items() if _holds(Settings.model_fields[field].annotation, kind))


SECRETS = _of_kind(SecretStr)
PATHS = _of_kind(Path)
NOT_FOR_AWS = PATHS | {name for name in FIELDS if name.startswith("DINAH_LOCAL_")} | {"DINAH_EVENTS_URL"}
