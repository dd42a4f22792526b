"""Holds a turn to its culture."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from dinah.conversation.enforcement.honorifics import Speaker
from dinah.conversation.enforcement.inspector import Breach, Inspector
from dinah.conversation.prompting.quoting import NO_NOTE_MARKS, quoted
from dinah.conversation.shaping import unwrapped
from dinah.conversation.state import Context, State, Update, ready
from dinah.conversation.thinking import speech
from dinah.domain.errors import ModelError, StoreError, loggable
from dinah.domain.files import PromptFolders
from dinah.domain.messages import fill
from dinah.llm.caller import Answer
from dinah.llm.prompt import Prompt
from dinah.personas.culture.culture import InForce
from dinah.personas.culture.tally import count_failures

log = logging.getLogger(__name__)

_HELPLINES = "findahelpline.com"
_SERVER_SHARE = 0.2  # of the context budget, so that a server's rules can't leave a small model no room
_EXCHANGES_SEARCHED_FOR_NAMES = 10


@dataclass(frozen=True)
class Rewritten(Answer):
    first_draft: str = ""


def guidelines(context: Context) -> str:
    """The part of the system message that the rules make. It changes only when they do."""
    rules = _in_force(context)
    if not (rules.deployment or rules.server):
        return ""
    words, model = _words(context.services.folders), context.services.models().reply[0]
    parts = [fill(words["rule"], name=rule.name, content=rule.content) for rule in rules.deployment]
    own, room = [], model.context_tokens * _SERVER_SHARE - model.count_tokens(words["server"])
    for rule in rules.server:
        # One quoted line, so that it can pass neither for a heading nor for a note.
        text = fill(words["rule"], name=rule.name, content="> " + " ".join(rule.content.split()))
        if (size := model.count_tokens(text)) <= room:
            own.append(text.translate(NO_NOTE_MARKS))
            room -= size
    return "\n\n".join([words["heading"], *parts, *([words["server"], *own] if own else [])])


def enforce(state: State, context: Context) -> Update:
    """Asks once for a rewrite of what code cannot mend. The mending comes last, when the reply is shaped."""
    services, answer, checks = context.services, ready(state.answer), inspector(state, context)

    def faults(text: str) -> list[Breach]:
        return [each for each in checks.breaches(unwrapped(text)) if each.needs_rewrite]

    # A tool's exact words are not the model's to change, and no rule may talk it out of saying that it is an AI.
    if answer.fitted is None or ready(state.plan).doubts_humanity or not (found := faults(answer.text)):
        return {}
    try:
        prompts = _rewriting(state, context, found)
        second = services.caller.chat("rewrite", services.models().reply, prompts, context.deadline)
    except ModelError as error:
        log.warning("reply not rewritten", extra=loggable(error))
        return {}
    text = speech(second.text, state, context)
    if not text or len(faults(text)) >= len(found):
        return {}
    return {"answer": Rewritten(text, second.model, second.fitted, first_draft=answer.text)}


def inspector(state: State, context: Context) -> Inspector:
    """It has no checks for a reply to someone in crisis."""
    request, rules, window = context.request, _in_force(context), ready(state.situation).window
    recent = window[-_EXCHANGES_SEARCHED_FOR_NAMES:]
    names = {request.origin.name or request.user, *(each.name for each in recent if each.name)}
    speaker = Speaker(state.own_words, [each.text for each in recent], sorted(names))
    binding = [] if is_crisis(state, context) else [*rules.deployment, *rules.server]
    return Inspector(binding, speaker, state.language, context.services.lexicon.language_of)


def has_server_rules(context: Context) -> bool:
    return bool(_in_force(context).server)


def names_helplines(text: str) -> bool:
    """A second net: a capable model notices hints that word lists miss, and is told to name this site when it does."""
    return _HELPLINES in text.lower()


def is_crisis(state: State, context: Context) -> bool:
    """The model's naming the site shows nothing if the person named it first, unless they sound distressed."""
    plan, window = ready(state.plan), ready(state.situation).window
    own_words = [state.own_words, *(each.own_words for each in window if each.author == context.request.user)]
    is_echo = not plan.choice.distress and any(map(names_helplines, own_words))
    return plan.crisis or (names_helplines(ready(state.answer).text) and not is_echo)


def count(breaches: Sequence[Breach], context: Context) -> None:
    """A server's rule is counted without its name, which is an admin's text."""
    own = {rule.key for rule in _in_force(context).server}
    failures = [("" if each.rule.key in own else each.rule.name, each.kind) for each in breaches if not each.doubtful]
    if failures:
        log.warning("rules not kept", extra={"checks": failures})
        try:
            count_failures(context.services.store, context.services.clock, failures)
        except StoreError as error:
            log.warning("failed checks not counted", extra=loggable(error))


def _in_force(context: Context) -> InForce:
    return context.services.culture.for_turn(context.request.event_id, context.persona.id, context.request.server)


def _rewriting(state: State, context: Context, breaches: Sequence[Breach]) -> list[Prompt]:
    """The turn's own prompt with one more note. The tiny form takes no notes, so there it is a second draw."""
    words = _words(context.services.folders)
    faults = dict.fromkeys(fill(words[f"rewrite.{each.kind}"], words=quoted(each.words)) for each in breaches)
    request = fill(words["rewrite.note"], draft=ready(state.answer).text, faults="\n".join(faults))
    findings = context.services.composer.findings([each.text for each in state.results]) if state.steps else ""
    note = f"{findings}\n⟦{request.translate(NO_NOTE_MARKS)}⟧".strip()
    return [
        prompt if prompt.form == "tiny" else replace(prompt, tools=(), note=f"{prompt.note}\n{note}")
        for prompt in state.prompts
    ]


@lru_cache(maxsize=8)
def _words(folders: PromptFolders) -> dict[str, str]:
    return folders.table("tasks", "culture.toml")
