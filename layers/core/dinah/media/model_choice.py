"""Settles which vision and speech model the settings mean, without loading either."""

from collections.abc import Sequence
from importlib.util import find_spec

from dinah.core.errors import SettingsError
from dinah.core.settings import EMBEDDED, OFF, Settings
from dinah.llm.providers import OPENAI, TRANSCRIBERS_TO_TRY, provider_at


def vision_model(settings: Settings) -> str:
    """A name at the endpoint, EMBEDDED or OFF."""
    runs_here = not settings.of_a_stack and _installed("ctranslate2")  # it needs what comes with that
    usual = (settings.has_endpoint and settings.model) or (EMBEDDED if runs_here else OFF)
    name = settings.vision_model or usual
    if name == EMBEDDED and not runs_here:
        raise _not_on_lambda("DINAH_VISION_MODEL", settings.local_vision_model)
    if name not in (EMBEDDED, OFF) and not settings.has_endpoint:
        raise SettingsError("DINAH_VISION_MODEL has no endpoint: set OPENAI_BASE_URL or OPENAI_API_KEY.")
    return name


def speech_models(settings: Settings) -> Sequence[str]:
    """Names to try in turn at the speech endpoint or else the main one, or only EMBEDDED, or only OFF."""
    runs_here = not settings.of_a_stack and _installed("ctranslate2") and _installed("av")
    if not (name := settings.speech_model):
        return _usual_speech_models(settings, runs_here=runs_here)
    if name == EMBEDDED and not runs_here:
        raise _not_on_lambda("DINAH_SPEECH_MODEL", settings.local_speech_model)
    if name not in (EMBEDDED, OFF) and not (settings.has_endpoint or has_speech_endpoint(settings)):
        raise SettingsError("DINAH_SPEECH_MODEL has no endpoint: set DINAH_SPEECH_BASE_URL.")
    return [name]


def has_speech_endpoint(settings: Settings) -> bool:
    return settings.speech_base_url is not None or settings.speech_api_key is not None


def _usual_speech_models(settings: Settings, *, runs_here: bool) -> Sequence[str]:
    is_apart = has_speech_endpoint(settings)
    provider = provider_at(settings.speech_base_url if is_apart else settings.openai_base_url)
    # Most chat endpoints offer no transcription.
    if is_apart or (settings.has_endpoint and (provider is OPENAI or not runs_here)):
        return [provider.transcriber] if provider.transcriber else TRANSCRIBERS_TO_TRY
    return [EMBEDDED if runs_here else OFF]


def _installed(module: str) -> bool:
    return find_spec(module) is not None


def _not_on_lambda(setting: str, model: str) -> SettingsError:
    return SettingsError(
        f"{setting}: the embedded model ({model}) does not run on Lambda. Name a model at the endpoint, or {OFF}."
    )
