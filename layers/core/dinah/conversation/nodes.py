"""The steps of a turn. Each returns only what it changed."""

import math
from contextlib import suppress
from dataclasses import replace
from datetime import UTC

from dinah.conversation import conduct
from dinah.conversation.adaptation.mood import read_mood
from dinah.conversation.adaptation.strategy import RESERVED
from dinah.conversation.aside import new_key
from dinah.conversation.committing import commit_turn
from dinah.conversation.confiding import confide
from dinah.conversation.pacing.parts import MAX_PARTS
from dinah.conversation.prompting.plan import Knowledge, Plan
from dinah.conversation.replying import assemble_reply, referral
from dinah.conversation.request import Request
from dinah.conversation.situation import read_situation
from dinah.conversation.state import Context, State, Update, ready
from dinah.domain.errors import Conflict, Refused
from dinah.domain.turns import Outgoing
from dinah.media import long_messages
from dinah.media.links import media_links
from dinah.memory import places
from dinah.memory.audience import Audience
from dinah.memory.recall import Cue, Recollection
from dinah.policy.budgets import Stop

_MAX_CONFLICTS = 8


def guard(state: State, context: Context) -> Update:
    """Ends the turn, with no model call, if it was answered before or may not be answered."""
    request = context.request
    if earlier := context.services.outbox.find(request.event_id):
        if earlier.record.author != request.user:
            raise Refused("input.event_id_taken")
        return {"outgoing": earlier.outgoing}
    stop = (
        None if request.origin.refusal is not None else context.services.budgets.admit(request.payer, request.event_id)
    )
    if (stop or request.origin.refusal is not None) and not context.risk:
        with suppress(Refused):  # it is read for the referral alone
            _long_message(context)
    if request.origin.refusal is not None:
        return {"outgoing": Outgoing.failing(request.origin.refusal, referral(context))}
    if stop:
        raise _over_budget(stop, context)
    return {}


def _over_budget(stop: Stop, context: Context) -> Refused:
    request, services = context.request, context.services
    zone = request.zone or places.zone_of(services.store, request.user, services.settings.timezone) or UTC
    seconds = max(math.ceil((stop.until - request.at).total_seconds()), 1)
    return Refused(f"budget.{stop.cause}", time=f"{stop.until.astimezone(zone):%Y-%m-%d %H:%M %Z}", seconds=seconds)


def perceive(state: State, context: Context) -> Update:
    services, request = context.services, context.request
    perceptions, problems = [], []
    try:
        if long_message := _long_message(context):
            request = replace(request, text=f"{request.text}\n{long_message}".strip())
    except Refused as refused:
        problems.append(refused)
    files = [source for source in request.media if source != _long_message_source(request)]
    for sources, is_local in ((files, request.origin.is_local), (media_links(context.request.text), False)):
        if sources:
            half_the_time = context.deadline.within(context.deadline.remaining / 2)
            found = services.senses.perceive(sources, allow_paths=is_local, deadline=half_the_time, about=request.text)
            perceptions += found.perceptions
            problems += found.problems
    if not (perceptions or request.text or request.origin.shared):
        raise problems[0] if problems else Refused("input.empty")
    spoken = [each.text for each in perceptions if each.kind == "audio"]
    own_words = "\n".join([*spoken, request.text]).strip()
    if not (context.risk and context.risk.is_plain):
        context.risk = services.safety.detector.assess(own_words, context.deadline) or context.risk
    return {
        "said": services.composer.said(request, perceptions),
        "own_words": own_words,
        "language": services.lexicon.language_of(own_words),
        "problems": problems,
    }


def _long_message_source(request: Request) -> str | None:
    is_someone_elses = any(each.kind == "asked_about" for each in request.origin.shared)
    return None if is_someone_elses else next(filter(long_messages.is_long_message, request.media), None)


def _long_message(context: Context) -> str:
    """Raises Refused, but only once a risk in it has been noted."""
    services, request = context.services, context.request
    if not (source := _long_message_source(request)):
        return ""
    text = services.senses.read_text(source, allow_paths=request.origin.is_local, deadline=context.deadline)
    context.risk = services.safety.detector.assess(f"{request.text}\n{text}")
    long_messages.check_length(text)
    return text


