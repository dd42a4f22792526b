"""Discord as a Transport."""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from dinah.core.clock import Clock
from dinah.core.errors import SettingsError, loggable
from dinah.core.incoming import Incoming
from dinah.core.jobs import Lane
from dinah.core.messages import Messages
from dinah.core.outgoing import Address, Outgoing
from dinah.core.store import Store
from dinah.core.transport import ChannelMessage, Post, ShowProgress, Transport, Upload, no_progress
from dinah.core.turns import DM
from dinah.transports.discord.application import Application
from dinah.transports.discord.delivery import Delivery, posts_for, send_unrecorded
from dinah.transports.discord.following import ChannelReader
from dinah.transports.discord.indicators import progress_in, typing_in
from dinah.transports.discord.intake import NO_PINGS
from dinah.transports.discord.layout import body_of
from dinah.transports.discord.relay_status import last_heartbeat
from dinah.transports.discord.rest import DiscordClient, DiscordError, open_dm
from dinah.transports.discord.targets import UNKNOWN_MESSAGE, ChannelTarget, InteractionTarget, address_of, target_of

log = logging.getLogger(__name__)


class DiscordTransport(Transport):
    name = "discord"

    def __init__(
        self, client: DiscordClient, application: Application, store: Store, clock: Clock, messages: Messages
    ) -> None:
        self._client = client
        self._application = application
        self._store = store
        self._clock = clock
        self._messages = messages
        self._delivery = Delivery(client, messages, clock)
        self._reader = ChannelReader(client, application, clock)

    def lay_out(self, address: Address, outgoing: Outgoing) -> list[Post]:
        return posts_for(target_of(address), outgoing)

    def send(
        self,
        address: Address,
        outgoing: Outgoing,
        post: Post,
        files: Sequence[Upload] = (),
        committed_at: float | None = None,
    ) -> str | None:
        return self._delivery.send(target_of(address), outgoing, post, files, committed_at)

    def edit(self, address: Address, message_id: str, text: str) -> None:
        target = target_of(address)
        self._client.request("PATCH", target.path_of(message_id), body_of(Post(1, text, target.embeds)) | NO_PINGS)

    def delete(self, address: Address, message_id: str) -> None:
        try:
            self._client.request("DELETE", target_of(address).path_of(message_id))
        except DiscordError as error:
            if error.code != UNKNOWN_MESSAGE:
                raise

    def open_dm(self, user: str, event_id: str, worth_seconds: float = 3600) -> Address:
        channel, expires_at = open_dm(self._client, user), self._clock.now().timestamp() + worth_seconds
        return address_of(ChannelTarget(channel, event_id, False, None, expires_at), Lane.CHANNEL.of(channel))

    def open_place(self, user: str, place: str, event_id: str, worth_seconds: float = 3600) -> Address:
        if place == DM:
            return self.open_dm(user, event_id, worth_seconds)
        channel, expires_at = place.partition("/")[2], self._clock.now().timestamp() + worth_seconds
        target = ChannelTarget(channel, event_id, False, None, expires_at, pings=user)
        return address_of(target, Lane.CHANNEL.of(channel))

    def open_channel(self, place: str, event_id: str, worth_seconds: float, role: str | None) -> Address:
        channel, expires_at = place.partition("/")[2], self._clock.now().timestamp() + worth_seconds
        target = ChannelTarget(channel, event_id, False, None, expires_at, pings_role=role)
        return address_of(target, Lane.CHANNEL.of(channel))

    def conversation_address(self, incoming: Incoming) -> Address:
        """By the bot's token, since an interaction's reaches only its own messages."""
        if incoming.scope.is_private:
            return super().conversation_address(incoming)
        target = ChannelTarget(incoming.channel, incoming.event_id, False, None, self._clock.now().timestamp())
        return address_of(target, Lane.CHANNEL.of(incoming.channel))

    @property
    def owners(self) -> frozenset[str]:
        return self._application.owners

    def locale_of(self, address: Address) -> str | None:
        return target_of(address).locale

    def reaches(self, user: str) -> bool:
        return user.isdecimal()

    def roles_in(self, server: str, user: str) -> Collection[str] | None:
        """Asked afresh each time, so that access ends with the membership."""
        try:
            return list(self._client.request("GET", f"/guilds/{server}/members/{user}")["roles"])
        except SettingsError as error:
            log.warning("membership not checked", extra=loggable(error))
        except DiscordError as error:
            if error.retry_after is not None:
                raise
        return None

    def announce(self, call: Incoming, text: str) -> str | None:
        return self._reader.announce(call, text)

    def check_readable(self, call: Incoming, *, has_messages: bool) -> None:
        self._reader.check(call.channel, has_messages=has_messages)

    def recent_messages(self, incoming: Incoming, after: str, limit: int) -> list[ChannelMessage] | None:
        return self._reader.recent(incoming, after, limit)

    @contextmanager
    def answering(self, incoming: Incoming) -> Iterator[ShowProgress]:
        target = target_of(incoming.address) if incoming.address else None
        with ExitStack() as stack:
            if isinstance(target, ChannelTarget):
                stack.enter_context(typing_in(target, self._client))
            has_progress = incoming.deep and isinstance(target, InteractionTarget)
            yield stack.enter_context(progress_in(target, self._client)) if target and has_progress else no_progress

    def show_typing(self, address: Address) -> None:
        target_of(address).show_typing(self._client)

    def send_unrecorded(self, address: Address, outgoing: Outgoing, *, only_into_silence: bool = False) -> None:
        send_unrecorded(outgoing, target_of(address), self._client, only_into_silence=only_into_silence)

    def ping(self, incoming: Incoming, store_seconds: float) -> str:
        latencies = {
            "webhook": incoming.received_at - incoming.sent_at,
            "queue": incoming.at.timestamp() - incoming.received_at,
            "store": store_seconds,
            "discord": self._client.round_trip(),
        }
        shown = {name: _milliseconds(seconds) for name, seconds in latencies.items()}
        return f"{self._messages.text('status.ping', incoming.locale, **shown)}\n{self._relay(incoming, 'ping')}"

    def help(self, incoming: Incoming, name: str, commands: str) -> str:
        say, url = self._messages.under("status", incoming.locale), self._application.privacy_policy
        text = say("help", name=name, commands=commands, relay=self._relay(incoming, "help")).strip()
        return f"{text}\n{say('policy', url=url)}" if url else text

    def _relay(self, incoming: Incoming, command: str) -> str:
        say, heartbeat = self._messages.under("status", incoming.locale), last_heartbeat(self._store, self._clock)
        if heartbeat is None:
            return say("no_relay")
        line = say(f"relay_{command}", gateway=_milliseconds(heartbeat.round_trip))
        return line if heartbeat.reads_content else f"{line}\n{say('no_content')}"


def _milliseconds(seconds: float | None) -> str:
    return "?" if seconds is None else f"{max(seconds, 0) * 1000:,.0f}"
