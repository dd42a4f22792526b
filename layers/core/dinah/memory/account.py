"""What a person decided about being remembered, and where they have spoken."""

from dataclasses import dataclass
from datetime import datetime

from dinah.core.record_kinds import own_partition
from dinah.core.store import Check, Record, Store, every_record
from dinah.core.turns import Scope
from dinah.memory import keys
from dinah.memory.audience import Audience
from dinah.memory.facts.fact import FACTS
from dinah.memory.sweeps import hidden_until


@dataclass(frozen=True)
class Account:
    record: Record

    @classmethod
    def read(cls, store: Store, user: str) -> "Account":
        return cls(keys.account(user).read(store))

    @property
    def epoch(self) -> int:
        """Raised by forgetting. What was begun in an earlier epoch is not stored."""
        return int(self.record.data.get("epoch", 0))

    @property
    def is_off(self) -> bool:
        return bool(self.record.data.get("off")) or self.record.is_damaged  # it may have been

    @property
    def unchanged(self) -> Check:
        return Check.of(self.record)

    def may_be_followed(self, said_at: datetime) -> bool:
        """Whether what they said then may be read in a followed channel. Forgetting can't take it off Discord."""
        return not self.is_off and said_at.timestamp() > self.record.data.get("unread_until", 0)

    def is_forgetting(self, now: datetime) -> bool:
        return bool(hidden_until(self.record)) or self.is_being_erased(now)

    def is_being_erased(self, now: datetime) -> bool:
        return bool(self.record.data.get("forgetting_until", 0) > now.timestamp())


def audiences_of(store: Store, user: str) -> list[Audience]:
    """Wherever something of the person's is kept. Every turn leaves a record of habits that names its place."""
    records = every_record(store, own_partition(user))
    places = (kind.parts_in(record) for record in records for kind in (keys.HABITS, FACTS, keys.IMPORTED))
    found = [Audience(parts["persona"], Scope(parts["scope"])) for parts in places if parts]
    return list(dict.fromkeys([*found, *(Audience.dm(each.persona, user) for each in found)]))
