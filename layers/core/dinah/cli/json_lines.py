"""`dinah chat --json`: one JSON object a line in, one out."""

import difflib
import json
import sys
from dataclasses import fields

from dinah.cli.explaining import explanation
from dinah.cli.streams import MAX_LINE_CHARACTERS, input_lines, write_line
from dinah.domain.errors import Refused
from dinah.domain.turns import Reply, Turn
from dinah.runtime.companion import LocalChat

_FIELDS = [field.name for field in fields(Turn)]


def serve_lines(chat: LocalChat, *, explain: bool) -> None:
    for line in input_lines():
        if line is not None and not line.strip():
            continue
        try:
            outcome = chat.take(_turn(line))
            reply = outcome.outgoing.reply
            if explain:
                sys.stderr.write(explanation(outcome, chat.services.messages))
            sys.stderr.writelines(f"dinah: warning: {alert}\n" for alert in chat.alerts())
        except Refused as refused:
            reply = Reply(error=chat.services.messages.refusal(refused))
        write_line(json.dumps(reply.to_dict(), ensure_ascii=False))


def _turn(line: str | None) -> Turn:
    if line is None:
        raise Refused("input.line_too_long", limit=f"{MAX_LINE_CHARACTERS:,}")
    try:
        given = json.loads(line)
    except json.JSONDecodeError as error:
        raise Refused("input.not_json", cause=error.msg.removesuffix(" at"), column=error.colno) from None
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise Refused("input.not_an_object")
    values = {name.lower(): value for name, value in given.items() if value is not None}
    for name in values.keys() - _FIELDS:
        # A slip such as "usr" would file the message under someone else. Other fields are the caller's own.
        if close := difflib.get_close_matches(name, _FIELDS, n=1, cutoff=0.75):
            raise Refused("input.unknown_field", field=name[:40], close=close[0])
    if not values.keys() & {"text", "image", "audio"}:
        raise Refused("input.no_content")
    if type(values.get("user")) is int:  # Discord ids are often written as numbers
        values["user"] = str(values["user"])
    return Turn(**{name: value for name, value in values.items() if name in _FIELDS})
