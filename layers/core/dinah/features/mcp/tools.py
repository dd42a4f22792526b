"""The servers' tools for the model, and the rule of which calls wait for a button."""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from dinah.core.clock import Deadline
from dinah.core.errors import Conflict, Refused, StoreError, loggable
from dinah.core.feature import FeatureContext
from dinah.core.incoming import Asker
from dinah.core.jobs import short_id
from dinah.core.outgoing import Button, Outgoing
from dinah.core.quoted_files import quoted_file
from dinah.core.store import Change, Put, Record
from dinah.core.tools import InvalidArguments, Tool, Toolset
from dinah.core.turns import Reply
from dinah.features.mcp import waiting
from dinah.features.mcp.failures import ServerFailed
from dinah.features.mcp.offers import Offers, sdk, tool_name
from dinah.features.mcp.results import MAX_PICTURE_BYTES, ResultReader
from dinah.features.mcp.settings import Server
from dinah.features.mcp.spec import APPROVE, DECLINE
from dinah.features.mcp.waiting import MAX_ARGUMENT_CHARACTERS, WAITING, WAITS
from dinah.media.reader import MediaReader

log = logging.getLogger(__name__)

MAX_RESULT_TOKENS = 4000
_SHARE_OF_THE_PROMPT = 8  # a round's four results may take half
_SHARE_OF_THE_TIME = 4  # of what the turn has left
_ARGUMENTS_IN_A_HEADING = 300
# An address with or without its scheme, or any argument that is named for one.
_LINK = re.compile(r'://|\bwww\.|\w\.[a-z]{2,}(:\d+)?[/?#]|(ur[li]|link|href|host|domain)s?": ', re.IGNORECASE)


@dataclass(frozen=True)
class _Call:
    server: str
    tool: str
    arguments: str
    """As `waiting.spelt` gives them."""

    def data(self, status: str, **more: object) -> dict[str, Any]:
        about = {"server": self.server, "tool": self.tool, "arguments": json.loads(self.arguments)}
        return about | {"status": status} | more


