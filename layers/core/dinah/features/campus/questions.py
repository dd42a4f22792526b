"""Reads a plain question for a campus tool."""

from collections.abc import Sequence
from dataclasses import dataclass

from dinah.core.letters import folded
from dinah.core.plain_questions import KnownWord, Reader
from dinah.core.prompt_folders import PromptFolders
from dinah.features.campus.days import DAYS, split_days
from dinah.features.campus.spec import CAMPUSES
from dinah.features.campus.vocabulary import CampusVocabulary

PRIVATE_TOOLS = ("campus_timetable", "campus_courses", "campus_assignments", "campus_bookings")
_CAMPUS_NAMES = {name: campus for campus in CAMPUSES for name in (campus, campus.removesuffix("-do-sul"))}


@dataclass(frozen=True)
class ParsedQuestion:
    days: dict[str, list[str]]
    """As `split_days` gives them."""
    campus: str | None
    is_next: bool


class CampusQuestionParser:
    def __init__(self, folders: PromptFolders) -> None:
        self._reader = Reader(folders, "campus")
        self._vocabulary = CampusVocabulary(folders)

    def read(self, tool: str, text: str) -> ParsedQuestion | None:
        days, rest = split_days(folded(" ".join(self._reader.tokens(text))), self._vocabulary)
        words = self._reader.words(rest.split(), _named)
        campuses = {word.value for word in words if word.meaning == "campus"}
        if len(campuses) > 1 or not self._reader.fits(tool, words):
            return None
        return ParsedQuestion(days, next(iter(campuses), None), KnownWord("next") in words)


def _named(tokens: Sequence[str]) -> KnownWord | None:
    name = "-".join(tokens)
    if name == DAYS:
        return KnownWord("days")
    campus = _CAMPUS_NAMES.get(name.removeprefix("campus-").removeprefix("de-"))
    return KnownWord("campus", campus) if campus else None


def normalised(text: str) -> str:
    return " ".join(folded(text).replace("’", "").replace("'", "").split())


def campus_in(text: str) -> str | None:
    words = normalised(text).replace(" ", "-")
    return next((campus for name, campus in _CAMPUS_NAMES.items() if name in words), None)
