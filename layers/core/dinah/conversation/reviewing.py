"""Checks the model's answer, and asks once for a rewrite. Code changes no word: what stays unsafe is withheld whole."""

import logging
from dataclasses import dataclass, replace

from dinah.conversation import conduct
from dinah.conversation.aside import Aside
from dinah.conversation.enforcement.inspector import Breach
from dinah.conversation.pacing.questions import own_questions
from dinah.conversation.prompting.quoting import NO_NOTE_MARKS, join_lines, quoted
from dinah.conversation.safety import Offence
from dinah.conversation.state import Context, State, Update, ready
from dinah.conversation.understanding import Understanding, hear
from dinah.domain.errors import ModelError, Refused, loggable
from dinah.domain.messages import fill
from dinah.llm.caller import Answer
from dinah.llm.prompt import Prompt

log = logging.getLogger(__name__)

MAX_ANSWER_BYTES = 300_000  # with its start, it fits the outbox's record
_MOST_QUOTED = 5


@dataclass(frozen=True)
class Rewritten(Answer):
    first_draft: str = ""


@dataclass(frozen=True)
class _Faults:
    offences: list[Offence]
    questions: list[str]
    breaches: list[Breach]

    @property
    def weight(self) -> tuple[bool, int]:
        return bool(self.offences), bool(self.questions) + len(self.breaches)


def review(state: State, context: Context) -> Update:
    """Raises Refused if the reply is withheld."""
    answer, update = ready(state.answer), Update()
    if answer.text in {each.shown for each in state.results}:  # a tool's own words
        return update
    faults = _faults(answer.text, state.aside, state, context)
    if any(faults.weight) and answer.fitted and (second := _rewrite(faults, state, context)):
        rewritten, aside = second
        if (remaining := _faults(rewritten.text, aside, state, context)).weight < faults.weight:
            faults, update = remaining, {"answer": rewritten, "aside": aside}
    if faults.offences:
        log.warning("reply withheld", extra={"checks": sorted({each.wrong for each in faults.offences})})
        raise Refused("reply.withheld_as_ai" if ready(state.plan).doubts_humanity else "reply.withheld")
    return update


def offences(text: str, understanding: Understanding) -> list[Offence]:
    context = understanding.context
    occasion = understanding.occasion(has_server_rules=conduct.has_server_rules(context))
    return context.services.safety.offences(text, occasion)


def _faults(text: str, aside: Aside, state: State, context: Context) -> _Faults:
    if len(text.encode()) > MAX_ANSWER_BYTES:
        raise Refused("reply.too_long", kilobytes=MAX_ANSWER_BYTES // 1000)
    understanding = Understanding(state, context, aside)
    # No rule may talk her out of saying that she is an AI.
    breaches = [] if ready(state.plan).doubts_humanity else conduct.inspector(understanding).breaches(text)
    fitted = ready(state.answer).fitted
    can_be_asked = bool(fitted and fitted.prompt.form != "tiny")  # a second draw settles no doubt
    return _Faults(
        offences(text, understanding),
        [] if understanding.may_ask else own_questions(text),
        [each for each in breaches if each.needs_rewrite and (can_be_asked or not each.doubtful)],
    )


def _rewrite(faults: _Faults, state: State, context: Context) -> tuple[Rewritten, Aside] | None:
    services, first = context.services, ready(state.answer)
    try:
        second = services.caller.chat(
            "rewrite", services.models().reply, _prompts(faults, state, context), context.deadline
        )
    except ModelError as error:
        log.warning("reply not rewritten", extra=loggable(error))
        return None
    text, aside = hear(second.text, state, context)
    rewritten = Rewritten(text, second.model, second.fitted, first_draft=first.text)
    # What the first aside said of the person still holds if the second is silent.
    return (rewritten, aside if aside.mood else replace(state.aside, at_risk=aside.at_risk)) if text else None


def _prompts(faults: _Faults, state: State, context: Context) -> list[Prompt]:
    """The turn's own prompt with one more note. The tiny form takes no notes, so there it is a second draw."""
    composer = context.services.composer
    words = composer.words | conduct.words(context.services.folders)
    found = [
        *((each.wrong, each.sentence) for each in faults.offences[:_MOST_QUOTED]),
        *([("question", " ".join(faults.questions[:_MOST_QUOTED]))] if faults.questions else []),
        *((each.kind, each.words) for each in faults.breaches),
    ]
    lines = dict.fromkeys(fill(words[f"rewrite.{kind}"], words=quoted(said)) for kind, said in found)
    request = fill(composer.words["rewrite.request"], draft=ready(state.answer).text, faults="\n".join(lines))
    findings = composer.findings([each.text for each in state.results]) if state.rounds else ""
    note = join_lines(findings, f"⟦{request.translate(NO_NOTE_MARKS)}⟧")
    return [
        prompt if prompt.form == "tiny" else replace(prompt, tools=(), note=join_lines(prompt.note, note))
        for prompt in state.prompts
    ]
