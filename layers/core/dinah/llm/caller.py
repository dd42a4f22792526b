"""The one place for timeouts, retries and falling back."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, TypeVar, cast

from tenacity import RetryCallState, Retrying, retry_if_exception, wait_chain, wait_fixed

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import ModelError, ModelFailure
from dinah.llm.answers import usable
from dinah.llm.capabilities import Capability, MissingCapabilities
from dinah.llm.failures import NotSent, RefitPrompt, billed
from dinah.llm.meter import Meter
from dinah.llm.model import ChatModel, Completion, Model, ToolCall, Usage
from dinah.llm.prompt import FittedPrompt, Prompt, fit
from dinah.llm.tracing import trace_prompt, traced_call

log = logging.getLogger(__name__)
AnyModel = TypeVar("AnyModel", bound=Model)
Result = TypeVar("Result")

_ATTEMPTS = 3
_USUAL_PAUSE = wait_chain(wait_fixed(0.5), wait_fixed(2))
_LONGEST_PAUSE = 10.0
_PASSING = {ModelFailure.BUSY, ModelFailure.UNAVAILABLE, ModelFailure.BAD_TOOL_CALL}
_PERHAPS_THE_TOOLS = {ModelFailure.BAD_REQUEST, ModelFailure.BAD_TOOL_CALL}
_MOST_FITTINGS = 6


@dataclass(frozen=True)
class Answer:
    text: str
    model: str
    fitted: FittedPrompt | None = None
    """None when no model had to be asked."""
    tool_calls: Sequence[ToolCall] = ()
    wire: dict[str, Any] | None = None


class SearchModel(Model, Protocol):
    @property
    def is_billed(self) -> bool: ...


class Caller:
    def __init__(self, meter: Meter, clock: Clock, timeout: float) -> None:
        self._meter = meter
        self._clock = clock
        self._timeout = timeout
        self.missing_capabilities = MissingCapabilities(clock, meter.record_missing)

    def chat(
        self,
        purpose: str,
        models: Sequence[ChatModel],
        forms: Sequence[Prompt],
        deadline: Deadline,
    ) -> Answer:
        """Asks the models in order, each within its own budget. Raises the first one's error if none answers."""
        errors: list[ModelError] = []
        for position, model in enumerate(models):
            share = deadline.within(deadline.remaining / (len(models) - position))
            try:
                return self._chat_with(purpose, forms, model, share)
            except ModelError as error:
                if error.failure is ModelFailure.REFUSED:  # not to be shopped around
                    raise
                errors.append(error)
        raise errors[0]

    def call(
        self, purpose: str, model: AnyModel, attempt: Callable[[AnyModel, Deadline], Completion], deadline: Deadline
    ) -> str:
        """For a picture or a sound, which has no prompt to fit."""
        return self._with_retries(partial(self._once, purpose, model, attempt, deadline), deadline).text

    def _chat_with(self, purpose: str, forms: Sequence[Prompt], model: ChatModel, deadline: Deadline) -> Answer:
        """Fits the prompt anew whenever the model has shown a limit. If its tools fail, this one call goes without."""
        tools_failed: ModelError | None = None
        for fittings_left in reversed(range(_MOST_FITTINGS)):
            fitted = fit(forms, model, with_tools=tools_failed is None)
            once = partial(self._once, purpose, model, partial(_complete, fitted), deadline, fitted.prompt.tools)
            try:
                done = self._with_retries(once, deadline)
                break
            except ModelError as error:
                if fitted.prompt.tools and error.failure in _PERHAPS_THE_TOOLS and fittings_left:
                    tools_failed = error
                elif not (isinstance(error, RefitPrompt) and fittings_left):
                    raise
        if tools_failed:
            self.missing_capabilities.note(Capability.TOOL_CALL, model.name, tools_failed.summary)
        return Answer(f"{done.text}\n\n{fitted.prompt.closing}".strip(), model.name, fitted, done.tool_calls, done.wire)

    def compute(
        self, purpose: str, model: SearchModel, attempt: Callable[[Deadline], tuple[Result, Usage]], deadline: Deadline
    ) -> Result:
        """One attempt at vectors or scores, which a turn can do without: so there is no retry and no fallback."""
        started, usage, failed = self._clock.monotonic(), Usage(), None
        try:
            result, usage = attempt(deadline.within(self._timeout))
        except ModelError as error:
            usage, failed = billed(error), error
            raise
        finally:
            seconds = self._clock.monotonic() - started
            if model.is_billed:
                self._meter.record(purpose, model.name, usage, seconds, failed)
            else:  # its receipt would be all that it cost
                call = {"purpose": purpose, "model": model.name, "seconds": round(seconds, 3)}
                log.debug("model call", extra=call | {"failure": failed and failed.failure})
        return result

    def _with_retries(self, once: Callable[[], Completion], deadline: Deadline) -> Completion:
        return Retrying(
            retry=retry_if_exception(lambda error: isinstance(error, ModelError) and error.failure in _PASSING),
            wait=_pause,
            stop=lambda state: (
                state.attempt_number == _ATTEMPTS or state.upcoming_sleep > min(_LONGEST_PAUSE, deadline.remaining - 1)
            ),
            sleep=self._clock.sleep,
            reraise=True,
        )(once)

    def _once(
        self,
        purpose: str,
        model: AnyModel,
        attempt: Callable[[AnyModel, Deadline], Completion],
        deadline: Deadline,
        tools: Sequence[dict[str, Any]] = (),
    ) -> Completion:
        if not deadline.remaining:
            raise ModelError(ModelFailure.TIMEOUT)
        started, usage = self._clock.monotonic(), None
        try:
            with traced_call(purpose, model.name) as trace:
                completion = attempt(model, deadline.within(self._timeout))
                trace(completion)
            usage = completion.usage
            completion = usable(completion, tools)
        except NotSent:
            raise
        except ModelError as error:
            self._meter.record(purpose, model.name, usage or billed(error), self._clock.monotonic() - started, error)
            raise
        self._meter.record(purpose, model.name, usage, self._clock.monotonic() - started, None)
        return completion


def _pause(state: RetryCallState) -> float:
    error = cast(ModelError, state.outcome and state.outcome.exception())
    return 0 if error.failure is ModelFailure.BAD_TOOL_CALL else max(_USUAL_PAUSE(state), error.retry_after)


def _complete(fitted: FittedPrompt, model: ChatModel, deadline: Deadline) -> Completion:
    trace_prompt(fitted.messages)
    completion = model.complete(fitted.messages, deadline, fitted.prompt.steering)
    if completion.usage.input_tokens:
        return completion
    # An endpoint that counts nothing must not be free of budgets.
    return replace(completion, usage=Usage(fitted.tokens, model.count_tokens(completion.text)))
