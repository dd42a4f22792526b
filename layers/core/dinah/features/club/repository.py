"""One group's records in the store. records.py has the layout."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from dinah.core.errors import StoreError
from dinah.core.record_kinds import Owner, RecordKind
from dinah.core.records import Document
from dinah.core.store import DEPLOYMENT, Delete, Put, Record, Store, joined
from dinah.features.club.records import Batch, ClubHead, Garbage, Member, RosterPage, Snapshot, Solves, StoredModel

_ROSTER_PAGE_MEMBERS = 400
_FEW_LISTS = 20  # up to this many are read one by one; more, by one query for all


CLUB_DATA = RecordKind(Owner.DEPLOYMENT, "club#{group}", "*")


class Superseded(StoreError):
    """A newer refresh has removed a record that the head in hand points to."""

    def __init__(self) -> None:
        super().__init__("The club's data changed while it was being read. Try again.")


class ClubRepository:
    def __init__(self, store: Store, group: str) -> None:
        self.group = group
        self._store = store
        self._partition = CLUB_DATA.partition_of(group=group)

    def document(self, key: str) -> Document:
        return Document(self._partition, key, DEPLOYMENT, DEPLOYMENT)

    def head(self) -> tuple[ClubHead, int]:
        """With its version."""
        record = self.document("head").read(self._store)
        return ClubHead.model_validate(record.data), record.version

    def members(self, head: ClubHead) -> list[Member]:
        return [member for key in head.roster for member in RosterPage.unpacked(self._data(key)).members]

    def solves(self, key: str) -> Solves:
        return Solves.unpacked(self._data(key))

    def many_solves(self, keys: Sequence[str]) -> Iterator[tuple[str, Solves]]:
        """Unpacked one at a time: a big club's lists take hundreds of megabytes together."""
        records = self._store.query(self._partition, prefix="solves#") if len(keys) > _FEW_LISTS else []
        found = {record.key: record.data for record in records}
        return ((key, Solves.unpacked(found.get(key) or self._data(key))) for key in keys)

    def snapshot(self, key: str) -> tuple[Snapshot | None, int]:
        """With its version."""
        record = self._store.get(self._partition, key)
        return (Snapshot.unpacked(record.data), record.version) if record else (None, 0)

    def batches(self, generation: int) -> list[Batch]:
        records = self._store.query(self._partition, prefix=joined("progress", str(generation), ""))
        return [Batch.unpacked(record.data) for record in records]

    def garbage(self) -> list[str]:
        record = self._store.get(self._partition, "garbage")
        return Garbage.unpacked(record.data).keys if record else []

    def put_head(self, head: ClubHead, version: int) -> Put:
        return self._put("head", head.model_dump(mode="json"), version)

    def put(self, key: str, shape: StoredModel, version: int = 0, expires_at: int | None = None) -> Put:
        return self._put(key, shape.packed(), version, expires_at)

    def delete(self, key: str) -> Delete:
        return Delete(self._partition, key)

    def _put(self, key: str, data: dict[str, Any], version: int, expires_at: int | None = None) -> Put:
        record = Record(partition=self._partition, key=key, scope=DEPLOYMENT, author=DEPLOYMENT, data=data)
        return Put(replace(record, version=version, expires_at=expires_at))

    def _data(self, key: str) -> dict[str, Any]:
        if (record := self._store.get(self._partition, key)) is None:
            raise Superseded
        return record.data


def solves_key(member: Member) -> str | None:
    return joined("solves", member.handle, member.listing.edition) if member.listing else None


def solves_keys(members: Iterable[Member]) -> set[str]:
    return {key for member in members if (key := solves_key(member))}


def batch_key(generation: int, number: int) -> str:
    return joined("progress", str(generation), f"{number:05}")


def roster_pages(members: Iterable[Member]) -> dict[str, RosterPage]:
    """By key. A page is named by its content, so one that has not changed is not written again."""
    ordered = sorted(members, key=lambda member: member.handle)
    starts = range(0, len(ordered), _ROSTER_PAGE_MEMBERS)
    pages = [RosterPage(members=ordered[start : start + _ROSTER_PAGE_MEMBERS]) for start in starts]
    return {joined("roster", hashlib.sha256(page.model_dump_json().encode()).hexdigest()[:24]): page for page in pages}
