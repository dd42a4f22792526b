"""Reads slash commands as they are typed in the terminal."""

import os
import re
from dataclasses import replace
from datetime import datetime
from typing import Any

from dinah.conversation.declarations import STORY, STYLE, TIMEZONE
from dinah.domain.commands import Call, Command
from dinah.domain.errors import Refused
from dinah.domain.turns import Turn
from dinah.memory.declarations import MEMORY

_COMMANDS = {command.name: command for command in (STORY, STYLE, TIMEZONE)}
_SWITCH = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}
_CONFIRM = re.compile(r"\s+confirm:\s*true$", re.IGNORECASE)
_FILE = re.compile(r"""/file(?:\s+(?:"([^"]+)"|'([^']+)'|((?:\\ |\S)+))\s*(.*))?""", re.DOTALL)


def media_turn(line: str, at: datetime | None) -> Turn | None:
    """`/file PATH [words]`. The path may be quoted or escaped, as dropping a file on a terminal leaves it."""
    if not (match := _FILE.fullmatch(line)):
        return None
    if match[4] is None:
        raise Refused("terminal.file_missing")
    words = line.split(" ")[1:]
    for count in range(len(words), 1, -1):  # or have bare spaces in it
        if os.path.isfile(os.path.expanduser(path := " ".join(words[:count]))):  # noqa: PTH111, PTH113  (never raise)
            return Turn(image=path, text=" ".join(words[count:]), at=at)
    return Turn(image=match[1] or match[2] or match[3].replace("\\ ", " "), text=match[4], at=at)


def deep_turn(line: str, at: datetime | None) -> Turn | None:
    """`/think QUESTION`, or `/think /file PATH [words]`."""
    if not (match := re.fullmatch(r"/think(?:\s+(.*))?", line, re.IGNORECASE | re.DOTALL)):
        return None
    if not match[1]:
        raise Refused("terminal.think_missing")
    return replace(media_turn(match[1], at) or Turn(text=match[1], at=at), deep=True)


def read_call(line: str, user: str, persona: str) -> Call | None:
    """`/style playful`, `/style jealousy on`, `/story restart`. None for a line that is no command."""
    if not (match := re.fullmatch(r"/([A-Za-z]+)(?:\s+(.*))?", line)):
        return None
    if match[1].lower() == MEMORY.name:
        name, options = _memory_call(match[2] or "")
        return Call(name=f"{MEMORY.name} {name}", options=options, user=user, persona=persona)
    if (command := _COMMANDS.get(match[1].lower())) is None:
        raise Refused("terminal.unknown_command")
    return Call(name=command.name, options=_options(command, match[2] or ""), user=user, persona=persona)


def _memory_call(typed: str) -> tuple[str, dict[str, Any]]:
    """`forget the cello`, `correct home: Lisbon`, `off`, or words to search for."""
    first, _, rest = typed.strip().partition(" ")
    fact, _, correction = rest.partition(":" if ":" in rest else " ")
    match first.lower():
        case "forget":
            what, confirmed = _CONFIRM.subn("", rest)
            return "forget", {"what": what, "confirm": bool(confirmed)}
        case "correct":
            return "correct", {"fact": fact, "to": correction}
        case "off" | "on":
            return first.lower(), {}
        case "erase" | "export":
            raise Refused("terminal.memory_elsewhere")
    return "show", {"search": rest if first.lower() == "show" else typed}


def _options(command: Command, typed: str) -> dict[str, Any]:
    kinds = {option.name: option.kind for option in command.options}
    words = re.sub(r"(?<!\d):", " ", typed.lower()).split()  # `zone:UTC-03:00` keeps its second colon
    options, loose = dict[str, Any](), []
    while words:
        word = words.pop(0)
        if kinds.get(word) == "boolean":
            options[word] = _SWITCH[words.pop(0)] if words and words[0] in _SWITCH else True
        elif word not in kinds:
            loose.append(word)
    if loose:
        name = next((name for name, kind in kinds.items() if kind == "text"), None)
        if name is None:
            raise Refused("terminal.unknown_command")
        options[name] = " ".join(loose)
    return options
