"""Asks the model for the reply, or for the tools that it wants first."""

from dataclasses import replace

from dinah.core.errors import ModelError, ModelFailure
from dinah.llm.caller import Answer
from dinah.llm.prompt import Prompt
from dinah.turn.hints import as_allowed
from dinah.turn.state import AfterCompose, Context, State
from dinah.turn.toolkit import ToolResult
from dinah.turn.understanding import read_speech

MAX_ROUNDS = 3


def think(state: AfterCompose, context: Context) -> State:
    """A model's calls alone decide which skill runs. If it makes none, or fails, the words may still ask for one."""
    try:
        update = _ask(state, context)
    except ModelError as error:
        if error.failure is ModelFailure.REFUSED or not (result := _asked_for_in_words(state, context)):
            raise
        return {"results": [result], "rounds": MAX_ROUNDS, "answer": Answer(result.shown, model="none")}
    is_settled = update["answer"].tool_calls or update.get("aside", state.aside).reply == "hint"
    result = None if is_settled else _asked_for_in_words(state, context)
    if not (result and result.outgoing.reply.data):  # a tool's refusal is no better than the model's answer
        return update
    # Its first answer was written without the result.
    return State(results=[result], rounds=MAX_ROUNDS) | _ask(
        replace(state, results=[result], rounds=MAX_ROUNDS), context
    )


def _ask(state: AfterCompose, context: Context) -> State:
    exact = next((each.shown for each in state.results if not (each.outgoing.reply.error or each.withheld)), None)
    # A tiny model would garble the numbers, so it is never asked about them.
    models = [model for model in context.services.models().reply if model.follows_notes or exact is None]
    prompts = [_with_results(prompt, state, context) for prompt in state.prompts]
    try:
        if models:
            # An error brings the referral, which must not wait for a provider's rate limit.
            answer = context.caller.chat("reply", models, prompts, context.deadline, is_urgent=bool(context.risk))
            text, aside = read_speech(answer.text, state, context)
            if text or answer.tool_calls:
                return {
                    "answer": replace(answer, text=text),
                    "aside": aside,
                    "results": as_allowed(state.results, aside),
                }
            raise ModelError(ModelFailure.BROKEN)
    except ModelError:
        if exact is None:
            raise
    return {"answer": Answer(exact or "", model="none")}


def _asked_for_in_words(state: AfterCompose, context: Context) -> ToolResult | None:
    if state.was_read or state.results or state.rounds or context.risk:
        return None
    return context.toolkit(state).run_if_asked_for(state.own_words)


def _with_results(prompt: Prompt, state: AfterCompose, context: Context) -> Prompt:
    """On the last round the tools are taken away, and what they found is in the note: no endpoint refuses that."""
    if not state.rounds:
        return prompt
    findings = context.services.composer.findings([result.text for result in state.results])
    tools = prompt.tools if state.rounds < MAX_ROUNDS else ()
    return replace(prompt, tools=tools, steps=state.steps, steps_by=state.steps_by, findings=findings)
