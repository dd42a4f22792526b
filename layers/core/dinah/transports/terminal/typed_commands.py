"""Reads a line typed in the terminal: a message, or any command of the catalogue.

Options may be named, as on Discord (`/math operation:diff formula:x^2`), or given in order (`/math diff x^2`).
"""

import difflib
import os
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from dinah.core.commands import Catalogue, Command, Option
from dinah.core.errors import Refused
from dinah.core.incoming import Incoming
from dinah.core.text import without_mention_marks

_SWITCH = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}
_SHOWN = {"boolean": "on|off", "integer": "NUMBER", "user": "ID", "role": "ID"}
_FILE = re.compile(r"""/file(?:\s+(?:"([^"]+)"|'([^']+)'|((?:\\ |\S)+))\s*(.*))?""", re.DOTALL)
_NAMED_FILE = re.compile(r"(.*)(?<!\S)file:\s*(.+)", re.DOTALL)
_QUOTED = re.compile(r"""(["'`])((?:(?!\1).)+)\1""")
_FIRST_VALUE = re.compile(r""""[^"]+"|'[^']+'|`[^`]+`|\S+ \([^()]*\)""")  # the last is a label, such as pet (Rex)
_COMMAND = re.compile(r"/([A-Za-z]+(?:\s.*)?)", re.DOTALL)


def read_line(
    line: str, person: Incoming, catalogue: Catalogue, last_message: Callable[[], dict[str, Any]]
) -> Incoming:
    """`person` is who typed it and where. `last_message` gives the options of a command that is about a message.

    Raises Refused.
    """
    if _FILE.fullmatch(line) or not (typed := _COMMAND.fullmatch(line)):
        return _message(line, person)
    name, command, rest = _command(typed[1], catalogue)
    if rest.strip("/") and name == "help":  # about that command
        leaves, asked = (leaf for each in catalogue.commands for leaf in each.leaves()), rest.lstrip("/").lower()
        usages = "\n".join(usage(*leaf) for leaf in leaves if leaf[0].lower().startswith(" ".join(asked.split())))
        raise Refused("terminal.missing_option" if usages else "terminal.unknown_command", usage=usages)
    if command.to_message and not command.on_message:  # all the rest is the person's own text
        if not rest:
            raise Refused("terminal.missing_option", usage=f"/{name} MESSAGE")
        said = _with_named_file(_message(rest.removeprefix("message:").lstrip(), person))
        options = {"message": said.text, "file": next(iter(said.attachments), None)}
    elif command.on_message:
        options = {"text": rest, "author": "?"} if rest and command.to_message else last_message()
    else:
        options = _options(name, command, rest)
    return catalogue.resolved(replace(person, command=name, options=options))


def guesses_in(line: str, catalogue: Catalogue) -> dict[str, str] | None:
    """For a command that `read_line` took, if words with no name went to one of several options that they might fit.

    It gives the line as it was `read`, and the command's `usage`.
    """
    if not (typed := _COMMAND.fullmatch(line)) or _FILE.fullmatch(line):
        return None
    name, command, rest = _command(typed[1], catalogue)
    texts = [each for each in command.options if each.kind == "text" and not each.choices]
    if len(command.options) < 2 or command.to_message or any(each.required for each in texts):
        return None
    options = _options(name, command, rest)
    if all(each.name not in options or f"{each.name}:" in rest.lower() for each in texts):
        return None
    read = " ".join([f"/{name}", *(f"{key}:{value}" for key, value in options.items())])
    return {"read": read, "usage": usage(name, command)}


def usage(name: str, command: Command) -> str:
    shown = (
        (each, "|".join(each.choices) or _SHOWN.get(each.kind, each.name.upper()))
        for each in command.options
        if each.name != "private"
    )
    return " ".join([f"/{name.lower()}", *(text if each.required else f"[{each.name}:{text}]" for each, text in shown)])


def _message(line: str, person: Incoming) -> Incoming:
    """Words, or `/file PATH [words]`. The path may be quoted or escaped, as dropping a file on a terminal leaves it."""
    if not (match := _FILE.fullmatch(line)):
        return replace(person, text=line)
    if match[4] is None:
        raise Refused("terminal.file_missing")
    words = line.split(" ")[1:]
    for count in range(len(words), 1, -1):  # or have bare spaces in it
        if os.path.isfile(os.path.expanduser(path := " ".join(words[:count]))):  # noqa: PTH111, PTH113  (never raise)
            return replace(person, attachments=[path], text=" ".join(words[count:]))
    return replace(person, attachments=[match[1] or match[2] or match[3].replace("\\ ", " ")], text=match[4])


def _with_named_file(said: Incoming) -> Incoming:
    """A last `file:PATH` is the option only if there is such a file, since the rest is the person's own text."""
    named = _NAMED_FILE.fullmatch(said.text)
    if named and os.path.isfile(os.path.expanduser(path := _unquoted(named[2]))):  # noqa: PTH111, PTH113
        return replace(said, text=named[1].strip(), attachments=[path])
    return said


def _unquoted(text: str) -> str:
    """Without the quotation marks that hold a value of several words together."""
    return found[2] if (found := _QUOTED.fullmatch(text)) else text


