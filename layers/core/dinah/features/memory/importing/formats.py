"""Tells a file's format by its content, and has it read."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dinah.core.errors import Refused
from dinah.features.memory.importing.chatgpt import is_conversation, read_conversation
from dinah.features.memory.importing.discord_export import (
    is_discord_csv,
    is_discord_message,
    read_discord_csv,
    read_discord_message,
)
from dinah.features.memory.importing.fields import object_in
from dinah.features.memory.importing.json_document import JsonDocument, NotJson
from dinah.features.memory.importing.own_lines import is_own, read_own
from dinah.features.memory.importing.past import Chat, Past, Reason
from dinah.features.memory.importing.silly_tavern import is_silly_tavern, read_silly_tavern
from dinah.features.memory.importing.text_file import TextFile


def read_chat(file: TextFile, past: Past, *, is_among_others: bool) -> bool:
    """Whether it is a chat. Raises Refused for one with a fault."""
    start = file.start().strip()
    if not start.startswith(("{", "[")) and is_discord_csv(start):
        read_discord_csv(file, past)
        return True
    first = _object(start.partition("\n")[0])
    if start and not (first and (is_own(first) or is_silly_tavern(first))):
        is_one_document = False
        with suppress(NotJson):  # as JSON lines are not
            if _read_document(JsonDocument(file), past):
                return True
            is_one_document = True
        first = _first_object(file)
        if is_one_document and not (first and (is_silly_tavern(first) or first.keys() & {"text", "at"})):
            return False
        if not (is_one_document or first) and '"mapping"' in start:  # ChatGPT's, with a fault in its first entry
            raise Refused("import.damaged")
    if first and is_silly_tavern(first):
        read_silly_tavern(_objects(file), past)
    elif (first and is_own(first)) or (not is_among_others and (not start or start.startswith("{"))):
        read_own(_objects(file), past)  # which names the line that is wrong
    else:
        return False
    return True


def _read_document(document: JsonDocument, past: Past) -> bool:
    chat, is_known, strange = Chat(past, discord_format="json"), False, 0
    try:
        for fields in map(object_in, document.entries()):
            if is_conversation(fields):
                read_conversation(fields, past)
            elif is_discord_message(fields):
                read_discord_message(fields, chat)
            else:
                strange += 1
                continue
            is_known = True
    except NotJson:
        if is_known or not document.rest.keys().isdisjoint(("guild", "mapping")):
            raise Refused("import.damaged") from None
        raise
    if is_conversation(document.rest):
        read_conversation(document.rest, past)
    elif not (is_known or (document.has_list and not strange and "guild" in document.rest)):
        return False
    past.leave_out(Reason.NOT_MESSAGES, strange)
    return True


def _first_object(file: TextFile) -> dict[str, Any] | None:
    """The first line may be longer than the file's start."""
    with suppress(Refused):
        return next(_objects(file), None)
    return None


def _objects(file: TextFile) -> Iterator[dict[str, Any]]:
    for line in file.lines():
        file.end_entry()
        if sum(map(line.count, "{[,")) > file.limits.entry_values:
            raise Refused("import.entry_too_complex", limit=f"{file.limits.entry_values:,}")
        if line.strip().removeprefix("\ufeff"):
            if (fields := _object(line)) is None:
                raise Refused("import.line.not_json")
            yield fields


def _object(line: str) -> dict[str, Any] | None:
    try:
        return {name.strip().lower(): value for name, value in json.loads(line.strip().removeprefix("\ufeff")).items()}
    except (AttributeError, ValueError, RecursionError):
        return None
