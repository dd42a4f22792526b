"""Erases what is older than DINAH_RETENTION_DAYS."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any

from dinah.core.clock import Deadline
from dinah.core.errors import Conflict
from dinah.core.record_kinds import RecordKind, RecordKinds
from dinah.core.records import Document
from dinah.core.store import Put, Record, Store
from dinah.memory import keys
from dinah.memory.archive.archive import Archive
from dinah.memory.audience import Audience, all_audiences
from dinah.memory.erase import cancel_reflection
from dinah.memory.indexed_history import IndexedHistory

_BATCH = 500


@dataclass(frozen=True)
class Retention:
    store: Store
    archive: Archive
    kinds: RecordKinds
    days: int
    _trimmed: set[str] = field(default_factory=set)
    """The people whose own records this run has read, which it does not do again for each of their places."""
    _to_trim_again: set[str] = field(default_factory=set)

    def sweep(self, deadline: Deadline) -> bool:
        """Goes through every audience once a day. False if it met its deadline: the next run goes on from there."""
        now, cursor = deadline.clock.now(), keys.RETENTION.document()
        state, goal = cursor.read(self.store).data, [now.date().isoformat(), self.days]
        if state.get("finished") == goal:
            return True
        reached, cutoff, is_done = state.get("after", ""), now - timedelta(days=self.days), True
        for audience in all_audiences(self.store, after=reached):
            if not (is_done := self._expire(audience, cutoff, deadline)):
                break
            reached = audience.key
        for person in self._to_trim_again:
            self._trim_records_of(person, cutoff)
        if is_done:
            self.store.scrub()
        cursor.update(self.store, lambda _: {"finished": goal} if is_done else {"after": reached})
        return is_done

    def _expire(self, audience: Audience, cutoff: datetime, deadline: Deadline) -> bool:
        """Whether it got to the end."""
        history, moment = IndexedHistory(self.store, deadline.clock, audience), cutoff.timestamp()

        def is_old(digest: dict[str, Any]) -> bool:
            return bool(digest.get("summary_from", moment) < moment)

        while deadline.remaining:
            old = list(takewhile(lambda each: each.at < cutoff, history.since(0, 1)))
            old = old and list(takewhile(lambda each: each.at < cutoff, history.since(0, _BATCH)))
            authors = {each.author for each in old} | ({audience.owner} if audience.owner else set())
            if old:  # before as well as after, since the exchanges are what names the authors if this run dies
                self._expire_derived(audience, authors, cutoff)
                history.delete(old, deadline.clock.now())
            if old or is_old(audience.digest.read(self.store).data):
                cancel_reflection(self.store, audience, is_old)
                self._to_trim_again.update(authors)  # a reflection may have written until now
            self._expire_derived(audience, authors, cutoff)
            if len(old) < _BATCH:
                return True
        return False

    def _expire_derived(self, audience: Audience, authors: set[str], cutoff: datetime) -> None:
        for author in authors:
            for partition in audience.partitions_of(author):
                self.archive.expire(partition, cutoff)
            if author not in self._trimmed:
                self._trim_records_of(author, cutoff)
                self._trimmed.add(author)

    def _trim_records_of(self, person: str, cutoff: datetime) -> None:
        for record, kind in self.kinds.of_person(self.store, person):
            if kind:
                self._trim(record, kind, cutoff)
            elif not (record.expires_at or record.is_damaged):
                self._let_expire(record, cutoff)

    def _trim(self, record: Record, kind: RecordKind, cutoff: datetime) -> None:
        if (trim := kind.trim) and record.data and trim(record, cutoff) != record.data:
            Document.of(record).update(self.store, lambda data: trim(replace(record, data=data), cutoff))

    def _let_expire(self, record: Record, cutoff: datetime) -> None:
        """Nothing tells the age of a record that no kind declares, so its days count from now."""
        with suppress(Conflict):
            expires_at = cutoff + 2 * timedelta(days=self.days)
            self.store.write(Put(replace(record, expires_at=int(expires_at.timestamp()))))
