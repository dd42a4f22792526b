"""Every skill, and the one way in which a tool is run."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from dinah.domain.commands import Handler
from dinah.domain.errors import Refused, SettingsError
from dinah.domain.messages import fill
from dinah.domain.settings import describe_faults
from dinah.domain.turns import Outgoing
from dinah.skills.campus.skill import CampusSkill
from dinah.skills.club.skill import ClubSkill
from dinah.skills.maths.skill import MathsSkill
from dinah.skills.reading import MAX_CHARACTERS
from dinah.skills.schemas import tool_schemas
from dinah.skills.skill import Asker, MakesFiles, Renderer, Skill, Tool, Workbench

SKILLS: dict[str, Callable[[Workbench], Skill]] = {"club": ClubSkill, "maths": MathsSkill, "campus": CampusSkill}
_GAP = "\n\n"


@dataclass(frozen=True)
class ToolResult:
    tool: str
    outgoing: Outgoing
    private: bool = False
    verbatim_note: str = ""
    """Set if code puts the result in the reply: it tells the model so."""
    limits: str = ""
    """What the result does not cover, so that the model doesn't pass it off as the answer to another question."""

    @property
    def shown(self) -> str:
        """For a person."""
        return self.outgoing.reply.error or self.outgoing.reply.messages[0]

    @property
    def text(self) -> str:
        """For a model."""
        return "\n".join([self.shown, *(f"⟦{note}⟧" for note in (self.verbatim_note, self.limits) if note)])


class Registry:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._skills = {name: create(bench) for name, create in SKILLS.items()}
        self._toolkits: dict[tuple[str, ...], Toolkit] = {}

    def handlers(self) -> dict[str, Handler]:
        return {name: handler for skill in self._skills.values() for name, handler in skill.handlers().items()}

    def renderers(self) -> dict[str, Renderer]:
        makers = (skill for skill in self._skills.values() if isinstance(skill, MakesFiles))
        return {kind: renderer for skill in makers for kind, renderer in skill.renderers().items()}

    def toolkit(self, names: Sequence[str]) -> "Toolkit":
        if unknown := sorted(set(names) - set(self._skills)):
            raise SettingsError(f"persona.toml: there is no skill {unknown[0]!r}. Choose from: {', '.join(SKILLS)}.")
        key = tuple(sorted(set(names)))
        if key not in self._toolkits:
            self._toolkits[key] = Toolkit(self._bench, {name: self._skills[name] for name in key})
        return self._toolkits[key]


class Toolkit:
    """The skills of one persona."""

    def __init__(self, bench: Workbench, skills: dict[str, Skill]) -> None:
        self._bench = bench
        self._skills = skills
        self._tools = {name: skill.tools() for name, skill in skills.items()}
        self._by_name = {tool.name: tool for tools in self._tools.values() for tool in tools}

    @cached_property
    def schemas(self) -> list[dict[str, Any]]:
        folders = self._bench.folders
        return [schema for name, tools in self._tools.items() for schema in tool_schemas(folders, name, tools)]

    @property
    def has_private_tools(self) -> bool:
        return any(tool.private for tool in self._by_name.values())

    def briefing(self, asker: Asker, max_characters: int) -> str:
        """The shortest is served first, and each gets an equal share of the room that is left."""
        briefings = {name: skill.briefing(asker, max_characters) for name, skill in self._skills.items()}
        waiting = sorted(filter(briefings.get, briefings), key=lambda name: len(briefings[name]))
        room = max_characters - len(_GAP) * (len(waiting) - 1)
        for served, name in enumerate(waiting):
            if len(briefings[name]) > (share := room // (len(waiting) - served)):
                briefings[name] = self._skills[name].briefing(asker, share)
            room -= len(briefings[name])
        return _GAP.join(filter(None, briefings.values()))

    def reading(self, asker: Asker, text: str) -> tuple[Tool, dict[str, Any]] | None:
        """The tool that accounts for every word of the text, and its arguments. None unless exactly one does."""
        if len(text) > MAX_CHARACTERS or "```" in text:
            return None
        readings = [(tool, found) for tool in self._by_name.values() if (found := tool.read(asker, text)) is not None]
        return readings[0] if len(readings) == 1 and _accepts(*readings[0]) else None

    def run_if_asked_for(self, asker: Asker, text: str) -> ToolResult | None:
        """Runs the tool that the person's words plainly ask for, with no model."""
        if (match := self.reading(asker, text)) is None:
            return None
        result = self._run(asker, *match)
        return None if result.outgoing.reply.error else result

    def run_call(self, asker: Asker, name: str, arguments: str) -> ToolResult:
        """Runs what a model asked for. A mistake comes back as words, so that the model can mend it."""
        if name not in self._by_name:
            return self._mistake(name, "unknown", tools=", ".join(self._by_name))
        try:
            given = json.loads(arguments or "{}")
        except (ValueError, RecursionError):
            return self._mistake(name, "invalid", faults="not JSON.")
        if isinstance(given, dict):  # models write null for an argument that they mean to leave out
            given = {argument: value for argument, value in given.items() if value is not None}
        result = self._run(asker, self._by_name[name], given)
        limits = result.outgoing.reply.data and self._texts.get(f"tools.{name}.limits")
        return replace(result, limits=fill(self._texts["limits"], limits=limits)) if limits else result

    def _run(self, asker: Asker, tool: Tool, given: object) -> ToolResult:
        try:
            outgoing = tool.run(asker, tool.arguments.model_validate(given))
            note = self._texts[f"tools.{tool.name}.verbatim"] if tool.verbatim else ""
            return ToolResult(tool.name, outgoing, tool.private, note)
        except ValidationError as error:
            return self._mistake(tool.name, "invalid", faults=describe_faults(error))
        except Refused as refused:
            return ToolResult(tool.name, Outgoing.saying(self._bench.messages.refusal(refused, asker.language)))

    def _mistake(self, name: str, key: str, **values: object) -> ToolResult:
        words = self._bench.folders.table("tasks", "turn.toml")
        return ToolResult(name, Outgoing.failing(fill(words[f"tools.{key}"], **values)))

    @cached_property
    def _texts(self) -> dict[str, str]:
        tables = (self._bench.folders.table("skills", f"{name}.toml") for name in (*self._skills, "common"))
        return {key: text for table in tables for key, text in table.items()}


def _accepts(tool: Tool, found: dict[str, Any]) -> bool:
    try:
        tool.arguments.model_validate(found)
    except ValidationError:
        return False
    return True
