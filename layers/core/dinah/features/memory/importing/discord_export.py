"""A channel as DiscordChatExporter writes it, in JSON or CSV. Only one person's own messages are taken."""

import csv
import re
from datetime import UTC
from typing import Any

from dinah.core.errors import Refused
from dinah.core.text import code_span, storable
from dinah.features.memory.importing.fields import is_set, object_in, text_in, time_in
from dinah.features.memory.importing.past import Chat, Past, Reason
from dinah.features.memory.importing.text_file import TextFile

_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES, _MOST_COLUMNS, _LONGEST_NAME = 10, 30, 30
_TALK = ("default", "reply", "0", "19", "")
_COLUMNS = ("authorid", "author", "date", "content")


def is_discord_message(fields: dict[str, Any]) -> bool:
    return isinstance(fields.get("author"), dict) and "timestamp" in fields and "content" in fields


def is_discord_csv(start: str) -> bool:
    return any(map(_header, start.split("\n")[:_MOST_TITLE_LINES]))


def read_discord_message(message: dict[str, Any], chat: Chat) -> None:
    author = object_in(message.get("author"))
    name = text_in(author.get("name"))
    if not _is_theirs(chat.past, text_in(author.get("id")), "" if is_set(author.get("isBot")) else name):
        chat.past.leave_out(Reason.OTHER_PEOPLE)
    elif text_in(message.get("type")).strip().lower() not in _TALK:
        chat.past.leave_out(Reason.SYSTEM)
    else:
        at, text = time_in(message.get("timestamp")), text_in(message.get("content"))
        identity = text_in(message.get("id")) or f"{at} {text}"
        chat.add(f"discord {identity}", text_in(author.get("nickname")) or name, text, at)


def read_discord_csv(file: TextFile, past: Past) -> None:
    lines, chat = file.lines(), Chat(past, discord_format="csv")
    delimiter, names = next(filter(None, map(_header, lines)))
    if missing := [name for name in _COLUMNS if name not in names]:
        raise Refused("import.line.missing", field=missing[0])
    places = [names.index(name) for name in _COLUMNS]
    try:
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            file.end_entry()
            if not "".join(row).strip() or _names(row) == names:
                continue
            if len(row) <= max(places):
                raise Refused("import.line.bad_row")
            _read_row(chat, *(row[place].strip() for place in places))
    except csv.Error:
        raise Refused("import.line.bad_row") from None


def _header(line: str) -> tuple[str, list[str]] | None:
    """Its delimiter, and the names of its columns."""
    splits = ((each, _names(line.split(each))) for each in _DELIMITERS if each in line)
    return next((split for split in splits if "authorid" in split[1]), None)


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"\W", "", cell[:_LONGEST_NAME]).lower() for cell in cells[:_MOST_COLUMNS]]


def _read_row(chat: Chat, author_id: str, name: str, date: str, text: str) -> None:
    if not author_id.isdecimal():  # a spreadsheet rounds it to 1.23E+17
        raise Refused("import.line.bad_author", value=code_span(author_id, 30))
    if not _is_theirs(chat.past, author_id, name):
        return chat.past.leave_out(Reason.OTHER_PEOPLE)
    if (at := time_in(date)) is None:
        raise Refused("import.line.bad_time", field="Date")
    return chat.add(f"discord {at.astimezone(UTC) if at.tzinfo else at} {storable(text)}", name, text, at)


def _is_theirs(past: Past, author_id: str, username: str) -> bool:
    """A name counts only for someone who has no Discord id, since anyone may take an id as their name."""
    if past.author.isdecimal() or author_id == past.author:
        return author_id == past.author
    if past.author.casefold() not in (username.casefold(), username.casefold().partition("#")[0]):
        return False
    past.author_ids.add(author_id)
    if len(past.author_ids) > 1:
        raise Refused("import.two_authors", name=code_span(past.author))
    return True
