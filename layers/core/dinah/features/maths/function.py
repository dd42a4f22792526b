"""Wires the maths function. Its layer has no pydantic, and the work goes to a child that can be killed."""

from typing import Any

from dinah.features.maths.child import Children
from dinah.features.maths.limits import MAX_SECONDS

_children = Children()


def handle(event: dict[str, Any], _context: object) -> dict[str, Any]:
    return _children.ask(event["problem"], min(event["seconds"], MAX_SECONDS))
