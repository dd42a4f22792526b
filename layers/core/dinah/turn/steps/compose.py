"""Decides what code decides about the reply, searches memory, and builds the prompt."""

from dataclasses import replace
from datetime import timedelta

from dinah.core.limits import MAX_MESSAGE_CHARACTERS
from dinah.llm.prompt import Prompt, room_in
from dinah.media.limits import DOCUMENTS_SHARE
from dinah.memory.current import conversation_start
from dinah.memory.recall import RecallQuery, Recollection
from dinah.turn.adaptation.mood import read_mood
from dinah.turn.adaptation.style import RESERVED
from dinah.turn.aside import new_key
from dinah.turn.pacing.parts import MAX_PARTS
from dinah.turn.prompt.plan import Knowledge, Plan
from dinah.turn.state import AfterRecall, Context, State

_HURT_LASTS = timedelta(hours=8)  # counted in turns alone, it would hold her news back for days


def compose(state: AfterRecall, context: Context) -> State:
    services, situation = context.services, state.situation
    state = replace(state, consulted=services.reference.consult(state, context) if services.reference else None)
    plan, toolkit, model = _plan(state, context), context.toolkit(state), services.models().reply[0]
    is_read = not (model.calls_tools or context.risk)
    result = toolkit.run_if_asked_for(state.own_words) if is_read else None
    result = toolkit.run_approved() if context.incoming.approval else result
    knowledge = Knowledge(
        recollection=_recollection(state, context),
        guidelines="\n\n".join(filter(None, (rules.guidelines(context) for rules in services.rules))),
        briefing=toolkit.briefing,
        tools=toolkit.schemas,
        common_tools=toolkit.common_tools,
        results=[result.text] if result else [],
        context_tokens=model.context_tokens,
        followed=state.followed,
        consulted=state.consulted,
    )

    def prompts_for(said: str) -> list[Prompt]:
        return services.composer.compose(context.persona, context.incoming, said, situation, plan, knowledge)

    said, files = state.said, state.files
    prompts = prompts_for(said)
    if files.documents:  # only now is it known how much room the persona leaves them
        files = files.within(max(int(room_in(prompts, model) * DOCUMENTS_SHARE), 1))
        said = services.composer.with_files_cut(said, state.files.documents, files.documents)
        prompts = prompts_for(said)
    return {
        "said": said,
        "files": files,
        "consulted": state.consulted,
        "plan": plan,
        "prompts": prompts,
        "results": [result] if result else [],
        "was_read": is_read,
        "recollection": knowledge.recollection,
        "window_from": situation.window[0].number if situation.window else situation.next_exchange,
    }


def _plan(state: AfterRecall, context: Context) -> Plan:
    services, situation = context.services, state.situation
    habits, relationship = situation.habits, situation.relationship
    risk, mood = context.risk, read_mood(services.lexicon, state.own_words)
    choice = services.styles.choose(habits, state.own_words, situation.at, situation.style, crisis=bool(risk))
    is_due = relationship.may_ask(context.persona.question_every)
    # Neither her news nor an old topic is what someone wants who is hurting, or on their way out.
    was_just_hurting = habits.comfort_left and habits.last_at and situation.at - habits.last_at < _HURT_LASTS
    has_room = not (choice.distress or was_just_hurting or habits.crisis_left or mood.goodbye)
    has_room = has_room and not context.persona.is_character
    is_brief = mood.goodbye or choice.style == RESERVED
    parts = services.random.randint(1, MAX_PARTS)
    return Plan(
        parts=1 if is_brief else parts,
        may_ask=is_due or bool(risk),
        topics=services.styles.topics(habits, state.own_words, situation.at) if is_due and has_room else [],
        choice=choice,
        offers_news=relationship.news == "untold" and has_room and not context.incoming.is_unprompted,
        crisis=bool(risk and risk.is_plain),
        may_be_crisis=bool(risk and not risk.is_plain),
        is_leaving=mood.goodbye,
        aside_key=new_key(),
        doubts_humanity=services.safety.doubts_humanity(state.own_words),
        language=state.language,
        unreadable_files=bool(state.problems),
    )


def _recollection(state: AfterRecall, context: Context) -> Recollection:
    incoming, situation = context.incoming, state.situation
    if situation.recalls_nothing:
        return Recollection()
    query = RecallQuery(
        audience=situation.audience,
        user=incoming.user,
        text=state.own_words or " ".join(each.text for each in incoming.shared) or state.said[:MAX_MESSAGE_CHARACTERS],
        at=situation.at,
        window=situation.recent,
        conversation_start=conversation_start(situation.index_cursor),
        left_out=[situation.replaced] if situation.replaced else [],
        indexed=situation.indexed,
        sharing=situation.sharing,
    )
    return context.services.memory.recaller.recall(query, context.deadline)
