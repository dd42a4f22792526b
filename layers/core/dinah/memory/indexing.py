"""Copies new exchanges into the archive, from a stored cursor."""

from collections import defaultdict
from dataclasses import replace

from dinah.core.clock import Deadline
from dinah.core.store import Check, Put, Store
from dinah.memory.archive.archive import Archive
from dinah.memory.archive.lines import Line, Shelf
from dinah.memory.audience import Audience
from dinah.memory.history import Exchange, History

_BATCH = 200


def file_new(store: Store, archive: Archive, audience: Audience, deadline: Deadline) -> None:
    """Raises Conflict if something was forgotten meanwhile, or another filing got there first."""
    history = History(store, audience.persona, audience.scope)
    while deadline.remaining:
        ledger = audience.ledger.read(store)  # before the exchanges, since forgetting changes it after them
        exchanges = history.since(ledger.data.get("filed", 0), _BATCH)
        if not exchanges:
            return
        for shelves, lines in _by_shelves(audience, exchanges).items():
            archive.add(shelves, lines, deadline, guards=[Check.of(ledger)])
        store.write(Put(replace(ledger, data={"filed": exchanges[-1].number + 1})))
        if len(exchanges) < _BATCH:
            return


def file_again(archive: Archive, audience: Audience, exchanges: list[Exchange], deadline: Deadline) -> None:
    """Puts back the lines of changed exchanges, whose old lines have been removed."""
    for shelves, lines in _by_shelves(audience, exchanges).items():
        archive.add(shelves, lines, deadline)


def _by_shelves(audience: Audience, exchanges: list[Exchange]) -> dict[tuple[Shelf, ...], list[Line]]:
    lines: dict[tuple[Shelf, ...], list[Line]] = defaultdict(list)
    for exchange in exchanges:
        own = Audience.dm(audience.persona, exchange.author).shelf
        for line in exchange.lines(audience.scope):
            lines[tuple(dict.fromkeys([audience.shelf, own]))].append(line)
            if exchange.shared and not line.is_reply and exchange.own_words:
                lines[audience.shared_shelf(exchange.author),].append(replace(line, text=exchange.own_words))
    return lines
