"""The club's commands."""

from dinah.core.commands import Command, Option, Spec
from dinah.core.jobs import JobType

REFRESH, WATCH = "club", "watch_clubs"
PERIODS = ("all", "30d", "7d")
MAX_HANDLE_CHARACTERS = 40
MAX_JUDGE_CHARACTERS = 30
MAX_ADDRESS_CHARACTERS = 200

_HANDLE = Option("handle", max_length=MAX_HANDLE_CHARACTERS)

_COMMANDS = (
    Command("leaderboard", [Option("period", choices=PERIODS), Option("page", "integer")], private=False),
    Command("member", [_HANDLE, Option("user", "user")], private=False),
    Command("link", [_HANDLE, Option("remove", "boolean")]),
    Command("contests", private=False),
    Command("suggest", [_HANDLE, Option("judge", max_length=MAX_JUDGE_CHARACTERS)], private=False),
    Command(
        "club",
        subcommands=[
            Command("set", [Option("group", required=True, max_length=MAX_ADDRESS_CHARACTERS)], needs_access=True),
            Command("show"),
            Command("clear"),
        ],
        admin=True,
    ),
)
SPEC = Spec(_COMMANDS, [JobType(REFRESH, is_long=True), JobType(WATCH, hourly=True)])
