"""The one place for timeouts, retries and falling back."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, TypeVar

from dinah.domain.clock import Clock, Deadline
from dinah.domain.errors import ModelError, ModelFailure
from dinah.llm.answers import usable_text
from dinah.llm.meter import Meter
from dinah.llm.model import ChatModel, Completion, Model, ToolCall, Usage
from dinah.llm.prompt import FittedPrompt, Prompt, fit
from dinah.llm.tracing import trace_prompt, traced_call

log = logging.getLogger(__name__)
AnyModel = TypeVar("AnyModel", bound=Model)
Result = TypeVar("Result")

_PAUSES = (0.5, 2.0)  # before the second and the third attempt
_LONGEST_PAUSE = 10.0
_PASSING = {ModelFailure.BUSY, ModelFailure.UNAVAILABLE}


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

    def chat(
        self,
        purpose: str,
        models: Sequence[ChatModel],
        forms: Sequence[Prompt],
        deadline: Deadline,
    ) -> Answer:
        """Asks the models in order, fitting the prompt to each one's own budget."""
        sent: list[tuple[str, FittedPrompt, Completion]] = []

        def attempt(model: ChatModel, deadline: Deadline) -> Completion:
            fitted = fit(forms, model)
            trace_prompt(fitted.messages)
            completion = model.complete(fitted.messages, deadline, fitted.prompt.steering)
            if not completion.usage.input_tokens:  # an endpoint that counts nothing must not be free of budgets
                completion = replace(completion, usage=Usage(fitted.tokens, model.count_tokens(completion.text)))
            sent.append((model.name, fitted, completion))
            return completion

        text = self.call(purpose, models, attempt, deadline)
        model, fitted, completion = sent[-1]
        return Answer(
            f"{text}\n\n{fitted.prompt.closing}".strip(), model, fitted, completion.tool_calls, completion.wire
        )

    def call(
        self,
        purpose: str,
        models: Sequence[AnyModel],
        attempt: Callable[[AnyModel, Deadline], Completion],
        deadline: Deadline,
    ) -> str:
        """The first usable text from the models, in order. Raises the first model's error if none gives any."""
        errors: list[ModelError] = []
        for position, model in enumerate(models):
            share = deadline.within(deadline.remaining / (len(models) - position))
            try:
                return self._with_retries(partial(self._once, purpose, model, attempt, share), share)
            except ModelError as error:
                if error.failure is ModelFailure.REFUSED:  # not to be shopped around
                    raise
                errors.append(error)
        raise errors[0]

    def compute(
        self, purpose: str, model: SearchModel, attempt: Callable[[Deadline], tuple[Result, Usage]], deadline: Deadline
    ) -> Result:
        """One attempt at vectors or scores, which a turn can do without: so there is no retry and no fallback."""
        started, usage, failure = self._clock.monotonic(), Usage(), None
        try:
            result, usage = attempt(deadline.within(self._timeout))
        except ModelError as error:
            failure = error.failure
            raise
        finally:
            seconds = self._clock.monotonic() - started
            if model.is_billed:
                self._meter.record(purpose, model.name, usage, seconds, failure)
            else:  # its receipt would be all that it cost
                call = {"purpose": purpose, "model": model.name, "seconds": round(seconds, 3), "failure": failure}
                log.debug("model call", extra=call)
        return result

    def _with_retries(self, once: Callable[[], str], deadline: Deadline) -> str:
        for usual_pause in _PAUSES:
            try:
                return once()
            except ModelError as error:
                pause = max(usual_pause, error.retry_after)
                if error.failure not in _PASSING or pause > min(_LONGEST_PAUSE, deadline.remaining - 1):
                    raise
                self._clock.sleep(pause)
        return once()

    def _once(
        self,
        purpose: str,
        model: AnyModel,
        attempt: Callable[[AnyModel, Deadline], Completion],
        deadline: Deadline,
    ) -> str:
        if not deadline.remaining:
            raise ModelError(ModelFailure.TIMEOUT)
        started, usage = self._clock.monotonic(), Usage()
        try:
            with traced_call(purpose, model.name) as trace:
                completion = attempt(model, deadline.within(self._timeout))
                trace(completion)
            usage = completion.usage
            text = usable_text(completion)
        except ModelError as error:
            self._meter.record(purpose, model.name, usage, self._clock.monotonic() - started, error.failure)
            raise
        self._meter.record(purpose, model.name, usage, self._clock.monotonic() - started, None)
        return text
