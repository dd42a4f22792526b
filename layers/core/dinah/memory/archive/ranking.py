"""The signs that a line is wanted, and how much each counts."""

import heapq
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from operator import mul

from dinah.memory.archive import pages
from dinah.memory.archive.candidates import PartitionCandidates
from dinah.memory.archive.pages import PageEntry
from dinah.memory.archive.question import Question
from dinah.memory.archive.records import IndexedLine

# Fitted by `python -m benchmarks.recall_weights`, and rounded.
WEIGHTS = {
    "words": 1.3,  # of the question, in the line
    "words_asked": 1.7,  # not in the line, but in a question that it answers
    "words_near": 0.6,  # in the line or the two on either side
    "words_in_talk": 1.0,  # or the six
    "words_in_sitting": 2.1,  # or the fifteen
    "meaning": 3.3,
    "meaning_near": 1.9,  # the mean of the two lines before and the one after
    "meaning_best_near": 2.8,  # the best of the line and the three on either side
    "meaning_replied_to": 1.4,  # the best of the run of lines that it follows
    "speaker": 2.5,  # the question names who said it
    "on_date": 4.9,
    "after_date": 2.1,
    "names_a_time": 0.5,
    "tells_when": 1.1,  # it names a time, and the question asks for one
    "length": 0.5,
    "asks": -0.6,  # a line that asks seldom tells
    "opens": 0.4,  # news comes first in a sitting
}
_WORDS_WITHOUT_MEANING = 1.2  # added for a line that has no vector, since only its words set it apart from those around
RERANK_WEIGHT = 0.45
_NEAR, _TALK, _SITTING = 2, 6, 15
_NEAR_IN_MEANING = 3
_USUAL_LENGTH, _LONG = 8, 40
_WEAK_COSINE, _WEAK_COSINE_NEAR = 0.2, 0.3


@dataclass(eq=False)
class Candidate:
    source: PartitionCandidates
    number: int
    entry: PageEntry | None
    """None for a line out of view, until it is read."""
    signs: dict[str, float] = field(default_factory=dict)
    score: float = 0.0
    indexed: IndexedLine | None = None
    exact_cosine: float | None = None
    names_a_time: bool = False
    """Like `indexed`, both are known once the line is read."""

    @property
    def cosine(self) -> float:
        return self.source.cosines.get(self.number, 0.0) if self.exact_cosine is None else self.exact_cosine

    @property
    def is_reply(self) -> bool:
        return self.entry is not None and self.entry.is_reply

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
        is_near = self.cosine >= _WEAK_COSINE or self.signs["meaning_best_near"] >= _WEAK_COSINE_NEAR
        return not (self.signs["words_in_talk"] or self.signs["on_date"] or is_near)


@dataclass(frozen=True)
class Scorer:
    question: Question
    speakers: Collection[str]
    usual_cosine: float
    """Stands in for a line that has no vector."""

    def score(self, candidate: Candidate) -> None:
        source, number, entry = candidate.source, candidate.number, candidate.entry
        sitting, replied_to = source.sitting(number, _SITTING), source.replied_to(number)
        candidate.signs = {
            **_by_words(source, number, sitting, replied_to),
            **self._by_meaning(candidate, sitting, replied_to),
            "names_a_time": candidate.names_a_time,
            "tells_when": candidate.names_a_time and self.question.asks_when,
            "length": math.log(1 + min(entry.length if entry else _USUAL_LENGTH, _LONG)),
            "opens": source.opens(number),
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
        candidate.score = sum(map(mul, map(WEIGHTS.__getitem__, candidate.signs), candidate.signs.values()))
        if candidate.exact_cosine is None and source.cosine(number) is None:
            candidate.score += _WORDS_WITHOUT_MEANING * (candidate.signs["words"] + candidate.signs["words_near"] / 2)

    def _by_meaning(self, candidate: Candidate, sitting: range, replied_to: range) -> dict[str, float]:
        source, number, usual = candidate.source, candidate.number, self.usual_cosine

        def cosines(numbers: range) -> list[float]:
            return [
                usual if other not in sitting or (cosine := source.cosine(other)) is None else cosine
                for other in numbers
            ]

        near = cosines(range(number - _NEAR_IN_MEANING, number + _NEAR_IN_MEANING + 1))
        before, after = near[:_NEAR_IN_MEANING], near[_NEAR_IN_MEANING + 1 :]
        own = near[_NEAR_IN_MEANING] if candidate.exact_cosine is None else candidate.exact_cosine
        return {
            "meaning": own,
            "meaning_near": (before[-2] + before[-1] + after[0]) / 3,
            "meaning_best_near": max(own, *before, *after),
            "meaning_replied_to": max(cosines(replied_to), default=usual),
        }


def _by_words(source: PartitionCandidates, number: int, sitting: range, replied_to: range) -> dict[str, float]:
    words = source.words
    own = words.get(number, {})
    signs, held = {"words": sum(own.values())}, dict(own)
    around = words.keys() & sitting
    if not around:
        return signs | dict.fromkeys(("words_near", "words_in_talk", "words_in_sitting", "words_asked"), 0)
    for name, reach in (("words_near", _NEAR), ("words_in_talk", _TALK), ("words_in_sitting", _SITTING)):
        for other in sorted(around.intersection(range(number - reach, number + reach + 1))):
            held = words[other] | held
        signs[name] = sum(held.values())
    questions = source.questions_in(replied_to) if not around.isdisjoint(replied_to) else []
    asked = {word: weight for other in questions for word, weight in words.get(other, {}).items() if word not in own}
    return signs | {"words_asked": sum(asked.values())}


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
