"""The commands of memory, as data. The webhook imports this, so it stays light."""

from dinah.domain.commands import Command, Option

MAX_WORDS_CHARACTERS = 200


def _words(name: str, *, required: bool = True) -> Option:
    return Option(name, required=required, max_length=MAX_WORDS_CHARACTERS)


MEMORY = Command(
    "memory",
    subcommands=[
        Command("show", [_words("search", required=False)]),
        Command("correct", [_words("fact"), _words("to")]),
        Command("forget", [_words("what"), Option("confirm", "boolean")]),
        Command("erase"),
        Command("export"),
        Command("off"),
        Command("on"),
    ],
)
CHECK_INS = Command(
    "checkins",
    [Option("on", "boolean"), Option("quiet_from", "integer"), Option("quiet_until", "integer")],
    feature="companion",
)
SHARING = Command("sharing", [Option("on", "boolean")], admin=True)
FORGET_MESSAGE = Command("Forget this message", on_message=True, for_moderators=True)
COMMANDS = (MEMORY, CHECK_INS, SHARING, FORGET_MESSAGE)
ERASURES = ("memory forget", "memory erase", FORGET_MESSAGE.name)
