"""The one write that stores a turn, its counters and its outbox."""

from dataclasses import replace
from datetime import datetime

from dinah.conversation.adaptation.habits import Habits
from dinah.conversation.pacing.questions import asks
from dinah.conversation.pacing.sentences import split_sentences
from dinah.conversation.state import Context, State, ready
from dinah.conversation.understanding import Understanding
from dinah.domain.folding import mentions
from dinah.domain.text import storable
from dinah.domain.turns import Outgoing, Reply
from dinah.memory.audience import Audience
from dinah.memory.history import FLEETING, Exchange, History, Piece, quote_mark, recall_mark, source_mark
from dinah.memory.quotes import is_quote_of, without_quotes
from dinah.memory.rare_words import shared_words
from dinah.memory.repetitions import passing_until
from dinah.storage.insisting import insisting
from dinah.storage.store import Change, Check, Put, Record


def commit_turn(state: State, context: Context, outgoing: Outgoing, *, gave_notice: bool) -> None:
    """Raises Conflict if the event was answered, or the person or the audience had a turn or forgot, meanwhile."""
    services, request, situation = context.services, context.request, ready(state.situation)
    is_heard = request.scope.is_private or not _is_confidential(state)
    history = History(services.store, context.persona.id, request.scope)
    exchange = _without_what_must_go(_exchange(state, context, outgoing.reply), state, context)
    is_passing = exchange.fleeting or exchange.reply_until or state.was_overtaken
    habit_records = [] if request.is_check_in else situation.habit_records
    changes = (
        situation.account.unchanged,
        Check.of(situation.erasures),
        *(history.adding(exchange) if is_heard else []),
        *([] if situation.ledger.version else [Put(situation.ledger)]),
        _counters(state, context, outgoing.reply, gave_notice=gave_notice),
        *(_habits(state, context, outgoing.reply, record) for record in habit_records),
        *(
            _expiring(put, services.clock.now()) if is_passing else put
            for put in services.outbox.adding(
                request.event_id,
                outgoing,
                request.origin.address,
                request.scope,
                request.user,
                context.persona.id,
                exchange.number,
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
    pieces, known = request.origin.pieces, state.recollection
    notes = "\n".join([known.summary, *ready(state.plan).topics]).strip()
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
        pieces=() if list(pieces) == [Piece(request.event_id, state.own_words)] else pieces,
        quoted={each.message_id: quote_mark(storable(each.text)) for each in request.origin.shared if each.message_id},
        window_from=state.window_from,
        recalled=[*map(recall_mark, known.lines), *{source_mark(each.scope, each.source) for each in known.facts}],
        from_notes=shared_words(notes, "\n".join(reply.messages)),
    )


def _without_what_must_go(exchange: Exchange, state: State, context: Context) -> Exchange:
    """The reply is sent as it is. What is kept of it must not outlive the words that it repeats."""
    if state.was_overtaken:
        return replace(exchange, reply=[])
    fleeting = [each for each in ready(state.situation).window if each.fleeting]
    if exchange.fleeting or not fleeting:
        return exchange
    audience, words = Audience(context.persona.id, context.request.scope), context.services.memory.archive.words
    texts = [text for each in fleeting for text in (each.own_words, *each.reply) if text]
    kept = without_quotes(exchange, lambda quoted: is_quote_of(quoted, texts))
    return replace(kept, reply_until=passing_until(exchange, fleeting, audience, words))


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
