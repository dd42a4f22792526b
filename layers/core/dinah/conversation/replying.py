"""Puts a Reply together from the shaped messages and what code has to say."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, count

from dinah.conversation.pacing.parts import delays
from dinah.conversation.pacing.questions import asks
from dinah.conversation.state import Context, State, Value, ready
from dinah.conversation.understanding import Understanding
from dinah.domain.turns import Outgoing, Reply


def referral(context: Context) -> str | None:
    return context.services.messages.referral(context.risk.language if context.risk else None)


def assemble_reply(state: State, context: Context) -> tuple[Outgoing, bool]:
    """The reply, and whether it carries the AI notice."""
    situation, plan, shaped = ready(state.situation), ready(state.plan), ready(state.shaped)
    texts = context.services.messages
    language = state.language or context.request.origin.locale
    messages = shaped.messages or [texts.text("reply.see_file", language)]
    understanding = Understanding.of(state, context)
    # A joke's or a translation's question is not put to the person. One about their safety is.
    is_only_shown = state.aside.reply == "piece" or state.aside.question_is_needed
    is_only_shown = is_only_shown and not (understanding.is_crisis or understanding.is_hurting)
    crisis_text = referral(context)

    notices = [crisis_text] if crisis_text else []
    gives_notice = situation.relationship.needs_notice(situation.at) or plan.doubts_humanity
    if gives_notice:
        is_first = situation.relationship.notice_at is None and context.persona.is_companion
        key = "safety.first_notice" if is_first else "safety.notice"
        notices.append(texts.text(key, language, name=context.persona.name))
    notices += dict.fromkeys(texts.refusal(problem, language) for problem in state.problems)
    if shaped.overflowed and shaped.messages:
        notices.append(texts.text("reply.attached_whole", language))
    if (fitted := ready(state.answer).fitted) and fitted.clipped:
        notices.append(texts.text("reply.clipped", language))

    reply = Reply(
        messages=messages,
        delays=delays(messages, context.persona.file.pacing.characters_per_second),
        asked_question=any(map(asks, messages)) and not is_only_shown,
        day=situation.relationship.day,
        strategy=understanding.choice.strategy if context.persona.is_companion else None,
        notices=notices,
        data=_numbered(((each.tool, data) for each in state.results if (data := each.outgoing.reply.data)), "_")
        or None,
    )
    from_tools = _numbered(((file.name, file) for result in state.results for file in result.outgoing.files), "-")
    files = [*shaped.files, *(replace(file, name=name) for name, file in from_tools.items())]
    return Outgoing(reply, crisis_text, files), gives_notice


def _numbered(named: Iterable[tuple[str, Value]], joint: str) -> dict[str, Value]:
    """A second, different thing of the same name gets a number: plot-2.png."""
    kept: dict[str, Value] = {}
    for name, value in named:
        stem, dot, suffix = name.partition(".")
        names = chain([name], (f"{stem}{joint}{number}{dot}{suffix}" for number in count(2)))
        kept[next(each for each in names if kept.get(each, value) == value)] = value
    return kept
