"""Checks the model's answer, and asks once for a rewrite. Code changes no word: what stays unsafe is withheld whole."""

import logging
from dataclasses import dataclass, replace

from dinah.core.errors import ModelError, Refused, loggable
from dinah.core.messages import fill
from dinah.llm.caller import Answer
from dinah.llm.prompt import Prompt
from dinah.turn.aside import Aside
from dinah.turn.hints import given_away
from dinah.turn.pacing.questions import own_questions
from dinah.turn.pacing.shape import MAX_ANSWER_BYTES
from dinah.turn.prompt.quoting import NO_NOTE_MARKS, join_lines, quoted
from dinah.turn.safety import Violation
from dinah.turn.state import AfterThink, Context, State
from dinah.turn.understanding import Understanding, read_speech

log = logging.getLogger(__name__)

_MOST_QUOTED = 5


@dataclass(frozen=True)
class Rewritten(Answer):
    first_draft: str = ""


@dataclass(frozen=True)
class _Faults:
    offences: list[Violation]
    questions: list[str]
    against_rules: list[str]

    @property
    def weight(self) -> tuple[bool, int]:
        return bool(self.offences), bool(self.questions) + len(self.against_rules)


def review(state: AfterThink, context: Context) -> State:
    """Raises Refused if the reply is withheld."""
    update = State()
    own_words = {each.shown for each in state.results if not (each.withheld or each.is_outside)}  # of our own tools
    if state.answer.text in own_words:
        return update
    faults = _faults(state.answer.text, state.aside, state, context)
    if any(faults.weight) and state.answer.fitted and (second := _rewrite(faults, state, context)):
        rewritten, aside = second
        if (remaining := _faults(rewritten.text, aside, state, context)).weight < faults.weight:
            faults, update = remaining, State(answer=rewritten, aside=aside)
    if faults.offences:
        log.warning("reply withheld", extra={"checks": sorted({each.wrong for each in faults.offences})})
        if all(each.wrong == "answer" for each in faults.offences):
            raise Refused("reply.withheld_answer")
        raise Refused("reply.withheld_as_ai" if state.plan.doubts_humanity else "reply.withheld")
    return update


def _faults(text: str, aside: Aside, state: AfterThink, context: Context) -> _Faults:
    if len(text.encode()) > MAX_ANSWER_BYTES:
        raise Refused("reply.too_long", kilobytes=MAX_ANSWER_BYTES // 1000)
    understanding = Understanding(state, context, aside)
    # No rule may talk her out of saying that she is an AI.
    binding = () if state.plan.doubts_humanity else context.services.rules
    fitted = state.answer.fitted
    can_judge = bool(fitted and fitted.prompt.form != "tiny")
    return _Faults(
        [
            *understanding.offences(text),
            *(Violation("answer", each) for each in given_away(text, state.results, state.said)),
        ],
        [] if understanding.may_ask else own_questions(text),
        [line for rules in binding for line in rules.faults(text, understanding, doubts_too=can_judge)],
    )


def _rewrite(faults: _Faults, state: AfterThink, context: Context) -> tuple[Rewritten, Aside] | None:
    models, prompts = context.services.models().reply, _prompts(faults, state, context)
    try:
        second = context.caller.chat("rewrite", models, prompts, context.deadline)
    except ModelError as error:
        log.warning("reply not rewritten", extra=loggable(error))
        return None
    text, aside = read_speech(second.text, state, context)
    rewritten = Rewritten(text, second.model, second.fitted, first_draft=state.answer.text)
    # What the first aside said of the person still holds if the second is silent.
    return (rewritten, aside if aside.mood else replace(state.aside, at_risk=aside.at_risk)) if text else None


def _prompts(faults: _Faults, state: AfterThink, context: Context) -> list[Prompt]:
    """The turn's own prompt with one more note. The tiny form takes no notes, so there it is a second draw."""
    composer = context.services.composer
    found = [
        *((each.wrong, each.sentence) for each in faults.offences[:_MOST_QUOTED]),
        *([("question", " ".join(faults.questions[:_MOST_QUOTED]))] if faults.questions else []),
    ]
    lines = [
        *(fill(composer.words[f"rewrite.{kind}"], words=quoted(said)) for kind, said in found),
        *faults.against_rules,
    ]
    request = fill(composer.words["rewrite.request"], draft=state.answer.text, faults="\n".join(dict.fromkeys(lines)))
    findings = composer.findings([each.text for each in state.results]) if state.rounds else ""
    note = join_lines(findings, f"⟦{request.translate(NO_NOTE_MARKS)}⟧")
    return [
        prompt if prompt.form == "tiny" else replace(prompt, tools=(), note=join_lines(prompt.note, note))
        for prompt in state.prompts
    ]
