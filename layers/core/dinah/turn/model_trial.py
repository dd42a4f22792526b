"""Tries the chat models on the default persona's real prompt, with its tools. No turn is stored, and no tool is run."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, ModelFailure, SettingsError
from dinah.core.incoming import Incoming
from dinah.core.record_kinds import Owner, RecordKind
from dinah.core.turns import Turn
from dinah.llm.model import ChatModel, Message
from dinah.llm.prompt import Prompt
from dinah.turn.aside import split_aside
from dinah.turn.conversation import open_context

if TYPE_CHECKING:
    from dinah.turn.services import Services

# Written and deleted, to try the store beside the models.
SELF_TEST = RecordKind(Owner.DEPLOYMENT, "self_test", "{job}")
_REMEDIES = {
    ModelFailure.TIMEOUT: "did not answer in time. Try again, or raise DINAH_MODEL_TIMEOUT",
    ModelFailure.UNAVAILABLE: "could not be reached. Check {base_url}",
    ModelFailure.BUSY: "is over its rate limit, or overloaded. Try again in a minute",
    ModelFailure.KEY_REJECTED: "was refused its key. Check {key}",
    ModelFailure.NO_CREDIT: "has no credit left. Top it up with the provider",
    ModelFailure.UNKNOWN_MODEL: "was not found. Check its name, and {base_url}, which usually ends in /v1",
    ModelFailure.TOO_LONG: "refused even a short prompt as too long. Give it a context of 4,096 tokens or more",
    ModelFailure.REFUSED: "declined the persona's prompt. Check the persona's profile, or choose another model",
    ModelFailure.CUT_SHORT: "ran out of room for its answer. Raise `output_tokens` in DINAH_MODEL_OPTIONS",
}
_NO_KEY = "trial"  # an aside with any key is removed, and what it says is of no use here
_OTHER_REMEDY = "gave no usable answer. Check {base_url} and DINAH_MODEL_OPTIONS"


@dataclass(frozen=True)
class Tried:
    model: str
    reply: str


def try_models(services: "Services") -> list[Tried]:
    """The main model comes first. Raises SettingsError, which names the remedy."""
    settings, models = services.settings, services.models()
    prompts, tried = _prompts(services, _deadline(services)), []
    for model in dict.fromkeys([*models.reply, *models.small]):
        try:
            tried.append(Tried(model.name, split_aside(_reply(services, model, prompts), _NO_KEY)[0]))
        except ModelError as error:
            is_apart = model in models.reply[1:] and (settings.fallback_base_url or settings.fallback_api_key)
            prefix = "DINAH_FALLBACK" if is_apart else "OPENAI"
            remedy = _REMEDIES.get(error.failure, _OTHER_REMEDY)
            remedy = remedy.format(base_url=f"{prefix}_BASE_URL", key=f"{prefix}_API_KEY")
            raise SettingsError(f"The model {model.name} {remedy}. The failure: {error.summary}.") from None
    return tried


def rehearse(services: "Services") -> None:
    """Loads what a first turn would. With no time to spend, it asks no model. Raises SettingsError and StoreError."""
    from dinah.turn.graph import compiled_graph

    compiled_graph()
    services.models()
    _prompts(services, Deadline.after(0, services.clock))


def _prompts(services: "Services", deadline: Deadline) -> list[Prompt]:
    persona, words = services.library.persona(services.settings.persona), _words(services)
    turn = Turn(text=words["with_tools" if persona.file.skills else "text"], user="dinah-trial")
    from dinah.turn.graph import run_until_composed  # LangGraph is slow to import

    incoming = Incoming.from_turn(turn, persona.id, services.clock.now())
    return list(run_until_composed(open_context(services, incoming, deadline)).prompts)


def _reply(services: "Services", model: ChatModel, prompts: list[Prompt]) -> str:
    """If it calls a tool, it is also given a result: some providers refuse only that second request."""
    answer = services.caller.chat("trial", [model], prompts, _deadline(services))
    if not answer.tool_calls:
        return answer.text
    result = _words(services)["result"]
    steps = [
        Message("assistant", answer.text, wire=answer.wire),
        *(call.answered(result) for call in answer.tool_calls),
    ]
    return services.caller.chat(
        "trial", [model], [replace(each, steps=steps) for each in prompts], _deadline(services)
    ).text


def _deadline(services: "Services") -> Deadline:
    return Deadline.after(2 * services.settings.model_timeout, services.clock)  # a server may have to load the model


def _words(services: "Services") -> dict[str, str]:
    return services.folders.table("tasks", "trial.toml")
