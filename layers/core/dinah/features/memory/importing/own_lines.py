"""Our own format: one {"id", "speaker", "text", "at"} a line, as an export has them."""

from collections.abc import Iterable
from typing import Any

from dinah.core.clock import read_time
from dinah.core.errors import Refused
from dinah.core.limits import MAX_NAME_CHARACTERS
from dinah.core.text import storable
from dinah.features.memory.importing.limits import MAX_ID_CHARACTERS
from dinah.features.memory.importing.past import Chat, Message, Past, Reason
from dinah.memory.archive.archive import MAX_LINE_CHARACTERS

_REST_OF_AN_EXPORT = ("fact", "summary", "record", "damaged")


def is_own(fields: dict[str, Any]) -> bool:
    return {"text", "at"} <= fields.keys() or fields.get("kind") in _REST_OF_AN_EXPORT


def read_own(lines: Iterable[dict[str, Any]], past: Past) -> None:
    chat = Chat(past)
    for fields in lines:
        if fields.get("kind") in _REST_OF_AN_EXPORT:
            past.leave_out(Reason.NOT_MESSAGES)
            continue
        message = _message(fields, chat)
        if message.text and past.messages.get(message.id, message) != message:
            raise Refused("import.line.same_id")
        past.keep(message)


def _message(fields: dict[str, Any], chat: Chat) -> Message:
    if "text" not in fields:
        raise Refused("import.line.missing", field="text")
    said, speaker = _text(fields, "text", MAX_LINE_CHARACTERS), _text(fields, "speaker", MAX_NAME_CHARACTERS)
    if (at := read_time(fields.get("at"))) is None:
        raise Refused("import.line.bad_time", field="at")
    at, given_id = chat.past.zoned(at), _text(fields, "id", MAX_ID_CHARACTERS)
    chat.past.has_given_ids |= bool(given_id)
    name = given_id or (said and chat.id_for(f"{at} {speaker} {said}"))
    is_hers = speaker.casefold() in chat.past.persona_names
    is_reply = is_hers or fields.get("is_reply") is True or speaker == fields.get("persona", 0)
    return Message(at, name, "" if is_hers else speaker, is_reply, at, said.encode())


def _text(fields: dict[str, Any], name: str, limit: int) -> str:
    value = fields.get(name)
    if isinstance(value, bool) or not isinstance(value, str | int | None):
        raise Refused("import.line.not_text", field=name)
    text = storable("" if value is None else str(value))
    if len(text) > limit:
        raise Refused("import.line.too_long", field=name, limit=f"{limit:,}")
    return text
