"""How much of what a search has found a message calls for. Most call for little, and a useless line can mislead."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from dinah.memory.archive.examples import Kind
from dinah.memory.archive.question import Question
from dinah.memory.archive.ranking import Candidate
from dinah.memory.archive.words import Words

# Log odds of a kind.
_MAY_ASK, _ASKS = -2.0, 0.0  # about the past
_ONLY_REQUESTS = 6.0  # how much likelier a request than a question about the past
_MAY_REQUEST, _REQUESTS = -1.5, 0.0
_MAY_CHAT, _IS_CHATTER = 0.0, 1.0

_FEW_PREFERENCES, _PREFERENCES = 2, 7
_UNASKED_LINES, _NARROW_LINES = 3, 5
_AS_NEAR = 0.05  # as the nearest in meaning
# How far behind the best score a line may be. Each point makes it 2.7 times less likely to be the answer.
_WIDE, _NARROW = 5.5, 2.5
_CLOSE, _CLOSE_FOR_A_REPLY = 0.35, 0.6
_WORDS = 0.2  # beside the cosine
_CLOSE_BY_WORDS = 0.3  # for a line that has no vector


@dataclass(frozen=True)
class Need:
    margin: float = 0.0
    """How far behind the best a line may be. It is 0 unless something past is asked for."""
    preferences: int = 0
    """How many at most."""

    @property
    def is_asked(self) -> bool:
        return self.margin > 0

    @property
    def is_request(self) -> bool:
        return self.preferences == _PREFERENCES


def need_of(question: Question, speakers: Collection[str], *, is_a_search: bool) -> Need:
    widest = math.inf if is_a_search else _WIDE
    if not question.words:  # it names only a day
        return Need(widest)
    request, past = question.odds(Kind.REQUEST), question.odds(Kind.QUESTION)
    preferences = 0 if request < max(_MAY_REQUEST, past) else _FEW_PREFERENCES if request < _REQUESTS else _PREFERENCES
    if is_a_search or past >= _ASKS or (question.asks and speakers):
        return Need(widest, preferences)
    if question.asks and request - past < _ONLY_REQUESTS:
        if any(span.weight == 1 for span in question.spans):
            return Need(widest, preferences)
        # To miss an answer is worse than to bring a few lines too many.
        if question.odds(Kind.CHATTER) < _MAY_CHAT:
            return Need(_NARROW, preferences)
    return Need(_NARROW if past >= _MAY_ASK else 0.0, preferences)


def worth_showing(read: Sequence[Candidate], question: Question, need: Need, words: Words) -> list[Candidate]:
    found = [each for each in read if not each.is_weak and _says_something(each, words)]
    if not need.is_asked:
        return [each for each in found if _is_close(each, question)]
    best = max((each.score for each in found), default=0.0)
    # Her own replies mostly echo the line before them.
    for_replies = _NARROW if need.margin == _WIDE else need.margin
    nearest = max((each.cosine for each in found), default=0.0)
    return [
        each
        for each in found
        if best - each.score <= (for_replies if each.is_reply else need.margin) or 0 < nearest <= each.cosine + _AS_NEAR
    ]


def merged(answers: Sequence[Candidate], preferences: Sequence[Candidate], need: Need, limit: int) -> list[Candidate]:
    """Each line once. A request gets two preferences for every other line, and anything else the reverse."""
    most = limit if need.margin > _NARROW else _NARROW_LINES if need.is_asked else _UNASKED_LINES
    answers, preferences = answers[:most], preferences[: need.preferences]
    first, second = (preferences, answers) if need.is_request else (answers, preferences)
    turns = [each for three in zip_longest(first[::2], second, first[1::2]) for each in three if each]
    return list({each.indexed.line.id: each for each in turns if each.indexed}.values())[:limit]


def _says_something(candidate: Candidate, words: Words) -> bool:
    """A bare "yes" does, if it answers a question about the matter."""
    text = candidate.indexed.line.text if candidate.indexed else ""
    return bool(candidate.signs["words"] or candidate.signs["words_asked"] or words.says_something(text))


def _is_close(candidate: Candidate, question: Question) -> bool:
    """By what the line itself says, and not its neighbours."""
    words, indexed = candidate.signs["words"], candidate.indexed
    if indexed is None:
        return False
    if candidate.exact_cosine is None:
        return words >= _CLOSE_BY_WORDS
    is_near = candidate.exact_cosine + _WORDS * words >= (_CLOSE_FOR_A_REPLY if candidate.is_reply else _CLOSE)
    return is_near and (candidate.is_reply or question.odds_of(indexed, Kind.CHATTER) < _IS_CHATTER)
