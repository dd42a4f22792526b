"""One reminder. It is stored as the body of a timed job."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from dinah.features.reminders.timing import Pattern

JOB = "reminder"
_CODE_CHARACTERS = 4


@dataclass(frozen=True, kw_only=True)
class Reminder:
    id: str
    set_by: str
    """The event id of its turn or command."""
    message_id: str
    text: str
    at: datetime
    zone: tzinfo
    pattern: Pattern | None
    place: str
    locale: str | None
    has_come: bool = False

    @property
    def code(self) -> str:
        """What a person cancels it by."""
        return self.id[:_CODE_CHARACTERS]

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Reminder":
        at, repeats = datetime.fromisoformat(data["at"]), data["repeats"]
        return cls(
            id=data["id"],
            set_by=data["set_by"],
            message_id=data["message_id"],
            text=data["text"],
            at=at,
            zone=ZoneInfo(data["zone"]) if data["zone"] else at.tzinfo or ZoneInfo("UTC"),
            pattern=Pattern(**repeats | {"weekdays": tuple(repeats["weekdays"])}) if repeats else None,
            place=data["place"],
            locale=data["locale"],
            has_come=data["has_come"],
        )

    def to_data(self) -> dict[str, Any]:
        """A zone with no name is the offset of `at`."""
        return {
            "id": self.id,
            "set_by": self.set_by,
            "message_id": self.message_id,
            "text": self.text,
            "at": self.at.astimezone(self.zone).isoformat(),
            "zone": self.zone.key if isinstance(self.zone, ZoneInfo) else None,
            "repeats": self.pattern and asdict(self.pattern) | {"weekdays": list(self.pattern.weekdays)},
            "place": self.place,
            "locale": self.locale,
            "has_come": self.has_come,
        }

    def is_like(self, other: "Reminder") -> bool:
        is_same_time = self.at.timestamp() == other.at.timestamp() and self.pattern == other.pattern
        return is_same_time and (self.text.casefold(), self.place) == (other.text.casefold(), other.place)
