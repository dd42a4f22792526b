"""The buttons' handlers, and the doctor's list of what each server offers."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from dinah.core.commands import Handler, TurnHandler
from dinah.core.errors import Refused
from dinah.core.feature import Diagnosis, Feature, FeatureContext, Renderer, Verdict
from dinah.core.incoming import Incoming, Shared
from dinah.core.outgoing import Outgoing
from dinah.core.store import Delete, Record
from dinah.core.text import one_line
from dinah.core.tools import Toolset
from dinah.core.turns import DM, Scope
from dinah.features.mcp import waiting
from dinah.features.mcp.failures import ServerFailed
from dinah.features.mcp.offers import OFFER, allowed_tools, ask_all
from dinah.features.mcp.results import PICTURE, render_picture
from dinah.features.mcp.settings import McpSettings
from dinah.features.mcp.spec import APPROVE, DECLINE
from dinah.features.mcp.tools import McpTools
from dinah.llm.chat_models import options_for
from dinah.llm.model import estimate_tokens
from dinah.media.reader import MediaReader
from dinah.memory.audience import Audience
from dinah.memory.history import WINDOW
from dinah.memory.indexed_history import IndexedHistory
from dinah.personas.library import Library

_MOST_NAMED = 100


class Mcp(Feature):
    settings = McpSettings
    records = (OFFER, waiting.WAITING)

    def __init__(self, context: FeatureContext, media: MediaReader, library: Library) -> None:
        super().__init__(context)
        self._media, self._library = media, library
        settings = context.settings.section(McpSettings)
        self._servers, self._seconds = settings.servers, settings.mcp_seconds

    def toolset(self) -> Toolset | None:
        return McpTools(self.context, self._media, self._servers, self._seconds) if self._servers else None

    def handlers(self) -> Mapping[str, Handler]:
        return {DECLINE.name: self._decline}

    def turn_handlers(self) -> Mapping[str, TurnHandler]:
        return {APPROVE.name: self._approve}

    def renderers(self) -> Mapping[str, Renderer]:
        return {PICTURE: render_picture}

    def _approve(self, call: Incoming, take: Handler) -> Outgoing:
        """The turn runs the tool, once it has checked the person's access and budget."""
        data = self._pressed(call).data
        if data.get("answered_by", call.event_id) != call.event_id:
            raise Refused("mcp.used")
        if not self._servers:
            raise Refused("mcp.withdrawn")
        if data.get("place", call.place) != call.place and not (data["private"] and call.place == DM):
            raise Refused("mcp.elsewhere")
        message = replace(call, command="", options={}, persona=data["persona"], other_personas=())
        shared = [Shared("approved", data.get("tool", ""))]
        outgoing = take(replace(message, shared=shared, approval=call.options["id"]))
        with suppress(Refused):
            if (error := outgoing.reply.error) and "pressed_by" in self._pressed(call).data:
                error = f"{error}\n{self.context.text(call, 'mcp.unanswered')}"
                return replace(outgoing, reply=replace(outgoing.reply, error=error))
        return outgoing

    def _decline(self, call: Incoming) -> Outgoing:
        record = self._pressed(call)
        if record.data.keys() & {"pressed_by", "answered_by"}:
            raise Refused("mcp.used")
        self._tell_her(call, record.data)
        self.context.store.write(Delete(record.partition, record.key))
        return self.context.say(call, "mcp.cancelled")

    def _tell_her(self, call: Incoming, data: Mapping[str, Any]) -> None:
        """The answer to the press joins the reply that asked, or she would go on pointing to its button."""
        persona, said = self._library.persona(data["persona"]), self.context.text(call, "mcp.cancelled")
        audience = Audience.of(persona.id, persona.file.kind, Scope.of(data["place"], call.user))
        history = IndexedHistory(self.context.store, self.context.clock, audience)
        for each in history.before(None, WINDOW):
            if each.event_id == data.get("asked_in") and each.reply and said not in each.reply:
                history.rewrite(each, replace(each, reply=[*each.reply, said]), self.context.clock.now())

    def _pressed(self, call: Incoming) -> Record:
        if call.options.get("for", call.user) != call.user:
            raise Refused("mcp.not_yours")
        return waiting.find(self.context.store, call.user, call.options.get("id"))

    def diagnose(self) -> Diagnosis | None:
        lines: list[tuple[str, dict[str, object]]] = []
        for name, listing in ask_all(self._servers, self._seconds).items():
            try:
                found = self._findings(name, listing.result())
            except ServerFailed as failed:
                found = {"fault_server": self.context.messages.text(f"mcp.cause.{failed.cause}")}
            lines += [(key, {"server": name, "names": names}) for key, names in found.items() if names]
        text = "\n".join(self.context.messages.text(f"operator.mcp.{key}", **values) for key, values in lines)
        verdict = Verdict.NOTE if "little_room" in dict(lines) else Verdict.OK
        verdict = Verdict.FAULT if any(key.startswith("fault") for key, _ in lines) else verdict
        return Diagnosis(verdict, "mcp", {"lines": text}) if lines else None

    def _findings(self, name: str, listed: list[dict[str, Any]]) -> dict[str, str]:
        from dinah.llm.endpoint_chat import DEFAULT_CONTEXT_TOKENS  # slow to import

        server, settings = self._servers[name], self.context.settings
        offered, usable = [each["name"] for each in listed], allowed_tools(name, server, listed)
        found = {
            "personas": server.personas or ["nobody"],
            "at_once": [each for each in usable if each in server.read_only],
            "with_a_button": [each for each in usable if each not in server.read_only],
            "not_allowed": [each for each in offered if each not in server.tools],
            "fault_missing": [each for each in server.tools if each not in offered],
            "fault_large": [each for each in server.tools if each in offered and each not in usable],
            "fault_read_only": [each for each in server.read_only if each not in server.tools],
            "fault_persona": [each for each in server.personas if each not in self._library.persona_ids()],
        }
        room = options_for(settings.model or "", settings).context_tokens or DEFAULT_CONTEXT_TOKENS
        if estimate_tokens(json.dumps([(each.description, each.parameters) for each in usable.values()])) > room // 4:
            found["little_room"] = [f"{room:,}"]
        return {key: ", ".join(one_line(each, 128) for each in names[:_MOST_NAMED]) for key, names in found.items()}


FEATURE = Mcp
