"""What the relay and `POST /events` say to each other."""

import hashlib
import hmac
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, SecretStr

from dinah.core.limits import FRESH_SECONDS
from dinah.core.settings.values import DiscordId

SIGNATURE_HEADER, TIMESTAMP_HEADER = "x-dinah-signature", "x-dinah-timestamp"
HEARTBEAT_SECONDS = 60
MAX_REVISED = 500
PLACEHOLDER = "p"


class Sent(BaseModel):
    """One message's own words."""

    id: DiscordId
    text: str
    extras: int = 0
    """How many files, stickers, previews and forwarded messages it has."""


class Revised(BaseModel):
    """Messages of one channel that were deleted or edited. Answered with an empty object."""

    type: Literal["revised"] = "revised"
    server: DiscordId | None = None
    channel: DiscordId
    user: DiscordId | None = None
    """Whose DM it is, if the relay knows."""
    deleted: list[DiscordId] = Field(default=[], max_length=MAX_REVISED)
    edited: list[Sent] = Field(default=[], max_length=MAX_REVISED)
    at: float = 0
    is_hers: bool = False
    """The relay knows that one of them reached her, though it may not be stored yet."""
    nonces: dict[str, DiscordId] = Field(default={}, max_length=MAX_REVISED)
    """The deleted messages that she had posted, by their `nonce_of`."""


class Heartbeat(BaseModel):
    """Answered with Triggers."""

    type: Literal["heartbeat"] = "heartbeat"
    round_trip: float | None = None
    """To Discord's gateway, in seconds."""
    reads_content: bool = True
    revised: list[Revised] = []


class Triggers(BaseModel):
    """The words that name whoever answers in each place. The nearest place that is listed decides."""

    default: list[str] = []
    servers: dict[str, list[str]] = {}
    channels: dict[str, list[str]] = {}


class Quoted(BaseModel):
    id: DiscordId | None = None
    name: str
    text: str
    is_own: bool = False
    """The bot wrote it."""


class RelayedMessage(BaseModel):
    """A message meant for the bot, or several from a DM joined into one. Answered with an empty object."""

    type: Literal["message"] = "message"
    id: DiscordId
    reason: Literal["dm", "mention", "reply", "trigger"]
    user: DiscordId
    name: str
    server: DiscordId | None = None
    channel: DiscordId
    parent_channel: DiscordId | None = None
    """For a thread."""
    roles: list[DiscordId] = []
    locale: str | None = None
    """The server's: the gateway does not give a person's."""
    text: str = ""
    attachments: list[str] = []
    stickers: list[str] = []
    forwarded: str = ""
    embedded: str = ""
    """The words of its links' previews, or of its poll."""
    replied_to: Quoted | None = None
    joined: list[Sent] = []
    """The messages that it was joined from."""
    revised: list[Revised] = []
    """What changed in its channel before it."""

    @property
    def pieces(self) -> list[Sent]:
        extras = len(self.attachments) + len(self.stickers) + bool(self.forwarded) + bool(self.embedded)
        return self.joined or [Sent(id=self.id, text=self.text, extras=extras)]


class RelayedInteraction(BaseModel):
    """Discord sends these over the gateway when no interactions address is set. Answered with the first response."""

    type: Literal["interaction"] = "interaction"
    payload: dict[str, Any]


RelayEvent = Annotated[Heartbeat | RelayedMessage | Revised | RelayedInteraction, Field(discriminator="type")]


def nonce_of(event_id: str, post: int | str) -> str:
    """`post` is its index in the answer, or PLACEHOLDER."""
    return f"{event_id}-{post}"


def sign(token: SecretStr, timestamp: bytes, body: bytes) -> str:
    """Both ends hold the bot's token already, so a key derived from it needs no setting of its own."""
    key = hashlib.sha256(b"dinah relay " + token.get_secret_value().encode()).digest()
    return hmac.new(key, timestamp + b"." + body, "sha256").hexdigest()


def is_signed(token: SecretStr, signature: bytes, timestamp: bytes, body: bytes, now: float) -> bool:
    genuine = hmac.compare_digest(sign(token, timestamp, body).encode(), signature)
    return genuine and timestamp.isdigit() and abs(now - int(timestamp)) <= FRESH_SECONDS
