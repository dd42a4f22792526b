"""Copies new exchanges into the archive, from a stored cursor."""

from collections import defaultdict
from dataclasses import replace

from dinah.core.clock import Deadline
from dinah.core.store import Check, Put, Store
from dinah.memory.archive.archive import Archive
from dinah.memory.archive.lines import ArchivePartition, Line
from dinah.memory.audience import Audience
from dinah.memory.history import Exchange
from dinah.memory.holds import is_held
from dinah.memory.indexed_history import IndexedHistory, settled_below
from dinah.memory.lookup import CATCH_UP_SECONDS
from dinah.memory.sweeps import hidden_until

_BATCH = 200


def index_new(store: Store, archive: Archive, audience: Audience, deadline: Deadline) -> bool:
    """False while an erasure holds it up. Raises Conflict if something was forgotten, or indexed, meanwhile."""
    history = IndexedHistory(store, deadline.clock, audience)
    while deadline.remaining:
        index_cursor = audience.index_cursor.read(store)  # before the exchanges, since forgetting changes it after them
        if hidden_until(index_cursor) or is_held(index_cursor, deadline.clock):
            return False
        exchanges = history.since(filed := index_cursor.data.get("filed", 0), _BATCH)
        if not exchanges:
            break
        for partitions, lines in _by_partitions(audience, exchanges).items():
            archive.add(partitions, lines, deadline, guards=[Check.of(index_cursor)])
        store.write(Put(replace(index_cursor, data=index_cursor.data | {"filed": exchanges[-1].number + 1})))
        if settled_below(exchanges[-1].number + 1) > settled_below(filed):
            history.lookup.catch_up(deadline.within(CATCH_UP_SECONDS))
        if len(exchanges) < _BATCH:
            break
    return True


def index_again(archive: Archive, audience: Audience, exchanges: list[Exchange], deadline: Deadline) -> None:
    """Puts back the lines of changed exchanges, whose old lines have been removed."""
    for partitions, lines in _by_partitions(audience, exchanges).items():
        archive.add(partitions, lines, deadline)


def _by_partitions(audience: Audience, exchanges: list[Exchange]) -> dict[tuple[ArchivePartition, ...], list[Line]]:
    lines: dict[tuple[ArchivePartition, ...], list[Line]] = defaultdict(list)
    for exchange in exchanges:
        own = Audience.dm(audience.persona, exchange.author).partition
        for line in exchange.lines(audience.scope):
            lines[tuple(dict.fromkeys([audience.partition, own]))].append(line)
            if exchange.shared and not line.is_reply and exchange.own_words:
                lines[audience.shared_partition(exchange.author),].append(replace(line, text=exchange.own_words))
    return lines
