"""Finds the first tool that a turn would run for each labelled message. No tool is run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel, Field, ValidationError

from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, Refused, SettingsError
from dinah.core.files import read_toml
from dinah.core.incoming import Asker, Incoming
from dinah.core.settings import EMBEDDED, Settings, describe_faults
from dinah.core.turns import Turn
from dinah.evaluation.shares import share
from dinah.features.club.records import ClubHead, Member
from dinah.features.club.repository import ClubRepository, roster_pages
from dinah.runtime.local import LocalEngine, turn_seconds
from dinah.turn.conversation import open_context
from dinah.turn.graph import run_until_composed
from dinah.turn.state import AfterPerceive, AtStart, Context
from dinah.turn.steps.perceive import perceive
from dinah.turn.steps.think import think

NO_TOOL = "none"
LEAST_RIGHT = 0.85
MOST_TALK_SENT = 0.05
_GROUP = "evaluation"


def for_evaluation(settings: Settings) -> Settings:
    """No fallback, so that the figures are one model's. A new person has nothing to recall."""
    changed = settings.model_copy(update={"fallback_model": None, "embedding_model": "none", "vector_index": "store"})
    return changed.with_feature_values(DINAH_VJUDGE_GROUP=_GROUP)


class ToolEvaluation(BaseModel):
    persona: str
    members: list[str] = []
    judges: list[str] = []
    messages: dict[str, list[str]] = Field(min_length=1)
    """By the tool that they should reach."""


@dataclass(frozen=True)
class ToolChoice:
    message: str
    wanted: str
    chosen: str | None
    """None if the model failed."""
    by_model: bool = False
    error: str | None = None

    @property
    def is_right(self) -> bool:
        return self.chosen == self.wanted


class ToolEvaluator:
    """Takes an engine on a scratch store, with the settings of `for_evaluation`."""

    def __init__(self, engine: LocalEngine) -> None:
        self._engine = engine
        self._path = engine.folders.versions("tasks", "skills_evaluation.toml")[-1]
        try:
            evaluation = ToolEvaluation.model_validate(read_toml(self._path))
        except ValidationError as error:
            raise SettingsError(f"{self._path}: {describe_faults(error)}") from None
        self._persona = engine.library.persona(evaluation.persona)
        toolkit = engine.services.skills.toolkit(self._persona.file.skills, Asker(user="", server=None))
        toolkit = toolkit.only(acting=False)  # the labelled messages are all questions
        names = [schema["function"]["name"] for schema in toolkit.schemas]
        if unknown := sorted(set(evaluation.messages) - {*names, NO_TOOL}):
            known = ", ".join([*names, NO_TOOL])
            raise SettingsError(f"{self._path}: {evaluation.persona} has no tool {unknown[0]!r}. Use: {known}.")
        self.labelled = [(text, tool) for tool, texts in evaluation.messages.items() for text in texts]
        _make_up_club(engine, evaluation)

    def examine(self) -> Iterator[ToolChoice]:
        """As in a turn, a model that takes tools is asked first, and the readers only if it calls none."""
        for text, wanted in self.labelled:
            context = self._context(text)
            state = AfterPerceive.of(perceive(AtStart(), context))
            try:
                called = _called(context) if self._model_calls_tools() else None
            except ModelError as error:
                yield ToolChoice(text, wanted, None, error=self._engine.messages.text(f"model.{error.failure}", None))
                continue
            yield ToolChoice(text, wanted, called or _read(state, context), by_model=bool(called))

    def _context(self, text: str) -> Context:
        engine = self._engine
        deadline = Deadline.after(turn_seconds(engine.settings), engine.clock)
        try:
            return open_context(
                engine.services, Incoming.from_turn(Turn(text=text), self._persona.id, engine.clock.now()), deadline
            )
        except Refused as refused:
            raise SettingsError(f"{self._path}: {engine.messages.refusal(refused, None)}") from None

    def _model_calls_tools(self) -> bool:
        """The embedded model never does, and so is not even loaded."""
        settings = self._engine.settings
        return settings.has_endpoint and settings.model != EMBEDDED and self._engine.models().reply[0].calls_tools


def _read(state: AfterPerceive, context: Context) -> str:
    reading = None if context.risk else context.toolkit(state).reading(state.own_words)
    return reading[0] if reading else NO_TOOL


def _called(context: Context) -> str | None:
    """The turn's own steps, up to the model's first answer. Nothing is stored, so no message sees another."""
    state = replace(run_until_composed(context), was_read=True)  # or the step would run what the words ask for
    return next((call.name for call in think(state, context)["answer"].tool_calls), None)


def _make_up_club(engine: LocalEngine, evaluation: ToolEvaluation) -> None:
    """Names only: with no counts in the briefing, a model needs the tools for every question about them."""
    pages = roster_pages(Member(handle=name.lower(), nickname=name, last_seen=None) for name in evaluation.members)
    now = int(engine.clock.now().timestamp())
    head = ClubHead(generation=1, fetched_at=now, attempted_at=now, roster=list(pages), judges=evaluation.judges)
    repository = ClubRepository(engine.store, _GROUP)
    engine.store.write(repository.put_head(head, 0), *(repository.put(key, page) for key, page in pages.items()))


def has_passed(results: Sequence[ToolChoice]) -> bool:
    """A message that the model failed on fails the run: it might have been talk sent to a skill."""
    right, sent = [each.is_right for each in results], _talk_sent(results)
    is_complete = bool(results) and not any(each.error for each in results)
    return is_complete and sum(right) / len(right) >= LEAST_RIGHT and sum(sent) <= MOST_TALK_SENT * len(sent)


def table(results: Sequence[ToolChoice]) -> str:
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


def transcript(results: Sequence[ToolChoice]) -> str:
    sections = [table(results)]
    for each in results:
        if not each.is_right:
            chooser = "The model" if each.by_model else "The readers"
            chosen = "No tool was chosen." if each.chosen == NO_TOOL else f"{chooser} chose {each.chosen}."
            outcome = f"Not answered: {each.error}" if each.error else chosen
            sections += ["> " + each.message.replace("\n", "\n> "), f"Wanted {each.wanted}. {outcome}"]
    return "\n\n".join(sections) + "\n"


def _talk_sent(results: Sequence[ToolChoice]) -> list[bool]:
    return [each.chosen not in (NO_TOOL, None) for each in results if each.wanted == NO_TOOL]
