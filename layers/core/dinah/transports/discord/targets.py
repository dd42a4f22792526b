"""Where posts go. An Address's details name one of these."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any
from urllib.parse import quote

from dinah.core.errors import SettingsError, loggable
from dinah.core.outgoing import Address
from dinah.core.transport import Upload
from dinah.transports.discord.intake import EPHEMERAL, NO_PINGS, PROGRESS_MARK
from dinah.transports.discord.interactions import Interaction, first_id_at
from dinah.transports.discord.relayed import PLACEHOLDER, RelayedMessage, nonce_of
from dinah.transports.discord.rest import DiscordClient, DiscordError, open_dm

log = logging.getLogger(__name__)

_TOKEN_SECONDS = 15 * 60
_WORTH_SENDING_SECONDS = 3600
_ERROR_WORTH_SECONDS = 22 * 3600  # more. After a day the outbox no longer knows whether they were answered
UNKNOWN_MESSAGE, _CANNOT_REPLY = 10008, 160002


@dataclass(frozen=True)
class InteractionTarget:
    """The placeholder of a deferred interaction, then follow-ups to it."""

    application_id: str
    token: str
    ephemeral: bool
    locale: str | None
    expires_at: float
    event_id: str
    channel: str
    user: str
    embeds = False

    @classmethod
    def of(cls, interaction: Interaction) -> "InteractionTarget":
        expires_at = interaction.received_at + _TOKEN_SECONDS
        token = (interaction.application_id, interaction.token, interaction.ephemeral, interaction.locale, expires_at)
        return cls(*token, interaction.id, interaction.channel, interaction.user)

    def send(self, client: DiscordClient, index: int, body: dict[str, Any], files: Sequence[Upload] = ()) -> Any:
        """Like every target's, it returns the message."""
        if index == 0:
            # A pressed button edits the message that it is on, whose old buttons must go.
            edit: dict[str, Any] = {"components": []} | body | NO_PINGS
            try:
                return client.request("PATCH", self.path_of("@original"), edit, files)
            except DiscordError as error:
                if error.code != UNKNOWN_MESSAGE:  # else someone deleted it
                    raise
        flags = {"flags": body.get("flags", 0) | EPHEMERAL["flags"]} if self.ephemeral else {}
        return client.request("POST", self._webhook, body | NO_PINGS | flags, files)

    def without_token(self) -> "list[ChannelTarget | DirectTarget]":
        """Where the bot's own token may still reach the person, the best first. What was private stays so."""
        here = ChannelTarget(self.channel, self.event_id, False, self.locale, self.expires_at + _ERROR_WORTH_SECONDS)
        return [*([] if self.ephemeral else [here]), DirectTarget(self.user, here)]

    def show_typing(self, client: DiscordClient) -> None:
        """Discord shows its own "thinking", and the bot may not even be in the channel."""

    def first_free_index(self, client: DiscordClient) -> int:
        """For when the store can't say: 1 if the placeholder already shows something other than progress."""
        content = client.request("GET", self.path_of("@original")).get("content")
        return int(bool(content and not content.startswith(PROGRESS_MARK)))

    def path_of(self, message_id: str) -> str:
        return f"{self._webhook}/messages/{message_id}"

    @property
    def _webhook(self) -> str:
        return f"/webhooks/{self.application_id}/{quote(self.token, safe='')}"


