"""Keeps a session with Discord's gateway open.

`discord.Client.connect` is not used: it identifies anew unasked, reconnects to a closing gateway without a pause,
and crashes if its first connection fails.
"""

import asyncio
import logging
import math
from contextlib import suppress

import aiohttp
import discord
from discord.gateway import DiscordWebSocket, ReconnectWebSocket
from pydantic import SecretStr
from yarl import URL

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import SettingsError, loggable
from dinah.transports.discord.relay.backoff import doubling, pause
from dinah.transports.discord.relay.client import TOKEN_REJECTED, Listener, RelayClient
from dinah.transports.discord.relay.identifies import IdentifyHistory
from dinah.transports.discord.relayed import Heartbeat

log = logging.getLogger(__name__)

_CONNECT_SECONDS, _CLOSE_SECONDS = 60, 2
_STEADY_SECONDS = 60  # a connection that lasted this long starts the pauses afresh
_RESUMABLE_SECONDS = 180
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 60.0

_END_SESSION, _KEEP_SESSION, _INTENT_REFUSED = 1000, 4000, 4014
_UPDATE = "Update Dinah and discord.py, and check DINAH_DISCORD_API."
_FATAL_CLOSES = {
    4004: TOKEN_REJECTED,
    4010: f"Discord's gateway refused the shard (close code 4010). {_UPDATE}",
    4011: "The bot is in too many servers for one connection (close code 4011). Leave some: the relay cannot shard.",
    4012: f"Discord's gateway refused the API version (close code 4012). {_UPDATE}",
    4013: f"Discord's gateway does not know the intents (close code 4013). {_UPDATE}",
    4014: "Discord refused even the ordinary intents (close code 4014). Check the bot in the developer portal.",
}
_WITHOUT_CONTENT = (
    "The bot may not read message content. Mentions and DMs work; trigger words, mentions of its role, and replies "
    "with the ping off or to a slash command's answer do not. To have them, switch on Message Content Intent under "
    "Bot in Discord's developer portal, and restart."
)


class Gateway:
    def __init__(self, api: str, token: SecretStr, history: IdentifyHistory, clock: Clock) -> None:
        self._api = api
        self._token = token
        self._history = history
        self._clock = clock
        self._client: RelayClient | None = None
        self._content_refused = False
        self._pauses = doubling(_FIRST_PAUSE, _LONGEST_PAUSE)

    def status(self) -> Heartbeat | None:
        """None unless events are arriving."""
        client = self._client
        if client is None or not client.is_connected:
            return None
        round_trip = client.latency if math.isfinite(client.latency) else None
        return Heartbeat(round_trip=round_trip, reads_content=client.intents.message_content)

    async def run(self, listener: Listener) -> None:
        """Until cancelled. Raises SettingsError where trying again cannot help."""
        while True:
            try:
                async with RelayClient(self._api, self._history, listener) as self._client:
                    await self._hold_session(self._client)
            except SettingsError:
                raise
            except Exception as error:
                log.warning("no session with Discord; trying again", extra=loggable(error))
            await pause(next(self._pauses), self._clock)

    async def _hold_session(self, client: RelayClient) -> None:
        """From one identify until the session cannot be resumed."""
        await client.sign_in(self._token)
        address = await self._wait_for_turn(client)
        if not self._content_refused and await client.may_read_content():
            client.ask_for_content()
        else:
            log.warning(_WITHOUT_CONTENT)
        try:
            await self._listen_and_resume(client, address)
        except discord.ConnectionClosed as closed:
            if closed.code == _INTENT_REFUSED and client.intents.message_content:
                self._content_refused = True
            elif closed.code in _FATAL_CLOSES:
                raise SettingsError(_FATAL_CLOSES[closed.code]) from None
            else:
                raise

    async def _wait_for_turn(self, client: RelayClient) -> URL:
        address, limit = await client.find_gateway()
        seconds = max(self._history.pause, limit.pause)
        while seconds:
            log.warning(
                "waiting %.0f s to connect: Discord resets the token of a bot that starts too many sessions",
                seconds,
                extra={"sessions_left": limit.remaining},
            )
            await pause(seconds, self._clock)
            address, limit = await client.find_gateway()  # another process may share the token
            seconds = limit.pause if limit.is_spent else 0.0
        return address

    async def _listen_and_resume(self, client: RelayClient, address: URL) -> None:
        resumable = Deadline.after(0, self._clock)
        while True:
            steady = Deadline.after(_STEADY_SECONDS, self._clock)
            may_resume = True
            try:
                await _listen(client, address)
            except ReconnectWebSocket as request:
                may_resume = request.resume
                log.info("the gateway closed the connection")
            except (OSError, aiohttp.ClientError) as error:
                log.warning("the gateway cannot be reached", extra={"error": type(error).__name__})
            except asyncio.CancelledError:
                await _hang_up(client, _END_SESSION)
                raise
            finally:
                was_connected = client.is_connected
                await _hang_up(client, _KEEP_SESSION)
            if was_connected:
                resumable = Deadline.after(_RESUMABLE_SECONDS, self._clock)
                if not steady.remaining:
                    self._pauses = doubling(_FIRST_PAUSE, _LONGEST_PAUSE)
            if not (may_resume and resumable.remaining):
                return
            await pause(next(self._pauses), self._clock)


async def _listen(client: RelayClient, address: URL) -> None:
    """Identifies, or resumes if the client has had a connection. Ends only by raising."""
    async with asyncio.timeout(_CONNECT_SECONDS):
        if last := client.ws:
            client.ws = await DiscordWebSocket.from_client(
                client, gateway=last.gateway, session=last.session_id, sequence=last.sequence, resume=True
            )
        else:
            client.ws = await DiscordWebSocket.from_client(client, gateway=address)
    while True:
        await client.ws.poll_event()


async def _hang_up(client: RelayClient, code: int) -> None:
    client.is_connected = False
    if client.ws:
        with suppress(TimeoutError):
            async with asyncio.timeout(_CLOSE_SECONDS):
                await client.ws.close(code)
