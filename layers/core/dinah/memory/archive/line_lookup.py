"""The lookup index of a partition's lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dinah.core.records import Document
from dinah.core.store import Check
from dinah.memory.archive.records import LINE, IndexedLine, Records, indexed_line_of, numbered
from dinah.memory.listings import NEVER, Entry
from dinah.memory.lookup import Lookup

LineLookup = Lookup[IndexedLine]


def lookup_of(records: Records) -> LineLookup:
    place = Document(records.store_partition, "", records.partition.scope, records.partition.author)
    return Lookup(records.store, records.clock, place, _Lines(records))


def id_tag(line_id: str) -> str:
    return f"id {line_id}"


def owner_tag(author: str) -> str:
    return f"owner {author}"


@dataclass(frozen=True)
class _Lines:
    records: Records

    def between(self, start: int, stop: int) -> Sequence[IndexedLine]:
        return self.records.indexed(start, stop)

    def everything(self, start: int) -> Iterator[IndexedLine]:
        return map(indexed_line_of, self.records.every(LINE, numbered(LINE, start - 1) if start else ""))

    def entry(self, item: IndexedLine) -> Entry:
        if not (line := item.line).text:  # it may be damaged
            return Entry(item.number, unlisted_until=NEVER)
        return Entry(item.number, line.text, (id_tag(line.id), owner_tag(line.author)))

    def settled(self) -> tuple[int, Sequence[Check]]:
        head = self.records.head()
        return head.sealed, [self.records.check(head)]
