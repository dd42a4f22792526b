"""Builds the chat models that the settings name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from dinah.core.clock import Deadline
from dinah.core.errors import SettingsError
from dinah.core.settings import EMBEDDED, ModelOptions, Settings
from dinah.llm.capabilities import MissingCapabilities
from dinah.llm.model import ChatModel
from dinah.llm.prompt import Prompt

if TYPE_CHECKING:
    from dinah.llm.endpoint import Endpoint


@dataclass(frozen=True)
class ChatModels:
    """Each list is in the order of asking: the chosen model, then the fallback."""

    reply: Sequence[ChatModel]
    small: Sequence[ChatModel]


@dataclass(frozen=True)
class SmallModel:
    ask: Callable[[str, Sequence[Prompt], Deadline], str]
    is_tiny: Callable[[], bool]


def choose_chat_models(settings: Settings, missing_capabilities: MissingCapabilities) -> ChatModels:
    @cache
    def model(name: str, *, own_endpoint: bool = False) -> ChatModel:
        if name == EMBEDDED:
            return _embedded(settings)
        from dinah.llm.endpoint import Endpoint  # the SDK takes most of a second to import
        from dinah.llm.endpoint_chat import EndpointChat

        endpoint = (
            Endpoint(settings.fallback_base_url, settings.fallback_api_key) if own_endpoint else main_endpoint(settings)
        )
        return EndpointChat(endpoint, name, options_for(name, settings), missing_capabilities)

    reply = (settings.has_endpoint and settings.model) or EMBEDDED
    small = (settings.has_endpoint and settings.small_model) or reply
    fallback = []
    if settings.fallback_model == EMBEDDED:
        fallback = [] if reply == EMBEDDED else [model(EMBEDDED)]
    elif settings.fallback_model:
        own_endpoint = bool(settings.fallback_base_url or settings.fallback_api_key)
        fallback = [model(settings.fallback_model, own_endpoint=own_endpoint)]
    return ChatModels(reply=[model(reply), *fallback], small=[model(small), *fallback])


def main_endpoint(settings: Settings) -> "Endpoint":
    from dinah.llm.endpoint import Endpoint

    return Endpoint(settings.openai_base_url, settings.openai_api_key)


def options_for(name: str, settings: Settings) -> ModelOptions:
    options = (settings.model_options or {}).get(name, ModelOptions())
    return options.model_copy(update={"context_tokens": options.context_tokens or settings.context_tokens})


def _embedded(settings: Settings) -> ChatModel:
    if settings.of_a_stack or find_spec("ctranslate2") is None:
        raise SettingsError(
            f"The embedded model ({settings.local_model}) does not run on Lambda. "
            "Set OPENAI_API_KEY or OPENAI_BASE_URL, and DINAH_MODEL."
        )
    from dinah.llm.embedded.chat import EmbeddedChat

    # As a fallback it keeps its own short budget: DINAH_CONTEXT_TOKENS is then meant for the endpoint.
    own_options = (settings.model_options or {}).get(EMBEDDED, ModelOptions())
    options = own_options if settings.has_endpoint else options_for(EMBEDDED, settings)
    return EmbeddedChat(settings.local_model, settings.model_cache, options)
