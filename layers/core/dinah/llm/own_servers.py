"""Asks Ollama or llama.cpp what a model can take, because they drop the rest of a request without an error."""

from dataclasses import dataclass

from dinah.core.clock import Deadline
from dinah.llm.endpoint import Endpoint

_SECONDS = 2.0


@dataclass(frozen=True)
class Abilities:
    context_tokens: int | None = None
    tools: bool = True
    pictures: bool = True


def ask_abilities(endpoint: Endpoint, model: str, deadline: Deadline) -> Abilities | None:
    """None at any other server. Raises ModelError."""
    try:
        if "version" in endpoint.ask_server("/api/version", deadline.within(_SECONDS)):
            return _of_ollama(endpoint, model, deadline)
        return _of_llama_cpp(endpoint, deadline)
    except (AttributeError, LookupError, TypeError, ValueError):
        return None


def _of_ollama(endpoint: Endpoint, model: str, deadline: Deadline) -> Abilities:
    shown = endpoint.ask_server("/api/show", deadline, {"model": model})
    if not shown:
        return Abilities()  # the chat call will say what is wrong
    # The context is known only of a model that is loaded, and an empty prompt loads it.
    endpoint.ask_server("/api/generate", deadline, {"model": model, "stream": False})
    loaded = endpoint.ask_server("/api/ps", deadline).get("models") or []
    names = (model.lower(), f"{model.lower()}:latest")
    size = next((each.get("context_length") for each in loaded if each["name"].lower() in names), None)
    can = shown.get("capabilities") or ["tools", "vision"]
    return Abilities(int(size or 0) or None, "tools" in can, "vision" in can)


def _of_llama_cpp(endpoint: Endpoint, deadline: Deadline) -> Abilities:
    found = endpoint.ask_server("/props", deadline.within(_SECONDS))
    return Abilities(
        int(found["default_generation_settings"]["n_ctx"]) or None,
        found.get("chat_template_caps", {}).get("supports_tools", True),
    )
