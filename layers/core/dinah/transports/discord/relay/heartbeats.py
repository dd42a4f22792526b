"""Tells `/events` that the relay is connected, and learns the trigger words from its answer."""

import asyncio
import logging
import math
from collections.abc import Callable

from pydantic import ValidationError

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import loggable
from dinah.transports.discord.relay.backoff import TICK_SECONDS, doubling
from dinah.transports.discord.relay.poster import Poster, PostFailed
from dinah.transports.discord.relay.revisions import RevisionForwarder
from dinah.transports.discord.relayed import HEARTBEAT_SECONDS, Heartbeat, Triggers

log = logging.getLogger(__name__)

_SOON_SECONDS = 2  # time for the worker to carry out a /persona
_FIRST_RETRY_SECONDS = 0.5


class Heartbeats:
    def __init__(
        self,
        poster: Poster,
        clock: Clock,
        status: Callable[[], Heartbeat | None],
        learn: Callable[[Triggers], None],
        reviser: RevisionForwarder,
    ) -> None:
        self._poster = poster
        self._clock = clock
        self._status = status
        self._learn = learn
        self._reviser = reviser
        self._due = -math.inf
        self._last_asked_for = -math.inf

    def send_now(self) -> None:
        self._due = -math.inf

    def send_soon(self) -> None:
        self._last_asked_for = self._clock.monotonic() + _SOON_SECONDS
        self._due = min(self._due, self._last_asked_for)

    async def run(self) -> None:
        retries = doubling(_FIRST_RETRY_SECONDS, HEARTBEAT_SECONDS)
        while True:
            await asyncio.sleep(TICK_SECONDS)
            now = self._clock.monotonic()
            if now < self._due or not (heartbeat := self._status()):
                continue
            self._due = self._last_asked_for if self._last_asked_for > now else now + HEARTBEAT_SECONDS
            revised = self._reviser.for_heartbeat()
            try:
                self._learn(await self._exchange(heartbeat.model_copy(update={"revised": revised})))
                revised = []
                retries = doubling(_FIRST_RETRY_SECONDS, HEARTBEAT_SECONDS)
            except PostFailed as error:
                log.warning("heartbeat not taken", extra=loggable(error))
                self._due = min(self._due, self._clock.monotonic() + next(retries))
            finally:
                self._reviser.not_taken(revised)

    async def _exchange(self, heartbeat: Heartbeat) -> Triggers:
        # One try: by the next, the gateway may be gone.
        answer = await self._poster.to_events(heartbeat, Deadline.after(0, self._clock))
        try:
            return Triggers.model_validate_json(answer)
        except ValidationError:
            raise PostFailed("/events did not answer with trigger words. Check DINAH_EVENTS_URL.") from None
