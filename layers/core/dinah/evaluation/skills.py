"""Finds the first tool that a turn would run for each labelled message. No tool is run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from pydantic import BaseModel, Field, ValidationError

from dinah.conversation import nodes, thinking
from dinah.conversation.request import Origin, read_turn
from dinah.conversation.services import Services
from dinah.conversation.state import Context, State, ready
from dinah.domain.clock import Deadline
from dinah.domain.errors import ModelError, Refused, SettingsError
from dinah.domain.files import read_toml
from dinah.domain.settings import EMBEDDED, describe_faults
from dinah.domain.turns import Turn
from dinah.evaluation.shares import share
from dinah.runtime.local import turn_seconds
from dinah.skills.club.records import Head, Member
from dinah.skills.club.shelf import Shelf, roster_pages
from dinah.skills.registry import SKILLS, Toolkit
from dinah.skills.skill import Asker

NO_TOOL = "none"
LEAST_RIGHT = 0.85
MOST_TALK_SENT = 0.05
_GROUP = "evaluation"
# No fallback, so that the figures are one model's. A new person has nothing to recall.
SETTINGS = {"vjudge_group": _GROUP, "fallback_model": None, "embedding_model": "none", "vector_index": "store"}


class Examination(BaseModel):
    persona: str
    members: list[str] = []
    judges: list[str] = []
    messages: dict[str, list[str]] = Field(min_length=1)
    """By the tool that they should reach."""


@dataclass(frozen=True)
class Choice:
    message: str
    wanted: str
    chosen: str | None
    """None if the model failed."""
    by_model: bool = False
    error: str | None = None

    @property
    def is_right(self) -> bool:
        return self.chosen == self.wanted


class _IdleToolkit(Toolkit):
    def run_if_asked_for(self, asker: Asker, text: str) -> None:
        """The turn's steps would run the tool."""


class _Context(Context):
    @cached_property
    def toolkit(self) -> Toolkit:
        bench = self.services.bench
        return _IdleToolkit(bench, {name: SKILLS[name](bench) for name in sorted(set(self.persona.file.skills))})


