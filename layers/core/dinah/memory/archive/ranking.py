"""The signs that a line is wanted, and how much each counts."""

import heapq
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from dinah.memory.archive import pages
from dinah.memory.archive.candidates import PartitionCandidates
from dinah.memory.archive.pages import PageEntry
from dinah.memory.archive.question import Question
from dinah.memory.archive.records import IndexedLine

# Fitted to LoCoMo and rounded; docs/reference/measurements.md says how.
WEIGHTS = {
    "words": 2.2,  # of the question, in the line
    "words_asked": 3.0,  # not in the line, but in a question that it answers
    "words_near": 1.7,  # in the line or the two on either side
    "words_in_talk": 2.2,  # or the six
    "meaning": 4.5,
    "meaning_near": 4.5,  # the mean of the two lines before and the one after
    "speaker": 2.8,  # the question names who said it
    "on_date": 5.0,
    "after_date": 2.3,
    "length": 0.2,
    "asks": -0.5,  # a line that asks seldom tells
    "opens": 0.5,  # news comes first in a sitting
}
RERANK_WEIGHT = 0.45
_NEAR, _TALK = 2, 6
_USUAL_LENGTH, _LONG = 8, 40
_WEAK_COSINE = 0.2


@dataclass(eq=False)
class Candidate:
    source: PartitionCandidates
    number: int
    entry: PageEntry | None
    """None for a line out of view, until it is read."""
    signs: dict[str, float] = field(default_factory=dict)
    score: float = 0.0
    indexed: IndexedLine | None = None

    @property
    def cosine(self) -> float:
        return self.source.cosines.get(self.number, 0.0)

    @property
    def nearness(self) -> float:
        """In meaning, among the lines of the speaker and the day that were asked about."""
        return self.cosine + self.signs.get("speaker", 0) + self.signs["on_date"]

    @property
    def wording(self) -> object:
        """Equal for lines in which one speaker says the same."""
        if self.indexed:
            return self.indexed.line.speaker, self.indexed.line.text
        signs = self.source.signs(self.number)
        return (self.entry.speaker, signs) if self.entry and signs else self

    @property
    def is_weak(self) -> bool:
        return not (self.signs["words_near"] or self.signs["on_date"] or self.cosine >= _WEAK_COSINE)


@dataclass(frozen=True)
class Scales:
    question: Question
    speakers: Collection[str]
    usual_cosine: float
    """Stands in for a line that has no vector."""

    def weigh(self, candidate: Candidate) -> None:
        source, number, entry = candidate.source, candidate.number, candidate.entry
        beside = {step for step in (-2, -1, 1) if source.is_beside(number, number + step)}
        candidate.signs = self._by_words(source, number) | {
            "meaning": self._cosine(source, number),
            "meaning_near": sum(
                self._cosine(source, number + step) if step in beside else self.usual_cosine for step in (-2, -1, 1)
            )
            / 3,
            "length": math.log(1 + min(entry.length if entry else _USUAL_LENGTH, _LONG)),
            "opens": -2 not in beside,
            "on_date": number // pages.LINES in source.dated_pages,
        }
        if entry:
            candidate.signs |= {
                # The persona's name in a message is nearly always someone calling her.
                "speaker": entry.speaker in self.speakers and not entry.is_reply,
                "on_date": self.question.on_date(entry.at),
                "after_date": self.question.after_date(entry.at),
                "asks": entry.asks,
            }
        candidate.score = sum(WEIGHTS[name] * value for name, value in candidate.signs.items())

    def _by_words(self, source: PartitionCandidates, number: int) -> dict[str, float]:
        own = source.words.get(number, {})
        near, in_talk = dict(own), dict(own)
        for other in range(number - _TALK, number + _TALK + 1):
            if other in source.words and source.is_beside(number, other):
                in_talk = source.words[other] | in_talk
                if abs(other - number) <= _NEAR:
                    near = source.words[other] | near
        asked = source.words.get(number - 1, {}) if source.answers(number) else {}
        return {
            "words": sum(own.values()),
            "words_asked": sum(weight for word, weight in asked.items() if word not in own),
            "words_near": sum(near.values()),
            "words_in_talk": sum(in_talk.values()),
        }

    def _cosine(self, source: PartitionCandidates, number: int) -> float:
        cosine = source.cosine(number)
        return self.usual_cosine if cosine is None else cosine


def best_first(candidates: Sequence[Candidate], places: Sequence[int]) -> list[Candidate]:
    """By score, with two exceptions.

    A line that repeats a better one goes to the end. And the nearest in meaning come no later than `places`: a chance
    word lifts a dozen lines, which would bury an answer that shares no word with its question.
    """
    firsts: dict[object, Candidate] = {}
    repeats = []
    for each in sorted(candidates, key=lambda candidate: (candidate.score, candidate.number), reverse=True):
        if firsts.setdefault(each.wording, each) is not each:
            repeats.append(each)
    ordered = list(firsts.values())
    close = [each for each in ordered if each.cosine >= _WEAK_COSINE]
    nearest = heapq.nlargest(len(places), close, key=lambda each: each.nearness)
    for place, each in zip(places, nearest, strict=False):
        if ordered.index(each) > place:
            ordered.remove(each)
            ordered.insert(place, each)
    return ordered + repeats
