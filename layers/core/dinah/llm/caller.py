"""The one place for timeouts, retries and falling back."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, TypeVar, cast

from tenacity import RetryCallState, Retrying, retry_if_exception, wait_chain, wait_fixed

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import ModelError, ModelFailure
from dinah.core.waiting import waiting
from dinah.llm.answers import usable
from dinah.llm.capabilities import Capability, MissingCapabilities
from dinah.llm.failures import NotSent, RefitPrompt, billed
from dinah.llm.meter import Meter
from dinah.llm.model import ChatModel, Completion, Model, ToolCall, Usage
from dinah.llm.prompt import FittedPrompt, Prompt, fit
from dinah.llm.throttle import NoRoom, Throttle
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
        self._throttles: dict[str, Throttle] = {}
        self.missing_capabilities = MissingCapabilities(clock, meter.record_missing)

    def chat(
        self,
        purpose: str,
        models: Sequence[ChatModel],
        forms: Sequence[Prompt],
        deadline: Deadline,
        *,
        is_urgent: bool = False,
    ) -> Answer:
        """Asks the models in order, each within its own budget. Raises the first one's error if none answers.

        Unless it `is_urgent`, it waits for a provider that is busy.
        """
        ask = partial(self._ask_each, purpose, models, forms, deadline)
        return ask(self._clock.monotonic()) if is_urgent else self._while_busy(ask, models[0], deadline)

    def calls_at_once(self, model: ChatModel) -> float:
        return 1 if model.is_on_one_machine else self._throttle(model).limit

    def _while_busy(self, ask: Callable[[float], Result], model: Model, deadline: Deadline) -> Result:
        """It goes on for as long as the provider answers somebody."""
        since, throttle = self._clock.monotonic(), self._throttle(model)
        while True:
            try:
                return ask(since)
            except ModelError as error:
                pause = max(error.retry_after, throttle.seconds_paused)
                is_silent = self._clock.monotonic() - max(since, throttle.answered_at) > self._timeout / 2
                has_time = pause <= min(self._timeout, deadline.remaining - 1)
                if error.failure is not ModelFailure.BUSY or is_silent or not has_time:
                    raise
            self._sleep(pause)

    def _ask_each(
        self, purpose: str, models: Sequence[ChatModel], forms: Sequence[Prompt], deadline: Deadline, since: float
    ) -> Answer:
        errors: list[ModelError] = []
        for position, model in enumerate(models):
            share = deadline.within(deadline.remaining / (len(models) - position))
            try:
                return self._chat_with(purpose, forms, model, share, since)
            except ModelError as error:
                if error.failure is ModelFailure.REFUSED:  # not to be shopped around
                    raise
                errors.append(error)
        raise errors[0]

    def call(
        self, purpose: str, model: AnyModel, attempt: Callable[[AnyModel, Deadline], Completion], deadline: Deadline
    ) -> str:
        """For a picture or a sound, which has no prompt to fit."""
        once = partial(self._once, purpose, model, attempt, deadline)
        return self._while_busy(partial(self._with_retries, once, model, deadline), model, deadline).text

    def _chat_with(
        self, purpose: str, forms: Sequence[Prompt], model: ChatModel, deadline: Deadline, since: float
    ) -> Answer:
        """Fits the prompt anew whenever the model has shown a limit. If its tools fail, this one call goes without."""
        tools_failed: ModelError | None = None
        for fittings_left in reversed(range(_MOST_FITTINGS)):
            fitted = fit(forms, model, with_tools=tools_failed is None)
            once = partial(self._once, purpose, model, partial(_complete, fitted), deadline, fitted.prompt.tools)
            try:
                done = self._with_retries(once, model, deadline, since)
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

    def _with_retries(
        self, once: Callable[[], Completion], model: Model, deadline: Deadline, since: float
    ) -> Completion:
        def in_turn() -> Completion:
            with self._throttle(model).place(since, deadline.within(_LONGEST_PAUSE)):  # then any fallback is asked
                return once()

        return Retrying(
            retry=retry_if_exception(_may_pass),
            wait=_pause,
            stop=lambda state: (
                state.attempt_number == _ATTEMPTS or state.upcoming_sleep > min(_LONGEST_PAUSE, deadline.remaining - 1)
            ),
            sleep=self._sleep,
            reraise=True,
        )(in_turn)

    def _throttle(self, model: Model) -> Throttle:
        return self._throttles.setdefault(model.name, Throttle(self._clock))

    def _sleep(self, seconds: float) -> None:
        with waiting():
            self._clock.sleep(seconds)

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


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, ModelError) and error.failure in _PASSING and not isinstance(error, NoRoom)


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
