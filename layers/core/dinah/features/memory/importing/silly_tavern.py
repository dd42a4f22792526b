"""A SillyTavern chat: a header, which older group chats lack, and then one message a line."""

from collections.abc import Iterable
from datetime import UTC
from typing import Any

from dinah.core.errors import Refused
from dinah.features.memory.importing.fields import is_set, list_in, object_in, text_in, time_in
from dinah.features.memory.importing.past import Chat, Past, Reason


def is_silly_tavern(fields: dict[str, Any]) -> bool:
    return "text" not in fields and ("mes" in fields or _is_header(fields))


def read_silly_tavern(lines: Iterable[dict[str, Any]], past: Past) -> None:
    chat = Chat(past)
    for fields in lines:
        if "mes" in fields:
            _read_message(fields, chat)
        elif _is_header(fields):
            chat = Chat(past, time_in(fields.get("create_date")))
        else:
            raise Refused("import.line.missing", field="mes")


def _is_header(fields: dict[str, Any]) -> bool:
    return not fields.keys().isdisjoint(("user_name", "character_name", "chat_metadata"))


def _read_message(fields: dict[str, Any], chat: Chat) -> None:
    # The app's own notices have a type, and what the person hid from the model has only the flag.
    has_type = object_in(fields.get("extra")).get("type")
    if is_set(fields.get("is_system")):
        is_hidden = not has_type and text_in(fields.get("name")) not in ("System", "SillyTavern System")
        return chat.past.leave_out(Reason.HIDDEN if is_hidden else Reason.SYSTEM)
    if has_type == "narrator":
        return chat.past.leave_out(Reason.SYSTEM)
    swipes, chosen = list_in(fields.get("swipes")), fields.get("swipe_id")
    chat.past.leave_out(Reason.ALTERNATIVES, len(swipes) - 1)
    text = _text(fields["mes"])
    if not text and isinstance(chosen, int) and 0 <= chosen < len(swipes):
        text = _text(swipes[chosen])
    at, is_user = time_in(fields.get("send_date")), is_set(fields.get("is_user"))
    # Neither the name nor the person's zone is part of it, since both may change between two exports.
    identity = f"{at.astimezone(UTC) if at and at.tzinfo else at} {is_user} {text.strip()}"
    return chat.add(identity, text_in(fields.get("name")), text, at, is_reply=not is_user)


def _text(value: object) -> str:
    """Chub wraps it in an object."""
    return text_in(value.get("message") if isinstance(value, dict) else value)
