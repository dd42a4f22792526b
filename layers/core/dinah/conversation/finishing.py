"""The steps that turn the model's answer into messages."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from dinah.conversation import conduct, shaping
from dinah.conversation.enforcement.inspector import Inspector
from dinah.conversation.state import Context, State, Update, ready
from dinah.conversation.thinking import speech
from dinah.domain.errors import ModelError, loggable
from dinah.domain.messages import DEFAULT_LANGUAGE
from dinah.skills.registry import ToolResult

log = logging.getLogger(__name__)

_FENCES = ("```", "~~~")


def shape(state: State, context: Context) -> Update:
    plan, is_forbidden = ready(state.plan), _filter(context)
    if context.crisis_language is None and conduct.names_helplines(ready(state.answer).text):
        context.crisis_language = state.language or context.request.origin.locale or DEFAULT_LANGUAGE
    inspector, draft = conduct.inspector(state, context), state.shortened or ready(state.answer).text
    placed = [each for each in state.results if each.verbatim_note]
    if draft in {each.text for each in placed}:  # no model was asked, or none answered
        draft = inspector.mend("")
    if context.persona.is_companion:
        # Read afresh: after a conflict, the other turn may have used up the question.
        may_ask = ready(state.situation).relationship.may_ask
        shaped = shaping.shape(
            draft,
            context.persona,
            wanted=plan.parts,
            questions="all" if conduct.is_crisis(state, context) else "one" if may_ask else "none",
            is_forbidden=is_forbidden,
            mend=inspector.mend,
        )
    else:
        shaped = shaping.keep_whole(draft, context.persona, is_forbidden, inspector.mend)
    will_be_shortened = shaped.overflowed and state.shortened is None
    if shaped.messages and not (will_be_shortened or state.conflicts):  # once a turn
        conduct.count(inspector.breaches("\n\n".join(shaped.messages)), context)
    return {"shaped": replace(shaped, messages=_with_results(shaped.messages, placed, inspector))}


def _with_results(messages: list[str], placed: Sequence[ToolResult], inspector: Inspector) -> list[str]:
    """Results that neither the model nor a rule may change come first, after only the rules' openings."""
    if not (results := list(dict.fromkeys(each.shown for each in placed))):
        return messages
    for result in results:
        messages = [rest for each in messages if (rest := each.replace(result, "").strip())]
    opening, comment = inspector.split_opening(messages[0] if messages else "")
    return ["\n\n".join(filter(None, [opening, *results, comment])), *messages[1:]]


def _filter(context: Context) -> Callable[[str], bool]:
    """An assistant's code is left alone, unless a server's rule could have asked for everything to be put as code."""
    spares_code = not (context.persona.is_companion or conduct.has_server_rules(context))

    def is_forbidden(text: str) -> bool:
        if not text.lstrip().startswith(_FENCES):
            return context.services.safety.is_forbidden(text)
        lines = (line.strip("`~ ") for line in text.splitlines())
        return not spares_code and any(map(context.services.safety.is_forbidden, lines))

    return is_forbidden


def shorten(state: State, context: Context) -> Update:
    services, draft = context.services, ready(state.answer).text
    # Two parts' worth: models overshoot, and sentences never fill a part exactly.
    prompts = services.composer.shortening(draft, 2 * context.persona.file.pacing.max_part_length)
    try:
        return {"shortened": speech(services.ask_small_model("shorten", prompts, context.deadline), state, context)}
    except ModelError as error:
        log.warning("reply not shortened", extra=loggable(error))
        return {"shortened": ""}
