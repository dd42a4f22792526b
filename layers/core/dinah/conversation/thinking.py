"""think ⇄ skills: asks the model, and runs the tools that it calls, for a bounded number of rounds."""

from dataclasses import replace

from dinah.conversation.state import Context, State, Update, ready
from dinah.conversation.understanding import hear
from dinah.domain.errors import ModelError, ModelFailure
from dinah.llm.caller import Answer
from dinah.llm.model import Message
from dinah.llm.prompt import Prompt

MAX_ROUNDS = 3
_MAX_CALLS_A_ROUND = 4


def think(state: State, context: Context) -> Update:
    """A model's calls alone decide which skill runs. If it makes none, or fails, the words may still ask for one."""
    try:
        update = _ask(state, context)
    except ModelError as error:
        if error.failure is ModelFailure.REFUSED or not (read := _read_request(state, context)):
            raise
        return read | {"answer": Answer(read["results"][0].shown, model="none")}
    read = None if update["answer"].tool_calls else _read_request(state, context)
    if not (read and read["results"][0].outgoing.reply.data):  # a tool's refusal is no better than the model's answer
        return update
    return read | _ask(replace(state, **read), context)  # its first answer was written without the result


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


def _ask(state: State, context: Context) -> Update:
    services = context.services
    exact = next((each.shown for each in state.results if not each.outgoing.reply.error), None)
    # A tiny model would garble the numbers, so it is never asked about them.
    models = [model for model in services.models().reply if model.follows_notes or exact is None]
    prompts = [_with_results(prompt, state, context) for prompt in state.prompts]
    try:
        if models:
            answer = services.caller.chat("reply", models, prompts, context.deadline)
            text, aside = hear(answer.text, state, context)
            if text or answer.tool_calls:
                return {"answer": replace(answer, text=text), "aside": aside}
            raise ModelError(ModelFailure.BROKEN)
    except ModelError:
        if exact is None:
            raise
    return {"answer": Answer(exact or "", model="none")}


def _read_request(state: State, context: Context) -> Update | None:
    if state.was_read or state.results or state.rounds or context.risk:
        return None
    result = context.toolkit.run_if_asked_for(context.asker(state), state.own_words)
    return {"results": [result], "rounds": MAX_ROUNDS} if result else None


def _with_results(prompt: Prompt, state: State, context: Context) -> Prompt:
    """On the last round the tools are taken away, and what they found is in the note: no endpoint refuses that."""
    if not state.rounds:
        return prompt
    findings = context.services.composer.findings([result.text for result in state.results])
    tools = prompt.tools if state.rounds < MAX_ROUNDS else ()
    return replace(prompt, tools=tools, steps=state.steps, steps_by=state.steps_by, findings=findings)
