"""The skills of a persona, and the one way in which a tool is run."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from dinah.core.clock import Deadline
from dinah.core.errors import Refused, SettingsError
from dinah.core.incoming import Asker
from dinah.core.messages import Messages, fill
from dinah.core.outgoing import Outgoing
from dinah.core.plain_questions import MAX_CHARACTERS
from dinah.core.prompt_folders import PromptFolders
from dinah.core.store import Change
from dinah.core.tools import InvalidArguments, Tool, Toolset
from dinah.turn.prompt.quoting import NO_NOTE_MARKS

_GAP = "\n\n"


@dataclass(frozen=True)
class ToolResult:
    tool: str
    outgoing: Outgoing
    private: bool = False
    verbatim_note: str = ""
    """Set if code puts the result in the reply: it tells the model so."""
    limits: str = ""
    hint_note: str = ""
    withheld: Mapping[str, Any] | None = None
    """The data of a result that only the model sees, because the person wants a hint."""
    is_outside: bool = False
    """It holds the words of someone else's server."""

    def for_a_hint(self) -> "ToolResult":
        """Without all that code would show: its place in the reply, its pictures and its data."""
        if not (self.hint_note and (data := self.outgoing.reply.data)):
            return self
        return replace(self, outgoing=Outgoing.saying(self.shown), verbatim_note="", withheld=data)

    @property
    def shown(self) -> str:
        """For a person."""
        return self.outgoing.reply.error or self.outgoing.reply.messages[0]

    @property
    def text(self) -> str:
        """For a model."""
        notes = (self.hint_note if self.withheld else self.verbatim_note, self.limits)
        return "\n".join([self.shown.translate(NO_NOTE_MARKS), *(f"⟦{note}⟧" for note in notes if note)])


class Skills:
    """Every feature's toolset, by the feature's name."""

    def __init__(
        self,
        toolsets: Mapping[str, Toolset],
        folders: PromptFolders,
        messages: Messages,
        only_if_named: Collection[str] = (),
    ) -> None:
        """Those that are `only_if_named` are not read until a persona names them, since reading one loads it."""
        self.toolsets = toolsets
        self._loaded = {name: toolsets[name] for name in toolsets if name not in only_if_named}
        self.messages = messages
        self._folders = folders

    def check(self, names: Sequence[str]) -> None:
        if unknown := sorted(set(names) - set(self.toolsets)):
            known = ", ".join(self.toolsets)
            raise SettingsError(f"persona.toml: there is no skill {unknown[0]!r}. Choose from: {known}.")

    def reach_outside(self, persona: str) -> bool:
        return any(each.reaches_outside(persona) for each in self._loaded.values())

    def toolkit(self, names: Sequence[str], asker: Asker) -> "Toolkit":
        self.check(names)
        common = (name for name, each in self._loaded.items() if each.for_every_persona)
        return Toolkit(self, [self.toolsets[name] for name in sorted({*names, *common})], asker)

    @cached_property
    def words(self) -> dict[str, str]:
        return self._folders.table("tasks", "turn.toml") | self._folders.table("skills", "common.toml")


