"""Judges a message by its embedding, with the probe of whichever embedder recall uses."""

import logging
from array import array
from contextlib import suppress
from dataclasses import asdict, replace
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
from dinah.turn.crisis.examples import read_examples, read_fitted
from dinah.turn.crisis.probe import Probe, fit_probe

log = logging.getLogger(__name__)

PROBE = RecordKind(Owner.DEPLOYMENT, "crisis_probes", "*")

_BATCH = 96
_FITTING_SECONDS = 30  # kept free for the arithmetic
_SECONDS_NEEDED = 60
_TRY_AGAIN_SECONDS = 3000  # under the hour between rounds
_LOOK_AGAIN_SECONDS = 300


class Meaning:
    def __init__(self, models: RetrievalModels, store: Store, clock: Clock) -> None:
        self._models = models
        self._store = store
        self._clock = clock
        self._probes: dict[str, tuple[Probe | None, Deadline]] = {}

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

    def _probe(self, model: str) -> Probe | None:
        if model == self._shipped["embedder"]:
            return Probe(**self._shipped["model"])
        known = self._probes.get(model)
        if known is None or not known[1].remaining:
            stored = _place(model).read(self._store).data.get("probe")
            known = Probe(**stored) if stored else None, Deadline.after(_LOOK_AGAIN_SECONDS, self._clock)
            self._probes[model] = known
        return known[0]

    @cached_property
    def _shipped(self) -> dict[str, Any]:
        return read_fitted("probe")


def _place(model: str) -> Document:
    return PROBE.document(key=model)
