"""/memory"""

from dinah.core.commands import Command, Option, Spec
from dinah.core.jobs import JobType, Lane

MAX_WORDS_CHARACTERS = 200
MAX_NOTE_CHARACTERS = 400
IMPORT_JOB = "memory_import"


def _words(name: str, *, required: bool = True) -> Option:
    return Option(name, required=required, max_length=MAX_WORDS_CHARACTERS)


_SUBCOMMANDS = [
    Command("show", [_words("search", required=False)], is_default=True),
    Command("add", [Option("text", required=True, max_length=MAX_NOTE_CHARACTERS)], needs_access=True),
    Command("correct", [_words("fact"), _words("to")]),
    Command("forget", [_words("what"), Option("confirm", "boolean")], erases=True),
    Command("erase", erases=True),
    Command("export"),
    Command(
        "import", [Option("file", "attachment", required=True)], lane=Lane.SLOW, needs_access=True, rate_limited=True
    ),
    Command("off"),
    Command("on"),
]
SPEC = Spec([Command("memory", subcommands=_SUBCOMMANDS)], [JobType(IMPORT_JOB, is_background=True)])
