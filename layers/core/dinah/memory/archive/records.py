"""An archive partition's records. They share one partition of the store.

Every write also puts or checks the head, so nothing that was worked out before a removal can be written after it.
"""

import hashlib
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, TypeVar

from dinah.core.clock import Clock
from dinah.core.conflicts import again_on_conflict
from dinah.core.errors import Conflict
from dinah.core.records import Document
from dinah.core.store import Change, Check, Delete, Put, Record, Store, damaged, every_record
from dinah.memory.archive.lines import ArchivePartition, Line
from dinah.memory.keys import ARCHIVE

Result = TypeVar("Result")

HEAD, LINE, ID, PAGE, CALENDAR, WORDS, GONE = "head", "line#", "id#", "page#", "calendar#", "words#", "gone#"
PAGE_LINES = 64
_ATTEMPTS = 40
_MOST_GAPS = 8
_MOST_REMOVALS = 16


class PermanentConflict(Conflict):
    """A conflict that trying again can't mend."""


@dataclass(frozen=True, kw_only=True)
class PartitionHead:
    version: int = 0
    life: str = ""
    """Changes when the partition is dropped."""
    edition: str = ""
    """Changes whenever a cache of the partition would be wrong, rather than only behind."""
    next: int = 0
    count: int = 0
    sealed: int = 0
    """Lines before this number are in pages."""
    posted: int = 0
    """Lines before this number are in the postings."""
    model: str = ""
    """The embedder and the index that the newest vectors are for."""
    gaps: list[list[int]] = field(default_factory=list)
    """Ranges of lines that wait for their vectors."""
    is_unswept: bool = False
    is_dropping: bool = False
    removals: list[tuple[str, int]] = field(default_factory=list)
    """The last editions that ended only by lines going from one page, each with that page."""

    def revised(self) -> "PartitionHead":
        return replace(self, edition=token(), removals=[])

    def after_removal(self, page: int, count: int) -> "PartitionHead":
        removals = [*self.removals, (self.edition, page)][-_MOST_REMOVALS:]
        return replace(self, edition=token(), removals=removals, count=self.count - count, is_unswept=True)

    def pages_changed_since(self, edition: str) -> set[int] | None:
        """None if there is no telling."""
        editions = [*(each for each, _ in self.removals), self.edition]
        return {page for _, page in self.removals[editions.index(edition) :]} if edition in editions else None

    def with_gap(self, start: int, stop: int) -> "PartitionHead":
        gaps: list[list[int]] = []
        for low, high in sorted([*self.gaps, [start, stop]]):
            if gaps and (low <= gaps[-1][1] or len(gaps) == _MOST_GAPS):
                gaps[-1][1] = max(gaps[-1][1], high)
            elif low < high:
                gaps.append([low, high])
        return replace(self, gaps=gaps)

    def without_gap(self, start: int, stop: int) -> "PartitionHead":
        pieces = [piece for low, high in self.gaps for piece in ([low, min(high, start)], [max(low, stop), high])]
        return replace(self, gaps=[[low, high] for low, high in pieces if low < high])


@dataclass(frozen=True)
class IndexedLine:
    number: int
    line: Line
    quantized: str | None
    version: int = 0


