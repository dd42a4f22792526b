"""What is asked of the archive, read once for every use in a turn."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from dinah.core.clock import Deadline
from dinah.core.folding import fold
from dinah.llm.classifier import dot
from dinah.llm.probes import Probes
from dinah.llm.retrieval import RetrievalModels
from dinah.memory.archive.dates import Dates
from dinah.memory.archive.examples import Kind
from dinah.memory.archive.probe import CosineScale, RecallProbe
from dinah.memory.archive.quantized_vectors import QueryVector, mark_of, restore
from dinah.memory.archive.records import IndexedLine
from dinah.memory.archive.wording import shipped_wording
from dinah.memory.archive.words import QueryWord, Words

_MOST_CHARACTERS = 2000
_MOST_WORDS = 32
_TOLD_WITHIN = 7 * 86_400
_PASSING = 0.2
_MEANING = 0.7  # its share of closeness
_WORDING = 0.5  # its share of a kind's odds, if the examples have every word
_NAME = re.compile(r"(\w+)(?:['’]s\b)? ?")


class Question:
    def __init__(
        self,
        text: str,
        now: datetime,
        deadline: Deadline,
        words: Words,
        dates: Dates,
        models: RetrievalModels,
        probes: Probes,
    ) -> None:
        self.text = text[:_MOST_CHARACTERS]
        self.deadline = deadline
        spans, rest = dates.read(self.text, now)
        self.words = _longest(words.of_question(rest))
        """Those that matter, less the ones that name a date."""
        self.all_words = _longest(words.of_question(self.text)) if spans else self.words
        # "I'm tired today" and "my exam is on Tuesday" name a day without asking for it.
        self.asks = words.asks(self.text)
        self.asks_when = words.asks_when(self.text)
        is_asked_for = not self.words or self.asks
        self.spans = [
            span
            if is_asked_for and not (self.words and span.is_today)
            else replace(span, weight=_PASSING * span.weight)
            for span in spans
        ]
        self.may_be_english = words.may_be_english(self.text)
        self._analyser = words
        self._models = models
        self._probes = probes
        self._vectors: list[QueryVector | None] = []

    @property
    def is_small_talk(self) -> bool:
        return not (self.all_words or self.spans)

    @property
    def vector(self) -> QueryVector | None:
        """No cached_property: until Python 3.12 they share a lock, so every turn would wait for this one's request."""
        if not self._vectors:
            self._vectors.append(self._embed(self.text) if self.all_words else None)
        return self._vectors[0]

    @cached_property
    def probe(self) -> RecallProbe | None:
        """None with no embedder, and until one has been fitted to it."""
        fitted = self._probes.of(self.vector.embedding.model) if self.vector else None
        if not (fitted and self.vector):
            return None
        probe = RecallProbe.of(fitted)
        return probe if len(probe.directions[Kind.REQUEST].weights) == len(self.vector.vector) else None

    @property
    def scale(self) -> CosineScale:
        return self.probe.scale if self.probe else CosineScale()

    def vector_without(self, speakers: Collection[str]) -> QueryVector | None:
        """People don't say their own names, so a name draws a question towards lines that only address its bearer."""
        names = {word for speaker in speakers for word in fold(speaker).split()}
        if not names:
            return self.vector
        rest = _NAME.sub(lambda word: "" if word[1][0].isupper() and fold(word[1]) in names else word[0], self.text)
        return self._embed(rest) if rest != self.text and self._analyser.of_question(rest) else self.vector

    def odds(self, kind: Kind) -> float:
        """The log odds that it is of that kind."""
        return self._odds(kind, self.text, self.vector.vector if self.vector else None)

    def odds_of(self, indexed: IndexedLine, kind: Kind) -> float:
        quantized = indexed.quantized
        vector = restore(quantized) if quantized and self.vector and mark_of(quantized) == self.vector.mark else None
        return self._odds(kind, indexed.line.text, vector)

    def closeness(self, text: str, quantized: str | None) -> float:
        """From 0 to 1, by meaning and words. By words alone if the vector is missing or another model's."""
        if not self.all_words:
            return 0.0
        terms = self._analyser.kept_terms(text)
        held = (word for word in self.all_words if not terms.isdisjoint(word.terms))
        shared = sum(max(worth for term, worth in word.terms.items() if term in terms) for word in held)
        by_words = shared / (shared + 1) / 2 + shared / len(self.all_words) / 2
        cosine = self.vector.cosine(quantized) if quantized and self.vector else None
        return by_words if cosine is None else _MEANING * min(1.0, max(0.0, cosine)) + (1 - _MEANING) * by_words

    def on_date(self, at: float) -> float:
        if not self.spans:  # the usual case, and asked of hundreds of lines
            return 0.0
        return max((span.weight for span in self.spans if span.start <= at < span.stop), default=0.0)

    def after_date(self, at: float) -> float:
        """People often tell of a day in the week after it."""
        if not self.spans:
            return 0.0
        return max((span.weight for span in self.spans if 0 <= at - span.stop < _TOLD_WITHIN), default=0.0)

    def _odds(self, kind: Kind, text: str, vector: Sequence[float] | None) -> float:
        by_wording, known = shipped_wording().judge(kind, text)
        if vector is None or self.probe is None:
            return by_wording * known  # in a language that the examples lack, anything may be
        direction, share = self.probe.directions[kind], _WORDING * known
        return share * by_wording + (1 - share) * (dot(direction.weights, vector) + direction.bias)

    def _embed(self, text: str) -> QueryVector | None:
        found = self._models.embed([text], self.deadline)
        return QueryVector(found[0]) if found else None


def _longest(words: list[QueryWord]) -> list[QueryWord]:
    return sorted(words, key=lambda word: -len(word.text))[:_MOST_WORDS]
