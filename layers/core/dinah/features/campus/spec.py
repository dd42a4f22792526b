"""The campus commands."""

from dinah.core.commands import Command, Option, Spec

CAMPUSES = ("cerro-largo", "chapeco", "erechim", "laranjeiras-do-sul", "passo-fundo", "realeza")
MAX_OPTION_CHARACTERS = 40

_WHEN = Option("when", max_length=MAX_OPTION_CHARACTERS)
_CAMPUS = Option("campus", choices=CAMPUSES)

_COMMANDS = (
    Command(
        "campus",
        subcommands=[
            Command("courses"),
            Command("timetable", [_WHEN]),
            Command("assignments", [_WHEN]),
            Command("menu", [_WHEN, _CAMPUS], private=False),
            Command("bookings", rate_limited=True),
            Command("check", rate_limited=True),
            Command("set", [_CAMPUS]),
        ],
    ),
)
SPEC = Spec(_COMMANDS, only_if_named=True)
