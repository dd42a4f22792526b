"""The one write that stores a turn, its counters and its outbox."""

from dataclasses import replace
from datetime import datetime

from dinah.conversation.adaptation.habits import Habits
from dinah.conversation.pacing.questions import asks
from dinah.conversation.pacing.sentences import split_sentences
from dinah.conversation.state import Context, State, ready
from dinah.conversation.understanding import Understanding
from dinah.domain.folding import mentions
from dinah.domain.turns import Outgoing, Reply
from dinah.memory.history import FLEETING, Exchange, History
from dinah.storage.insisting import insisting
from dinah.storage.store import Change, Put, Record


def commit_turn(state: State, context: Context, outgoing: Outgoing, *, gave_notice: bool) -> None:
    """Raises Conflict if the event was answered, or the person or the audience had a turn or forgot, meanwhile."""
    services, request, situation = context.services, context.request, ready(state.situation)
    is_heard = request.scope.is_private or not _is_confidential(state)
    history = History(services.store, context.persona.id, request.scope)
    exchange = _exchange(state, context, outgoing.reply)
    habit_records = [] if request.is_check_in else situation.habit_records
    changes = (
        situation.account.unchanged,
        *([history.adding(exchange)] if is_heard else []),
        *([] if situation.ledger.version else [Put(situation.ledger)]),
        _counters(state, context, outgoing.reply, gave_notice=gave_notice),
        *(_habits(state, context, outgoing.reply, record) for record in habit_records),
        *(
            _expiring(put, services.clock.now()) if exchange.fleeting else put
            for put in services.outbox.adding(
                request.event_id, outgoing, request.origin.address, request.scope, request.user, context.persona.id
            )
        ),
    )
    insisting(services.clock, lambda: services.store.write(*changes))


def _expiring(change: Change, now: datetime) -> Change:
    """The copy of a fleeting reply is fleeting too."""
    if isinstance(change, Put):
        return Put(replace(change.record, expires_at=int((now + FLEETING).timestamp())))
    return change


def _is_confidential(state: State) -> bool:
    return any(result.private for result in state.results)


def _may_quote_a_private_answer(state: State, context: Context) -> bool:
    """Such answers arrive in the DM from commands and channels too, and Discord's Reply quotes them."""
    request, window = context.request, ready(state.situation).window
    if not (request.scope.is_private and context.toolkit.has_private_tools):
        return False
    lasting = "\n".join(part for each in window if not each.fleeting for part in each.reply)
    return any(each.kind == "own_reply" and each.text.strip() not in lasting for each in request.origin.shared)


def _is_fleeting(state: State) -> bool:
    """A reply can repeat a private result for as long as that is in the window."""
    situation = ready(state.situation)
    return situation.account.is_off or _is_confidential(state) or any(each.confidential for each in situation.window)


def _exchange(state: State, context: Context, reply: Reply) -> Exchange:
    request, situation = context.request, ready(state.situation)
    is_confidential = _is_confidential(state) or _may_quote_a_private_answer(state, context)
    now = int(context.services.clock.now().timestamp())
    # What follows a private result goes when that does, or the result would be handed on from reply to reply.
    began = max((each.stored_at for each in situation.window if each.confidential), default=now)
    return Exchange(
        number=situation.next_exchange,
        event_id=request.event_id,
        at=situation.at,
        stored_at=now if is_confidential else began,
        author=request.user,
        name=request.origin.name,
        text=state.said,
        own_words=state.own_words,
        reply=reply.messages,
        fleeting=is_confidential or _is_fleeting(state),
        confidential=is_confidential,
        unprompted=request.is_check_in,
        shared=bool(situation.sharing),
    )


def _counters(state: State, context: Context, reply: Reply, *, gave_notice: bool) -> Put:
    situation = ready(state.situation)
    today = context.persona.story_day(situation.relationship.day)
    fitted = ready(state.answer).fitted
    relationship = situation.relationship.on_reply(
        asked=reply.asked_question, notice_at=situation.at if gave_notice else None
    ).with_news(
        told=True if fitted and fitted.prompt.closing else state.aside.told_news,  # code tells it for a tiny model
        was_offered=ready(state.plan).offers_news,
        has_cue=today is not None and mentions("\n".join(reply.messages), today.cues),
    )
    return Put(replace(situation.relationship_record, data=relationship.to_dict()))


def _habits(state: State, context: Context, reply: Reply, record: Record) -> Put:
    adapter, at = context.services.adapter, ready(state.situation).at
    before = Habits.from_dict(record.data)
    habits = adapter.observe(
        before, state.own_words, at, Understanding.of(state, context).choice, crisis=bool(context.risk)
    )
    habits = replace(habits, was_playful=state.aside.mood == "playful")
    if _is_fleeting(state):
        habits = replace(habits, topics=before.topics)
    if reply.asked_question:
        sentences = split_sentences("\n\n".join(reply.messages))
        habits = adapter.asked_about(habits, " ".join(each.text for each in sentences if asks(each.text)), at)
    return Put(replace(record, data=habits.to_dict()))
