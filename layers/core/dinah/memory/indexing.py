"""Copies new exchanges into the archive, from a stored cursor."""

from collections import defaultdict
from dataclasses import replace

from dinah.core.clock import Deadline
from dinah.core.store import Check, Put, Store
from dinah.memory.archive.archive import Archive
from dinah.memory.archive.lines import ArchivePartition, Line
from dinah.memory.audience import Audience
from dinah.memory.history import Exchange, History

_BATCH = 200


def index_new(store: Store, archive: Archive, audience: Audience, deadline: Deadline) -> None:
    """Raises Conflict if something was forgotten meanwhile, or other indexing got there first."""
    history = History(store, audience.persona, audience.scope)
    while deadline.remaining:
        index_cursor = audience.index_cursor.read(store)  # before the exchanges, since forgetting changes it after them
        exchanges = history.since(index_cursor.data.get("filed", 0), _BATCH)
        if not exchanges:
            return
        for partitions, lines in _by_partitions(audience, exchanges).items():
            archive.add(partitions, lines, deadline, guards=[Check.of(index_cursor)])
        store.write(Put(replace(index_cursor, data=index_cursor.data | {"filed": exchanges[-1].number + 1})))
        if len(exchanges) < _BATCH:
            return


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
