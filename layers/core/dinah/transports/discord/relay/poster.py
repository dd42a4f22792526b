"""HTTP posts, signed for `/events` and retried while that can help."""

import json
import logging
import random
from collections.abc import Awaitable, Callable

import aiohttp
from pydantic import BaseModel, SecretStr

from dinah import __version__
from dinah.core.clock import Clock, Deadline
from dinah.core.errors import DinahError
from dinah.transports.discord.relay.backoff import doubling, pause
from dinah.transports.discord.relayed import SIGNATURE_HEADER, TIMESTAMP_HEADER, sign

log = logging.getLogger(__name__)

_ATTEMPT_SECONDS = 35  # API Gateway itself gives up at 30
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 30.0
_CHECK_ADDRESS = "Check DINAH_EVENTS_URL."
_LIKELY_CAUSES = {
    401: "Either DISCORD_TOKEN differs between the relay and the webhook, or this machine's clock is minutes off.",
    403: _CHECK_ADDRESS,
    404: _CHECK_ADDRESS,
    405: _CHECK_ADDRESS,
}


class PostFailed(DinahError):
    def __init__(self, text: str, *, retry_after: float | None = None) -> None:
        super().__init__(text)
        self.retry_after = retry_after  # None: trying again cannot help


def open_http() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),  # a limit would queue interactions behind messages
        timeout=aiohttp.ClientTimeout(total=_ATTEMPT_SECONDS, sock_connect=10),
        headers={"User-Agent": f"DiscordBot (dinah, {__version__})", "Content-Type": "application/json"},
    )


class Poster:
    """Each post raises PostFailed if it has not gone through by its deadline. It is tried at least once."""

    def __init__(self, http: aiohttp.ClientSession, events_url: str, token: SecretStr, clock: Clock) -> None:
        self._http = http
        self._events_url = events_url
        self._token = token
        self._clock = clock

    async def to_events(self, event: BaseModel, deadline: Deadline) -> bytes:
        body = json.dumps(event.model_dump()).encode()  # pydantic's own JSON refuses half a surrogate pair
        return await self._retried(lambda: self._signed(body), deadline)

    async def to_discord(self, url: str, body: bytes, deadline: Deadline) -> None:
        await self._retried(lambda: self._once("Discord", url, body, {}, {}), deadline)

    async def _retried(self, attempt: Callable[[], Awaitable[bytes]], deadline: Deadline) -> bytes:
        pauses = doubling(_FIRST_PAUSE, _LONGEST_PAUSE)
        while True:
            try:
                return await attempt()
            except PostFailed as error:
                if error.retry_after is None:
                    raise
                seconds = max(error.retry_after, next(pauses) * random.uniform(0.75, 1))
                if seconds >= deadline.remaining:
                    raise
                log.info("trying a post again", extra={"cause": str(error)})
            await pause(seconds, self._clock)

    async def _signed(self, body: bytes) -> bytes:
        timestamp = str(int(self._clock.now().timestamp()))
        headers = {TIMESTAMP_HEADER: timestamp, SIGNATURE_HEADER: sign(self._token, timestamp.encode(), body)}
        return await self._once("/events", self._events_url, body, headers, _LIKELY_CAUSES)

    async def _once(self, who: str, url: str, body: bytes, headers: dict[str, str], causes: dict[int, str]) -> bytes:
        try:
            async with self._http.post(url, data=body, headers=headers, allow_redirects=False) as response:
                answer = await response.read()
        except (OSError, aiohttp.ClientError) as error:  # its text may quote the URL, and so an interaction's token
            raise PostFailed(f"{who} could not be reached ({type(error).__name__}).", retry_after=0) from None
        if response.status < 300:
            return answer
        text = f"{who} answered {response.status}. {causes.get(response.status, '')}".strip()
        if response.status != 429 and response.status < 500:
            raise PostFailed(text)
        asked = response.headers.get("Retry-After", "")
        raise PostFailed(text, retry_after=float(asked) if asked.isdecimal() else 0)
