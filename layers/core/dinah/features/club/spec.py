"""The club's commands."""

from dinah.core.commands import Command, Option, Spec
from dinah.core.jobs import JobType

REFRESH, REFRESH_CODEFORCES, WATCH, POST = "club", "club_codeforces", "watch_clubs", "club_posts"
PERIODS = ("all", "30d", "7d")
PERIOD_DAYS = {"30d": 30, "7d": 7}
ORDERS = ("solved", "rating")
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MAX_HANDLE_CHARACTERS = 40
MAX_JUDGE_CHARACTERS = 30
MAX_ADDRESS_CHARACTERS = 200
MAX_TAGS_CHARACTERS = 100
MAX_DATE_CHARACTERS = 10
MAX_HANDLES_CHARACTERS = 6000  # the most that Discord takes

_HANDLE = Option("handle", max_length=MAX_HANDLE_CHARACTERS)
_HANDLES = Option("handles", required=True, max_length=MAX_HANDLES_CHARACTERS)
_JUDGE = Option("judge", max_length=MAX_JUDGE_CHARACTERS)
_USER, _PAGE, _OFF = Option("user", "user"), Option("page", "integer"), Option("off", "boolean")
_PERIOD = Option("period", choices=PERIODS, synonyms=[("week", "7d"), ("month", "30d")])
_DATES = [Option(name, max_length=MAX_DATE_CHARACTERS) for name in ("from", "to")]

_COMMANDS = (
    Command(
        "leaderboard",
        [_PERIOD, _PAGE, Option("by", choices=ORDERS), _JUDGE, *_DATES],
        private=False,
    ),
    Command("member", [_HANDLE, _USER], private=False),
    Command("rating", [_HANDLE, _USER], private=False, rate_limited=True),
    Command(
        "solved",
        [Option("problem", required=True, max_length=MAX_ADDRESS_CHARACTERS), Option("missing", "boolean")],
        private=False,
    ),
    Command(
        "compare",
        [
            Option("handle", required=True, max_length=MAX_HANDLE_CHARACTERS),
            Option("other", max_length=MAX_HANDLE_CHARACTERS),
            _PAGE,
        ],
        private=False,
    ),
    Command("unsolved", [_HANDLE, _PAGE], private=False),
    Command(
        "link",
        [_HANDLE, Option("codeforces", max_length=MAX_ADDRESS_CHARACTERS), Option("remove", "boolean")],
        rate_limited=True,
    ),
    Command("contests", private=False),
    Command(
        "suggest",
        [
            _HANDLE,
            _JUDGE,
            Option("tag", max_length=MAX_TAGS_CHARACTERS),
            Option("rating", "integer"),
            Option("max_rating", "integer"),
        ],
        private=False,
        rate_limited=True,
    ),
    Command(
        "club",
        subcommands=[
            Command("set", [Option("group", required=True, max_length=MAX_ADDRESS_CHARACTERS)], needs_access=True),
            Command("show"),
            Command("clear"),
            Command("add", [_HANDLES, _USER, Option("vjudge", max_length=MAX_HANDLE_CHARACTERS)], needs_access=True),
            Command("remove", [_HANDLES]),
            Command("remind", [Option("role", "role"), Option("minutes", "integer"), _OFF], needs_access=True),
            Command("weekly", [Option("day", choices=WEEKDAYS), Option("hour", "integer"), _OFF], needs_access=True),
        ],
        admin=True,
    ),
)
SPEC = Spec(
    _COMMANDS,
    [JobType(REFRESH, is_long=True), JobType(REFRESH_CODEFORCES, is_long=True), JobType(WATCH, hourly=True)],
    only_if_named=True,
    or_if_set="DINAH_VJUDGE_GROUP",
)
