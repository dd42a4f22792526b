"""What was answered to each event, and how much of it has been sent."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from dinah.core.clock import Clock
from dinah.core.conflicts import again_on_conflict
from dinah.core.errors import Conflict, StoreError, Undelivered
from dinah.core.outgoing import Address, Outgoing
from dinah.core.record_kinds import Owner, RecordKind
from dinah.core.store import DEPLOYMENT, Change, Delete, Put, Record, Store
from dinah.core.turns import Reply, Scope
from dinah.jobs.missed import keep_missed
from dinah.memory import keys
from dinah.memory.audience import Audience
from dinah.memory.history import REPLY_KEPT, History
from dinah.storage.retry import retry

LANE_MARK = RecordKind(
    Owner.CONVERSATION,
    "lane#{lane}",
    "{event}",
    outlives_erasing="It only marks a reply as unsent, and goes when that is sent or a day has passed.",
)
_NOTHING = Outgoing(Reply()).to_dict()


@dataclass(frozen=True)
class OutboxEntry:
    event_id: str
    record: Record
    refusal: Undelivered | None = None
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
    def is_notification(self) -> bool:
        return bool(self.record.data.get("notification"))

    @property
    def leaves_someone_waiting(self) -> bool:
        """It is a turn's reply to their message, and none of it has gone."""
        return bool(self.audience) and not (self.sent or self.record.data.get("unprompted"))

    @property
    def is_withdrawn(self) -> bool:
        """Its reply was erased before all of it had gone."""
        return bool(self.record.data.get("withdrawn"))

    @property
    def sent(self) -> int:
        return int(self.record.data["sent"])

    @property
    def posted(self) -> list[str]:
        """The ids of the messages sent so far."""
        return list(self.record.data.get("posted", []))

    @property
    def committed_at(self) -> float:
        """In epoch seconds."""
        return float(self.record.data["at"])


class Outbox:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock

    def find(self, event_id: str) -> OutboxEntry | None:
        record = retry(self._clock, lambda: self._store.get(*keys.outbox(event_id)))
        return OutboxEntry(event_id, record) if record else None

    def waiting(self, lane: str) -> list[OutboxEntry]:
        """The lane's entries that have parts unsent, oldest first."""
        marks = sorted(self._store.query(LANE_MARK.partition_of(lane=lane)), key=lambda mark: mark.data["at"])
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
        *,
        is_notification: bool = False,
        is_unprompted: bool = False,
    ) -> list[Change]:
        """Writes that fail if the event has been answered already."""
        now = self._clock.now().timestamp()
        partition, key = keys.outbox(event_id)
        entry = Record(
            partition=partition,
            key=key,
            scope=scope.key,
            author=author,
            data={
                "outgoing": outgoing.to_dict(),
                "address": address and asdict(address),
                "sent": 0,
                "persona": persona,
                "exchange": exchange,
                "at": now,
                **({"notification": True} if is_notification else {}),
                **({"unprompted": True} if is_unprompted else {}),
            },
            expires_at=int(now + REPLY_KEPT.total_seconds()),
        )
        if address is None:
            return [Put(entry)]
        return [
            Put(entry),
            Put(replace(entry, partition=LANE_MARK.partition_of(lane=address.lane), key=event_id, data={"at": now})),
        ]

    def commit(
        self,
        event_id: str,
        outgoing: Outgoing,
        address: Address,
        scope: Scope,
        author: str,
        *,
        is_notification: bool = False,
    ) -> OutboxEntry:
        """For an answer that no turn has stored. If the event has one already, that one stands."""
        changes = self.adding(event_id, outgoing, address, scope, author, is_notification=is_notification)
        with suppress(Conflict):
            retry(self._clock, lambda: self._store.write(*changes))
        if entry := self.find(event_id):
            return entry
        raise StoreError("An answer was not committed.")

    def add_notice(self, entry: OutboxEntry, notice: str) -> OutboxEntry:
        """For an answer of which nothing has been sent."""
        outgoing = entry.outgoing
        reply = replace(outgoing.reply, notices=list(dict.fromkeys([*outgoing.reply.notices, notice])))
        return self._change(entry, {"outgoing": replace(outgoing, reply=reply).to_dict()})

    def mark_sent(self, entry: OutboxEntry, sent: int, posted: Sequence[str] = ()) -> OutboxEntry:
        return self._change(entry, {"sent": sent, "posted": list(posted)})

    def close(self, entry: OutboxEntry, posted: Sequence[str] = ()) -> OutboxEntry:
        """Nothing more will be sent. The words and the address, which holds a token, go; the rest stops repeats."""
        if entry.address is None:
            return entry
        mark = Delete(LANE_MARK.partition_of(lane=entry.address.lane), entry.event_id)
        fields = {"address": None, "outgoing": _NOTHING}
        # Again if an erasure has changed the exchange meanwhile.
        return again_on_conflict(lambda: self._change(entry, fields, mark, *self._noting_sent(entry, posted)), 3)

    def give_up(self, entry: OutboxEntry, posted: Sequence[str]) -> OutboxEntry:
        """The transport has refused it for good. Nobody would know to ask for a notification again, so that is kept."""
        if entry.is_notification and (user := entry.record.author) != DEPLOYMENT:
            text = "\n".join(entry.outgoing.reply.messages)
            keep_missed(self._store, user, entry.event_id, text, entry.committed_at)
        return self.close(entry, posted)

    def _noting_sent(self, entry: OutboxEntry, posted: Sequence[str]) -> list[Put]:
        """So that a deletion, a redo or an undo finds every message of the reply."""
        if not (posted and entry.audience) or (number := entry.record.data.get("exchange")) is None:
            return []
        history = History(self._store, entry.audience.persona, entry.audience.scope)
        return retry(self._clock, lambda: history.noting_sent(number, entry.event_id, posted))

    def _change(self, entry: OutboxEntry, fields: dict[str, Any], *also: Change) -> OutboxEntry:
        record = replace(entry.record, data=entry.record.data | fields)
        try:
            retry(self._clock, lambda: self._store.write(Put(record), *also))
        except Conflict:
            if (found := self.find(entry.event_id)) and found.record.data == record.data:
                return found
            raise
        return OutboxEntry(entry.event_id, replace(record, version=record.version + 1))
