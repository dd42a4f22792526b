"""The indexes that one piece of forgetting searches, so that it reads no node twice."""

from collections.abc import Iterator

from dinah.core.clock import Clock, Deadline
from dinah.core.store import Store
from dinah.memory.archive.archive import Archive
from dinah.memory.archive.line_lookup import LineLookup
from dinah.memory.archive.lines import ArchivePartition
from dinah.memory.archive.records import IndexedLine
from dinah.memory.audience import Audience
from dinah.memory.indexed_history import IndexedHistory
from dinah.memory.lookup import Test


class Lookups:
    def __init__(self, store: Store, archive: Archive, clock: Clock) -> None:
        self.store = store
        self._archive = archive
        self._clock = clock
        self._histories: dict[Audience, IndexedHistory] = {}
        self._partitions: dict[ArchivePartition, LineLookup] = {}

    def history(self, audience: Audience) -> IndexedHistory:
        if audience not in self._histories:
            self._histories[audience] = IndexedHistory(self.store, self._clock, audience)
        return self._histories[audience]

    def lines(self, partition: ArchivePartition, test: Test, start: int, deadline: Deadline) -> Iterator[IndexedLine]:
        """As `Lookup.find`."""
        if partition not in self._partitions:
            self._partitions[partition] = self._archive.lookup(partition)
        return self._partitions[partition].find(test, start, deadline)
