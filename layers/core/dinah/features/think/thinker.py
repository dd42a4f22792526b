"""Expands one branch: writes it, runs the tools that it asks for, and has it judged."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from dinah.core.background import in_background
from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, ModelFailure, loggable
from dinah.features.think.allowance import CapReached
from dinah.features.think.parser import ParsedBranch, read_branch, read_score, shortened
from dinah.features.think.tree import Branch, Cap
from dinah.features.think.tree_prompts import TreePrompts
from dinah.llm.caller import Answer, Caller
from dinah.llm.prompt import Prompt
from dinah.turn.services import Services
from dinah.turn.toolkit import Toolkit, ToolResult

log = logging.getLogger(__name__)

Value = TypeVar("Value")

_MAX_TOOL_RUNS = 3  # by one branch


@dataclass(frozen=True, kw_only=True)
class Thinker:
    services: Services
    caller: Caller
    prompts: TreePrompts
    toolkit: Toolkit
    caps_met: list[Cap] = field(default_factory=list)

    def expand(self, place: tuple[int, ...], angle: str, earlier: Sequence[Branch], deadline: Deadline) -> Branch:
        """As much of the branch as was done when something failed, if anything did. It never raises."""
        branch = Branch(place, self.services.messages.text(f"deep.angles.{angle}", self.toolkit.asker.locale))
        try:
            answer = self._ask("branch", self.prompts.branch(angle, earlier, self.toolkit.schemas), deadline)
            written = read_branch(_own_words(answer, earlier))
            branch = self._with(branch, written)
            if written.requests or answer.tool_calls:
                results = self._use_tools(answer, written, deadline)
                found = [result for result in results if not result.outgoing.reply.error]
                # What the tools found stands in for the thought, in case the next call fails.
                branch = replace(branch, results=found, thought=shortened("\n".join(each.shown for each in found)))
                answer = self._ask("branch", self.prompts.branch(angle, earlier, (), self._noted(results)), deadline)
                branch = self._with(branch, read_branch(_own_words(answer, earlier)))
            if not branch.thought:
                raise ModelError(ModelFailure.BROKEN)
            if answer.fitted and answer.fitted.prompt.form != "tiny":  # a tiny model's scores are noise
                forms = self.prompts.judgement(earlier, branch, self._noted(branch.results))
                branch = replace(branch, score=read_score(self._ask("judge", forms, deadline).text))
        except Exception as error:  # a fault in a skill too: the other branches may not need it
            log.warning("branch cut short", extra=loggable(error))
            failure = self._cause(error, deadline)
            return branch if branch.thought else replace(branch, failure=failure)
        return branch

    def _ask(self, purpose: str, forms: Sequence[Prompt], deadline: Deadline) -> Answer:
        models = self.services.models().reply
        if purpose == "judge" and not (models := [model for model in models if model.follows_notes]):
            raise ModelError(ModelFailure.UNAVAILABLE)
        return in_time(partial(self.caller.chat, purpose, models, forms, deadline), deadline)

    def _use_tools(self, answer: Answer, written: ParsedBranch, deadline: Deadline) -> list[ToolResult]:
        toolkit = self.toolkit.until(deadline)
        runs: list[Callable[[], ToolResult | None]] = [
            *(partial(toolkit.run_call, call.name, call.arguments) for call in answer.tool_calls),
            *(partial(toolkit.run_if_asked_for, request) for request in written.requests),
        ]
        return [result for run in runs[:_MAX_TOOL_RUNS] if (result := in_time(run, deadline))]

    def _with(self, branch: Branch, written: ParsedBranch) -> Branch:
        is_fit = written.label and not self.services.safety.offences(written.label)
        return replace(
            branch, label=written.label if is_fit else branch.label, thought=written.thought or branch.thought
        )

    def _noted(self, results: Sequence[ToolResult]) -> str:
        return self.services.composer.findings([result.text for result in results])

    def _cause(self, error: Exception, deadline: Deadline) -> str:
        if not isinstance(error, ModelError):
            return "error"
        cap: Cap | None = error.cap if isinstance(error, CapReached) else None if deadline.remaining else "time"
        if cap:
            self.caps_met.append(cap)
        return cap or error.failure.value


def in_time(work: Callable[[], Value], deadline: Deadline) -> Value:
    """Stops waiting at the deadline, even for a skill or a connection that does not. Raises ModelError then."""
    if not deadline.remaining:
        raise ModelError(ModelFailure.TIMEOUT)
    try:
        return in_background(work).result(deadline.remaining)
    except TimeoutError:
        raise ModelError(ModelFailure.TIMEOUT) from None


def _own_words(answer: Answer, earlier: Sequence[Branch]) -> str:
    """Without the earlier steps, which a tiny model is made to start with."""
    return answer.text.removeprefix(" ".join(each.thought for each in earlier))
