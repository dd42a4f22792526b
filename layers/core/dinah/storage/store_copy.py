"""Copies one store into another. It keeps no state: a second run finds what is still missing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from dinah.core.clock import Clock
from dinah.core.errors import StoreError
from dinah.core.store import MAX_CHANGES, Delete, Record, Store

Progress = Callable[[str, int], None]
"""Told the stage, and how many more records it has gone through."""


@dataclass(frozen=True)
class Copied:
    records: int
    written: int
    removed: int
    counter_sets: int


@dataclass(frozen=True)
class StoreCopy:
    source: Store
    target: Store
    clock: Clock
    progress: Progress = lambda stage, count: None

    def run(self, *, replace: bool = False) -> Copied:
        """Afterwards the target holds what the source holds, and nothing else. Raises StoreError."""
        if next(self.source.scan(), None) is None and next(self.source.counter_names(), None) is None:
            raise StoreError("The source is empty, so nothing was copied. Check its address.")
        removed = 0
        if replace:
            removed = self._remove_others()
        elif self._target_holds_other_data("Checking the target"):
            raise StoreError(
                "The target holds data that the source does not, so nothing was copied. "
                "Add --replace to delete that data."
            )
        records = written = 0
        for count, missing in self._compare(self.source, self.target, "Copying"):
            if missing:
                self.target.restore(missing)
            records, written = records + count, written + len(missing)
        counter_sets = self._copy_counters()
        self._verify()
        return Copied(records, written, removed, counter_sets)

    def _compare(self, one: Store, other: Store, stage: str) -> Iterator[tuple[int, list[Record]]]:
        """For each batch of one store: its size, and the records that the other lacks or holds otherwise."""
        records = one.scan()
        while batch := list(islice(records, MAX_CHANGES)):
            theirs = {_place(record): record for record in other.get_many([_place(record) for record in batch])}
            now = self.clock.now().timestamp()  # what expired between the two reads is no difference
            live = [record for record in batch if record.expires_at is None or record.expires_at > now]
            live = [record for record in live if not record.is_damaged]  # each has been reported
            yield len(live), [record for record in live if theirs.get(_place(record)) != record]
            self.progress(stage, len(batch))

    def _target_holds_other_data(self, stage: str) -> bool:
        return any(others for _, others in self._compare(self.target, self.source, stage)) or any(
            any(self.target.counters(name).values()) and any(self._shortfall(name).values())
            for name in self.target.counter_names()
        )

    def _remove_others(self) -> int:
        removed = 0
        for _, others in self._compare(self.target, self.source, "Clearing the target"):
            self.target.write(*(Delete(*_place(record)) for record in others))
            removed += len(others)
        for name in self.target.counter_names():
            self.target.add(name, self._shortfall(name))
        self.target.scrub()
        return removed

    def _copy_counters(self) -> int:
        count = 0
        for name in self.source.counter_names():
            self.target.add(name, self._shortfall(name))
            count += 1
        return count

    def _shortfall(self, name: str) -> dict[str, int]:
        """What to add to the target's counters to make them the source's."""
        wanted, held = self.source.counters(name), self.target.counters(name)
        return {
            counter: wanted.get(counter, 0) - held.get(counter, 0)
            for counter in wanted | held
            if wanted.get(counter, 0) != held.get(counter)
        }

    def _verify(self) -> None:
        if (
            any(missing for _, missing in self._compare(self.source, self.target, "Verifying the source's records"))
            or any(any(self._shortfall(name).values()) for name in self.source.counter_names())
            or self._target_holds_other_data("Verifying the target's records")
        ):
            raise StoreError(
                "The stores differ after the copy, so one of them is in use. Stop the bot, and copy with --replace."
            )


def _place(record: Record) -> tuple[str, str]:
    return record.partition, record.key
