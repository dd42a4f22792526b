"""Passes on deletions and edits. Those of messages that she is not known to keep wait for a post that goes anyway."""

import logging
import math
from collections.abc import Callable

from dinah.core.clock import Clock
from dinah.transports.discord.message_text import Payload
from dinah.transports.discord.relay.message_parser import MessageContext, read_edit
from dinah.transports.discord.relayed import MAX_REVISED, PLACEHOLDER, RelayedMessage, Revised, Sent, Triggers, nonce_of

log = logging.getLogger(__name__)

_REMEMBERED = 50_000
_MAX_WAITING = 20_000
_CHANNELS_A_HEARTBEAT = 50
_EARLY_HEARTBEAT_GAP = 30


class RevisionForwarder:
    def __init__(self, clock: Clock, send: Callable[[Revised], None], beat_soon: Callable[[], None]) -> None:
        self._clock = clock
        self._send = send
        self._beat_soon = beat_soon
        self._hers: dict[str, str | None] = {}  # with who wrote to her
        self._nonces: dict[str, str] = {}  # Discord gives one only as its message is made
        self._first_seen = math.inf
        self._waiting: list[Revised] = []
        self._hurried_at = -math.inf

    def saw(self, message: Payload, around: MessageContext) -> None:
        self._first_seen = min(self._first_seen, int(message["id"]))
        if message["author"]["id"] == around.bot_id:
            self._remember(message["id"], None)
            if nonce := message.get("nonce"):
                self._nonces[message["id"]] = str(nonce)

    def forwarding(self, message: RelayedMessage) -> RelayedMessage:
        """The message, with what has changed in its channel, which must not be in its prompt."""
        self._remember(message.id, message.user)
        if message.replied_to and message.replied_to.id:
            self._remember(message.replied_to.id, None if message.server else message.user)
        return message.model_copy(update={"revised": self._take(lambda each: each.channel == message.channel, 1)})

    def deleted(self, event: Payload) -> None:
        self._pass_on(event, list(map(str, event.get("ids") or [event["id"]])), [])

    def edited(self, message: Payload, around: MessageContext, triggers: Triggers) -> None:
        """The new words leave the relay only if the message is for her. Otherwise it counts as deleted."""
        if not message.get("edited_timestamp"):
            return  # a link's preview, or a pin
        if message["author"]["id"] == around.bot_id:
            event_id, _, post = self._nonces.get(message["id"], "").rpartition("-")
            if post == PLACEHOLDER:  # it now holds the start of the answer
                self._nonces[message["id"]] = nonce_of(event_id, 0)
            return
        sent = read_edit(message, around, triggers, was_for_her=bool(self._hers.get(message["id"])))
        self._pass_on(message, [] if sent else [message["id"]], [sent] if sent else [])

    def for_heartbeat(self) -> list[Revised]:
        taken = self._take(lambda _: True, _CHANNELS_A_HEARTBEAT)
        if self._waiting:
            self._beat_soon()
        return taken

    def not_taken(self, revised: list[Revised]) -> None:
        self._waiting[:0] = revised

    def flush(self) -> None:
        for each in self._take(lambda _: True, len(self._waiting)):
            self._send(each)

    def _pass_on(self, event: Payload, deleted: list[str], edited: list[Sent]) -> None:
        ids = [*deleted, *(each.id for each in edited)]
        revised = Revised(
            server=event.get("guild_id"),
            channel=event["channel_id"],
            user=next(filter(None, map(self._hers.get, ids)), None),
            deleted=deleted,
            edited=edited,
            at=self._clock.now().timestamp(),
            is_hers=bool(edited) or not event.get("guild_id") or any(each in self._hers for each in ids),
            nonces={self._nonces[each]: each for each in deleted if each in self._nonces},
        )
        if revised.is_hers:
            self._send(revised)
            return
        self._wait(revised)
        now = self._clock.monotonic()
        # From before this relay started, so it may well be hers.
        if min(map(int, ids)) < self._first_seen and now - self._hurried_at >= _EARLY_HEARTBEAT_GAP:
            self._hurried_at = now
            self._beat_soon()

    def _wait(self, revised: Revised) -> None:
        if sum(len(each.deleted) for each in self._waiting) >= _MAX_WAITING:
            log.error("deletions dropped: too many are waiting for /events", extra={"channel": revised.channel})
            return
        for each in self._waiting:
            if each.channel == revised.channel and len(each.deleted) + len(revised.deleted) <= MAX_REVISED:
                each.deleted += revised.deleted
                return
        self._waiting.append(revised)

    def _take(self, wanted: Callable[[Revised], bool], most: int) -> list[Revised]:
        taken = [each for each in self._waiting if wanted(each)][:most]
        self._waiting = [each for each in self._waiting if each not in taken]
        return taken

    def _remember(self, message_id: str, user: str | None) -> None:
        self._hers[message_id] = user or self._hers.get(message_id)
        if len(self._hers) > _REMEMBERED:
            del self._hers[oldest := next(iter(self._hers))]
            self._nonces.pop(oldest, None)