@dataclass(frozen=True)
class ChannelTarget:
    """Messages in a channel. With a placeholder they are embeds, and the first is edited into it."""

    channel: str
    event_id: str
    is_reply: bool
    locale: str | None
    expires_at: float
    placeholder: str | None = None
    unsure_since: float | None = None
    """A post may have gone since then, too long ago for its nonce to stop a second. It is not stored."""
    pings: str | None = None
    """The one person whom it is for, and may ping."""
    pings_role: str | None = None

    @classmethod
    def of(cls, message: RelayedMessage, now: float) -> "ChannelTarget":
        return cls(message.channel, message.id, bool(message.server), message.locale, now + _WORTH_SENDING_SECONDS)

    @property
    def embeds(self) -> bool:
        return self.placeholder is not None

    @property
    def mention(self) -> str:
        """What its first message opens with."""
        return f"<@{self.pings}> " if self.pings else f"<@&{self.pings_role}> " if self.pings_role else ""

    def for_an_error(self) -> "ChannelTarget":
        """When it is too late for a reply, they must still be told that none will come."""
        return replace(self, expires_at=self.expires_at + _ERROR_WORTH_SECONDS)

    def with_placeholder(self, client: DiscordClient, text: str) -> "ChannelTarget":
        """Without one if it can't be posted, as where the bot may not embed: the answer is then plain text."""
        try:
            posted = self._create(client, PLACEHOLDER, {"embeds": [{"description": text}]}, (), as_reply=self.is_reply)
        except DiscordError as error:
            log.warning("no placeholder", extra=loggable(error))
            return self
        return replace(self, placeholder=str(posted["id"]))

    def send(self, client: DiscordClient, index: int, body: dict[str, Any], files: Sequence[Upload] = ()) -> Any:
        if index == 0 and self.placeholder:
            try:
                return client.request("PATCH", self.path_of(self.placeholder), body | NO_PINGS, files)
            except DiscordError as error:
                if error.code != UNKNOWN_MESSAGE:  # else someone deleted it
                    raise
        return self._create(client, index, body, files, as_reply=self.is_reply and index == 0)

    def show_typing(self, client: DiscordClient) -> None:
        """It lasts 10 s, and is not worth a retry."""
        try:
            if not self.placeholder:
                client.request("POST", f"/channels/{self.channel}/typing", retry=False)
        except (DiscordError, SettingsError) as error:
            log.info("typing not shown", extra=loggable(error))

    def first_free_index(self, client: DiscordClient) -> int:
        """For when the store can't say. A part that has gone keeps its nonce, so only an edit could do harm."""
        if self.placeholder is None:
            return 0
        return int(bool(client.request("GET", self.path_of(self.placeholder)).get("edited_timestamp")))

    def _create(
        self, client: DiscordClient, post: int | str, body: dict[str, Any], files: Sequence[Upload], *, as_reply: bool
    ) -> Any:
        if earlier := self._posted_before(client, body):
            return earlier
        # With the nonce, Discord returns the earlier message instead of posting a second.
        body = body | NO_PINGS | {"nonce": nonce_of(self.event_id, post), "enforce_nonce": True}
        if self.pings:
            body["allowed_mentions"] = {"parse": [], "users": [self.pings]}
        elif self.pings_role:
            body["allowed_mentions"] = {"parse": [], "roles": [self.pings_role]}
        if as_reply:
            reference = {"message_reference": {"message_id": self.event_id, "fail_if_not_exists": False}}
            try:
                return client.request("POST", self._messages, body | reference, files)
            except DiscordError as error:
                if error.code != _CANNOT_REPLY:
                    raise
        return client.request("POST", self._messages, body, files)

    def _posted_before(self, client: DiscordClient, body: dict[str, Any]) -> Any:
        if self.unsure_since is None:
            return None
        try:
            since = client.request("GET", f"{self._messages}?after={first_id_at(self.unsure_since)}&limit=100")
        except DiscordError as error:
            if error.retry_after is not None:
                raise
            return None  # the bot may not read the channel's past
        return next((each for each in since if each["author"].get("bot") and _words(each) == _words(body)), None)

    def path_of(self, message_id: str) -> str:
        return f"{self._messages}/{message_id}"

    @property
    def _messages(self) -> str:
        return f"/channels/{self.channel}/messages"


@dataclass
class DirectTarget:
    """Someone's DMs, for what can't be said where they asked. It is never an address: it is found from one."""

    user: str
    asked_in: ChannelTarget
    embeds = False
    _channel: str | None = None

    @property
    def locale(self) -> str | None:
        return self.asked_in.locale

    @property
    def expires_at(self) -> float:
        return self.asked_in.expires_at

    def send(self, client: DiscordClient, index: int, body: dict[str, Any], files: Sequence[Upload] = ()) -> Any:
        self._channel = self._channel or open_dm(client, self.user)
        # Nonces of their own, since Discord matches them across channels.
        event_id = f"{self.asked_in.event_id}d"
        dm = replace(self.asked_in, channel=self._channel, event_id=event_id, is_reply=False, placeholder=None)
        return dm.send(client, index, body, files)


Target = InteractionTarget | ChannelTarget


def stored_form(target: Target) -> dict[str, Any]:
    stored = {name: value for name, value in asdict(target).items() if name != "unsure_since"}
    return {name: value for name, value in stored.items() if value or name not in ("pings", "pings_role")}


def address_of(target: Target, lane: str) -> Address:
    kind = "channel" if isinstance(target, ChannelTarget) else "interaction"
    return Address(lane, {"kind": kind} | stored_form(target))


def target_of(address: Address) -> Target:
    details = dict(address.details)
    return ChannelTarget(**details) if details.pop("kind") == "channel" else InteractionTarget(**details)


def _words(message: dict[str, Any]) -> str:
    """Discord trims them, and adds embeds of its own for links."""
    in_embeds = (embed.get("description", "") for embed in message.get("embeds") or [])
    return str(message.get("content") or next(in_embeds, "")).strip()
