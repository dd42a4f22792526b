"""The one meter that every model call passes."""

import logging
from dataclasses import asdict
from typing import Protocol

from dinah.core.errors import ModelError, StoreError, loggable
from dinah.core.metrics import Measure, Metric, unmeasured
from dinah.llm.capabilities import MissingCapability
from dinah.llm.model import Usage
from dinah.llm.spending import Spending

log = logging.getLogger(__name__)

_UNREPORTED = Usage(input_tokens=1000)  # for an answer that came with no count, as transcriptions often do


class Owners(Protocol):
    def on_model_failure(self, purpose: str, model: str, error: ModelError) -> None: ...

    def on_missing_capability(self, missing: MissingCapability) -> None: ...


class Meter:
    """Logs each attempt, counts it for whoever is being charged, and passes failures on to the owners."""

    def __init__(self, spending: Spending, measure: Measure = unmeasured, owners: Owners | None = None) -> None:
        self._spending = spending
        self._measure = measure
        self._owners = owners

    def record(self, purpose: str, model: str, usage: Usage, seconds: float, error: ModelError | None) -> None:
        usage = _UNREPORTED if usage == Usage() and error is None else usage
        call = {"purpose": purpose, "model": model, "seconds": round(seconds, 3), "failure": error and error.failure}
        answered = {"status": error.status, "code": error.code} if error and error.status else {}
        log.log(logging.WARNING if error else logging.INFO, "model call", extra=call | answered | asdict(usage))
        self._measure(Metric.TOKENS, usage.input_tokens + usage.output_tokens)
        try:
            self._spending.add(model, usage)
            if error and self._owners:
                self._owners.on_model_failure(purpose, model, error)
        except StoreError as failed:  # the answer is paid for: don't lose it over its receipt
            log.warning("usage not counted", extra=loggable(failed))

    def record_missing(self, missing: MissingCapability) -> None:
        try:
            if self._owners:
                self._owners.on_missing_capability(missing)
        except StoreError as error:
            log.warning("alert not raised", extra=loggable(error))
