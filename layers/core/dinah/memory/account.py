"""What a person decided about being remembered, and where they have spoken."""

from dataclasses import dataclass
from datetime import datetime

from dinah.domain.turns import Scope
from dinah.memory import places
from dinah.memory.audience import Audience
from dinah.storage.store import Check, Record, Store, every_record, parts_of

_PLACE_KEYS = ("habits", "facts", "imported")


@dataclass(frozen=True)
class Account:
    record: Record

    @classmethod
    def read(cls, store: Store, user: str) -> "Account":
        return cls(places.account(user).read(store))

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

    def is_forgetting(self, now: datetime) -> bool:
        return bool(self.record.data.get("forgetting_until", 0) > now.timestamp())


def audiences_of(store: Store, user: str) -> list[Audience]:
    """Wherever something of the person's is kept. Every turn leaves a record of habits that names its place."""
    keys = (parts_of(record.key) for record in every_record(store, places.person(user)))
    found = [Audience(parts[1], Scope(parts[2])) for parts in keys if parts[0] in _PLACE_KEYS]
    return list(dict.fromkeys([*found, *(Audience.dm(each.persona, user) for each in found)]))
