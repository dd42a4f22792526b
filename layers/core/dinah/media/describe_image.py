"""Turns a picture into a description."""

import base64
from functools import cached_property
from typing import TYPE_CHECKING

from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, ModelFailure, Refused
from dinah.core.messages import fill
from dinah.core.prompt_folders import PromptFolders
from dinah.core.settings import EMBEDDED, OFF, Settings
from dinah.llm.caller import Caller
from dinah.llm.capabilities import Capability
from dinah.llm.chat_models import main_endpoint, options_for
from dinah.media.limits import MAX_ABOUT_CHARACTERS
from dinah.media.loader import Loader
from dinah.media.model_choice import vision_model

if TYPE_CHECKING:
    from dinah.llm.embedded.vision import EmbeddedVision
    from dinah.llm.endpoint_chat import EndpointChat


class ImageDescriber:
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
        embedded = self._embedded.get(deadline)
        return self._caller.call(
            "vision", embedded, lambda model, limit: model.describe(jpeg, question, limit), deadline
        )

    def _ask_hosted(self, jpeg: bytes, about: str, deadline: Deadline) -> str:
        question = self._texts["hosted.question"]
        if about:
            question += "\n\n" + fill(self._texts["hosted.about"], about=about)
        url = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
        try:
            return self._caller.call(
                "vision", self._hosted, lambda model, limit: model.look(question, url, limit), deadline
            )
        except ModelError as error:
            # The picture is a small JPEG of our own making, so a bad request is no fault of the file's.
            is_blind = error.failure in (ModelFailure.UNSUPPORTED, ModelFailure.BAD_REQUEST)
            if not (is_blind or error.failure.is_lasting):
                raise
            self._caller.missing_capabilities.note(Capability.PICTURES, self._name, error.summary)
            raise Refused("media.cannot_see" if is_blind else "media.sight_broken") from None

    @cached_property
    def _hosted(self) -> "EndpointChat":
        from dinah.llm.endpoint_chat import EndpointChat

        options = options_for(self._name, self._settings)
        return EndpointChat(main_endpoint(self._settings), self._name, options, self._caller.missing_capabilities)

    def _load_embedded(self) -> "EmbeddedVision":
        from dinah.llm.embedded.vision import EmbeddedVision

        return EmbeddedVision(self._settings.local_vision_model, self._settings.model_cache)
