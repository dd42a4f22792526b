"""Turns a picture into a description."""

import base64
from functools import cached_property
from typing import TYPE_CHECKING

from dinah.domain.clock import Deadline
from dinah.domain.errors import Refused
from dinah.domain.files import PromptFolders
from dinah.domain.messages import fill
from dinah.domain.settings import EMBEDDED, OFF, Settings
from dinah.llm.caller import Caller
from dinah.llm.choosing import main_endpoint, options_for
from dinah.media.choosing import vision_model
from dinah.media.limits import MAX_ABOUT_CHARACTERS
from dinah.media.loading import Loader

if TYPE_CHECKING:
    from dinah.llm.embedded.vision import EmbeddedVision
    from dinah.llm.endpoint_chat import EndpointChat


class Sight:
    def __init__(self, settings: Settings, caller: Caller, folders: PromptFolders) -> None:
        self._settings = settings
        self._caller = caller
        self._texts = folders.table("tasks", "vision.toml")
        self._name = vision_model(settings)
        self._embedded = Loader(self._load_embedded)

    def describe(self, data: bytes, format_name: str, about: str, deadline: Deadline) -> str:
        """Raises Refused or ModelError."""
        if self._name == OFF:
            raise Refused("media.pictures_off")
        from dinah.media.pictures import small_jpeg

        jpeg = small_jpeg(data, format_name)
        if self._name == EMBEDDED:
            return self._ask_embedded(jpeg, deadline)
        return self._ask_hosted(jpeg, about.strip()[:MAX_ABOUT_CHARACTERS], deadline)

    def _ask_embedded(self, jpeg: bytes, deadline: Deadline) -> str:
        question = self._texts["embedded.question"]  # given their message, it would answer that instead
        models = [self._embedded.get(deadline)]
        return self._caller.call("vision", models, lambda model, limit: model.describe(jpeg, question, limit), deadline)

    def _ask_hosted(self, jpeg: bytes, about: str, deadline: Deadline) -> str:
        question = self._texts["hosted.question"]
        if about:
            question += "\n\n" + fill(self._texts["hosted.about"], about=about)
        url = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
        content = [{"type": "text", "text": question}, {"type": "image_url", "image_url": {"url": url}}]
        messages = [{"role": "user", "content": content}]
        return self._caller.call("vision", [self._hosted], lambda model, limit: model.send(messages, limit), deadline)

    @cached_property
    def _hosted(self) -> "EndpointChat":
        from dinah.llm.endpoint_chat import EndpointChat

        return EndpointChat(main_endpoint(self._settings), self._name, options_for(self._name, self._settings))

    def _load_embedded(self) -> "EmbeddedVision":
        from dinah.llm.embedded.vision import EmbeddedVision

        return EmbeddedVision(self._settings.local_vision_model, self._settings.model_cache)
