"""The maths skill."""

import logging
import re
import time
from collections.abc import Callable, Mapping
from enum import StrEnum
from functools import cached_property, partial
from typing import Any

from dinah.core.commands import Handler
from dinah.core.errors import Refused, loggable
from dinah.core.feature import Feature, Renderer
from dinah.core.incoming import Asker, Incoming
from dinah.core.outgoing import FileRecipe, Outgoing
from dinah.core.tools import Toolset
from dinah.core.typed_tools import Arguments, TypedTool, TypedToolset
from dinah.features.maths.calculator import Calculator, calculator_for
from dinah.features.maths.formatter import MathsFormatter
from dinah.features.maths.limits import MAX_SECONDS
from dinah.features.maths.protocol import Problem, Solution
from dinah.features.maths.request_parser import RequestParser
from dinah.features.maths.settings import MathsSettings
from dinah.features.maths.spec import OPERATIONS

log = logging.getLogger(__name__)

_FILE_KIND = "maths"
_WORTH_A_PICTURE = re.compile(r"\\(?:frac|sqrt|begin)|\^")
# What no other way of asking would mend. The person is told these by code, so that no model fills the gap with a guess.
_FINAL = {f"maths.{each}" for each in ("too_hard", "no_memory", "too_big", "unsure", "busy", "unavailable")}
_FINAL |= {"maths.no_antiderivative", "maths.slow_antiderivative", "maths.no_inverse"}
_FINAL |= {"maths.no_closed_sum", "maths.no_closed_ode", "maths.too_many_terms", "maths.beyond_solution"}
_OPTIONS = {"formula": "formula", "var": "variable", "from": "lower", "to": "upper", "at": "at", "order": "order"}
Operation = StrEnum("Operation", OPERATIONS)  # type: ignore[misc]


# The descriptions are in prompts/skills/maths.toml, and the calculator checks the lengths.
class FormulaArguments(Arguments):
    formula: str

    def problem(self, operation: str) -> Problem:
        fields: dict[str, Any] = {"operation": operation} | self.model_dump(exclude={"hint"})
        return Problem(**fields)


class PlotArguments(FormulaArguments):
    lower: str = ""
    upper: str = ""


class CalculationArguments(PlotArguments):
    operation: Operation
    variable: str = ""
    at: str = ""
    order: int | None = None
    hint: bool = False
    """The toolkit acts on it."""


class Maths(Feature):
    settings = MathsSettings

    def toolset(self) -> Toolset:
        kinds: dict[str, type[FormulaArguments]] = {
            "calculate": CalculationArguments,
            "plot": PlotArguments,
            "latex": FormulaArguments,
        }
        tools = [
            TypedTool(f"maths_{name}", kind, partial(self._run, name), self._reader(name), verbatim=True)
            for name, kind in kinds.items()
        ]
        return TypedToolset(self.context.folders, "maths", tools)

    def handlers(self) -> Mapping[str, Handler]:
        return dict.fromkeys(("math", "plot", "latex"), self._command)

    def renderers(self) -> Mapping[str, Renderer]:
        return {_FILE_KIND: self._render}

    def _command(self, call: Incoming) -> Outgoing:
        formatter = MathsFormatter(self.context.messages, call.locale)
        operation = call.options.get("operation") if call.command == "math" else call.command
        if call.command == "math" and operation not in OPERATIONS:
            raise Refused("maths.operation", operations=", ".join(OPERATIONS))
        given: dict[str, Any] = {"formula": ""} | {
            field: call.options[name] for name, field in _OPTIONS.items() if name in call.options
        }
        try:
            return self._answer(Problem(str(operation), **given), formatter, MAX_SECONDS)
        except Refused as refused:
            raise formatter.made_inert(refused) from None

    def _run(self, operation: str, asker: Asker, asked: FormulaArguments) -> Outgoing:
        formatter = MathsFormatter(self.context.messages, asker.locale)
        seconds = min(asker.deadline.remaining / 2, MAX_SECONDS) if asker.deadline else MAX_SECONDS
        try:
            return self._answer(asked.problem(operation), formatter, seconds)
        except Refused as refused:
            if refused.message_key not in _FINAL:
                raise formatter.made_inert(refused) from None
            return Outgoing.saying(formatter.refusal(refused), data=formatter.refusal_data(refused))

    def _answer(self, problem: Problem, formatter: MathsFormatter, seconds: float) -> Outgoing:
        ends_at = time.monotonic() + seconds
        solution = self._calculator.solve(problem, seconds)
        drawn = problem if solution.png else self._typeset(solution, ends_at - time.monotonic())
        name = f"{problem.operation}.png" if solution.png else "result.png"
        files = (
            [FileRecipe(name, _FILE_KIND, {"problem": vars(drawn), "language": formatter.language})] if drawn else []
        )
        return Outgoing.saying(formatter.solution(solution), *files, data=formatter.data(solution))

    def _typeset(self, solution: Solution, seconds: float) -> Problem | None:
        """A result that is hard to read as text comes as a picture too, if one can be had."""
        if not _WORTH_A_PICTURE.search(solution.latex):
            return None
        try:
            self._calculator.solve(problem := Problem("display", solution.display), seconds)
        except Refused:
            return None
        return problem

    def _render(self, recipe: FileRecipe) -> bytes:
        try:
            return self._calculator.picture(Problem(**recipe.source["problem"]))
        except Refused as refused:
            from dinah.features.maths.apology import draw_apology  # Pillow is slow to import

            log.warning("picture not redrawn", extra=loggable(refused))
            return draw_apology(self.context.messages.text("maths.not_drawn", recipe.source["language"]))

    def _reader(self, name: str) -> Callable[[Asker, str], dict[str, Any] | None]:
        def read(_asker: Asker, text: str) -> dict[str, Any] | None:
            if (found := self._finder.find(text)) is None:
                return None
            tool = "calculate" if found.operation in OPERATIONS else found.operation
            return dict(vars(found)) if name == tool else None

        return read

    @cached_property
    def _finder(self) -> RequestParser:
        return RequestParser(self.context.folders.table("skills", "maths.toml"))

    @property
    def _calculator(self) -> Calculator:
        return calculator_for(self.context.settings.section(MathsSettings).maths_function)


FEATURE = Maths
