"""Tells a question for a campus tool from talk about the same things. The webhook imports this, so it stays light."""

from functools import cache

from dinah.domain.files import PromptFolders
from dinah.skills.campus.declarations import CAMPUSES
from dinah.skills.campus.vocabulary import Vocabulary, folded
from dinah.skills.mentions import without_mentions

PRIVATE_TOOLS = ("campus_timetable", "campus_courses", "campus_assignments", "campus_bookings")
_MAX_CHARACTERS = 300  # as the classifier's
_BARE_WORDS = 6  # "cardápio do RU de amanhã" needs no question mark


def normalised(text: str) -> str:
    return " ".join(folded(without_mentions(text)).replace("’", "").replace("'", "").split())


def asks_for(tool: str, text: str, vocabulary: Vocabulary) -> bool:
    if len(text) > _MAX_CHARACTERS:
        return False
    words = vocabulary["questions.filler"].sub("", normalised(text)).strip(" ,:!")

    def says(key: str) -> bool:
        return vocabulary[key].search(words) is not None

    if not says(f"tools.{tool}.asks") or says(f"tools.{tool}.unless") or says("questions.talk"):
        return False
    return (
        "?" in words
        or says("questions.request")
        or (len(words.split()) <= _BARE_WORDS and not says("questions.statement"))
    )


def portal_lane(user: str, text: object) -> str | None:
    """A lane of the person's own for a message that is likely to wait for a login, so that it holds up no channel."""
    may_log_in = isinstance(text, str) and any(asks_for(tool, text, _built_in()) for tool in PRIVATE_TOOLS)
    return f"campus-{user}" if may_log_in else None


@cache
def _built_in() -> Vocabulary:
    return Vocabulary(PromptFolders())


def campus_in(text: str) -> str | None:
    words = normalised(text).replace("-", " ")
    names = {campus: campus.removesuffix("-do-sul").replace("-", " ") for campus in CAMPUSES}
    return next((campus for campus, name in names.items() if name in words), None)
