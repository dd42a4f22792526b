"""Holds a turn to its culture."""

import logging
from collections.abc import Sequence
from functools import lru_cache

from dinah.conversation.enforcement.honorifics import Speaker
from dinah.conversation.enforcement.inspector import Breach, Inspector
from dinah.conversation.prompting.quoting import NO_NOTE_MARKS
from dinah.conversation.state import Context, ready
from dinah.conversation.understanding import Understanding
from dinah.domain.errors import StoreError, loggable
from dinah.domain.files import PromptFolders
from dinah.domain.messages import fill
from dinah.personas.culture.culture import InForce
from dinah.personas.culture.tally import count_failures

log = logging.getLogger(__name__)

_SERVER_SHARE = 0.2  # of the context budget, so that a server's rules can't leave a small model no room
_EXCHANGES_SEARCHED_FOR_NAMES = 10


def guidelines(context: Context) -> str:
    """The part of the system message that the rules make. It changes only when they do."""
    rules = _in_force(context)
    if not (rules.deployment or rules.server):
        return ""
    texts, model = words(context.services.folders), context.services.models().reply[0]
    parts = [fill(texts["rule"], name=rule.name, content=rule.content) for rule in rules.deployment]
    own, room = [], model.context_tokens * _SERVER_SHARE - model.count_tokens(texts["server"])
    for rule in rules.server:
        # One quoted line, so that it can pass neither for a heading nor for a note.
        text = fill(texts["rule"], name=rule.name, content="> " + " ".join(rule.content.split()))
        if (size := model.count_tokens(text)) <= room:
            own.append(text.translate(NO_NOTE_MARKS))
            room -= size
    return "\n\n".join([texts["heading"], *parts, *([texts["server"], *own] if own else [])])


def inspector(understanding: Understanding, *, server: bool = True, deployment: bool = True) -> Inspector:
    """It has no checks for a reply to someone in crisis."""
    state, context = understanding.state, understanding.context
    request, rules, window = context.request, _in_force(context), ready(state.situation).window
    recent = window[-_EXCHANGES_SEARCHED_FOR_NAMES:]
    names = {request.origin.name or request.user, *(each.name for each in recent if each.name)}
    speaker = Speaker(state.own_words, [each.text for each in recent], sorted(names))
    binding = [*(rules.deployment if deployment else ()), *(rules.server if server else ())]
    return Inspector(
        [] if understanding.is_crisis else binding,
        speaker,
        state.language,
        context.services.lexicon.language_of,
        formal=understanding.is_formal,
        may_ask=understanding.may_ask,
    )


def has_server_rules(context: Context) -> bool:
    return bool(_in_force(context).server)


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


@lru_cache(maxsize=8)
def words(folders: PromptFolders) -> dict[str, str]:
    return folders.table("tasks", "culture.toml")
