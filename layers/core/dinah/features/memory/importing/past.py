"""The messages that an import has read, and a count of what it left out."""

import hashlib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from enum import StrEnum
from typing import NamedTuple

from dinah.core.clock import Deadline
from dinah.core.errors import Refused
from dinah.core.limits import MAX_NAME_CHARACTERS
from dinah.core.text import storable
from dinah.core.turns import DM, Scope
from dinah.features.memory.importing.limits import MAX_MESSAGES, Limits
from dinah.media.limits import MEGA
from dinah.memory.archive.archive import MAX_LINE_CHARACTERS
from dinah.memory.archive.lines import Line


class Reason(StrEnum):
    """Why something was left out. Each has its words under `[import.left_out]` in the message files."""

    OTHER_PEOPLE = "other_people"
    SYSTEM = "system"
    HIDDEN = "hidden"
    TOOLS = "tools"
    ALTERNATIVES = "alternatives"
    NOT_TO_REMEMBER = "not_to_remember"
    NO_TEXT = "no_text"
    REPEATED = "repeated"
    NOT_MESSAGES = "not_messages"
    OTHER_FILES = "other_files"


class Message(NamedTuple):
    order: datetime
    id: str
    speaker: str
    is_reply: bool
    at: datetime
    text: bytes
    """In UTF-8, since one emoji makes a `str` take four bytes for each character."""
    discord_format: str = ""
    """`json` or `csv`. Only the first has Discord's ids, so one message gets a different id from each."""

    def line(self, user: str) -> Line:
        scope, text = Scope.of(DM, user).key, self.text.decode()
        return Line(
            id=self.id, scope=scope, author=user, speaker=self.speaker, is_reply=self.is_reply, at=self.at, text=text
        )


@dataclass(kw_only=True)
class Past:
    author: str
    """Whose messages are taken from a Discord export: an id, or else a username."""
    persona_names: Collection[str]
    """Case-folded."""
    zone: tzinfo
    """For a time with no offset."""
    now: datetime
    limits: Limits
    deadline: Deadline

    messages: dict[str, Message] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)
    encodings: set[str] = field(default_factory=set)
    undated: int = 0
    has_given_ids: bool = False
    """Some ids were chosen by whoever wrote the file, and so may belong to other messages."""
    author_ids: set[str] = field(default_factory=set)
    _text_bytes: int = 0
    _unpacked_bytes: int = 0

    def in_order(self) -> list[Message]:
        return sorted(self.messages.values(), key=lambda message: message.order)

    def zoned(self, at: datetime) -> datetime:
        return at if at.tzinfo else at.replace(tzinfo=self.zone)

    def leave_out(self, reason: Reason, count: int = 1) -> None:
        if count > 0:
            self.left_out[reason] += count

    def keep(self, message: Message) -> None:
        if not message.text:
            return self.leave_out(Reason.NO_TEXT)
        if message.id in self.messages:
            return self.leave_out(Reason.REPEATED)
        self.messages[message.id] = message
        self._text_bytes += len(message.text)
        if len(self.messages) > MAX_MESSAGES:
            raise Refused("import.too_many", limit=f"{MAX_MESSAGES:,}")
        if self._text_bytes > self.limits.text_bytes:
            raise Refused("import.too_much_text", megabytes=self.limits.text_bytes // MEGA)
        return None

    def count_unpacked(self, size: int) -> None:
        self._unpacked_bytes += size
        if self._unpacked_bytes > self.limits.unpacked_bytes:
            raise Refused("import.too_big", megabytes=f"{self.limits.unpacked_bytes // MEGA:,}")
        self.check_time()

    def check_time(self) -> None:
        if not self.deadline.remaining:
            raise Refused("import.too_slow")


class Chat:
    """One conversation. Its messages keep their order, whatever their times say."""

    def __init__(self, past: Past, began: datetime | None = None, *, discord_format: str = "") -> None:
        self.past = past
        self._discord_format = discord_format
        self._last = past.zoned(began) if began else None
        self._order: datetime | None = None
        self._seen: Counter[str] = Counter()

    def id_for(self, content: str) -> str:
        """The same in every export of the chat. A line that is said again under one time gets a number."""
        digest = hashlib.sha256(content.encode(errors="replace")).hexdigest()[:16]
        self._seen[digest] += 1
        return digest if self._seen[digest] == 1 else f"{digest}-{self._seen[digest]}"

    def add(self, identity: str, speaker: str, text: str, at: datetime | None, *, is_reply: bool = False) -> None:
        """`identity` is what tells the message apart. A text that is too long for one line becomes several."""
        past = self.past
        if not (text := storable(text)):
            return past.leave_out(Reason.NO_TEXT)
        past.undated += at is None
        self._last = past.zoned(at) if at else self._last
        at = self._last or past.now
        order = max(at, self._order or at) if self._last else at
        self._order = order if self._last else None
        speaker = storable(speaker[:MAX_NAME_CHARACTERS])
        speaker = "" if is_reply and speaker.casefold() in past.persona_names else speaker
        for start in range(0, len(text), MAX_LINE_CHARACTERS):
            piece = text[start : start + MAX_LINE_CHARACTERS].strip().encode()
            name = self.id_for(f"{start} {identity}")
            past.keep(Message(order, name, speaker, is_reply, at, piece, self._discord_format))
        return None
