"""/culture."""

from dataclasses import replace

from dinah.core.commands import Command, Option, Spec

MAX_NAME_CHARACTERS = 60
MAX_SERVER_CONTENT_CHARACTERS = 1000
MAX_PHRASE_CHARACTERS = 200
FORMULAS = ("opens_with", "closes_with", "follows")

_NAME = Option("name", required=True, max_length=MAX_NAME_CHARACTERS)
_CONTENT = Option("content", max_length=MAX_SERVER_CONTENT_CHARACTERS)
_DETAILS = (
    Option("persona", max_length=MAX_PHRASE_CHARACTERS),
    *(
        Option(name, max_length=MAX_PHRASE_CHARACTERS)
        for name in ("opens_with", "closes_with", "follows", "after", "never_says", "bold")
    ),
    Option("same_language", "boolean"),
)
EDIT = Command("edit", [_NAME, _CONTENT, *_DETAILS])
FORMS = Command("forms", [_NAME, *(each for each in _DETAILS if each.name in (*FORMULAS, "after"))])

_COMMANDS = (
    Command(
        "culture",
        subcommands=[
            Command("list", [replace(_NAME, required=False)]),
            Command("add", [_NAME, replace(_CONTENT, required=True), *_DETAILS], needs_access=True),
            EDIT,
            FORMS,
            Command("switch", [_NAME, Option("state", required=True, choices=("on", "off", "default"))]),
            Command("remove", [_NAME]),
        ],
        admin=True,
    ),
)
SPEC = Spec(_COMMANDS)
