"""Stores the reply, the exchange and the turn's counters in one write."""

from dataclasses import replace
from datetime import datetime

from dinah.core.errors import Conflict
from dinah.core.folding import mentions
from dinah.core.incoming import Piece
from dinah.core.outgoing import Outgoing
from dinah.core.store import Change, Check, Put, Record
from dinah.core.text import storable
from dinah.core.turns import Reply, Scope
from dinah.memory.following import repeated_in
from dinah.memory.history import FLEETING, Exchange, History, quote_mark, recall_mark, source_mark
from dinah.memory.quotes import is_quote_of, without_quotes
from dinah.memory.rare_words import shared_words
from dinah.memory.repetitions import passing_until
from dinah.storage.retry import retry
from dinah.turn import outside_words
from dinah.turn.adaptation.habits import Habits
from dinah.turn.assembly import assemble
from dinah.turn.greeting import greeting_for
from dinah.turn.pacing.questions import asks
from dinah.turn.pacing.sentences import split_sentences
from dinah.turn.relationship import Relationship
from dinah.turn.state import AfterShape, Context, State
from dinah.turn.understanding import Understanding

_MAX_CONFLICTS = 8


def commit(state: AfterShape, context: Context) -> State:
    """Without an `outgoing` in what it returns, it has lost a race, and the graph tries again."""
    greeting = greeting_for(Understanding.of(state, context))
    outgoing, gave_notice = assemble(state, context, greeting)
    try:
        _store(state, context, outgoing, gave_notice=gave_notice, opens_scene=bool(greeting.text))
    except Conflict:
        if not (twin := context.services.outbox.find(context.incoming.event_id)):
            if state.conflicts >= _MAX_CONFLICTS:
                raise
            return {"conflicts": state.conflicts + 1}
        outgoing = twin.outgoing
    return {"outgoing": context.deliberation.attach(outgoing, state, context) if context.deliberation else outgoing}


def _store(state: AfterShape, context: Context, outgoing: Outgoing, *, gave_notice: bool, opens_scene: bool) -> None:
    """Raises Conflict if the event was answered, or the person or the audience had a turn or forgot, meanwhile."""
    services, incoming, situation = context.services, context.incoming, state.situation
    is_heard = incoming.scope.is_private or not state.has_private_result
    history = History(services.store, situation.audience.persona, incoming.scope)
    counters = _counters(state, context, outgoing.reply, gave_notice=gave_notice)
    exchange = _in_place_of(situation.replaced, _exchange(state, context, outgoing.reply, counters))
    exchange = _without_what_must_go(replace(exchange, opens_scene=opens_scene), state, context)
    exchange = _with_what_it_repeats(exchange, state, context)
    is_passing = exchange.fleeting or exchange.reply_until or state.was_overtaken or state.followed
    habit_records = [] if incoming.is_unprompted else situation.habit_records
    changes = (
        situation.account.unchanged,
        Check.of(situation.erasures),
        *(history.adding(exchange) if is_heard else []),
        *([] if situation.index_cursor.version else [Put(situation.index_cursor)]),
        *situation.counters.changes(counters),
        *context.toolkit(state).after(state.results).changes(),
        *(_habits(state, context, outgoing.reply, record) for record in habit_records),
        *(
            _expiring(put, services.clock.now()) if is_passing else put
            for put in services.outbox.adding(
                incoming.event_id,
                outgoing,
                incoming.address,
                incoming.scope,
                incoming.user,
                situation.audience.persona,
                exchange.number,
                is_unprompted=incoming.is_unprompted,
            )
        ),
    )
    retry(services.clock, lambda: services.store.write(*changes))


def _expiring(change: Change, now: datetime) -> Change:
    """The copy of a fleeting reply is fleeting too."""
    if isinstance(change, Put):
        return Put(replace(change.record, expires_at=int((now + FLEETING).timestamp())))
    return change


def _may_quote_a_private_answer(state: AfterShape, context: Context) -> bool:
    """Such answers arrive in the DM from commands and channels too, and Discord's Reply quotes them."""
    incoming, window = context.incoming, state.situation.window
    if not (incoming.scope.is_private and context.toolkit(state).has_private_tools):
        return False
    lasting = "\n".join(part for each in window if not each.fleeting for part in each.reply)
    return any(each.kind == "own_reply" and each.text.strip() not in lasting for each in incoming.shared)


def _is_fleeting(state: AfterShape) -> bool:
    """A reply can repeat a private result for as long as that is in the window."""
    situation = state.situation
    return situation.account.is_off or state.has_private_result or any(each.confidential for each in situation.window)