def _command(typed: str, catalogue: Catalogue) -> tuple[str, Command, str]:
    """Its full name, its declaration, and what was typed after it."""

    def after(name: str) -> str | None:
        found = re.fullmatch(r"\s+".join(map(re.escape, name.split())) + r"(?:\s+(.*))?", typed, re.I | re.DOTALL)
        return None if found is None else found[1] or ""

    for top in (each for each in catalogue.commands if not each.on_button):
        for name, command in top.leaves():
            if (rest := after(name)) is not None:
                return name, command, rest
        if (rest := after(top.name)) is not None:
            for name, command in top.leaves():
                if command.is_default and (command.options or not rest) and not _is_a_slip(rest, top):
                    return name, command, rest
            raise Refused("terminal.missing_option", usage="\n".join(usage(*leaf) for leaf in top.leaves()))
    starting = [each for each in catalogue.commands if each.name.lower().startswith(f"{typed.split()[0].lower()} ")]
    leaves = [leaf for top in catalogue.commands for leaf in top.leaves() if leaf[1].name == typed.split()[0].lower()]
    if near := [*leaves, *(leaf for each in starting for leaf in each.leaves())]:
        raise Refused("terminal.missing_option", usage="\n".join(usage(*leaf) for leaf in near))
    raise Refused("terminal.unknown_command")


def _is_a_slip(typed: str, command: Command) -> bool:
    """Such as `/memory exprot`, which must not pass for a search."""
    return bool(difflib.get_close_matches(typed.lower(), [each.name for each in command.subcommands], cutoff=0.8))


def _options(name: str, command: Command, typed: str) -> dict[str, Any]:
    by_name = {each.name: each for each in command.options}
    loose, *named = re.split(rf"(?i)(?<!\S)({'|'.join(by_name) or '(?!)'}):\s*", typed)
    given = {key.lower(): value.strip() for key, value in zip(named[::2], named[1::2], strict=True)}
    free = [each for each in command.options if each.name not in given]
    if command.takes_turn:  # the words are for the persona, and a "no" among them is not a switch
        free = [each for each in free if each.kind != "boolean"]
    in_order = _in_order(free, loose.split())
    if in_order is None or any(each.required and not (given | in_order).get(each.name) for each in command.options):
        raise Refused("terminal.missing_option", usage=usage(name, command))
    return {key: _value(by_name[key], text) for key, text in (given | in_order).items()}


def _in_order(free: list[Option], words: list[str]) -> dict[str, str] | None:
    """Switches, choices and numbers are known by their words, and the rest is text. None if words are left over."""
    texts = [each for each in free if each.kind not in ("boolean", "integer") and not each.choices]
    needed = [each for each in texts if each.required]
    given = {} if needed else _switches(free, words)  # a word of the text might be a switch's name
    from_the_end = []
    for option in free:
        end = -1 if texts and free.index(option) > free.index(texts[0]) else 0
        is_number = option.kind == "integer" and (option.required or not needed) and words and words[end].isdecimal()
        if is_number or (words and _choice(option, words[end]) in option.choices):
            given[option.name] = words.pop(end)
            from_the_end += [option.name] if is_number and end else []
    given |= zip(from_the_end, [given[name] for name in reversed(from_the_end)], strict=True)  # back in their order
    text = " ".join(words)
    for option in needed[:-1]:  # `home: Lisbon`
        if whole := _FIRST_VALUE.match(text):
            first, text = whole[0], text[whole.end() :].removeprefix(":")
        else:
            first, _, text = text.partition(":" if ":" in text else " ")
        given[option.name], text = first.strip(), text.strip().removeprefix(f"{needed[-1].name} ")  # `home to Lisbon`
    last = needed[-1:] or texts[:1] or [each for each in free if each.choices and each.name not in given][:1]
    if text.strip() and not last:
        return None
    return given | {each.name: text.strip() for each in last if text.strip()}


def _switches(free: list[Option], words: list[str]) -> dict[str, str]:
    """Takes them out of `words`: `restart`, `jealousy on`, or just `off` for the first. A bare name is dropped too."""
    kinds, given, left = {each.name: each.kind for each in free}, {}, []
    first = next((each.name for each in free if each.kind == "boolean"), None)
    while words:
        word = words.pop(0)
        if kinds.get(word.lower()) == "boolean":
            given[word.lower()] = words.pop(0) if words and words[0].lower() in _SWITCH else "on"
        elif first and word.lower() in _SWITCH:
            given[first] = word
        elif not (first and word.lower() in kinds):
            left.append(word)
    words += left
    return given


def _choice(option: Option, typed: str) -> str:
    return dict(option.synonyms).get(typed.lower(), typed.lower())


def _value(option: Option, text: str) -> object:
    if option.kind == "boolean" and text.lower() in ("", *_SWITCH):
        return _SWITCH.get(text.lower(), True)
    if option.kind == "integer" and re.fullmatch(r"-?[0-9]{1,9}", text):
        return int(text)
    if option.kind in ("boolean", "integer"):
        raise Refused(f"terminal.not_{option.kind}", option=option.name)
    if option.max_length and len(text) > option.max_length:
        raise Refused("input.bad_name", field=option.name, limit=option.max_length)
    if option.kind in ("user", "role"):
        if not (text := without_mention_marks(text)).isdecimal():
            raise Refused("terminal.not_an_id", option=option.name)
    elif option.kind == "attachment":
        return text.strip("\"'").replace("\\ ", " ")
    return _choice(option, text) if option.choices else _unquoted(text)