@dataclass(frozen=True)
class Toolkit:
    """One persona's toolsets, at work for one person."""

    skills: Skills
    toolsets: Sequence[Toolset]
    asker: Asker

    @property
    def schemas(self) -> list[dict[str, Any]]:
        """In the shape of OpenAI's `tools`, and in a fixed order, since they are part of the cached prefix."""
        in_order = sorted(self._tools.values(), key=lambda each: (self.toolsets.index(each[1]), each[0].name))
        return [
            {
                "type": "function",
                "function": {"name": tool.name, "description": tool.description, "parameters": tool.parameters},
            }
            for tool, _ in in_order
        ]

    @property
    def common_tools(self) -> list[str]:
        return [name for name, (_, toolset) in self._tools.items() if toolset.for_every_persona]

    @property
    def has_private_tools(self) -> bool:
        return any(tool.private for tool, _ in self._tools.values())

    def until(self, deadline: Deadline) -> "Toolkit":
        return replace(self, asker=replace(self.asker, deadline=deadline))

    def after(self, results: Sequence[ToolResult]) -> "Toolkit":
        earlier = [(each.tool, data) for each in results if (data := each.outgoing.reply.data)]
        asker = replace(self.asker, earlier=earlier, has_private_result=any(each.private for each in results))
        is_quoting = asker.brings_others_words or any(each.is_outside for each in results)
        return replace(self, asker=replace(asker, brings_others_words=is_quoting))

    def unsteered(self) -> "Toolkit":
        return replace(self, asker=replace(self.asker, may_be_steered=False))

    def only(self, *, acting: bool) -> "Toolkit":
        return replace(self, toolsets=[each for each in self.toolsets if each.acts == acting])

    def changes(self) -> list[Change]:
        return [change for each in self.toolsets for change in each.changes(self.asker)]

    def briefing(self, max_characters: int) -> str:
        """The shortest is served first, and each gets an equal share of the room that is left."""
        briefings = {each: each.briefing(self.asker, max_characters) for each in self.toolsets}
        waiting = sorted(filter(briefings.get, briefings), key=lambda each: len(briefings[each]))
        room = max_characters - len(_GAP) * (len(waiting) - 1)
        for served, toolset in enumerate(waiting):
            if len(briefings[toolset]) > (share := room // (len(waiting) - served)):
                briefings[toolset] = toolset.briefing(self.asker, share)
            room -= len(briefings[toolset])
        return _GAP.join(filter(None, briefings.values()))

    def reading(self, text: str) -> tuple[str, dict[str, Any]] | None:
        """The tool that accounts for every word of the text, and its arguments. None unless exactly one does."""
        if len(text) > MAX_CHARACTERS or "```" in text:
            return None
        readings = [reading for each in self.toolsets for reading in each.read(self.asker, text)]
        return readings[0] if len(readings) == 1 else None

    def run_if_asked_for(self, text: str) -> ToolResult | None:
        """Runs the tool that the person's words plainly ask for, with no model."""
        if (reading := self.reading(text)) is None:
            return None
        result = self._run(*reading)
        return None if result.outgoing.reply.error else result

    def run_call(self, name: str, arguments: str) -> ToolResult:
        """Runs what a model asked for. A mistake comes back as words, so that the model can mend it."""
        if name not in self._tools:
            return self._mistake(name, "unknown", tools=", ".join(self._tools))
        try:
            given = json.loads(arguments or "{}")
        except (ValueError, RecursionError):
            return self._mistake(name, "invalid", faults="not JSON.")
        if isinstance(given, dict):  # models write null for an argument that they mean to leave out
            given = {argument: value for argument, value in given.items() if value is not None}
        result = self._run(name, given)
        limits = result.outgoing.reply.data and self._tools[name][0].limits
        return replace(result, limits=fill(self.skills.words["limits"], limits=limits)) if limits else result

    def run_approved(self) -> ToolResult | None:
        """Runs the call that the person pressed the button for. Raises Refused."""
        found = next(filter(None, (each.approved(self.asker) for each in self.toolsets)), None)
        return self._from_outside(*found) if found else None

    def _from_outside(self, tool: Tool, outgoing: Outgoing) -> ToolResult:
        kind = "waiting" if outgoing.question else "failed" if outgoing.reply.error else "answered"
        note = self.skills.words[f"tools.outside_{kind}"]
        return ToolResult(tool.name, outgoing, tool.private, limits=note, is_outside=kind == "answered")

    def _run(self, name: str, given: object) -> ToolResult:
        tool, toolset = self._tools[name]
        try:
            outgoing = toolset.call(self.asker, name, given)
            if toolset.reaches_outside(self.asker.persona):
                return self._from_outside(tool, outgoing)
            result = ToolResult(name, outgoing, tool.private, tool.verbatim_note, hint_note=tool.hint_note)
            return result.for_a_hint() if isinstance(given, dict) and given.get("hint") in (True, "true") else result
        except InvalidArguments as error:
            return self._mistake(name, "invalid", faults=error)
        except Refused as refused:
            return ToolResult(name, Outgoing.saying(self.skills.messages.refusal(refused, self.asker.locale)))

    def _mistake(self, name: str, key: str, **values: object) -> ToolResult:
        return ToolResult(name, Outgoing.failing(fill(self.skills.words[f"tools.{key}"], **values)))

    @cached_property
    def _tools(self) -> dict[str, tuple[Tool, Toolset]]:
        return {tool.name: (tool, each) for each in self.toolsets for tool in each.tools(self.asker)}
