"""The campus skill."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

from dinah.domain.commands import Handler
from dinah.domain.turns import Outgoing
from dinah.skills.campus.answers import QUESTIONS, Question
from dinah.skills.campus.arguments import Nothing
from dinah.skills.campus.commands import CampusCommands
from dinah.skills.campus.days import span_of
from dinah.skills.campus.desk import Desk
from dinah.skills.campus.questions import Questions
from dinah.skills.campus.sources import Sources
from dinah.skills.skill import Asker, Tool, Workbench

_BRIEFING_SHARE = 0.1  # a tiny model has no room for it, and would only parrot it


class CampusSkill:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._sources = Sources(bench)

    def tools(self) -> Sequence[Tool]:
        return [
            Tool(
                f"campus_{name}",
                question.arguments,
                partial(self._run, question),
                partial(self._read, name),
                private=question.is_private,
            )
            for name, question in QUESTIONS.items()
        ]

    def handlers(self) -> Mapping[str, Handler]:
        return CampusCommands(self._sources).handlers()

    def briefing(self, asker: Asker, max_characters: int) -> str:
        """The same for everyone: a channel's prompt must hold nothing of one student's."""
        text = self._sources.vocabulary.texts["briefing"]
        return text if len(text) <= max_characters * _BRIEFING_SHARE else ""

    def _run(self, question: Question, asker: Asker, asked: Nothing) -> Outgoing:
        return question.ask(self._sources, Desk(self._bench, asker), asked)

    def _read(self, name: str, asker: Asker, text: str) -> dict[str, Any] | None:
        if (asked := self._questions.read(f"campus_{name}", text)) is None:
            return None
        when = "next" if name == "timetable" and asked.is_next else None
        try:
            when = str(span_of(asked.days, Desk(self._bench, asker).today)) if asked.days else when
        except ValueError:
            return None
        found = {"when": when, "campus": asked.campus}
        return {key: value for key, value in found.items() if value and key in QUESTIONS[name].arguments.model_fields}

    @cached_property
    def _questions(self) -> Questions:
        return Questions(self._bench.folders)
