"""A speech model at an OpenAI-compatible endpoint."""

from typing import Any

from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, ModelFailure
from dinah.llm.chat_api import read_usage
from dinah.llm.endpoint import Endpoint
from dinah.llm.model import Completion
from dinah.llm.providers import TRANSCRIBES_WITHOUT_SEGMENTS
from dinah.llm.transcripts import is_invented


class EndpointSpeech:
    def __init__(self, endpoint: Endpoint, name: str) -> None:
        self.name = name
        self._endpoint = endpoint
        self._refuses_verbose = bool(TRANSCRIBES_WITHOUT_SEGMENTS.search(name))

    def transcribe(self, audio: bytes, extension: str, deadline: Deadline) -> Completion:
        """One attempt. The text is empty when nobody speaks. Raises ModelError."""
        # Only `verbose_json` tells silence from speech, but not every model offers it.
        if not self._refuses_verbose:
            try:
                return self._request(audio, extension, "verbose_json", deadline)
            except ModelError as error:
                if error.failure is not ModelFailure.BAD_REQUEST:
                    raise
        completion = self._request(audio, extension, "json", deadline)
        self._refuses_verbose = True  # only now is it clear that the file was not at fault
        return completion

    def _request(self, audio: bytes, extension: str, answer_format: str, deadline: Deadline) -> Completion:
        media_type = {"mp3": "audio/mpeg", "m4a": "audio/mp4"}.get(extension, f"audio/{extension}")
        request: dict[str, Any] = {
            "model": self.name,
            "file": (f"sound.{extension}", audio, media_type),
            "response_format": answer_format,
        }
        body = self._endpoint.request(lambda api: api.audio.transcriptions.create(**request), deadline)
        try:
            return Completion(_spoken(body).strip(), read_usage(body))
        except (AttributeError, LookupError, TypeError, ValueError):
            raise ModelError(ModelFailure.BROKEN) from None


def _spoken(body: dict[str, Any]) -> str:
    segments = body.get("segments") or []
    kept = [
        segment
        for segment in segments
        if not is_invented(segment.get("no_speech_prob") or 0, segment.get("avg_logprob") or 0)
    ]
    text: str = body["text"] if len(kept) == len(segments) else "".join(each["text"] for each in kept)
    return text
