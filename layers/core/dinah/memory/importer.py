"""Reads a file of past messages, one JSON object a line."""

import hashlib
import json
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

from dinah.core.clock import read_time
from dinah.core.errors import SettingsError
from dinah.core.files import read_file
from dinah.core.limits import MAX_NAME_CHARACTERS
from dinah.core.text import storable
from dinah.core.turns import DM, Scope
from dinah.memory.archive.archive import MAX_LINE_CHARACTERS
from dinah.memory.archive.lines import Line

MAX_IMPORT_BYTES = 100_000_000
MAX_IMPORT_LINES = 200_000
MAX_ID_CHARACTERS = 250


def read_import(path: Path, user: str, persona_names: set[str], zone: tzinfo) -> tuple[list[Line], str]:
    """The messages and the file's encoding. One faulty line stops it all. A time with no offset is taken in `zone`."""
    file = read_file(path, MAX_IMPORT_BYTES)
    lines: dict[str, Line] = {}
    for number, text in enumerate(file.text.split("\n"), start=1):
        try:
            line = _line(text, user, persona_names, zone)
            if line and lines.setdefault(line.id, line) != line:
                raise ValueError("an earlier line has the same `id`")
            if len(lines) > MAX_IMPORT_LINES:
                raise ValueError(f"one file may hold {MAX_IMPORT_LINES:,} messages")
        except ValueError as error:
            raise SettingsError(f"{path}, line {number}: {error}. Nothing was imported.") from None
    return list(lines.values()), file.encoding


def _line(text: str, user: str, persona_names: set[str], zone: tzinfo) -> Line | None:
    if not (text := text.strip().removeprefix("\ufeff")):
        return None
    try:
        fields = {name.strip().lower(): value for name, value in json.loads(text).items()}
    except (AttributeError, ValueError, RecursionError):
        raise ValueError('write one JSON object a line, with "id", "speaker", "text" and "at"') from None
    if fields.get("kind") in ("fact", "summary", "record", "damaged"):  # the rest of an export
        return None
    if "text" not in fields:
        raise ValueError("`text` is missing")
    said, speaker = _text(fields, "text", MAX_LINE_CHARACTERS), _text(fields, "speaker", MAX_NAME_CHARACTERS)
    at = _time(fields.get("at"), zone)
    made_up_id = hashlib.sha256(f"{at} {speaker} {said}".encode()).hexdigest()[:16]
    is_reply = speaker.casefold() in persona_names
    line = Line(
        id=_text(fields, "id", MAX_ID_CHARACTERS) or made_up_id,
        scope=Scope.of(DM, user).key,
        author=user,
        speaker=speaker,
        is_reply=is_reply,
        at=at,
        text=said,
    )
    return line if said else None


def _text(fields: dict[str, Any], name: str, limit: int) -> str:
    value = fields.get(name)
    if isinstance(value, bool) or not isinstance(value, str | int | None):
        raise ValueError(f"`{name}` must be text")
    text = storable("" if value is None else str(value))
    if len(text) > limit:
        raise ValueError(f"`{name}` is over the limit of {limit:,} characters")
    return text


def _time(value: object, zone: tzinfo) -> datetime:
    if (at := read_time(value)) is None:
        raise ValueError("`at` must be an ISO 8601 time, such as 2026-03-01T08:00:00-03:00")
    return at if at.tzinfo else at.replace(tzinfo=zone)
