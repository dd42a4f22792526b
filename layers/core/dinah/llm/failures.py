"""Gives an endpoint's error its name."""

import math
import re
from collections.abc import Mapping
from typing import Any

from dinah.core.errors import ModelError, ModelFailure
from dinah.llm.model import Usage
from dinah.llm.providers import BY_STATUS, CONTEXT_IN_ERROR, SIGNS, RejectedPart

_READ_CHARACTERS = 400  # further on, an error may quote what the person wrote
_PLAIN_CODE = re.compile(r"[A-Za-z]+(?:_[A-Za-z]+)*")  # which no key is


class EndpointError(ModelError):
    def __init__(self, failure: ModelFailure, *, status: int = 0, code: str = "", retry_after: float = 0.0) -> None:
        super().__init__(failure, status=status, code=code, retry_after=retry_after)
        self.objection: RejectedPart | None = None
        self.context_tokens: int | None = None
        """The size of the model's context, if the error gave it."""
        self.usage = Usage()
        """What was billed all the same."""


class RefitPrompt(EndpointError):
    """Something was learnt of the model's limits, so the prompt is worth fitting and sending again at once."""

    def __init__(self, cause: ModelError) -> None:
        super().__init__(cause.failure, status=cause.status, code=cause.code)
        self.usage = billed(cause)


class NotSent(RefitPrompt):
    """It was learnt without a call."""


def billed(error: ModelError) -> Usage:
    return error.usage if isinstance(error, EndpointError) else Usage()


def named_failure(status: int, body: object, headers: Mapping[str, str]) -> EndpointError:
    details = _details(body)
    labels = [str(details.get(name) or "") for name in ("code", "type", "status", "param")]
    # OpenRouter passes the provider's own error on as `raw`.
    behind = metadata.get("raw", "") if isinstance(metadata := details.get("metadata"), dict) else ""
    texts = (str(each)[:_READ_CHARACTERS] for each in (*labels, details.get("message", ""), behind))
    said = " ".join(" ".join(texts).lower().split())
    sign = next((name for name, pattern in SIGNS if re.search(pattern, said)), None)
    if status in (401, 402, 429) and sign is not ModelFailure.NO_CREDIT:  # whatever else their text mentions
        sign = sign if status == 429 and "request too large" in said else None

    if sign in (RejectedPart.TOOLS, RejectedPart.PICTURES):
        failure = ModelFailure.UNSUPPORTED
    elif isinstance(sign, RejectedPart):
        failure = ModelFailure.BAD_REQUEST
    else:
        failure = sign or BY_STATUS.get(status, ModelFailure.UNAVAILABLE if status >= 500 else ModelFailure.BAD_REQUEST)
    code = next((each for each in labels[:3] if len(each) <= 48 and _PLAIN_CODE.fullmatch(each)), "")
    error = EndpointError(failure, status=status, code=code, retry_after=_retry_after(headers))
    error.objection = sign if isinstance(sign, RejectedPart) else None
    if isinstance(stated := details.get("n_ctx"), int):
        error.context_tokens = stated
    elif found := CONTEXT_IN_ERROR.search(said):
        error.context_tokens = int(found[1])
    return error


def raise_if_failed(answer: Mapping[str, Any]) -> None:
    """Some gateways send an error with a 200."""
    if problem := answer.get("error"):
        code = problem.get("code") if isinstance(problem, dict) else None
        raise named_failure(code if isinstance(code, int) else 502, problem, {})


def _details(body: object) -> Mapping[str, Any]:
    match body:
        case [first, *_]:  # Gemini sends a list
            return _details(first)
        case {"error": inner} if inner:
            return _details(inner)
        case dict():
            return body
    return {"message": body or ""}


def _retry_after(headers: Mapping[str, str]) -> float:
    try:
        seconds = float(headers.get("retry-after", 0))
    except ValueError:  # the date form, which no model endpoint is known to send
        return 0.0
    return seconds if math.isfinite(seconds) else 0.0
