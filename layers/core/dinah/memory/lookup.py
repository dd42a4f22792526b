"""Finds the few records of a long sequence that may have a word or a tag, so that forgetting need not read the rest.

Each block of 64 records has a node that lists its words, and one that lists hashes of its tags. Each eight nodes have
a parent that lists all that they do. A change to a record is written together with the nodes above it, so the index
never lacks a word, nor keeps one that was erased. The newest records are not in it, and are simply read.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Generic, Protocol, TypeVar

from dinah.core.clock import Clock, Deadline
from dinah.core.conflicts import again_on_conflict
from dinah.core.errors import OutOfTime
from dinah.core.records import Document, read_all
from dinah.core.store import MAX_CHANGES, Change, Check, Delete, Put, Record, Store, every_record
from dinah.memory.giving_way import give_way
from dinah.memory.listings import ANYTHING, FIELDS, TAGS, Contents, Entry, listing_of, lost_between, merged, revised

BLOCK = 64
PREFIX = "lookup#"
_CHILDREN, _LEVELS = 8, 4
MOST_CHANGES = 1 + len(FIELDS) * _LEVELS
# A longer listing is given up, and its children are read instead. These keep a write under DynamoDB's 4 MB.
_MOST_BLOCK_BYTES, _MOST_BYTES = 100_000, 300_000
CATCH_UP_SECONDS = 2  # given to a store from before the index, each time a block is full
LEAST_WORK = 1000  # records, however late it is: a slow start must not send a small forget to the background
_ATTEMPTS = 40

Item = TypeVar("Item")
Test = Callable[[Contents], bool]
"""Whether what is sought may be there. If it is false of a node, it must be false of each record under it."""


class Source(Protocol[Item]):
    """The numbered records."""

    def between(self, start: int, stop: int) -> Sequence[Item]: ...

    def everything(self, start: int) -> Iterator[Item]: ...

    def entry(self, item: Item) -> Entry: ...

    def settled(self) -> tuple[int, Sequence[Check]]:
        """A number below which none will be added, and what must still hold when the index is written."""


@dataclass(frozen=True)
class _Head:
    record: Record
    blocks: int
    unlisted: dict[str, float]
    """Blocks with a record that is in no listing, and until when."""


class Lookup(Generic[Item]):
    """What it reads for a search it keeps, so one lasts for one piece of work."""

    def __init__(self, store: Store, clock: Clock, partition: Document, source: Source[Item]) -> None:
        self._store = store
        self._clock = clock
        self._partition = partition
        self.source = source
        self._searched: _Head | None = None
        self._settled: int | None = None
        self._listings: dict[tuple[str, int, int], str] = {}

    def find(self, test: Test, start: int, deadline: Deadline) -> Iterator[Item]:
        """All that pass the test from that number on, in order, and others near them. Raises OutOfTime."""
        unindexed = self.prepare(start, deadline)
        hits = (self.source.between(max(start, each * BLOCK), (each + 1) * BLOCK) for each in self.blocks(test, start))
        for item in chain(chain.from_iterable(hits), self.source.everything(unindexed)):
            give_way()
            yield item

    def prepare(self, start: int, deadline: Deadline) -> int:
        """The number from which records have to be read. If those are many, it indexes them. Raises OutOfTime."""
        self._searched = self._searched or self._head()
        self._settled = self.source.settled()[0] if self._settled is None else self._settled
        if self._settled - max(start, self._searched.blocks * BLOCK) > _CHILDREN * BLOCK:
            if not self.catch_up(deadline):
                raise OutOfTime("The index is not complete yet.")
            self._searched, self._listings = self._head(), {}
        return max(start, self._searched.blocks * BLOCK)

    def blocks(self, test: Test, start: int) -> Iterator[int]:
        """The indexed ones that may hold it, in order."""
        head, first = self._searched or self._head(), start // BLOCK
        unlisted = [int(block) for block in head.unlisted]

        def under(level: int, low: int) -> Iterator[int]:
            """Of the nodes from `low` that have one parent. An incomplete one is not stored yet."""
            span = _CHILDREN**level
            high = -(-head.blocks // span)
            nodes = range(max(low, first // span), high if level == _LEVELS - 1 else min(high, low + _CHILDREN))
            for node in nodes:
                siblings = range(node, min(nodes.stop, head.blocks // span, node + _CHILDREN))
                is_unknown = not siblings or any(block // span == node for block in unlisted)
                if is_unknown or test(Contents(partial(self._listing, level, siblings))):
                    yield from under(level - 1, node * _CHILDREN) if level else [node]

        return under(_LEVELS - 1, 0)

    def catch_up(self, deadline: Deadline) -> bool:
        """Whether it got to the end. However late it is, it gets further."""
        while not again_on_conflict(self._add_blocks, _ATTEMPTS, clock=self._clock, jitter=0.005):
            if not deadline.remaining:
                return False
            give_way()
        return True

    def changes(self, block: int, items: Callable[[], Sequence[Item]]) -> list[Change]:
        """What to write with a change that leaves those items in the block. They fail if another came between."""
        head = self._head()
        if block >= head.blocks:
            return [self._putting(head)]
        entries, changes = [*map(self.source.entry, items())], list[Change]()
        levels = [level for level in range(_LEVELS) if block // _CHILDREN**level < head.blocks // _CHILDREN**level]
        for field in FIELDS:
            path = read_all(self._store, *(self._node(field, level, block // _CHILDREN**level) for level in levels))
            after = _fitting(listing_of(field, entries), 0)
            lost = lost_between(field, _text(path[0]), after)
            for level, record in enumerate(path):
                if level:
                    node = block // _CHILDREN ** (level - 1)
                    family = range(node - node % _CHILDREN, node - node % _CHILDREN + _CHILDREN)
                    siblings = partial(self._read, field, level - 1, [each for each in family if each != node])
                    after, lost = revised(field, _text(record), lost, after, siblings)
                    after = _fitting(after, level)
                if after == _text(record) and not record.is_damaged:
                    break
                changes.append(_writing(record, after))
        unlisted = {name: until for name, until in head.unlisted.items() if name != str(block)}
        return [self._putting(replace(head, unlisted=unlisted | _unlisted(entries))), *changes]

    def clear(self) -> None:
        """For when all of the records have gone."""

        def clear_some() -> bool:
            head = self._head()
            found = self._store.query(self._partition.partition, prefix=PREFIX, limit=MAX_CHANGES - 1)
            nodes = [Delete(each.partition, each.key) for each in found if each.key != head.record.key]
            self._store.write(self._putting(replace(head, unlisted={})), *nodes)
            return len(found) == MAX_CHANGES - 1

        while again_on_conflict(clear_some, _ATTEMPTS):
            pass

    def _add_blocks(self) -> bool:
        """Those that are next and have one parent, and any parents that they complete. Whether they were the last."""
        head, (settled, guards) = self._head(), self.source.settled()
        stop = min(settled // BLOCK, (head.blocks // _CHILDREN + 1) * _CHILDREN)
        if stop <= head.blocks:
            return True
        entries = [*map(self.source.entry, self.source.between(head.blocks * BLOCK, stop * BLOCK))]
        new: dict[Document, str] = {}
        for field in FIELDS:
            for block in range(head.blocks, stop):
                own = [each for each in entries if each.number // BLOCK == block]
                new[self._node(field, 0, block)] = _fitting(listing_of(field, own), 0)
            for level in (level for level in range(1, _LEVELS) if stop % _CHILDREN**level == 0):
                end = stop // _CHILDREN ** (level - 1)
                children = [self._node(field, level - 1, each) for each in range(end - _CHILDREN, end)]
                stored = read_all(self._store, *(each for each in children if each not in new))
                listings = [*map(_text, stored), *(new[each] for each in children if each in new)]
                new[self._node(field, level, end // _CHILDREN - 1)] = _fitting(merged(field, listings), level)
        records = zip(read_all(self._store, *new), new.values(), strict=True)
        after = replace(head, blocks=stop, unlisted=head.unlisted | _unlisted(entries))
        self._store.write(self._putting(after), *(_writing(*each) for each in records if each[1]), *guards)
        return stop == settled // BLOCK

    def _head(self) -> _Head:
        record = replace(self._partition, key=f"{PREFIX}head").read(self._store)
        blocks, now = record.data.get("blocks", 0), self._clock.now().timestamp()
        if record.is_damaged:
            nodes = every_record(self._store, record.partition, prefix=f"{PREFIX}{TAGS}#0#")
            blocks = max((int(each.key.rpartition("#")[2]) + 1 for each in nodes), default=0)
        unlisted = {block: until for block, until in record.data.get("unlisted", {}).items() if until > now}
        return _Head(record, blocks, unlisted)

    def _putting(self, head: _Head) -> Put:
        return Put(replace(head.record, data={"blocks": head.blocks, "unlisted": head.unlisted}, is_damaged=False))

    def _listing(self, level: int, siblings: range, field: str) -> str:
        """That of the first. The others will be wanted next, so they come in the same round trip."""
        give_way()
        if (field, level, siblings.start) not in self._listings:
            for node, listing in zip(siblings, self._read(field, level, siblings), strict=True):
                self._listings[field, level, node] = listing
        return self._listings[field, level, siblings.start]

    def _read(self, field: str, level: int, nodes: Sequence[int]) -> list[str]:
        return [*map(_text, read_all(self._store, *(self._node(field, level, each) for each in nodes)))]

    def _node(self, field: str, level: int, number: int) -> Document:
        return replace(self._partition, key=f"{PREFIX}{field}#{level}#{number:07}")


def _text(node: Record) -> str:
    """One that is not stored lists nothing."""
    return str(node.data.get("listing", ANYTHING if node.version else ""))


def _fitting(listing: str, level: int) -> str:
    # A control character or a quotation mark takes more in JSON, but each is listed only once.
    return listing if len(listing.encode()) <= (_MOST_BYTES if level else _MOST_BLOCK_BYTES) else ANYTHING


def _writing(node: Record, listing: str) -> Change:
    if not listing:
        return Delete(node.partition, node.key)
    return Put(replace(node, data={"listing": listing}, is_damaged=False))


def _unlisted(entries: Sequence[Entry]) -> dict[str, float]:
    ordered = sorted((each.unlisted_until, each.number // BLOCK) for each in entries if each.unlisted_until)
    return {str(block): until for until, block in ordered}
