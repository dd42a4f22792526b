"""Gives a person a long past in bulk, through the same history and archive that turns write to."""

import base64
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.hosted import EMBEDDER, Vector, random_vector, vector_of
from benchmarks.talk import Talk, vocabulary
from dinah.core.batches import batches
from dinah.core.clock import Clock, Deadline
from dinah.core.settings import Settings
from dinah.core.store import MAX_CHANGES, Put
from dinah.llm.embedded.embedder import EmbeddedEmbedder
from dinah.llm.retrieval import Embedding, RetrievalModels
from dinah.memory import keys
from dinah.memory.archive import quantized_vectors
from dinah.memory.audience import Audience
from dinah.memory.facts.fact import Fact, facts_document, holding
from dinah.memory.history import Exchange, History
from dinah.memory.indexed_history import IndexedHistory
from dinah.runtime.discord_bot import DiscordBot
from dinah.storage.sqlite import SqliteStore
from dinah.turn.relationship import Relationship

BETWEEN_EXCHANGES = timedelta(minutes=10)
_FACTS = 40
_STORY_DAY = 40  # the whole story is in the prompt, which is then at its longest

LAMBDA = {"DINAH_STORE": "dynamodb://stand-in", "DINAH_EMBEDDING_MODEL": EMBEDDER, "DINAH_LOCAL_RERANK_MODEL": "none"}
"""What the defaults come to on Lambda, which has no embedded models."""


class Past:
    """It can be lengthened, so a longer one costs only the difference."""

    def __init__(self, engine: DiscordBot, audience: Audience, user: str, start: datetime) -> None:
        self._services = engine
        self._audience = audience
        self._user = user
        self._start = start
        self._talk = Talk(seed=1)
        self._exchanges = 0

    def lengthen(self, messages: int) -> None:
        """A message is one side of an exchange. The facts and the summary are as full at any length."""
        store, audience = self._services.store, self._audience
        history = History(store, audience.persona, audience.scope)
        exchanges = [self._exchange(number) for number in range(self._exchanges, messages // 2)]
        for some in batches(exchanges, MAX_CHANGES):
            store.write(*(put for each in some for put in history.adding(each)))
        lines = [line for each in exchanges for line in each.lines(audience.scope)]
        partitions = [audience.partition, Audience.dm(audience.persona, self._user).partition]
        deadline = Deadline.after(3600, self._services.clock)
        self._services.memory.archive.add(partitions, lines, deadline)
        self._exchanges = done = messages // 2
        audience.index_cursor.merge(store, filed=done)
        IndexedHistory(store, self._services.clock, audience).lookup.catch_up(deadline)
        audience.digest.merge(store, drawn=done, summarised=max(done - 32, 0), summary=" ".join(Talk(3).reply(8)))
        self._know(exchanges[-1].at, deadline)

    def _know(self, at: datetime, deadline: Deadline) -> None:
        store, audience, talk = self._services.store, self._audience, Talk(seed=4)
        texts = [talk.said()[:60] for _ in range(_FACTS)]
        facts = [
            Fact(kind="interest", subject=str(number), text=text, at=at, scope=audience.scope.key, sketch=vector)
            for number, text, vector in zip(
                count(), texts, self._services.memory.archive.quantized_vectors(texts, deadline)
            )
        ]
        store.write(Put(holding(facts_document(self._user, audience.persona, audience.scope).read(store), facts)))
        relationship = replace(Relationship().on_message(at, calendar_days=False), day=_STORY_DAY)
        keys.relationship(self._user, audience.persona).merge(store, **relationship.to_dict())

    def _exchange(self, number: int) -> Exchange:
        at, text = self._start + number * BETWEEN_EXCHANGES, self._talk.said()
        return Exchange(
            number=number,
            event_id=f"{number:019}",
            at=at,
            stored_at=int(at.timestamp()),
            author=self._user,
            name="Sam",
            text=text,
            own_words=text,
            reply=self._talk.reply(),
        )


def embedded_word_vectors(settings: Settings) -> Callable[[str], Vector]:
    words = vocabulary()
    model = EmbeddedEmbedder(settings.local_embedding_model, settings.model_cache)
    vectors = np.array(model.embed(words, Deadline.after(600, Clock()))[0], np.float32)
    known = dict(zip(words, vectors - vectors.mean(axis=0), strict=True))
    return lambda word: known[word] if word in known else random_vector(word)[: vectors.shape[1]] * vectors.std()


@contextmanager
def embedding_in_bulk(model: str, of_word: Callable[[str], Vector]) -> Iterator[None]:
    """A text's vector is the sum of its words'. A real model would take many minutes over a long past."""

    def embed(_: object, texts: Sequence[str], __: object) -> list[Embedding]:
        return [Embedding(model, vector_of(text, of_word).astype(float).data) for text in texts]

    (sample,) = embed(None, [Talk(seed=0).said()], None)
    if _quick_quantize(sample) != quantized_vectors.quantize(sample):
        raise RuntimeError("The archive's quantized vectors have changed, and `_quick_quantize` must follow.")
    with (
        patch.object(RetrievalModels, "embed", embed),
        patch("dinah.memory.archive.indexing.quantize", _quick_quantize),
    ):
        yield


def _quick_quantize(embedding: Embedding) -> str:
    """The archive's own does without numpy, and would be a third of the time."""
    vector = np.asarray(embedding.vector)[: quantized_vectors._DIMENSIONS]
    scale = len(vector) ** 0.5 / quantized_vectors._STEP / np.linalg.norm(vector)
    levels = (vector * scale + 8).clip(0, 15).astype(np.uint8)
    return f"{quantized_vectors.model_mark(embedding)}:{base64.b64encode(levels[::2] << 4 | levels[1::2]).decode()}"


def scratch_store(path: Path) -> SqliteStore:
    """It never waits for the disk."""
    store = SqliteStore(path, Clock())
    with store._file.reading() as connection:
        connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY; PRAGMA cache_size = -200000")
    return store


def kept_settings() -> dict[str, str]:
    return {"DINAH_MODEL_CACHE": os.environ.get("DINAH_MODEL_CACHE", "")}
