"""The campus skill."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

from dinah.core.commands import Handler
from dinah.core.feature import Feature, FeatureContext
from dinah.core.incoming import Asker, Incoming
from dinah.core.outgoing import Outgoing
from dinah.core.plain_questions import MAX_CHARACTERS
from dinah.core.prompt_folders import PromptFolders
from dinah.core.tools import Toolset
from dinah.core.typed_tools import TypedTool, TypedToolset
from dinah.features.campus.account import SITE_CACHE, VERDICT
from dinah.features.campus.answers import QUESTIONS, CampusQuestion, Nothing
from dinah.features.campus.commands import CampusCommands
from dinah.features.campus.context import SERVER_CAMPUS, CampusContext
from dinah.features.campus.days import span_of
from dinah.features.campus.questions import PRIVATE_TOOLS, CampusQuestionParser
from dinah.features.campus.settings import CampusSettings
from dinah.features.campus.sources import CampusSources

_BRIEFING_SHARE = 0.1  # a tiny model has no room for it, and would only parrot it


class _CampusTools(TypedToolset):
    def __init__(self, folders: PromptFolders, skill: str, tools: Sequence[TypedTool], sources: CampusSources) -> None:
        super().__init__(folders, skill, tools)
        self._sources = sources

    def briefing(self, asker: Asker, max_characters: int) -> str:
        """The same for everyone: a channel's prompt must hold nothing of one student's."""
        text = self._sources.vocabulary.texts["briefing"]
        return text if len(text) <= max_characters * _BRIEFING_SHARE else ""


class Campus(Feature):
    settings = CampusSettings
    records = (SITE_CACHE, VERDICT, SERVER_CAMPUS)

    def __init__(self, context: FeatureContext) -> None:
        super().__init__(context)
        self._sources = CampusSources(context)

    def handlers(self) -> Mapping[str, Handler]:
        return CampusCommands(self._sources).handlers()

    def toolset(self) -> Toolset:
        tools = [
            TypedTool(
                f"campus_{name}",
                question.arguments,
                partial(self._run, question),
                partial(self._read, name),
                private=question.is_private,
            )
            for name, question in QUESTIONS.items()
        ]
        return _CampusTools(self.context.folders, "campus", tools, self._sources)

    def lane_for(self, message: Incoming) -> str | None:
        """A question about the portal is likely to wait for a login."""
        is_slow = len(message.text) <= MAX_CHARACTERS and any(
            self._questions.read(tool, message.text) for tool in PRIVATE_TOOLS
        )
        return f"campus-{message.user}" if is_slow else None

    def _run(self, question: CampusQuestion, asker: Asker, asked: Nothing) -> Outgoing:
        return question.ask(self._sources, CampusContext(self.context, asker), asked)

    def _read(self, name: str, asker: Asker, text: str) -> dict[str, Any] | None:
        if (asked := self._questions.read(f"campus_{name}", text)) is None:
            return None
        when = "next" if name == "timetable" and asked.is_next else None
        try:
            when = str(span_of(asked.days, CampusContext(self.context, asker).today)) if asked.days else when
        except ValueError:
            return None
        found = {"when": when, "campus": asked.campus}
        return {key: value for key, value in found.items() if value and key in QUESTIONS[name].arguments.model_fields}

    @cached_property
    def _questions(self) -> CampusQuestionParser:
        return CampusQuestionParser(self.context.folders)


FEATURE = Campus