def _exchange(state: AfterShape, context: Context, reply: Reply, counters: Relationship) -> Exchange:
    incoming, situation = context.incoming, state.situation
    is_confidential = state.has_private_result or _may_quote_a_private_answer(state, context)
    pieces, known, last_at = incoming.pieces, state.recollection, situation.habits.last_at
    facts = known.facts.from_their_messages
    character = context.persona if context.persona.is_character else None
    others_files = [context.services.composer.file_text(each) for each in state.files.of_others(incoming)]
    notes = "\n".join([known.summary, *state.plan.topics]).strip()
    now = int(context.services.clock.now().timestamp())
    # What follows a private result goes when that does, or the result would be handed on from reply to reply.
    began = max((each.stored_at for each in situation.window if each.confidential), default=now)
    return Exchange(
        number=situation.next_exchange,
        event_id=incoming.event_id,
        at=situation.at,
        stored_at=now if is_confidential else began,
        author=incoming.user,
        name=incoming.name,
        text=state.said,
        own_words=state.own_words,
        reply=reply.messages,
        fleeting=is_confidential or _is_fleeting(state),
        confidential=is_confidential,
        unprompted=incoming.is_unprompted,
        shared=bool(situation.sharing),
        pieces=() if list(pieces) == [Piece(incoming.event_id, state.own_words)] else pieces,
        quoted={
            each.message_id: " ".join(map(quote_mark, [storable(each.text), *others_files]))
            for each in incoming.shared
            if each.message_id
        },
        window_from=state.window_from,
        recalled=[*map(recall_mark, known.lines), *{source_mark(each.scope, each.source) for each in facts}],
        from_notes=shared_words(notes, "\n".join(reply.messages)),
        deep=incoming.deep,
        brought_outside_text=state.brings_outside_text,
        holds_outside_words=outside_words.stay_in(reply, state, context),
        character=character.id if character else "",
        character_name=character.name if character and not incoming.scope.is_private else "",
        ephemeral=incoming.is_ephemeral,
        referral_language=context.risk.language if context.risk else None,
        counters=situation.relationship_before.change_to(counters, last_at.isoformat() if last_at else None),
    )


def _in_place_of(old: Exchange | None, new: Exchange) -> Exchange:
    """The message keeps its time and its ids, and lasts no longer and travels no further than it would have."""
    if old is None:
        return new
    return replace(
        new,
        replaces=old.number,
        earlier_positions=(*old.earlier_positions, old.position),
        at=old.at,
        stored_at=min(old.stored_at, new.stored_at) if old.fleeting else new.stored_at,
        pieces=old.messages,
        quoted=old.quoted,
        fleeting=old.fleeting or new.fleeting,
        confidential=old.confidential or new.confidential,
        shared=old.shared and new.shared,
    )


def _without_what_must_go(exchange: Exchange, state: AfterShape, context: Context) -> Exchange:
    """The reply is sent as it is. What is kept of it must not outlive the words that it repeats."""
    if state.was_overtaken:
        return replace(exchange, reply=[])
    fleeting = [each for each in state.situation.window if each.fleeting]
    if exchange.fleeting or not fleeting:
        return exchange
    audience, words = state.situation.audience, context.services.memory.archive.words
    texts = [text for each in fleeting for text in (each.own_words, *each.reply) if text]
    kept = without_quotes(exchange, lambda quoted: is_quote_of(quoted, texts))
    return replace(kept, reply_until=passing_until(exchange, fleeting, audience, words))


def _with_what_it_repeats(exchange: Exchange, state: AfterShape, context: Context) -> Exchange:
    """A followed message is never stored, so a reply that repeats one lasts only as long as the talk may need it."""
    words = context.services.memory.archive.words
    repeated = repeated_in(exchange, state.followed or (), state.situation.window, words)
    until = min(filter(None, (repeated.until, exchange.reply_until)), default=None)
    return replace(exchange, followed=repeated.ids, reply_until=None if exchange.fleeting else until)


def _counters(state: AfterShape, context: Context, reply: Reply, *, gave_notice: bool) -> Relationship:
    situation = state.situation
    today = context.persona.story_day(situation.relationship.day)
    fitted = state.answer.fitted
    return situation.relationship.on_reply(
        asked=reply.asked_question, notice_at=situation.at if gave_notice else None
    ).with_news(
        told=True if fitted and fitted.prompt.closing else state.aside.told_news,  # code tells it for a tiny model
        was_offered=state.plan.offers_news,
        has_cue=today is not None and mentions("\n".join(reply.messages), today.cues),
    )


def _habits(state: AfterShape, context: Context, reply: Reply, record: Record) -> Put:
    styles, at = context.services.styles, state.situation.at
    before = Habits.from_dict(record.data)
    choice, is_crisis = Understanding.of(state, context).choice, bool(context.risk)
    if state.situation.replaced and not is_crisis:  # it was counted at its first answer
        habits = before
    else:
        habits = styles.observe(before, state.own_words, at, choice, crisis=is_crisis, topic=state.aside.topic)
    is_unheard = state.has_private_result and not Scope(record.scope).is_private
    habits = replace(habits, was_playful=state.aside.mood == "playful", was_unheard=is_unheard)
    if _is_fleeting(state) or not context.persona.is_companion:
        habits = replace(habits, topics=before.topics)
    if reply.asked_question:
        sentences = split_sentences("\n\n".join(reply.messages))
        habits = styles.asked_about(habits, " ".join(each.text for each in sentences if asks(each.text)), at)
    return Put(replace(record, data=habits.to_dict()))
