"""What is asked of the archive, read once for every use in a turn."""

from dataclasses import replace
from datetime import datetime
from functools import cached_property

from dinah.core.clock import Deadline
from dinah.llm.retrieval import RetrievalModels
from dinah.memory.archive.dates import Dates
from dinah.memory.archive.quantized_vectors import QueryVector
from dinah.memory.archive.words import QueryWord, Words

_MOST_CHARACTERS = 2000
_MOST_WORDS = 32
_TOLD_WITHIN = 7 * 86_400
_PASSING = 0.2
_MEANING = 0.7  # its share of closeness


class Question:
    def __init__(
        self, text: str, now: datetime, deadline: Deadline, words: Words, dates: Dates, models: RetrievalModels
    ) -> None:
        self.text = text[:_MOST_CHARACTERS]
        self.deadline = deadline
        spans, rest = dates.read(self.text, now)
        self.words = _longest(words.of_question(rest))
        """Those that matter, less the ones that name a date."""
        self.all_words = _longest(words.of_question(self.text)) if spans else self.words
        # "I'm tired today" and "my exam is on Tuesday" name a day without asking for it.
        is_asked_for = not self.words or words.asks(self.text)
        self.spans = [
            span
            if is_asked_for and not (self.words and span.is_today)
            else replace(span, weight=_PASSING * span.weight)
            for span in spans
        ]
        self.may_be_english = words.may_be_english(self.text)
        self._analyser = words
        self._models = models

    @property
    def is_small_talk(self) -> bool:
        return not (self.all_words or self.spans)

    @cached_property
    def probe(self) -> QueryVector | None:
        found = self._models.embed([self.text], self.deadline) if self.all_words else None
        return QueryVector(found[0]) if found else None

    def closeness(self, text: str, quantized: str | None) -> float:
        """From 0 to 1, by meaning and words. By words alone if the vector is missing or another model's."""
        if not self.all_words:
            return 0.0
        terms = self._analyser.kept_terms(text)
        held = (word for word in self.all_words if not terms.isdisjoint(word.terms))
        shared = sum(max(worth for term, worth in word.terms.items() if term in terms) for word in held)
        by_words = shared / (shared + 1) / 2 + shared / len(self.all_words) / 2
        cosine = self.probe.cosine(quantized) if quantized and self.probe else None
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


def _longest(words: list[QueryWord]) -> list[QueryWord]:
    return sorted(words, key=lambda word: -len(word.text))[:_MOST_WORDS]
