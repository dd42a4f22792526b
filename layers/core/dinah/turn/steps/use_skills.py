"""Runs the tools that the model called."""

from dinah.llm.model import Message
from dinah.turn import outside_words
from dinah.turn.hints import as_allowed
from dinah.turn.state import AfterThink, Context, State

_MAX_CALLS_A_ROUND = 4


def use_skills(state: AfterThink, context: Context) -> State:
    answer, toolkit, words = state.answer, context.toolkit(state), context.services.composer.words
    if not outside_words.are_in_prompt(state, context):  # this round's calls were all written before any one's result
        toolkit = toolkit.unsteered()
    steps, results = [*state.steps, Message("assistant", answer.text, wire=answer.wire)], [*state.results]
    for position, call in enumerate(answer.tool_calls):
        text = words["tools.too_many"]
        if position < _MAX_CALLS_A_ROUND:
            results += as_allowed([toolkit.after(results).run_call(call.name, call.arguments)], state.aside)
            text = results[-1].text
        if answer.text and position == len(answer.tool_calls) - 1:  # or it would take those words as said
            text += f"\n⟦{words['tools.not_sent']}⟧"
        steps.append(call.answered(text))
    return {"steps": steps, "steps_by": answer.model, "results": results, "rounds": state.rounds + 1}
