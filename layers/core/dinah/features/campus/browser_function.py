"""Wires the browser function. It has no store and no secret, and logs nothing: each request brings its login."""

import json
from typing import Any

from dinah.core.clock import Clock, Deadline
from dinah.features.campus.browser import visit_in_browser
from dinah.features.campus.browser_protocol import BrowserRequest, BrowserResult
from dinah.features.campus.failures import FailureReason, Step

_MAX_ANSWER_BYTES = 5_500_000  # Lambda returns 6 MB at most


def handle(event: dict[str, Any], _context: object) -> dict[str, Any]:
    request = BrowserRequest.model_validate(event)
    result = visit_in_browser(request, Deadline.after(request.seconds, Clock()))
    if len(json.dumps(result.pages)) > _MAX_ANSWER_BYTES:
        result = BrowserResult(passed=result.passed, failure=result.failure or (FailureReason.TOO_LARGE, Step.PAGE))
    return result.model_dump(mode="json")
