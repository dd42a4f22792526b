"""think ⇄ skills: asks the model, and runs the tools that it calls, for a bounded number of rounds."""

from dataclasses import replace

from dinah.conversation.speakers import Speakers, has_labelled_lines, own_lines
from dinah.conversation.state import Context, State, Update, ready
from dinah.domain.errors import ModelError
from dinah.llm.caller import Answer
from dinah.llm.model import Message
from dinah.llm.prompt import Prompt

MAX_ROUNDS = 3
_MAX_CALLS_A_ROUND = 4


def think(state: State, context: Context) -> Update:
    services = context.services
    exact = next((each.text for each in state.results if not each.outgoing.reply.error), None)
    # A tiny model would garble the numbers, so it is never asked about them.
    models = [model for model in services.models().reply if model.follows_notes or exact is None]
    prompts = [_with_results(prompt, state, context) for prompt in state.prompts]
    try:
        if models:
            answer = services.caller.chat("reply", models, prompts, context.deadline)
            return {"answer": replace(answer, text=speech(answer.text, state, context))}
    except ModelError:
        if exact is None:
            raise
    return {"answer": Answer(exact or "", model="none")}


def speech(text: str, state: State, context: Context) -> str:
    """The persona's own lines, unless the person may have asked for a dialogue."""
    request, window = context.request, ready(state.situation).window
    asked = [state.said, *(each.text for each in window[-1:])]  # the one before, for "make it longer"
    if has_labelled_lines(text) and any(
        context.services.lexicon.matches("dialogue", each) or has_labelled_lines(each) for each in asked
    ):
        return text
    others = {each.name or each.author for each in window}
    return own_lines(text, Speakers(context.persona.name, request.origin.name or request.user, others))


def use_skills(state: State, context: Context) -> Update:
    answer = ready(state.answer)
    steps, results = [*state.steps, Message("assistant", answer.text, wire=answer.wire)], [*state.results]
    for position, call in enumerate(answer.tool_calls):
        text = context.services.composer.too_many_calls
        if position < _MAX_CALLS_A_ROUND:
            results.append(context.toolkit.run_call(context.asker(state), call.name, call.arguments))
            text = results[-1].text
        steps.append(call.answered(text))
    return {"steps": steps, "steps_by": answer.model, "results": results, "rounds": state.rounds + 1, "answer": None}


def _with_results(prompt: Prompt, state: State, context: Context) -> Prompt:
    """On the last round the tools are taken away, and what they found is in the note: no endpoint refuses that."""
    if not state.steps:
        return prompt
    findings = context.services.composer.findings([result.text for result in state.results])
    tools = prompt.tools if state.rounds < MAX_ROUNDS else ()
    return replace(prompt, tools=tools, steps=state.steps, steps_by=state.steps_by, findings=findings)
