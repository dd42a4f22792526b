"""Turns a sound into a transcript."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from dinah.domain.clock import Deadline
from dinah.domain.errors import Refused
from dinah.domain.settings import EMBEDDED, OFF, Settings
from dinah.llm.caller import Caller
from dinah.llm.choosing import main_endpoint
from dinah.llm.model import Completion
from dinah.llm.transcripts import has_speech
from dinah.media.choosing import has_speech_endpoint, speech_model
from dinah.media.loading import Loader

if TYPE_CHECKING:
    from dinah.llm.embedded.speech import EmbeddedSpeech
    from dinah.llm.endpoint_speech import EndpointSpeech


class Hearing:
    def __init__(self, settings: Settings, caller: Caller) -> None:
        self._settings = settings
        self._caller = caller
        self._name = speech_model(settings)
        self._embedded = Loader(self._load_embedded)

    def transcribe(self, data: bytes, format_name: str, deadline: Deadline) -> str:
        """Raises Refused or ModelError."""
        if self._name == OFF:
            raise Refused("media.sound_off")
        from dinah.media.sounds import check_sound

        check_sound(data, format_name)
        if self._name == EMBEDDED:
            text = self._ask_embedded(data, deadline)
        else:
            text = self._ask_hosted(data, format_name, deadline)
        if not has_speech(text):
            raise Refused("media.no_speech")
        return text

    def _ask_embedded(self, data: bytes, deadline: Deadline) -> str:
        models = [self._embedded.get(deadline)]
        return self._caller.call(
            "speech", models, lambda model, limit: _never_empty(model.transcribe(data, limit)), deadline
        )

    def _ask_hosted(self, data: bytes, format_name: str, deadline: Deadline) -> str:
        return self._caller.call(
            "speech",
            [self._hosted],
            lambda model, limit: _never_empty(model.transcribe(data, format_name, limit)),
            deadline,
        )

    @cached_property
    def _hosted(self) -> "EndpointSpeech":
        from dinah.llm.endpoint import Endpoint
        from dinah.llm.endpoint_speech import EndpointSpeech

        settings = self._settings
        if has_speech_endpoint(settings):
            return EndpointSpeech(Endpoint(settings.speech_base_url, settings.speech_api_key), self._name)
        return EndpointSpeech(main_endpoint(settings), self._name)

    def _load_embedded(self) -> "EmbeddedSpeech":
        from dinah.llm.embedded.speech import EmbeddedSpeech

        return EmbeddedSpeech(self._settings.local_speech_model, self._settings.model_cache)


def _never_empty(completion: Completion) -> Completion:
    """The caller takes an empty answer for a broken model, but for silence it is the right one."""
    return replace(completion, text=completion.text or "…")