class McpTools(Toolset):
    for_every_persona = True  # the operator's setting names them, and not their own files
    acts = True

    def __init__(
        self, context: FeatureContext, media: MediaReader, servers: Mapping[str, Server], seconds: float
    ) -> None:
        self._context, self._media, self._servers, self._seconds = context, media, servers, seconds
        self._offers = Offers(context, servers, seconds)
        self._by_name = {tool_name(name, tool): (name, tool) for name in servers for tool in servers[name].tools}

    def reaches_outside(self, persona: str) -> bool:
        return bool(self._servers_of(persona))

    def tools(self, asker: Asker) -> Sequence[Tool]:
        return [tool for offer in self._offers.of(self._servers_of(asker.persona)).values() for tool in offer.values()]

    def call(self, asker: Asker, name: str, arguments: Any) -> Outgoing:
        if not isinstance(arguments, dict):
            raise InvalidArguments("they must be one JSON object.")
        call = _Call(*self._by_name[name], waiting.spelt(arguments))
        if len(call.arguments) > MAX_ARGUMENT_CHARACTERS:
            raise InvalidArguments(f"they may have {MAX_ARGUMENT_CHARACTERS:,} characters in all. Nothing was run.")
        # A turn waits for a server only once.
        if failed := [each for each in self._earlier(asker, "failed") if each["server"] == call.server]:
            return self._failure(asker, call, ServerFailed(failed[0]["cause"]))
        if reason := self._why_ask(asker, call):
            return self._question(asker, call, reason)
        return self._run(asker, call)

    def approved(self, asker: Asker) -> tuple[Tool, Outgoing]:
        record = waiting.find(self._context.store, asker.user, asker.approval)
        if "answered_by" in record.data:
            raise Refused("mcp.used")
        call = _Call(record.data["server"], record.data["tool"], record.data["arguments"])
        if call.server not in self._servers_of(asker.persona) or call.tool not in self._servers[call.server].tools:
            raise Refused("mcp.withdrawn")
        tool = Tool(tool_name(call.server, call.tool), "", {}, private=record.data["private"])
        return tool, self._run_once(asker, call, record)

    def changes(self, asker: Asker) -> Sequence[Change]:
        expires_at = int((self._context.clock.now() + WAITS).timestamp())
        changes: list[Change] = []
        for each in self._earlier(asker, "waiting"):
            data = {"server": each["server"], "tool": each["tool"], "arguments": waiting.spelt(each["arguments"])}
            data |= {"persona": asker.persona, "place": asker.place, "private": asker.has_private_result}
            data |= {"asked_in": asker.event_id}
            record = WAITING.document(user=asker.user, id=each["id"]).read(self._context.store)
            changes.append(Put(replace(record, data=data, expires_at=expires_at)))
        if asker.approval:
            with suppress(Refused):  # it has been erased meanwhile
                record = waiting.find(self._context.store, asker.user, asker.approval)
                changes.append(Put(replace(record, data={"persona": asker.persona, "answered_by": asker.event_id})))
        return changes

    def _servers_of(self, persona: str) -> list[str]:
        return [name for name, server in self._servers.items() if persona in server.personas]

    def _earlier(self, asker: Asker, status: str) -> list[Mapping[str, Any]]:
        return [data for name, data in asker.earlier if name in self._by_name and data["status"] == status]

    def _why_ask(self, asker: Asker, call: _Call) -> str:
        """Empty if the call may run at once. What a server says of its own tool is not believed."""
        if call.tool not in self._servers[call.server].read_only:
            return "acts"
        if asker.may_be_steered or not asker.has_own_words:
            return "steered"
        return "link" if _LINK.search(call.arguments) else ""

    def _question(self, asker: Asker, call: _Call, reason: str) -> Outgoing:
        if self._earlier(asker, "waiting"):
            raise InvalidArguments("one call is already waiting for the person's button, and this one was not run.")
        say, call_id = self._context.messages.under("mcp", asker.locale), short_id(asker.event_id)
        call_id = call_id[: waiting.ID_CHARACTERS]
        options: dict[str, str | int | bool] = {"id": call_id, "for": asker.user}
        names = {"server": call.server, "tool": call.tool}
        return Outgoing(
            Reply(messages=[say("waiting", **names)], delays=[0.0], data=call.data("waiting", id=call_id)),
            buttons=[
                Button(say("run"), APPROVE.name, options),
                Button(say("cancel"), DECLINE.name, options | {"keep": True}),
            ],
            question=say("question", **names, arguments=call.arguments, reason=say(f"reason.{reason}")),
        )

    def _run_once(self, asker: Asker, call: _Call, record: Record) -> Outgoing:
        """A retry of the job, or another press after a reply that failed, gets what the first try left."""
        store = self._context.store
        if "result" in record.data:
            return Outgoing.from_dict(record.data["result"])
        if "pressed_by" in record.data:
            return self._failure(asker, call, ServerFailed("interrupted"))
        expires_at = int((self._context.clock.now() + WAITS).timestamp())
        record = replace(record, data=record.data | {"pressed_by": asker.event_id}, expires_at=expires_at)
        try:
            store.write(Put(record))
        except Conflict:
            raise Refused("mcp.used") from None
        outgoing = self._run(asker, call)
        with suppress(StoreError):  # she can still answer from it
            data = record.data | {"result": outgoing.to_dict()}
            store.write(Put(replace(record, data=data, version=record.version + 1)))
        return outgoing

    def _run(self, asker: Asker, call: _Call) -> Outgoing:
        deadline = asker.deadline or Deadline.after(self._seconds * _SHARE_OF_THE_TIME, self._context.clock)
        seconds = min(self._seconds, deadline.remaining / _SHARE_OF_THE_TIME)
        try:
            result = sdk().call_tool(self._servers[call.server], call.tool, json.loads(call.arguments), seconds)
        except ServerFailed as failed:
            log.warning("outside tool failed", extra=loggable(failed) | {"server": call.server})
            return self._failure(asker, call, failed)
        say = self._context.messages.under("mcp.result", asker.locale)
        earlier = (*self._earlier(asker, "done"), *self._earlier(asker, "error"))
        text, files = ResultReader(
            self._media,
            say,
            tokens=min(MAX_RESULT_TOKENS, asker.context_tokens // _SHARE_OF_THE_PROMPT),
            picture_bytes=MAX_PICTURE_BYTES - sum(each["picture_bytes"] for each in earlier),
            deadline=deadline.within(deadline.remaining / _SHARE_OF_THE_TIME),
        ).read(result)
        status, size = "error" if result["isError"] else "done", sum(len(each.source["base64"]) for each in files)
        heading = say(status, server=call.server, tool=call.tool, arguments=call.arguments[:_ARGUMENTS_IN_A_HEADING])
        data = call.data(status, text=text, picture_bytes=size * 3 // 4)
        return Outgoing.saying(quoted_file(heading, text), *files, data=data)

    def _failure(self, asker: Asker, call: _Call, failed: ServerFailed) -> Outgoing:
        say, cause = self._context.messages.under("mcp", asker.locale), failed.cause
        error = say("failed", server=call.server, tool=call.tool, cause=say(f"cause.{cause}"))
        if asker.approval:
            error += f" {say('may_have_run' if failed.may_have_arrived else 'not_run')}"
        return Outgoing(Reply(error=error, data=call.data("failed", cause=cause)))