def recall(state: State, context: Context) -> Update:
    services = context.services
    situation = read_situation(services.store, context.request, context.persona, services.settings.timezone)
    was_forgotten = state.situation is not None and state.situation.account.epoch != situation.account.epoch
    if was_forgotten or situation.account.is_forgetting(services.clock.now()):
        raise Refused("memory.forgetting_now")  # the answer may hold what has just been erased
    # "ok" and "😀" are in no language: stay in the one that the person last wrote in.
    earlier = (each.text for each in reversed(situation.window[-5:]) if each.author == context.request.user)
    language = state.language or next(filter(None, map(services.lexicon.language_of, earlier)), None)
    is_overtaken = state.situation is not None and state.situation.erasures.version != situation.erasures.version
    return {"situation": situation, "language": language, "was_overtaken": state.was_overtaken or is_overtaken}


def compose(state: State, context: Context) -> Update:
    services, situation = context.services, ready(state.situation)
    habits, relationship = situation.habits, situation.relationship
    risk, mood = context.risk, read_mood(services.lexicon, state.own_words)
    choice = services.adapter.choose(habits, state.own_words, situation.at, situation.style, crisis=bool(risk))
    is_due = relationship.may_ask(context.persona.question_every)
    # Neither her news nor an old topic is what someone wants who is hurting, or on their way out.
    has_room = not (choice.distress or habits.comfort_left or habits.crisis_left or mood.goodbye)
    is_brief = mood.goodbye or choice.strategy == RESERVED
    parts = services.random.randint(1, MAX_PARTS)
    plan = Plan(
        parts=1 if is_brief else parts,
        may_ask=is_due or bool(risk),
        topics=services.adapter.topics(habits, state.own_words, situation.at) if is_due and has_room else [],
        choice=choice,
        offers_news=relationship.news == "untold" and has_room and not context.request.is_check_in,
        crisis=bool(risk and risk.is_plain),
        may_be_crisis=bool(risk and not risk.is_plain),
        is_leaving=mood.goodbye,
        aside_key=new_key(),
        doubts_humanity=services.safety.doubts_humanity(state.own_words),
        language=state.language,
        unreadable_files=bool(state.problems),
    )
    toolkit, asker, model = context.toolkit, context.asker(state), services.models().reply[0]
    is_read = not (model.calls_tools or risk)
    result = toolkit.run_if_asked_for(asker, state.own_words) if is_read else None
    knowledge = Knowledge(
        recollection=_recollection(state, context),
        guidelines=conduct.guidelines(context),
        briefing=lambda limit: toolkit.briefing(asker, limit),
        tools=toolkit.schemas,
        results=[result.text] if result else [],
        context_tokens=model.context_tokens,
    )
    prompts = services.composer.compose(context.persona, context.request, state.said, situation, plan, knowledge)
    return {
        "plan": plan,
        "prompts": prompts,
        "results": [result] if result else [],
        "was_read": is_read,
        "recollection": knowledge.recollection,
        "window_from": situation.window[0].number if situation.window else situation.next_exchange,
    }


def _recollection(state: State, context: Context) -> Recollection:
    request, situation = context.request, ready(state.situation)
    if situation.account.is_off:
        return Recollection()
    cue = Cue(
        audience=Audience(context.persona.id, request.scope),
        user=request.user,
        text=state.own_words or " ".join(each.text for each in request.origin.shared) or state.said,
        at=situation.at,
        window=situation.window,
        filed=situation.filed,
        sharing=situation.sharing,
    )
    return context.services.memory.recaller.recall(cue, context.deadline)


def commit(state: State, context: Context) -> Update:
    outgoing, gave_notice = assemble_reply(state, context)
    outgoing = confide(outgoing, state, context)
    try:
        commit_turn(state, context, outgoing, gave_notice=gave_notice)
    except Conflict:
        if twin := context.services.outbox.find(context.request.event_id):
            return {"outgoing": twin.outgoing}
        if state.conflicts >= _MAX_CONFLICTS:
            raise
        return {"conflicts": state.conflicts + 1}
    return {"outgoing": outgoing}
