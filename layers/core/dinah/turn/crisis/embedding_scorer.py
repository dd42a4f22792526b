"""Judges a message by its embedding, with the probe of whichever embedder recall uses."""

import logging
from array import array
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from dinah.core.batches import batches
from dinah.core.clock import Clock, Deadline
from dinah.core.errors import Conflict
from dinah.core.record_kinds import Owner, RecordKind
from dinah.core.records import Document
from dinah.core.store import Put, Store
from dinah.llm.retrieval import RetrievalModels
from dinah.llm.spending import Payer, charging
from dinah.turn.crisis.classifier import dot, fit_dense, threshold
from dinah.turn.crisis.examples import Example, read_examples, read_fitted
from dinah.turn.crisis.word_scorer import fit_word_scorer

log = logging.getLogger(__name__)

PROBE = RecordKind(Owner.DEPLOYMENT, "crisis_probes", "*")

_BATCH = 96
_FITTING_SECONDS = 30  # kept free for the arithmetic
_SECONDS_NEEDED = 60
_TRY_AGAIN_SECONDS = 3000  # under the time between hourly jobs
_LOOK_AGAIN_SECONDS = 300
_FALSE_ALARMS = 0.02  # of the harmless examples, most of which were written to sound alarming
_MEANING = 0.5  # its share of the score, beside the wording's
_LEAST_RECALL = 0.15  # the embedded model has 0.4, and random numbers 0.02


@dataclass(frozen=True)
class LinearProbe:
    """A direction in one embedder's space along which messages grow worrying."""

    weights: list[float]
    bias: float
    threshold: float
    recall: float
    """On examples that the fit had not seen."""

    @property
    def is_useful(self) -> bool:
        return self.recall >= _LEAST_RECALL

    def finds(self, vector: Sequence[float], wording: float) -> bool:
        return _blend(dot(self.weights, vector) + self.bias, wording) > self.threshold


def fit_probe(examples: Sequence[Example], vectors: Sequence[Sequence[float]]) -> LinearProbe:
    labels = [each.is_risk for each in examples]
    fit = fit_dense(vectors, labels)
    scores = list(map(_blend, fit.unseen_scores, fit_word_scorer(examples)[1]))
    least = threshold(scores, labels, _FALSE_ALARMS)
    # Judged by meaning alone, or the wording would hide an embedder that understands nothing.
    alone = threshold(fit.unseen_scores, labels, _FALSE_ALARMS)
    found = sum(is_risk and score > alone for score, is_risk in zip(fit.unseen_scores, labels, strict=True))
    return LinearProbe([round(weight, 4) for weight in fit.weights], fit.bias, least, found / sum(labels))


def _blend(meaning: float, wording: float) -> float:
    return _MEANING * meaning + (1 - _MEANING) * wording


class EmbeddingScorer:
    def __init__(self, models: RetrievalModels, store: Store, clock: Clock) -> None:
        self._models = models
        self._store = store
        self._clock = clock
        self._probes: dict[str, tuple[LinearProbe | None, Deadline]] = {}

    def finds(self, text: str, wording: float, deadline: Deadline) -> bool:
        """False while this embedder has no probe: a turn never waits for a fit. Raises StoreError."""
        model = self._models.embedder_name(deadline)
        probe = self._probe(model) if model else None
        if probe is None or not probe.is_useful:
            return False
        found = self._models.embed([text], deadline)
        return bool(found and len(found[0].vector) == len(probe.weights) and probe.finds(found[0].vector, wording))

    def prepare(self, deadline: Deadline) -> None:
        """Fits and stores a probe, if this embedder lacks one for today's examples. Raises StoreError."""
        model = self._models.embedder_name(deadline) if deadline.remaining >= _SECONDS_NEEDED else None
        if model is None or model == self._shipped["embedder"] or not self._claim(model):
            return
        examples, vectors = read_examples(), []
        embedding = deadline.within(deadline.remaining - _FITTING_SECONDS)
        with charging(Payer(None, None, self._clock.now())):  # not whoever happened to write first
            for batch in batches(examples, _BATCH):
                found = self._models.embed([each.text for each in batch], embedding)
                if not found or found[0].model != model:
                    return
                vectors += [array("f", each.vector) for each in found]  # an eighth of a list's memory
        probe = fit_probe(examples, vectors)
        _place(model).merge(self._store, examples=self._shipped["examples"], probe=asdict(probe))
        self._probes.pop(model, None)
        log.info("crisis probe fitted", extra={"model": model, "recall": round(probe.recall, 2)})

    def _claim(self, model: str) -> bool:
        """So that workers don't fit at once, and an endpoint that fails isn't paid again after every reply."""
        record, now = _place(model).read(self._store), self._clock.now().timestamp()
        is_fitted = record.data.get("examples") == self._shipped["examples"]
        if is_fitted or now < record.data.get("tried_at", 0) + _TRY_AGAIN_SECONDS:
            return False
        with suppress(Conflict):
            self._store.write(Put(replace(record, data=record.data | {"tried_at": now})))
            return True
        return False

    def _probe(self, model: str) -> LinearProbe | None:
        if model == self._shipped["embedder"]:
            return LinearProbe(**self._shipped["model"])
        known = self._probes.get(model)
        if known is None or not known[1].remaining:
            stored = _place(model).read(self._store).data.get("probe")
            known = LinearProbe(**stored) if stored else None, Deadline.after(_LOOK_AGAIN_SECONDS, self._clock)
            self._probes[model] = known
        return known[0]

    @cached_property
    def _shipped(self) -> dict[str, Any]:
        return read_fitted("probe")


def _place(model: str) -> Document:
    return PROBE.document(key=model)