class Examiner:
    """Takes services on a scratch store, opened with SETTINGS."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._path = services.folders.versions("tasks", "skills_evaluation.toml")[-1]
        try:
            examination = Examination.model_validate(read_toml(self._path))
        except ValidationError as error:
            raise SettingsError(f"{self._path}: {describe_faults(error)}") from None
        self._persona = services.library.persona(examination.persona)
        names = [schema["function"]["name"] for schema in services.skills.toolkit(self._persona.file.skills).schemas]
        if unknown := sorted(set(examination.messages) - {*names, NO_TOOL}):
            known = ", ".join([*names, NO_TOOL])
            raise SettingsError(f"{self._path}: {examination.persona} has no tool {unknown[0]!r}. Use: {known}.")
        self.labelled = [(text, tool) for tool, texts in examination.messages.items() for text in texts]
        _make_up_club(services, examination)

    def examine(self) -> Iterator[Choice]:
        """As in a turn, a model that takes tools is asked first, and the readers only if it calls none."""
        for text, wanted in self.labelled:
            context = self._context(text)
            state = State(**nodes.perceive(State(), context))
            try:
                called = _called(state, context) if self._model_calls_tools() else None
            except ModelError as error:
                yield Choice(text, wanted, None, error=self._services.messages.text(f"model.{error.failure}", None))
                continue
            yield Choice(text, wanted, called or _read(state, context), by_model=bool(called))

    def _context(self, text: str) -> Context:
        services = self._services
        try:
            request = read_turn(Turn(text=text), Origin(persona=self._persona.id, is_local=True), services.clock.now())
        except Refused as refused:
            raise SettingsError(f"{self._path}: {services.messages.refusal(refused, None)}") from None
        deadline = Deadline.after(turn_seconds(services.settings), services.clock)
        return _Context(services, request, self._persona, deadline, services.safety.detector.assess(request.text))

    def _model_calls_tools(self) -> bool:
        """The embedded model never does, and so is not even loaded."""
        settings = self._services.settings
        return settings.has_endpoint and settings.model != EMBEDDED and self._services.models().reply[0].calls_tools


def _read(state: State, context: Context) -> str:
    toolkit = context.services.skills.toolkit(context.persona.file.skills)
    reading = None if context.risk else toolkit.reading(context.asker(state), state.own_words)
    return reading[0].name if reading else NO_TOOL


def _called(state: State, context: Context) -> str | None:
    """The turn's own steps, up to the model's first answer. Nothing is stored, so no message sees another."""
    for step in (nodes.recall, nodes.compose, thinking.think):
        state = replace(state, **step(state, context))
    return next((call.name for call in ready(state.answer).tool_calls), None)


def _make_up_club(services: Services, examination: Examination) -> None:
    """Names only: with no counts in the briefing, a model needs the tools for every question about them."""
    pages = roster_pages(Member(handle=name.lower(), nickname=name, last_seen=None) for name in examination.members)
    now = int(services.clock.now().timestamp())
    head = Head(generation=1, fetched_at=now, attempted_at=now, roster=list(pages), judges=examination.judges)
    shelf = Shelf(services.store, _GROUP)
    services.store.write(shelf.put_head(head, 0), *(shelf.put(key, page) for key, page in pages.items()))


def has_passed(results: Sequence[Choice]) -> bool:
    """A message that the model failed on fails the run: it might have been talk sent to a skill."""
    right, sent = [each.is_right for each in results], _talk_sent(results)
    is_complete = bool(results) and not any(each.error for each in results)
    return is_complete and sum(right) / len(right) >= LEAST_RIGHT and sum(sent) <= MOST_TALK_SENT * len(sent)


def table(results: Sequence[Choice]) -> str:
    kinds: dict[str, list[bool]] = {}
    for each in sorted(results, key=lambda each: (each.wanted == NO_TOOL, each.wanted)):
        kind = "talk" if each.wanted == NO_TOOL else each.wanted.partition("_")[0]
        kinds.setdefault(kind, []).append(each.is_right)
    by_model = [each.by_model for each in results if each.chosen not in (NO_TOOL, None)]
    asked = [each for each in results if each.wanted != NO_TOOL]
    misled = [each.chosen not in (each.wanted, NO_TOOL, None) for each in asked]
    return "\n".join(
        [
            "| Messages | Right |",
            "|---|---|",
            *(f"| {kind} | {share(verdicts)} |" for kind, verdicts in kinds.items()),
            "",
            f"Right: {share([each.is_right for each in results])}. At least {LEAST_RIGHT:.0%} passes.",
            f"Talk sent to a skill: {share(_talk_sent(results))}. At most {MOST_TALK_SENT:.0%} passes.",
            f"Questions sent to the wrong tool: {share(misled)}.",
            f"Questions left to the model's own words: {share([each.chosen == NO_TOOL for each in asked])}.",
            f"Tools chosen: {by_model.count(False)} by the readers, {sum(by_model)} by the model.",
            f"Not answered: {sum(bool(each.error) for each in results)}.",
        ]
    )


def transcript(results: Sequence[Choice]) -> str:
    sections = [table(results)]
    for each in results:
        if not each.is_right:
            chooser = "The model" if each.by_model else "The readers"
            chosen = "No tool was chosen." if each.chosen == NO_TOOL else f"{chooser} chose {each.chosen}."
            outcome = f"Not answered: {each.error}" if each.error else chosen
            sections += ["> " + each.message.replace("\n", "\n> "), f"Wanted {each.wanted}. {outcome}"]
    return "\n\n".join(sections) + "\n"


def _talk_sent(results: Sequence[Choice]) -> list[bool]:
    return [each.chosen not in (NO_TOOL, None) for each in results if each.wanted == NO_TOOL]
