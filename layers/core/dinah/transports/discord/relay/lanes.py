"""Posts each channel's messages in order. No channel waits for another."""

import asyncio
import logging
from collections import deque

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import loggable
from dinah.transports.discord.relay.poster import Poster, PostFailed
from dinah.transports.discord.relayed import RelayedMessage, Revised

log = logging.getLogger(__name__)

Event = RelayedMessage | Revised

_RETRY_SECONDS = 300
_REVISED_RETRY_SECONDS = 24 * 3600  # a late deletion is still wanted
_MAX_WAITING_IN_A_CHANNEL, _MAX_WAITING = 100, 1000


class Lanes:
    def __init__(self, poster: Poster, clock: Clock) -> None:
        self._poster = poster
        self._clock = clock
        self._lanes: dict[str, deque[tuple[Event, Deadline]]] = {}
        self.tasks: set[asyncio.Task[None]] = set()

    def send(self, message: Event) -> None:
        lane = self._lanes.get(message.channel, deque())
        is_revision = isinstance(message, Revised)
        is_full = len(lane) >= _MAX_WAITING_IN_A_CHANNEL and not is_revision
        if is_full or sum(map(len, self._lanes.values())) >= _MAX_WAITING:
            log.error("message dropped: too many are waiting for /events", extra=_named(message))
            return
        lane.append((message, Deadline.after(_REVISED_RETRY_SECONDS if is_revision else _RETRY_SECONDS, self._clock)))
        if message.channel not in self._lanes:
            self._lanes[message.channel] = lane
            task = asyncio.create_task(self._empty(message.channel))
            self.tasks.add(task)
            task.add_done_callback(self.tasks.discard)

    async def _empty(self, channel: str) -> None:
        lane = self._lanes[channel]
        try:
            while lane:
                await self._post(*lane[0])
                lane.popleft()
        finally:
            del self._lanes[channel]
            if lane:
                log.error("stopped with messages unsent", extra={"count": len(lane), "channel": channel})

    async def _post(self, message: Event, deadline: Deadline) -> None:
        try:
            await self._poster.to_events(message, deadline)
        except PostFailed as error:
            log.error("message dropped", extra=loggable(error) | _named(message))
            for revised in message.revised if isinstance(message, RelayedMessage) else ():
                self.send(revised)
        else:
            log.info("relayed", extra=_named(message))


def _named(event: Event) -> dict[str, str]:
    if isinstance(event, Revised):
        return {"channel": event.channel, "reason": event.type}
    return {"event_id": event.id, "reason": event.reason}
