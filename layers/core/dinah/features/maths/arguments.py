"""What each tool takes. The descriptions are in prompts/skills/maths.toml, and the calculator checks the lengths."""

from enum import StrEnum
from typing import Any

from dinah.core.typed_tools import Arguments
from dinah.features.maths.protocol import Problem
from dinah.features.maths.spec import OPERATIONS

Operation = StrEnum("Operation", OPERATIONS)  # type: ignore[misc]


class Formula(Arguments):
    formula: str

    def problem(self, operation: str) -> Problem:
        fields: dict[str, Any] = {"operation": operation} | self.model_dump()
        return Problem(**fields)


class Plot(Formula):
    lower: str = ""
    upper: str = ""


class Calculation(Plot):
    operation: Operation
    variable: str = ""
    at: str = ""
    order: int = 1
