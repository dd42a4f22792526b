"""Wires the relay as a process of its own: `dinah relay`, and the container's entry."""

import asyncio
import signal
import sys
from contextlib import suppress

from dinah.core.clock import Clock
from dinah.core.errors import SettingsError
from dinah.core.settings import Settings, local_values
from dinah.runtime.plain_logs import log_plainly
from dinah.transports.discord.relay.main import run_relay


def main() -> None:
    log_plainly()
    try:
        settings = Settings.parse(local_values())
        with suppress(KeyboardInterrupt):
            asyncio.run(_until_terminated(settings, events_address(settings)))
    except SettingsError as error:
        sys.exit(str(error))


def events_address(settings: Settings) -> str:
    if settings.events_url is None:
        raise SettingsError("DINAH_EVENTS_URL is missing. Set it to the stack's address, or to that of `dinah serve`.")
    return settings.events_url.removesuffix("/interactions").removesuffix("/events") + "/events"


async def _until_terminated(settings: Settings, events_url: str) -> None:
    relay = asyncio.create_task(run_relay(settings, events_url, Clock()))
    # Windows has no loop.add_signal_handler.
    before = signal.signal(signal.SIGTERM, lambda *_: relay.get_loop().call_soon_threadsafe(relay.cancel))
    try:
        with suppress(asyncio.CancelledError):
            await relay
    finally:
        signal.signal(signal.SIGTERM, before)


if __name__ == "__main__":
    main()
