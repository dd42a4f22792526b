"""The steps that a deep turn adds to the graph."""

import logging
from copy import copy
from dataclasses import asdict, replace
from functools import partial

from dinah.conversation import thinking
from dinah.conversation.deep.allowance import Allowance, CappedCaller, CapReached, Share, output_tokens
from dinah.conversation.deep.keeping import tree_button, tree_record
from dinah.conversation.deep.search import Search
from dinah.conversation.deep.thinker import Thinker, in_time
from dinah.conversation.deep.tree import Tree
from dinah.conversation.deep.wording import Wording
from dinah.conversation.services import Services
from dinah.conversation.state import Context, State, Update, ready
from dinah.domain.errors import ModelError, ModelFailure, Refused, StoreError, loggable
from dinah.llm.caller import Answer
from dinah.storage.store import Put

log = logging.getLogger(__name__)

# Kept back from the tree, for the answer.
_ANSWER_TIME = 0.3
_ANSWER_CALLS = 6  # three attempts, the fallback, and two to correct or shorten it
_BRANCH_CONTEXT_TOKENS = 8000


def is_worth_deliberating(state: State, context: Context) -> bool:
    """A crisis is answered at once. And a tiny model is never asked about a tool's result, so it has nothing to add."""
    if not context.request.deep or context.risk:
        return False
    return not state.results or context.services.models().reply[0].follows_notes


def deliberate(state: State, context: Context) -> Update:
    services, allowance = context.services, Allowance()
    settings, started = services.settings, services.clock.monotonic()
    tree_share, whole = _shares(services)
    wording = Wording(services.folders.table("tasks", "deep.toml"), state.prompts, state.language)
    thinker = Thinker(
        services=services,
        caller=CappedCaller(services.caller, settings, allowance, tree_share),
        wording=wording,
        toolkit=context.toolkit,
        asker=context.asker(state),
    )
    search = Search(thinker, state.said, context.deadline.within(context.deadline.remaining * (1 - _ANSWER_TIME)))
    # The embedded model writes one thing at a time: a queue of branches would keep other people's turns waiting.
    branches = search.run(in_parallel=services.models().reply[0].follows_notes)
    stopped_by = next(iter(thinker.caps_met), None)
    tree = Tree(branches, stopped_by, allowance.calls, allowance.tokens, services.clock.monotonic() - started)

    # The caps hold for the rest of the turn too, whichever step calls a model.
    context.services = copy(services)
    context.services.caller = CappedCaller(services.caller, settings, allowance, whole)
    known = {result.text for result in state.results}
    found = {result.text: result for result in tree.results() if result.text not in known}
    prompts = wording.answer(tree.best, services.composer.findings(list(found)))
    return {"tree": tree, "prompts": prompts, "results": [*state.results, *found.values()]}


def conclude(state: State, context: Context) -> Update:
    """The persona writes the answer from the best path. If the model fails now, the path itself is the answer."""
    try:
        return in_time(partial(thinking.think, state, context), context.deadline)
    except ModelError as error:
        so_far = [each.thought for each in ready(state.tree).best] or [each.shown for each in state.results]
        if so_far and error.failure is not ModelFailure.REFUSED:
            return {"answer": Answer("\n\n".join(dict.fromkeys(so_far)), model="none")}
        if isinstance(error, CapReached):
            raise Refused("deep.no_room", setting=f"DINAH_DEEP_{error.cap.upper()}") from None
        raise


def attach_tree(state: State, context: Context) -> Update:
    """Adds the tree to the reply that was committed, before it is sent. The reply stands if this fails."""
    services, request = context.services, context.request
    tree, outgoing = ready(state.tree), ready(state.outgoing)
    saw_private = any(result.private for result in state.results)
    if saw_private and not request.scope.is_private:  # any thought or label may hold that result
        return {}
    language, reply = state.language or request.origin.locale, outgoing.reply
    cut_short = [services.messages.text(f"deep.stopped.{tree.stopped_by}", language)] if tree.stopped_by else []
    data = (reply.data or {}) | {"tree": tree.to_data()}
    outgoing = replace(outgoing, reply=replace(reply, data=data, notices=[*reply.notices, *cut_short]))
    records = []
    if request.origin.address and not saw_private:
        outgoing = replace(outgoing, buttons=[*outgoing.buttons, tree_button(request, services.messages, language)])
        records.append(tree_record(tree, request, services.clock))
    try:
        if (entry := services.outbox.find(request.event_id)) and entry.outgoing.reply.messages == reply.messages:
            records = [replace(each, expires_at=entry.record.expires_at) for each in records]  # sooner, with memory off
            records.append(replace(entry.record, data=entry.record.data | {"outgoing": asdict(outgoing)}))
            services.store.write(ready(state.situation).account.unchanged, *map(Put, records))
    except StoreError as error:
        log.warning("tree not kept", extra=loggable(error))
    return {"outgoing": outgoing}


def _shares(services: Services) -> tuple[Share, Share]:
    """The tree's, and the whole turn's. The tree leaves room for the largest prompt and the longest answer."""
    settings, model = services.settings, services.models().reply[0]
    context_tokens = min(model.context_tokens, settings.deep_tokens // 2)
    whole = Share(settings.deep_calls, settings.deep_tokens, context_tokens)
    answer_tokens = context_tokens + 2 * output_tokens(model, settings)
    return Share(whole.calls - _ANSWER_CALLS, whole.tokens - answer_tokens, _BRANCH_CONTEXT_TOKENS), whole
