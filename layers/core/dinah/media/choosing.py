"""Settles which vision and speech model the settings mean, without loading either."""

from importlib.util import find_spec
from urllib.parse import urlsplit

from dinah.domain.errors import SettingsError
from dinah.domain.settings import EMBEDDED, OFF, Settings

_HOSTED_WHISPER = "whisper-1"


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


def speech_model(settings: Settings) -> str:
    """A name at the speech endpoint or else the main one, EMBEDDED or OFF."""
    runs_here = not settings.of_a_stack and _installed("ctranslate2") and _installed("av")
    name = settings.speech_model or _usual_speech_model(settings, runs_here=runs_here)
    if name == EMBEDDED and not runs_here:
        raise _not_on_lambda("DINAH_SPEECH_MODEL", settings.local_speech_model)
    if name not in (EMBEDDED, OFF) and not (settings.has_endpoint or has_speech_endpoint(settings)):
        raise SettingsError("DINAH_SPEECH_MODEL has no endpoint: set DINAH_SPEECH_BASE_URL.")
    return name


def has_speech_endpoint(settings: Settings) -> bool:
    return settings.speech_base_url is not None or settings.speech_api_key is not None


def _usual_speech_model(settings: Settings, *, runs_here: bool) -> str:
    base_url = settings.openai_base_url
    is_openai = settings.has_endpoint and (not base_url or urlsplit(base_url).hostname == "api.openai.com")
    if is_openai or has_speech_endpoint(settings):
        return _HOSTED_WHISPER
    if runs_here:  # most chat endpoints offer no transcription
        return EMBEDDED
    return _HOSTED_WHISPER if settings.has_endpoint else OFF


def _installed(module: str) -> bool:
    return find_spec(module) is not None


def _not_on_lambda(setting: str, model: str) -> SettingsError:
    return SettingsError(
        f"{setting}: the embedded model ({model}) does not run on Lambda. Name a model at the endpoint, or {OFF}."
    )
