"""Puts the reply together with what code has to say: notices, files, data and buttons."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, count
from typing import TypeVar

from dinah.core.outgoing import Outgoing, PrivateReply
from dinah.core.turns import Reply
from dinah.turn import outside_words
from dinah.turn.greeting import Greeting
from dinah.turn.pacing.parts import delays
from dinah.turn.pacing.questions import asks
from dinah.turn.state import AfterShape, Context
from dinah.turn.understanding import Understanding

_Value = TypeVar("_Value")


def assemble(state: AfterShape, context: Context, greeting: Greeting) -> tuple[Outgoing, bool]:
    """What goes out, and whether it carries the AI notice."""
    outgoing, gave_notice = _with_notices(state, context, greeting)
    outgoing = _made_private(_with_question(outgoing, state, context), state, context)
    if outgoing.question and context.incoming.address is None:  # a program sees only the reply
        outgoing = replace(
            outgoing, reply=replace(outgoing.reply, notices=[*outgoing.reply.notices, outgoing.question])
        )
    return outgoing, gave_notice


def _with_notices(state: AfterShape, context: Context, greeting: Greeting) -> tuple[Outgoing, bool]:
    situation, shaped = state.situation, state.shaped
    texts = context.services.messages
    language = context.locale(state)
    messages = shaped.messages or [texts.text("reply.see_file", language)]
    messages = [greeting.text, *messages] if greeting.text else messages
    understanding = Understanding.of(state, context)
    # A joke's or a translation's question is not put to the person. One about their safety is.
    is_only_shown = state.aside.reply == "piece" or state.aside.question_is_needed
    is_only_shown = is_only_shown and not (understanding.is_crisis or understanding.is_hurting)
    crisis_text = context.referral

    notices = [crisis_text] if crisis_text else []
    gives_notice = situation.relationship.needs_notice(situation.at) or understanding.doubts_humanity
    if gives_notice:
        is_first = situation.relationship.notice_at is None and context.persona.file.kind != "assistant"
        key = "safety.first_notice" if is_first else "safety.notice"
        notices.append(texts.text(key, language, name=context.persona.name))
    notices += dict.fromkeys(
        texts.refusal(problem, language) for problem in (*state.problems, *state.files.notices(context.incoming))
    )
    if greeting.is_withheld:
        notices.append(texts.text("reply.greeting_withheld", language))
    if shaped.overflowed and shaped.messages:
        notices.append(texts.text("reply.attached_whole", language))
    if (fitted := state.answer.fitted) and fitted.clipped:
        notices.append(texts.text("reply.clipped", language))

    reply = Reply(
        messages=messages,
        delays=delays(messages, context.persona.file.pacing.characters_per_second),
        asked_question=any(map(asks, messages)) and not is_only_shown,
        day=situation.relationship.day,
        strategy=understanding.choice.style if context.persona.is_companion else None,
        notices=notices,
        data=_numbered(((each.tool, data) for each in state.results if (data := each.outgoing.reply.data)), "_")
        or None,
    )
    from_tools = _numbered(((file.name, file) for result in state.results for file in result.outgoing.files), "-")
    files = [*shaped.files, *(replace(file, name=name) for name, file in from_tools.items())]
    is_among_others = context.incoming.server or not context.incoming.scope.is_private
    speaker = context.persona.name if context.persona.is_character and is_among_others else ""
    # Discord opens a link to preview it, which would deliver whatever a steered model had written into it.
    hides_previews = any("://" in each for each in messages) and outside_words.are_in_prompt(state, context)
    return Outgoing(reply, crisis_text, files, speaker=speaker, hides_previews=hides_previews), gives_notice


def _with_question(outgoing: Outgoing, state: AfterShape, context: Context) -> Outgoing:
    """A call that waits for a button. The answer to a press is as private as this reply is."""
    if not (asking := next((each.outgoing for each in state.results if each.outgoing.question), None)):
        return outgoing
    is_private = context.incoming.is_ephemeral or (state.has_private_result and not context.incoming.scope.is_private)
    buttons = [replace(each, options=each.options | {"private": is_private}) for each in asking.buttons]
    return replace(outgoing, question=asking.question, buttons=buttons, hides_previews=True)


def _numbered(named: Iterable[tuple[str, _Value]], joint: str) -> dict[str, _Value]:
    """A second, different thing of the same name gets a number: plot-2.png."""
    kept: dict[str, _Value] = {}
    for name, value in named:
        stem, dot, suffix = name.partition(".")
        names = chain([name], (f"{stem}{joint}{number}{dot}{suffix}" for number in count(2)))
        kept[next(each for each in names if kept.get(each, value) == value)] = value
    return kept


def _made_private(outgoing: Outgoing, state: AfterShape, context: Context) -> Outgoing:
    """Once a private result was used, all that the model wrote is private: there is no telling what it took from it."""
    incoming = context.incoming
    if incoming.scope.is_private or not state.has_private_result:
        return outgoing

    def say(key: str) -> str:
        return context.services.messages.text(f"private.{key}", context.locale(state))

    # With no address, as in `dinah chat`, there is no other way to the person, and the answer is dropped.
    can_send = incoming.address is not None
    whole = outgoing.reply
    pointer = Reply(
        messages=[say("sent" if can_send else "ask_in_dm")],
        delays=[0.0],
        asked_question=whole.asked_question,
        day=whole.day,
        strategy=whole.strategy,
        notices=whole.notices,
    )
    without_data = replace(outgoing, reply=replace(whole, data=None))  # Discord has no use for it
    private = PrivateReply(incoming.user, without_data, say("undelivered")) if can_send else None
    return Outgoing(pointer, outgoing.referral, private=private)
