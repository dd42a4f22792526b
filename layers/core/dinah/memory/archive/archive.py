"""The archive: every past message, in partitions to add to, search and forget. docs/reference/memory.md explains it."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from dinah.core.batches import batches
from dinah.core.clock import Clock, Deadline
from dinah.core.errors import StoreError, loggable
from dinah.core.prompt_folders import PromptFolders
from dinah.core.settings import Settings
from dinah.core.store import Check, Store
from dinah.core.text import UNSTORABLE
from dinah.llm.caller import Caller
from dinah.llm.probes import Probes
from dinah.llm.retrieval import RetrievalModels
from dinah.memory.archive.dates import Dates
from dinah.memory.archive.indexing import NEWEST, Indexer
from dinah.memory.archive.line_lookup import LineLookup, lookup_of
from dinah.memory.archive.lines import ArchivePartition, Line
from dinah.memory.archive.probe import RECIPE
from dinah.memory.archive.quantized_vectors import quantize
from dinah.memory.archive.question import Question
from dinah.memory.archive.records import LINE, IndexedLine, Records, indexed_line_of
from dinah.memory.archive.remove import Remover
from dinah.memory.archive.search import Searcher
from dinah.memory.archive.vector_index import GuardedVectorIndex
from dinah.memory.archive.views import Views
from dinah.memory.archive.words import Words
from dinah.memory.indexes.index import VectorIndex

log = logging.getLogger(__name__)

MAX_LINE_CHARACTERS = 20_000  # a longer line is cut
_MAX_SPEAKER_CHARACTERS = 100
_REACH = 131_072  # lines in view where reading is not paid for by the kilobyte


class Archive:
    """Safe between threads. It loads no model until one is needed. Raises SettingsError for one that can't be meant."""

    def __init__(
        self,
        settings: Settings,
        store: Store,
        caller: Caller,
        folders: PromptFolders,
        clock: Clock,
        index: VectorIndex | None,
    ) -> None:
        self.words = Words(folders)
        self._store = store
        self._clock = clock
        self._dates = Dates(folders)
        self.models = RetrievalModels(settings, caller, clock)
        self._probes = Probes(RECIPE, self.models, store, clock)
        self._index = None if index is None else GuardedVectorIndex(index, clock)
        is_dynamodb = settings.store is not None and settings.store.get_secret_value().lower().startswith("dynamodb:")
        self._views = Views(self.words, NEWEST if is_dynamodb else _REACH)
        self._remover = Remover(self.words, self._index)
        self._indexer = Indexer(self.words, self.models, self._remover, self._index, settings.vector_index)
        self._searcher = Searcher(store, self.words, self.models, self._views, self._index)

    def prepare(self) -> None:
        """Any download happens now. A model that can't be had is logged, and done without."""
        self.models.prepare()

    def fit_probe(self, deadline: Deadline) -> None:
        """For when nobody waits: it may take a minute, once for each embedder but the built-in one."""
        try:
            self._probes.prepare(deadline)
        except StoreError as error:
            log.warning("recall probe not fitted", extra=loggable(error))

    def add(
        self,
        partitions: Sequence[ArchivePartition],
        lines: Sequence[Line],
        deadline: Deadline,
        *,
        guards: Sequence[Check] = (),
    ) -> int:
        """How many were new to some partition. Raises Conflict if a guard fails or a partition is dropped meanwhile.

        The deadline is for the vectors only: every line is stored.
        """
        fit = [_fit_to_keep(line) for line in lines]
        return self._indexer.add(self._each(partitions), fit, deadline, guards)

    def question(self, text: str, now: datetime, deadline: Deadline) -> Question:
        """`now` is in the asker's zone."""
        return Question(text, now, deadline, self.words, self._dates, self.models, self._probes)

    def search(
        self,
        question: Question,
        partitions: Sequence[ArchivePartition],
        *,
        limit: int,
        recent: Sequence[Line] = (),
        keep: Callable[[Line], bool] | None = None,
        said_by: str | None = None,
    ) -> list[Line]:
        """The best first. `recent` are lines that may not be indexed yet.

        With `said_by` the question is that person's message in a conversation, and may call for little or nothing.
        """
        return self._searcher.search(
            question,
            self._each(partitions),
            limit,
            recent,
            lambda line: bool(line.text) and (keep is None or keep(line)),
            said_by,
        )

    def quantized_vectors(self, texts: Sequence[str], deadline: Deadline) -> list[str | None]:
        """What `Question.closeness` needs to know a text's meaning. None while there is no embedder."""
        quantized_vectors: list[str | None] = []
        for some in batches(texts, 128):
            found = self.models.embed(some, deadline)
            quantized_vectors += map(quantize, found) if found else [None] * len(some)
        return quantized_vectors

    def lines(self, partition: ArchivePartition) -> Iterator[Line]:
        """In the order in which they were indexed."""
        records = self._records(partition)
        if not records.head().is_dropping:
            yield from (indexed_line_of(record).line for record in records.every(LINE))

    def lookup(self, partition: ArchivePartition) -> LineLookup:
        return lookup_of(self._records(partition))

    def remove(
        self,
        partition: ArchivePartition,
        should_remove: Callable[[Line], bool],
        among: Iterable[IndexedLine] | None = None,
    ) -> int:
        """Like `expire` and `drop`, it raises StoreError if the index can't be reached. Calling again finishes it."""
        records = self._records(partition)
        suspects = map(indexed_line_of, records.every(LINE)) if among is None else among
        try:
            removed = self._remover.remove(records, suspects, should_remove)
            self._views.refresh(records)
        except BaseException:
            self._views.forget(records)
            raise
        return removed

    def expire(self, partition: ArchivePartition, before: datetime) -> int:
        if removed := self._remover.expire(self._records(partition), before):
            self._views.forget(self._records(partition))
        return removed

    def drop(self, partition: ArchivePartition, deadline: Deadline | None = None) -> None:
        """Raises OutOfTime."""
        try:
            self._remover.drop(self._records(partition), deadline)
        finally:
            self._views.forget(self._records(partition))

    def reindex(self, partition: ArchivePartition, progress: Callable[[int], None]) -> int:
        """Rebuilds words and vectors from the stored lines. `progress` is told how many more are done."""
        return self._indexer.reindex(self._records(partition), progress)

    def count(self, partition: ArchivePartition) -> int:
        return self._records(partition).head().count

    def close(self) -> None:
        """Closes the index too, but not the store."""
        if self._index:
            self._index.close()

    def _records(self, partition: ArchivePartition) -> Records:
        return Records(self._store, partition, self._clock)

    def _each(self, partitions: Sequence[ArchivePartition]) -> list[Records]:
        return [
            self._records(partition) for partition in {partition.name: partition for partition in partitions}.values()
        ]


def _fit_to_keep(line: Line) -> Line:
    text = UNSTORABLE.sub("", line.text[:MAX_LINE_CHARACTERS])
    speaker = UNSTORABLE.sub("", line.speaker[:_MAX_SPEAKER_CHARACTERS])
    return line if (text, speaker) == (line.text, line.speaker) else replace(line, text=text, speaker=speaker)
