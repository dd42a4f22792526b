"""What each tool takes. The descriptions are in prompts/skills/club.toml."""

from typing import Annotated, Literal

from pydantic import Field

from dinah.core.typed_tools import Arguments
from dinah.features.club.pages import MAX_PROBLEM_CHARACTERS
from dinah.features.club.spec import MAX_HANDLE_CHARACTERS, MAX_JUDGE_CHARACTERS

MAX_COUNT = 25
MAX_DAYS = 3650
MAX_PEOPLE = 10

Count = Annotated[int, Field(ge=1, le=MAX_COUNT)]
Name = Annotated[str, Field(max_length=MAX_HANDLE_CHARACTERS)]


class Top(Arguments):
    count: Count = 10
    period: Literal["all", "30d", "7d"] = "all"


class WhoSolved(Arguments):
    problem: str = Field(min_length=1, max_length=MAX_JUDGE_CHARACTERS + 1 + MAX_PROBLEM_CHARACTERS)


class InCommon(Arguments):
    handles: list[Name] = Field(default=[], max_length=MAX_PEOPLE)
    include_me: bool = False


class Quiet(Arguments):
    days: int = Field(default=30, ge=1, le=MAX_DAYS)
    by: Literal["seen", "solved"] = "seen"


class OneMember(Arguments):
    handle: Name = ""


class MostSolved(Arguments):
    count: Count = 10


class Suggestions(Arguments):
    handle: Name = ""
    judge: str = Field(default="", max_length=MAX_JUDGE_CHARACTERS)
