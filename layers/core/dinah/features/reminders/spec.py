"""/remind"""

from dinah.core.commands import Command, Option, Spec
from dinah.core.limits import MAX_NAME_CHARACTERS
from dinah.core.zones import suggest_zones

MAX_TEXT_CHARACTERS = 300
MAX_WHEN_CHARACTERS = 400  # the text may follow the time

_SET = [
    Option("when", required=True, max_length=MAX_WHEN_CHARACTERS),
    Option("what", max_length=MAX_TEXT_CHARACTERS),
    Option("zone", max_length=MAX_NAME_CHARACTERS, suggest=suggest_zones),
    Option("private", "boolean"),
]
_SUBCOMMANDS = [
    Command("set", _SET, private=False, needs_access=True, rate_limited=True, is_default=True),
    Command("list"),
    Command("cancel", [Option("which", required=True, max_length=MAX_TEXT_CHARACTERS)]),
]
SPEC = Spec([Command("remind", subcommands=_SUBCOMMANDS)])
