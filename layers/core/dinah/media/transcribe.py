"""Turns a sound into a transcript."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, ModelFailure, Refused
from dinah.core.settings import EMBEDDED, OFF, Settings
from dinah.llm.caller import Caller
from dinah.llm.capabilities import Capability
from dinah.llm.chat_models import main_endpoint
from dinah.llm.model import Completion
from dinah.llm.transcripts import has_speech
from dinah.media.loader import Loader
from dinah.media.model_choice import has_speech_endpoint, speech_models

if TYPE_CHECKING:
    from dinah.llm.embedded.speech import EmbeddedSpeech
    from dinah.llm.endpoint_speech import EndpointSpeech


class Transcriber:
    def __init__(self, settings: Settings, caller: Caller) -> None:
        self._settings = settings
        self._caller = caller
        self._names = speech_models(settings)
        self._embedded = Loader(self._load_embedded)

    def transcribe(self, data: bytes, format_name: str, deadline: Deadline) -> str:
        """Raises Refused or ModelError."""
        if OFF in self._names:
            raise Refused("media.sound_off")
        from dinah.media.sounds import check_sound

        check_sound(data, format_name)
        if EMBEDDED in self._names:
            text = self._ask_embedded(data, deadline)
        else:
            text = self._ask_hosted(data, format_name, deadline)
        if not has_speech(text):
            raise Refused("media.no_speech")
        return text

    def _ask_embedded(self, data: bytes, deadline: Deadline) -> str:
        embedded = self._embedded.get(deadline)
        return self._caller.call(
            "speech", embedded, lambda model, limit: _never_empty(model.transcribe(data, limit)), deadline
        )

    def _ask_hosted(self, data: bytes, format_name: str, deadline: Deadline) -> str:
        def attempt(model: "EndpointSpeech", limit: Deadline) -> Completion:
            return _never_empty(model.transcribe(data, format_name, limit))

        errors: list[ModelError] = []
        for model in (tried := self._hosted):
            try:
                text = self._caller.call("speech", model, attempt, deadline)
            except ModelError as error:
                errors.append(error)
                if error.failure is not ModelFailure.UNKNOWN_MODEL:
                    break
            else:
                self._hosted = [model, *(each for each in tried if each is not model)]
                return text
        if not errors[-1].failure.is_lasting:
            raise errors[-1]
        self._caller.missing_capabilities.note(Capability.SPEECH, tried[0].name, errors[-1].summary)
        raise Refused("media.hearing_broken")

    @cached_property
    def _hosted(self) -> list["EndpointSpeech"]:
        """The one that answered last comes first."""
        from dinah.llm.endpoint import Endpoint
        from dinah.llm.endpoint_speech import EndpointSpeech

        settings = self._settings
        is_apart = has_speech_endpoint(settings)
        endpoint = Endpoint(settings.speech_base_url, settings.speech_api_key) if is_apart else main_endpoint(settings)
        return [EndpointSpeech(endpoint, name) for name in self._names]

    def _load_embedded(self) -> "EmbeddedSpeech":
        from dinah.llm.embedded.speech import EmbeddedSpeech

        return EmbeddedSpeech(self._settings.local_speech_model, self._settings.model_cache)


def _never_empty(completion: Completion) -> Completion:
    """The caller takes an empty answer for a broken model, but for silence it is the right one."""
    return replace(completion, text=completion.text or "…")
