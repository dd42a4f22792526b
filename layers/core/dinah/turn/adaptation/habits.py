"""What is known of one person in one audience, and the form in which it is stored."""

from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from typing import Any

FORMAT_VERSION = 1
HOURS_IN_DAY = 24


@dataclass(frozen=True)
class Topic:
    label: str  # as the person wrote it
    language: str
    is_noun: bool  # surely enough to ask about it
    mentions: int
    said_at: datetime
    said_in_turn: int
    asked_at: datetime | None = None

    def to_row(self) -> list[Any]:
        """A list, and times in seconds, because key names would take up most of the record."""
        said_at = int(self.said_at.timestamp())
        asked_at = int(self.asked_at.timestamp()) if self.asked_at else None
        return [self.label, self.language, self.is_noun, self.mentions, said_at, self.said_in_turn, asked_at]

    @classmethod
    def from_row(cls, row: list[Any]) -> "Topic":
        label, language, is_noun, mentions, said, turn, asked, *_ = row
        asked_at = None if asked is None else datetime.fromtimestamp(int(asked), UTC)
        said_at = datetime.fromtimestamp(int(said), UTC)
        return cls(label, language, bool(is_noun), int(mentions), said_at, int(turn), asked_at)


@dataclass(frozen=True)
class Habits:
    last_at: datetime | None = None
    turns: int = 0
    language: str | None = None
    hours: tuple[int, ...] = (0,) * HOURS_IN_DAY  # messages by hour in UTC, so that no zone is needed
    usual_length: int = 0
    usual_absence: int = 0  # seconds between one sitting and the next
    quick_replies: int = 0  # in a row
    topics: tuple[Topic, ...] = ()
    strategy: str | None = None
    held_for: int = 0  # turns, as are the three below
    comfort_left: int = 0
    crisis_left: int = 0
    tease_rest_left: int = 0
    was_playful: bool = False  # at their last message, by the model's word
    was_unheard: bool = False  # their last message here was answered in private, and is in no history

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "version": FORMAT_VERSION,
            "last_at": self.last_at.isoformat() if self.last_at else None,
            "hours": list(self.hours),
            "topics": [topic.to_row() for topic in self.topics],
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Habits":
        return replace(
            cls(**{field.name: data[field.name] for field in fields(cls) if field.name in data}),
            last_at=datetime.fromisoformat(data["last_at"]) if data.get("last_at") else None,
            hours=(*data.get("hours", ()), *(0,) * HOURS_IN_DAY)[:HOURS_IN_DAY],
            topics=tuple(Topic.from_row(row) for row in data.get("topics", ())),
        )
