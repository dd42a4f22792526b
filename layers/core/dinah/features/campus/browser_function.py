"""Wires the browser function. It has no store and no secret, and logs nothing: each errand brings its login."""

import json
from typing import Any

from dinah.core.clock import Clock, Deadline
from dinah.features.campus.browser import visit_in_browser
from dinah.features.campus.browser_protocol import Errand, Visit
from dinah.features.campus.failures import Step, Trouble

_MAX_ANSWER_BYTES = 5_500_000  # Lambda returns 6 MB at most


def handle(event: dict[str, Any], _context: object) -> dict[str, Any]:
    errand = Errand.model_validate(event)
    visit = visit_in_browser(errand, Deadline.after(errand.seconds, Clock()))
    if len(json.dumps(visit.pages)) > _MAX_ANSWER_BYTES:
        visit = Visit(passed=visit.passed, failure=visit.failure or (Trouble.TOO_LARGE, Step.PAGE))
    return visit.model_dump(mode="json")
