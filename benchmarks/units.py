"""What DynamoDB would charge, by its published rules, for what is asked of any store."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from dinah.core.store import Change, Check, Put, Record, Store
from dinah.storage.dynamodb import _as_item
from dinah.storage.encoding import place_of

_READ_BYTES, _WRITE_BYTES, _PAGE_BYTES = 4096, 1024, 2**20
_KEYS_A_BATCH = 100
_STORAGE_OVERHEAD = 100  # bytes an item


class CountedStore:
    """A read that may lag costs half, a missing item costs a unit, and a write of several changes is a transaction."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.used: Counter[str] = Counter()
        """`reads` and `writes` in units, round `trips`, and the `bytes` added for good."""

    def __getattr__(self, name: str) -> Any:
        if name in ("scan", "restore", "counter_names"):
            raise NotImplementedError(f"{name} is not counted")
        return getattr(self._store, name)

    def get(self, partition: str, key: str) -> Record | None:
        return next(iter(self.get_many([(partition, key)])), None)

    def get_many(self, places: Sequence[tuple[str, str]]) -> list[Record]:
        found, asked = self._store.get_many(places), len(set(places))
        units = sum(_units(item_bytes(each), _READ_BYTES) for each in found) + asked - len(found)
        self.used.update(reads=units, trips=math.ceil(asked / _KEYS_A_BATCH))
        return found

    def query(self, partition: str, **options: Any) -> list[Record]:
        found = self._store.query(partition, **options)
        size = sum(map(item_bytes, found))
        units = _units(size, _READ_BYTES)
        self.used.update(
            reads=math.ceil(units / 2) if options.get("may_lag") else units, trips=_units(size, _PAGE_BYTES)
        )
        return found

    def write(self, *changes: Change) -> None:
        for change in changes:
            before = self._store.get(*place_of(change))
            after = change.record if isinstance(change, Put) else before if isinstance(change, Check) else None
            units = _units(max(item_bytes(before), item_bytes(after)), _WRITE_BYTES)
            self.used.update(writes=units * min(len(changes), 2), bytes=_kept(after) - _kept(before))
        self.used.update(trips=bool(changes))
        self._store.write(*changes)

    def add(self, name: str, amounts: Mapping[str, int]) -> None:
        self._store.add(name, amounts)
        self.used.update(writes=_units(self._counter_bytes(name), _WRITE_BYTES), trips=1)

    def counters(self, name: str) -> dict[str, int]:
        self.used.update(reads=_units(self._counter_bytes(name), _READ_BYTES), trips=1)
        return self._store.counters(name)

    def _counter_bytes(self, name: str) -> int:
        return len(name) + 50 + sum(len(f"count_{counter}") + 6 for counter in self._store.counters(name))


def item_bytes(record: Record | None) -> int:
    """Numbers are taken at their length in digits, which is a little high."""
    item = _as_item(record) if record else {}
    return sum(len(name) + len(text.encode()) for name, value in item.items() for text in value.values())


def _kept(record: Record | None) -> int:
    return item_bytes(record) + _STORAGE_OVERHEAD if record and record.expires_at is None else 0


def _units(size: int, unit: int) -> int:
    return max(1, math.ceil(size / unit))
