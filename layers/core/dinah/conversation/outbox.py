"""What was answered to each event, and how much of it has been sent."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from dinah.domain.clock import Clock
from dinah.domain.errors import Conflict, StoreError, loggable
from dinah.domain.turns import Address, Outgoing, Reply, Scope
from dinah.memory import places
from dinah.memory.audience import Audience
from dinah.memory.history import REPLY_KEPT, History
from dinah.storage.insisting import insisting
from dinah.storage.store import Change, Delete, Put, Record, Store, joined

log = logging.getLogger(__name__)

_NOTHING = asdict(Outgoing(Reply()))


@dataclass(frozen=True)
class Entry:
    event_id: str
    record: Record
    refusal: int | None = None
    """Why the sending that has just ended was cut short. It is not stored."""

    @property
    def outgoing(self) -> Outgoing:
        return Outgoing.from_dict(self.record.data["outgoing"])

    @property
    def address(self) -> Address | None:
        """None when there is nothing left to send."""
        address = self.record.data["address"]
        return Address(**address) if address else None

    @property
    def audience(self) -> Audience | None:
        """Whose history the reply went into. None for an error or a command's answer."""
        persona = self.record.data.get("persona")
        return Audience(persona, Scope(self.record.scope)) if persona else None

    @property
    def sent(self) -> int:
        return int(self.record.data["sent"])

    @property
    def posted(self) -> list[str]:
        """The ids of the messages sent so far."""
        return list(self.record.data.get("posted", []))

    @property
    def committed_at(self) -> float | None:
        """In epoch seconds. An entry from an earlier release has none."""
        return self.record.data.get("at")


class Outbox:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock

    def find(self, event_id: str) -> Entry | None:
        record = insisting(self._clock, lambda: self._store.get(*places.outbox(event_id)))
        return Entry(event_id, record) if record else None

    def waiting(self, lane: str) -> list[Entry]:
        """The lane's entries that have parts unsent, oldest first."""
        marks = sorted(self._store.query(joined("lane", lane)), key=lambda mark: mark.data["at"])
        return [entry for mark in marks if (entry := self.find(mark.key))]

    def adding(
        self,
        event_id: str,
        outgoing: Outgoing,
        address: Address | None,
        scope: Scope,
        author: str,
        persona: str | None = None,
        exchange: int | None = None,
    ) -> list[Change]:
        """Writes that fail if the event has been answered already."""
        now = self._clock.now().timestamp()
        partition, key = places.outbox(event_id)
        entry = Record(
            partition=partition,
            key=key,
            scope=scope.key,
            author=author,
            data={
                "outgoing": asdict(outgoing),
                "address": address and asdict(address),
                "sent": 0,
                "persona": persona,
                "exchange": exchange,
                "at": now,
            },
            expires_at=int(now + REPLY_KEPT.total_seconds()),
        )
        if address is None:
            return [Put(entry)]
        return [Put(entry), Put(replace(entry, partition=joined("lane", address.lane), key=event_id, data={"at": now}))]

    def mark_sent(self, entry: Entry, sent: int, posted: Sequence[str] = ()) -> Entry:
        return self._change(entry, {"sent": sent, "posted": list(posted)})

    def close(self, entry: Entry, posted: Sequence[str] = ()) -> Entry:
        """Nothing more will be sent. The words and the address, which holds a token, go; the rest stops repeats."""
        if entry.address is None:
            return entry
        mark = Delete(joined("lane", entry.address.lane), entry.event_id)
        closed = self._change(entry, {"address": None, "outgoing": _NOTHING}, mark)
        if posted and entry.audience and (number := entry.record.data.get("exchange")) is not None:
            history = History(self._store, entry.audience.persona, entry.audience.scope)
            try:  # so that deleting her reply finds it
                insisting(self._clock, lambda: history.note_sent(number, entry.event_id, posted))
            except StoreError as error:
                log.warning("ids of a reply not kept", extra=loggable(error))
        return closed

    def _change(self, entry: Entry, fields: dict[str, Any], *also: Change) -> Entry:
        record = replace(entry.record, data=entry.record.data | fields)
        try:
            insisting(self._clock, lambda: self._store.write(Put(record), *also))
        except Conflict:
            if (found := self.find(entry.event_id)) and found.record.data == record.data:
                return found
            raise
        return Entry(entry.event_id, replace(record, version=record.version + 1))
