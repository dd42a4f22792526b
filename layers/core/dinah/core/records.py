"""One record that is read, changed and written back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from dinah.core.conflicts import again_on_conflict
from dinah.core.store import Delete, Put, Record, Store


@dataclass(frozen=True)
class Document:
    partition: str
    key: str
    scope: str
    author: str

    @classmethod
    def of(cls, record: Record) -> "Document":
        return cls(record.partition, record.key, record.scope, record.author)

    def read(self, store: Store) -> Record:
        """The stored record, or an empty one that can be written as new."""
        return store.get(self.partition, self.key) or self.empty

    @property
    def empty(self) -> Record:
        return Record(partition=self.partition, key=self.key, scope=self.scope, author=self.author, data={})

    def update(self, store: Store, change: Callable[[dict[str, Any]], dict[str, Any]], **fields: Any) -> None:
        """Applies `change` to the newest data, again if another writer got there first. `fields` are the record's."""

        def attempt() -> None:
            record = self.read(store)
            store.write(Put(replace(record, author=self.author, data=change(record.data), **fields)))

        again_on_conflict(attempt)

    def delete(self, store: Store) -> None:
        store.write(Delete(self.partition, self.key))

    def merge(self, store: Store, **fields: object) -> None:
        self.update(store, lambda data: data | fields)


def read_all(store: Store, *documents: Document) -> list[Record]:
    """As `read` would give them, in one round trip."""
    found = {(each.partition, each.key): each for each in store.get_many([(d.partition, d.key) for d in documents])}
    return [found.get((each.partition, each.key), each.empty) for each in documents]
