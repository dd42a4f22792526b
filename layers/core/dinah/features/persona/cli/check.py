"""`dinah persona check`"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import typer

from dinah.core.clock import Deadline
from dinah.core.errors import SettingsError
from dinah.core.messages import Messages
from dinah.core.settings import EMBEDDED, Settings
from dinah.llm.chat_models import options_for
from dinah.llm.model import Completion, Message, Steering, estimate_tokens
from dinah.llm.prompt import Prompt, fit
from dinah.personas.macros import unknown_macros
from dinah.personas.persona import Persona
from dinah.runtime.local import LocalEngine

_MACROS_SHOWN = 5


@dataclass(frozen=True)
class _Budget:
    """Stands for the model in use while a prompt is fitted, so that nothing is downloaded or called."""

    name: str
    context_tokens: int
    follows_notes: bool
    calls_tools: bool = False
    is_on_one_machine = False

    def count_tokens(self, text: str) -> int:
        return estimate_tokens(text)

    def complete(self, messages: Sequence[Message], deadline: Deadline, steering: Steering) -> Completion:
        raise NotImplementedError


def check_personas(engine: LocalEngine, name: str | None) -> bool:
    """Whether all of them can be used."""
    budget, all_well = _budget(engine.settings), True
    for persona_id in [name] if name else engine.library.persona_ids():
        try:
            persona = engine.library.persona(persona_id)
            engine.services.skills.check(persona.file.skills)
            rules = [text for each in engine.services.rules for text in each.in_files(persona.id)]
            for line in _report(persona, rules, budget, engine.messages):
                typer.echo(line)
            for path in engine.library.unread_files(persona.id):
                typer.echo("  " + engine.messages.text("operator.cards.check.unread", path=path))
        except SettingsError as error:
            typer.echo(f"dinah: {persona_id}: {error}", err=True)
            all_well = False
    return all_well


def _budget(settings: Settings) -> _Budget:
    name = (settings.has_endpoint and settings.model) or EMBEDDED
    chosen = options_for(name, settings).context_tokens
    if name == EMBEDDED:
        from dinah.llm.embedded import chat

        return _Budget(settings.local_model, chosen or chat.DEFAULT_CONTEXT_TOKENS, follows_notes=False)
    from dinah.llm import endpoint_chat

    return _Budget(name, chosen or endpoint_chat.DEFAULT_CONTEXT_TOKENS, follows_notes=True)


def _report(persona: Persona, rules: Sequence[str], budget: _Budget, messages: Messages) -> Iterator[str]:
    def line(key: str, /, **values: object) -> str:
        return messages.text(f"operator.cards.check.{key}", **values)

    greetings = (*persona.greetings, *persona.channel_greetings)
    counts = {"days": len(persona.story), "greetings": len(greetings), "lore": len(persona.lore), "rules": len(rules)}
    yield line("heading", id=persona.id, name=persona.name, kind=persona.file.kind, **counts)
    yield "  " + line("budget", model=budget.name, tokens=f"{budget.context_tokens:,}")
    ruled = "".join(f"\n\n{rule}" for rule in rules)
    full = Prompt(system=persona.profile.full + ruled, text="")
    short = Prompt(form="short", system=persona.profile.short + ruled, examples=persona.file.examples, text="")
    forms = [full, replace(short, limits=persona.limits), replace(short, form="tiny")]
    for form in forms:
        size = fit([form], replace(budget, context_tokens=10**9, follows_notes=True)).tokens
        yield "  " + line(form.form, tokens=f"{size:>6,}", share=f"{size / budget.context_tokens:>5.0%}")
    texts = [persona.profile.full, persona.profile.short, persona.reminder, *greetings]
    texts += [each.text for each in persona.lore] + [day.wording.full for day in persona.story]
    if unknown := sorted({macro for text in texts for macro in unknown_macros(text)}):
        yield "  " + line("macros", macros=", ".join(unknown[:_MACROS_SHOWN]))
    if count := sum(estimate_tokens(each.text) > persona.file.lore.budget for each in persona.lore):
        yield "  " + line("oversized_lore", count=count, budget=persona.file.lore.budget)
    yield "  " + line("in_use", form=fit(forms, budget).prompt.form)
