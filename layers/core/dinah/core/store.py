"""The Store protocol: records sorted by key inside partitions, with atomic conditional writes."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Protocol

from dinah.core.errors import StoreError

log = logging.getLogger(__name__)

FORMAT = 1
MAX_RECORD_BYTES = 350_000  # under DynamoDB's 400 KB, so that what one store takes, all take
MAX_CHANGES = 100
MAX_KEY_BYTES = 1024  # DynamoDB's limit
MAX_PARTITION_BYTES = 1600  # with the key, it fits an entry of a Postgres index
SCAN_PAGE = 200
LAST_CHARACTER = chr(0x10FFFF)
_PAGE = 500
DEPLOYMENT = "deployment"  # the scope or author of what belongs to no audience or person


@dataclass(frozen=True, kw_only=True)
class Record:
    partition: str
    key: str
    scope: str
    author: str
    data: dict[str, Any]
    version: int = 0
    """The stored version that this was read at; 0 for a new record. Each write raises it by one."""
    expires_at: int | None = None
    """Epoch seconds after which the record reads as absent."""
    is_damaged: bool = False
    """Its data could not be read, and is given as empty."""


@dataclass(frozen=True)
class Put:
    """Writes the record if the store still holds `record.version` of it."""

    record: Record


@dataclass(frozen=True)
class Delete:
    partition: str
    key: str


@dataclass(frozen=True)
class Check:
    """Changes nothing, and fails the write unless the store still holds this version (0: no such record)."""

    partition: str
    key: str
    version: int

    @classmethod
    def of(cls, record: Record) -> "Check":
        return cls(record.partition, record.key, record.version)


Change = Put | Delete | Check


class Store(Protocol):
    """Reads are strongly consistent unless asked not to be. Every method may raise StoreError."""

    def get(self, partition: str, key: str) -> Record | None: ...

    def get_many(self, places: Sequence[tuple[str, str]]) -> list[Record]:
        """Those of the (partition, key) pairs that exist, each once, in no set order."""

    def query(
        self,
        partition: str,
        *,
        prefix: str = "",
        after: str = "",
        newest_first: bool = False,
        limit: int | None = None,
        may_lag: bool = False,
    ) -> list[Record]:
        """Records in the order of their keys' UTF-8 bytes. `after` is a key under `prefix` to go on from.

        With `may_lag` it may miss the last second's writes, and costs half as much on DynamoDB.
        """

    def scan(self, partition_prefix: str = "") -> Iterator[Record]:
        """Every record of the partitions that start so, in no set order. Records may be changed along the way.

        For the operator's commands: on DynamoDB it reads the whole table, whatever the prefix.
        """

    def write(self, *changes: Change) -> None:
        """All of the changes, or none. Raises Conflict when a Put's or a Check's version is out of date."""

    def restore(self, records: Sequence[Record]) -> None:
        """Stores up to MAX_CHANGES records at their own versions, over whatever is there. Not atomic."""

    def add(self, name: str, amounts: Mapping[str, int]) -> None:
        """Adds to a named set of counters, atomically. Counters are anonymous totals."""

    def counters(self, name: str) -> dict[str, int]: ...

    def counter_names(self) -> Iterator[str]:
        """For the operator's commands, like `scan`."""

    def scrub(self) -> None:
        """Clears the last traces of deleted and overwritten data from the store's own files."""

    def close(self) -> None: ...


def damaged(record: Record) -> Record:
    """Reports it, so that one bad record stops nothing else."""
    if not record.is_damaged:
        log.warning("damaged record skipped", extra={"partition": record.partition, "key": record.key})
    return replace(record, data={}, is_damaged=True)


def every_record(store: Store, partition: str, *, prefix: str = "", after: str = "") -> Iterator[Record]:
    """A partition of any size, a page at a time. Records may be deleted along the way."""
    while page := store.query(partition, prefix=prefix, after=after, limit=_PAGE):
        yield from page
        if len(page) < _PAGE:
            return
        after = page[-1].key


def joined(*parts: str) -> str:
    """A partition or key made of parts that stay apart whatever they hold."""
    return "#".join(part.replace("%", "%25").replace("#", "%23") for part in parts)


def parts_of(name: str) -> list[str]:
    """What `joined` was given."""
    return [part.replace("%23", "#").replace("%25", "%") for part in name.split("#")]


def delete_all(store: Store, places: Iterable[tuple[str, str]]) -> None:
    """Any number of records, by partition and key. It is not atomic."""
    doomed = iter(places)
    while batch := dict.fromkeys(islice(doomed, MAX_CHANGES)):
        store.write(*(Delete(*place) for place in batch))


def check_format(found: int) -> None:
    if found > FORMAT:
        raise StoreError(f"The store holds format {found}, and this Dinah reads up to {FORMAT}. Upgrade Dinah.")
