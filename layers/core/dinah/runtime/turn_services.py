"""Wires what a turn works with. It is apart from the engine, because a command needs none of its imports."""

from random import Random
from typing import TYPE_CHECKING, Any

from dinah.core.on_demand import OneByOne
from dinah.core.tools import Toolset
from dinah.turn.hooks import Deliberator, Reference, ReplyRules
from dinah.turn.prompt.composer import PromptComposer
from dinah.turn.services import Services
from dinah.turn.toolkit import Skills

if TYPE_CHECKING:
    from dinah.runtime.engine import Engine


def wire_turn(engine: "Engine[Any]", random: Random) -> Services:
    """Raises SettingsError."""
    only_if_named = {name for name, spec in engine.catalogue.specs.items() if spec.only_if_named}
    in_every_turn = {name: engine.features[name] for name in engine.features if name not in only_if_named}
    hooks = [hook for feature in in_every_turn.values() for hook in feature.hooks()]
    ready = {name: toolset for name, feature in in_every_turn.items() if (toolset := feature.toolset())}

    def toolset_of(name: str) -> Toolset:
        if found := ready.get(name) or engine.features[name].toolset():
            return found
        raise TypeError(f"The spec of {name} has only_if_named, and the feature has no toolset.")

    toolsets = OneByOne([name for name in engine.features if name in {*ready, *only_if_named}], toolset_of)
    return Services(
        settings=engine.settings,
        store=engine.store,
        clock=engine.clock,
        random=random,
        folders=engine.folders,
        messages=engine.messages,
        measure=engine.measure,
        tracer=engine.tracer,
        access=engine.access,
        budgets=engine.budgets,
        caller=engine.caller,
        models=engine.models,
        media=engine.media,
        transport=engine.transport,
        library=engine.library,
        memory=engine.memory,
        outbox=engine.outbox,
        composer=PromptComposer(engine.folders, engine.library),
        lexicon=engine.lexicon,
        styles=engine.styles,
        safety=engine.safety,
        skills=Skills(toolsets, engine.folders, engine.messages, only_if_named),
        rules=[hook for hook in hooks if isinstance(hook, ReplyRules)],
        reference=next((hook for hook in hooks if isinstance(hook, Reference)), None),
        deliberator=next((hook for hook in hooks if isinstance(hook, Deliberator)), None),
    )
