"""Turns the answer into messages: adds what the rules ask for, lays it out, and splits it into parts."""

from collections.abc import Sequence
from dataclasses import replace

from dinah.turn.display import laid_out
from dinah.turn.pacing.questions import without_closing_question
from dinah.turn.pacing.shape import MAX_SPLIT_CHARACTERS, Shaped, in_one, in_parts, paragraphs_in
from dinah.turn.state import AfterThink, Context, State
from dinah.turn.toolkit import ToolResult
from dinah.turn.understanding import Understanding


def shape(state: AfterThink, context: Context) -> State:
    understanding, draft = Understanding.of(state, context), state.shortened or state.answer.text
    placed = [each for each in state.results if each.verbatim_note]
    if draft in {each.shown for each in placed}:  # no model was asked, or none answered
        draft = ""
    shaped = as_messages(draft, understanding)
    if shaped.messages and not (needs_shortening(shaped, state, context) or state.conflicts):  # once a turn
        whole = shaped.files[0].source["text"] if shaped.overflowed else "\n\n".join(shaped.messages)
        for rules in context.services.rules:
            rules.note_sent(whole[:MAX_SPLIT_CHARACTERS], understanding)
    return {"shaped": replace(shaped, messages=_with_results(shaped.messages, placed, understanding))}


def needs_shortening(shaped: Shaped, state: AfterThink, context: Context) -> bool:
    """A text that was asked for, such as a translation, is of no use unless it is whole."""
    is_her_talk = shaped.overflowed and context.persona.is_companion and not Understanding.of(state, context).is_piece
    return is_her_talk and state.shortened is None and not state.conflicts


def as_messages(draft: str, understanding: Understanding) -> Shaped:
    state, persona = understanding.state, understanding.context.persona
    is_short_enough = len(draft) <= MAX_SPLIT_CHARACTERS
    if is_short_enough and not (understanding.may_ask or understanding.is_hurting):
        draft = without_closing_question(draft)
    text = draft
    for rules in understanding.context.services.rules:
        text = rules.amend(text, understanding)
    text = laid_out(text) if is_short_enough else text
    if not persona.is_companion:
        return in_one(text)
    # A model that follows the note has chosen its own breaks, and may have had less to say.
    wanted = min(state.plan.parts, paragraphs_in(draft)) if state.aside.mood else state.plan.parts
    return in_parts(text, wanted, persona.file.pacing.max_part_length)


def _with_results(messages: list[str], placed: Sequence[ToolResult], understanding: Understanding) -> list[str]:
    """Results that neither the model nor a rule may change come first, after only the rules' openings."""
    if not (results := list(dict.fromkeys(each.shown for each in placed))):
        return messages
    results = [result for result in results if not any(result in each for each in messages)]  # it repeated that one
    openings, comment = [], messages[0] if messages else ""
    for rules in reversed(understanding.context.services.rules):
        opening, comment = rules.split_opening(comment, understanding)
        openings.append(opening)
    return ["\n\n".join(filter(None, [*openings, *results, comment])), *messages[1:]]
