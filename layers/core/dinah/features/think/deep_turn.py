"""One deep turn: it searches a tree of thoughts, and the persona answers from the best path."""

import logging
from dataclasses import replace
from functools import partial

from dinah.core.errors import ModelError, ModelFailure, Refused, StoreError, loggable
from dinah.core.feature import FeatureContext
from dinah.core.outgoing import Button, Outgoing
from dinah.core.settings import Settings
from dinah.core.store import Put
from dinah.features.think.allowance import Allowance, CappedCaller, CapReached, Share, output_tokens
from dinah.features.think.outline import outline, tree_record
from dinah.features.think.search import Search
from dinah.features.think.settings import ThinkSettings
from dinah.features.think.spec import TREE
from dinah.features.think.thinker import Thinker, in_time
from dinah.features.think.tree import Tree
from dinah.features.think.tree_prompts import TreePrompts
from dinah.llm.caller import Answer, Caller
from dinah.llm.model import ChatModel
from dinah.turn.hooks import Deliberation
from dinah.turn.state import AfterCompose, AfterShape, Context, State
from dinah.turn.steps.think import think

log = logging.getLogger(__name__)

# Kept back from the tree, for the answer.
_ANSWER_TIME = 0.3
_ANSWER_CALLS = 6  # three attempts, the fallback, and two to correct or shorten it
_BRANCH_CONTEXT_TOKENS = 8000


class DeepTurn(Deliberation):
    def __init__(self, feature: FeatureContext, caller: Caller) -> None:
        self._feature = feature
        self._caller = caller
        self.tree: Tree | None = None

    @property
    def caller(self) -> Caller:
        return self._caller

    def answer(self, state: AfterCompose, context: Context) -> State:
        # A crisis is answered at once. And a tiny model is never asked about a tool's result, so it has nothing to add.
        if context.risk or (state.results and not context.services.models().reply[0].follows_notes):
            return {}
        prompts = TreePrompts(self._feature.folders.table("tasks", "deep.toml"), state.prompts, state.language)
        tree = self.tree = self._search(prompts, state, context)
        known = {result.text for result in state.results}
        found = {result.text: result for result in tree.results() if result.text not in known}
        findings = context.services.composer.findings(list(found))
        forms = prompts.answer(tree.best, findings, context.toolkit(state).only(acting=True).schemas)
        state = replace(state, prompts=forms, results=[*state.results, *found.values()])
        return State(prompts=state.prompts, results=state.results) | _concluded(tree, state, context)

    def attach(self, outgoing: Outgoing, state: AfterShape, context: Context) -> Outgoing:
        """The reply stands if this fails."""
        incoming, tree, saw_private = context.incoming, self.tree, state.has_private_result
        if tree is None or (saw_private and not incoming.scope.is_private):  # any thought or label may hold that result
            return outgoing
        if state.aside.reply == "hint" or any(each.withheld for each in state.results):  # or hold the answer
            self.tree = None
            return outgoing
        say, reply = self._feature.messages.under("deep", context.locale(state)), outgoing.reply
        notices = [*reply.notices, *([say(f"stopped.{tree.stopped_by}")] if tree.stopped_by else [])]
        outgoing = replace(
            outgoing, reply=replace(reply, data=(reply.data or {}) | {"tree": tree.to_data()}, notices=notices)
        )
        records = []
        if incoming.address and not saw_private:
            button = Button(say("button"), TREE.name, {"of": incoming.user, "id": incoming.event_id})
            outgoing = replace(outgoing, buttons=[*outgoing.buttons, button])
            records.append(tree_record(tree, incoming))
        try:
            entry = context.services.outbox.find(incoming.event_id)
            if entry and entry.outgoing.reply.messages == reply.messages:
                records = [replace(each, expires_at=entry.record.expires_at) for each in records]
                records.append(replace(entry.record, data=entry.record.data | {"outgoing": outgoing.to_dict()}))
                self._feature.store.write(state.situation.account.unchanged, *map(Put, records))
        except StoreError as error:
            log.warning("tree not kept", extra=loggable(error))
        return outgoing

    def outline(self, *, thoughts: bool) -> str:
        return outline(self.tree.to_data(), self._feature.messages, thoughts=thoughts) if self.tree else ""

    def _search(self, prompts: TreePrompts, state: AfterCompose, context: Context) -> Tree:
        services, allowance, settings = context.services, Allowance(), self._feature.settings
        model, started = services.models().reply[0], services.clock.monotonic()
        tree_share, whole = _shares(settings, model)
        thinker = Thinker(
            services=services,
            caller=CappedCaller(services.caller, settings, allowance, tree_share),
            prompts=prompts,
            toolkit=context.toolkit(state).only(acting=False),
        )

        def report(done: int, total: int) -> None:
            key = "deep.exploring" if done < total else "deep.writing"
            context.progress(self._feature.text(context.incoming, key, done=done, total=total))

        deadline = context.deadline.within(context.deadline.remaining * (1 - _ANSWER_TIME))
        # The embedded model writes one thing at a time: a queue of branches would keep other people's turns waiting.
        branches = Search(thinker, state.said, deadline, report).run(in_parallel=model.follows_notes)
        self._caller = CappedCaller(services.caller, settings, allowance, whole)  # for the rest of the turn
        stopped_by = next(iter(thinker.caps_met), None)
        return Tree(branches, stopped_by, allowance.calls, allowance.tokens, services.clock.monotonic() - started)


def _concluded(tree: Tree, state: AfterCompose, context: Context) -> State:
    """If the model fails now, the best path itself is the answer."""
    try:
        return in_time(partial(think, state, context), context.deadline)
    except ModelError as error:
        so_far = [each.thought for each in tree.best] or [each.shown for each in state.results]
        if so_far and error.failure is not ModelFailure.REFUSED and not any(each.withheld for each in state.results):
            return {"answer": Answer("\n\n".join(dict.fromkeys(so_far)), model="none")}
        if isinstance(error, CapReached):
            raise Refused("deep.no_room", setting=f"DINAH_DEEP_{error.cap.upper()}") from None
        raise


def _shares(settings: Settings, model: ChatModel) -> tuple[Share, Share]:
    """The tree's, and the whole turn's. The tree leaves room for the largest prompt and the longest answer."""
    caps = settings.section(ThinkSettings)
    context_tokens = min(model.context_tokens, caps.deep_tokens // 2)
    whole = Share(caps.deep_calls, caps.deep_tokens, context_tokens)
    answer_tokens = context_tokens + 2 * output_tokens(model, settings)
    return Share(whole.calls - _ANSWER_CALLS, whole.tokens - answer_tokens, _BRANCH_CONTEXT_TOKENS), whole
