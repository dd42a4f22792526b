"""What each tool takes. The descriptions are in prompts/skills/maths.toml, and the calculator checks the lengths."""

from enum import StrEnum
from typing import Any

from dinah.skills.maths.declarations import OPERATIONS
from dinah.skills.maths.exchange import Problem
from dinah.skills.skill import Arguments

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
