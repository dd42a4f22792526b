"""The steps that turn the model's answer into messages."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from dinah.conversation import conduct, shaping
from dinah.conversation.display import laid_out
from dinah.conversation.enforcement.inspector import Inspector
from dinah.conversation.pacing.questions import without_closing_question
from dinah.conversation.reviewing import offences
from dinah.conversation.shaping import Shaped
from dinah.conversation.state import Context, State, Update, ready
from dinah.conversation.understanding import Understanding, hear
from dinah.domain.errors import ModelError, loggable
from dinah.skills.registry import ToolResult

log = logging.getLogger(__name__)


def shape(state: State, context: Context) -> Update:
    understanding, draft = Understanding.of(state, context), state.shortened or ready(state.answer).text
    placed = [each for each in state.results if each.verbatim_note]
    if draft in {each.shown for each in placed}:  # no model was asked, or none answered
        draft = ""
    shaped, inspector = _shaped(draft, understanding)
    will_be_shortened = needs_shortening(shaped, state, context)
    if shaped.messages and not (will_be_shortened or state.conflicts):  # once a turn
        whole = shaped.files[0].source["text"] if shaped.overflowed else "\n\n".join(shaped.messages)
        conduct.count(inspector.breaches(whole[: shaping.MAX_MESSAGE_CHARACTERS]), context)
    return {"shaped": replace(shaped, messages=_with_results(shaped.messages, placed, inspector))}


def needs_shortening(shaped: Shaped, state: State, context: Context) -> bool:
    return shaped.overflowed and context.persona.is_companion and state.shortened is None and not state.conflicts


def shorten(state: State, context: Context) -> Update:
    """An empty text means that the reply stays as it was, and is attached whole."""
    services, understanding = context.services, Understanding.of(state, context)
    # Two parts' worth: models overshoot, and sentences never fill a part exactly.
    prompts = services.composer.shortening(ready(state.answer).text, 2 * context.persona.file.pacing.max_part_length)
    try:
        answer = services.caller.chat("shorten", services.models().small, prompts, context.deadline)
    except ModelError as error:
        log.warning("reply not shortened", extra=loggable(error))
        return {"shortened": ""}
    text, _ = hear(answer.text, state, context)
    has_read_all = answer.fitted and not answer.fitted.clipped
    is_usable = has_read_all and not _shaped(text, understanding)[0].overflowed and not offences(text, understanding)
    return {"shortened": text if is_usable else ""}


def _shaped(draft: str, understanding: Understanding) -> tuple[Shaped, Inspector]:
    state, persona = understanding.state, understanding.context.persona
    is_short_enough = len(draft) <= shaping.MAX_MESSAGE_CHARACTERS
    if is_short_enough and not (understanding.may_ask or understanding.is_hurting):
        draft = without_closing_question(draft)
    text, inspector = _mended(draft, understanding)
    text = laid_out(text) if is_short_enough else text
    if not persona.is_companion:
        return shaping.in_one(text), inspector
    drawn = ready(state.plan).parts
    # A model that follows the note has chosen its own breaks, and may have had less to say.
    wanted = min(drawn, shaping.paragraphs_in(draft)) if state.aside.mood else drawn
    return shaping.in_parts(text, wanted, persona.file.pacing.max_part_length), inspector


def _mended(draft: str, understanding: Understanding) -> tuple[str, Inspector]:
    """A rule that would have code add something unsafe adds nothing: first the server's go, and then all."""
    safety = understanding.context.services.safety
    for server, deployment in ((True, True), (False, True), (False, False)):
        inspector = conduct.inspector(understanding, server=server, deployment=deployment)
        text = inspector.mend(draft)
        if text == draft or len(safety.offences(text)) <= len(safety.offences(draft)):
            break
    return text, inspector


def _with_results(messages: list[str], placed: Sequence[ToolResult], inspector: Inspector) -> list[str]:
    """Results that neither the model nor a rule may change come first, after only the rules' openings."""
    if not (results := list(dict.fromkeys(each.shown for each in placed))):
        return messages
    results = [result for result in results if not any(result in each for each in messages)]  # it repeated that one
    opening, comment = inspector.split_opening(messages[0] if messages else "")
    return ["\n\n".join(filter(None, [opening, *results, comment])), *messages[1:]]