class Records:
    def __init__(self, store: Store, partition: ArchivePartition, clock: Clock) -> None:
        self.store = store
        self.partition = partition
        self.clock = clock
        self.store_partition = ARCHIVE.partition_of(name=partition.name)

    def head(self) -> PartitionHead:
        return self.head_in(self.store.get(self.store_partition, HEAD))

    def head_in(self, record: Record | None) -> PartitionHead:
        if record is None:
            return PartitionHead()
        with suppress(TypeError):
            if not record.is_damaged:
                return PartitionHead(version=record.version, **record.data)
        return self._counted_again(damaged(record))

    def _counted_again(self, head: Record) -> PartitionHead:
        """What a damaged head held can be read from the partition. The next write stores it."""
        lines, pages = ([number_of(each) for each in self.every(prefix)] for prefix in (LINE, PAGE))
        sealed = (max(pages, default=-1) + 1) * PAGE_LINES
        end = max(max(lines, default=-1) + 1, sealed)
        return PartitionHead(
            version=head.version, life="mended", next=end, count=len(lines), sealed=sealed, is_unswept=True
        )

    def get(self, keys: Iterable[str]) -> dict[str, Record]:
        return {record.key: record for record in self.store.get_many([(self.store_partition, key) for key in keys])}

    def every(self, prefix: str, after: str = "") -> Iterator[Record]:
        return every_record(self.store, self.store_partition, prefix=prefix, after=after)

    def between(self, prefix: str, start: int, stop: int, *, may_lag: bool = False) -> list[Record]:
        if start >= stop:
            return []
        after = numbered(prefix, start - 1) if start else ""
        records = self.store.query(
            self.store_partition, prefix=prefix, after=after, limit=stop - start, may_lag=may_lag
        )
        return [record for record in records if number_of(record) < stop]

    def indexed(self, start: int, stop: int) -> list[IndexedLine]:
        return [indexed_line_of(record) for record in self.between(LINE, start, stop)]

    def put(self, key: str, data: dict[str, Any], version: int = 0, expires_at: int | None = None) -> Put:
        record = Document(self.store_partition, key, self.partition.scope, self.partition.author).empty
        return Put(replace(record, data=data, version=version, expires_at=expires_at))

    def put_head(self, head: PartitionHead, expires_at: int | None = None) -> Put:
        data = asdict(head)
        return self.put(HEAD, data, data.pop("version"), expires_at)

    def put_line(self, indexed: IndexedLine) -> Put:
        data: dict[str, Any] = asdict(indexed.line) | {"at": indexed.line.at.isoformat(), "sketch": indexed.quantized}
        scope, author, key = data.pop("scope"), data.pop("author"), numbered(LINE, indexed.number)
        return Put(
            Record(
                partition=self.store_partition, key=key, scope=scope, author=author, data=data, version=indexed.version
            )
        )

    def check(self, head: PartitionHead) -> Check:
        return Check(self.store_partition, HEAD, head.version)

    def delete(self, key: str) -> Delete:
        return Delete(self.store_partition, key)

    def write_in_edition(
        self,
        head: PartitionHead,
        changes: Sequence[Change],
        update: Callable[[PartitionHead], PartitionHead] | None = None,
    ) -> None:
        """For long work: lines added since `head` was read don't fail the write, but a removal does."""
        now = self.head()
        if now.edition != head.edition:
            raise Conflict("The partition changed after it was read.")
        self.store.write(self.put_head(update(now)) if update else self.check(now), *changes)

    def retrying(self, attempt: Callable[[PartitionHead], Result]) -> Result:
        """Runs `attempt` on the newest head, again whenever another writer gets there first."""
        return again_on_conflict(
            lambda: attempt(self.head()), _ATTEMPTS, clock=self.clock, jitter=0.005, unless=(PermanentConflict,)
        )


def indexed_line_of(record: Record) -> IndexedLine:
    """A damaged one has no text. It still has its author, so that erasing finds it."""
    try:
        data: dict[str, Any] = record.data | {"at": datetime.fromisoformat(record.data["at"])}
        quantized = data.pop("sketch")
        line = Line(scope=record.scope, author=record.author, **data)
    except (KeyError, TypeError, ValueError):
        quantized, at, owners = None, datetime.fromtimestamp(0, UTC), {"scope": record.scope, "author": record.author}
        line = Line(id=damaged(record).key, speaker="", is_reply=False, at=at, text="", **owners)
    return IndexedLine(number_of(record), line, quantized, record.version)


def numbered(prefix: str, number: int) -> str:
    return f"{prefix}{number:09}"


def number_of(record: Record) -> int:
    return int(record.key.partition("#")[2])


def id_key(line: Line) -> str:
    return ID + hashlib.sha256(line.id.encode(errors="surrogatepass")).hexdigest()[:32]


def token() -> str:
    return secrets.token_hex(6)
