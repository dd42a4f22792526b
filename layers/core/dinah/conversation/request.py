"""Checks a Turn, and joins it with what the transport knows about it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Literal

from dinah.domain.clock import read_time
from dinah.domain.errors import Refused
from dinah.domain.limits import MAX_MESSAGE_CHARACTERS, MAX_NAME_CHARACTERS
from dinah.domain.text import UNSTORABLE, storable
from dinah.domain.turns import DM, Address, Scope, Turn
from dinah.llm.spending import Payer
from dinah.memory.history import Piece

_INVISIBLE = re.compile("[\\s\u200b-\u200f\u2060\u2800\u3164\ufeff]*")


@dataclass(frozen=True)
class Shared:
    """Something that came with the message and is not in the person's own words."""

    kind: Literal["sticker", "forwarded", "reply", "own_reply", "asked_about", "check_in"]
    text: str
    author: str = ""
    message_id: str | None = None


@dataclass(frozen=True, kw_only=True)
class Origin:
    """What the transport knows about a turn. None of it comes from the person's text."""

    persona: str
    name: str | None = None
    server: str | None = None
    locale: str | None = None
    address: Address | None = None
    attachments: Sequence[str] = ()
    shared: Sequence[Shared] = ()
    pieces: Sequence[Piece] = ()
    """The messages that it came as, by whose ids it may be deleted or edited."""
    is_local: bool = False
    """The person is at this machine, and so may name its files."""
    refusal: str | None = None
    """Set when the person may not spend model calls."""


@dataclass(frozen=True, kw_only=True)
class Request:
    event_id: str
    text: str
    user: str
    scope: Scope
    server: str | None
    at: datetime
    zone: tzinfo | None
    """Known only when the turn gave its own time."""
    media: Sequence[str]
    origin: Origin
    deep: bool = False

    @property
    def payer(self) -> Payer:
        return Payer(self.user, self.server, self.at)

    @property
    def is_check_in(self) -> bool:
        """The persona is writing first."""
        return any(each.kind == "check_in" for each in self.origin.shared)


def read_turn(turn: Turn, origin: Origin, now: datetime) -> Request:
    """Raises Refused."""
    _check_types(turn)
    text = turn.text or ""
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise Refused("input.too_long", length=f"{len(text):,}", limit=f"{MAX_MESSAGE_CHARACTERS:,}")
    text = storable(text)
    media = [source for source in (turn.image, turn.audio, *origin.attachments) if source]
    if _INVISIBLE.fullmatch(text) and not media and not origin.shared:
        raise Refused("input.empty")
    place, at = _place(turn.place), _time(turn.at)
    return Request(
        event_id=turn.event_id,
        text=text,
        user=turn.user,
        scope=Scope.of(place, turn.user),
        server=origin.server or Scope.of(place, turn.user).server,
        at=at or now,
        zone=at.tzinfo if at else None,
        media=media,
        origin=origin,
        deep=turn.deep,
    )


def _check_types(turn: Turn) -> None:
    for name in ("text", "image", "audio"):
        if not isinstance(getattr(turn, name), str | None):
            raise Refused("input.not_text", field=name)
    for name in ("user", "place", "event_id"):
        value = getattr(turn, name)
        if not isinstance(value, str) or not 0 < len(value.strip()) <= len(value) <= MAX_NAME_CHARACTERS:
            raise Refused("input.bad_name", field=name, limit=MAX_NAME_CHARACTERS)
        if UNSTORABLE.search(value):
            raise Refused("input.not_text", field=name)
    if not isinstance(turn.deep, bool):
        raise Refused("input.not_boolean", field="deep")


def _place(place: str) -> str:
    if place.lower() == DM:
        return DM
    if not re.fullmatch(r"[^/]+/[^/]+", place):
        raise Refused("input.bad_place")
    return place


def _time(at: object) -> datetime | None:
    if at is None:
        return None
    if (moment := read_time(at)) is None or moment.utcoffset() is None:
        raise Refused("input.bad_time")
    return moment
