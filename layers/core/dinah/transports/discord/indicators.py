"""Shows that a reply is being written: "typing" in a channel, and a deep turn's progress in its placeholder.

Each has a thread of its own, so that a slow Discord takes no time from the turn.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue

from dinah.core.errors import loggable
from dinah.core.transport import ShowProgress
from dinah.transports.discord.intake import NO_PINGS, PROGRESS_MARK
from dinah.transports.discord.rest import UNKNOWN_WEBHOOK, DiscordClient, DiscordError
from dinah.transports.discord.targets import Target

log = logging.getLogger(__name__)

RENEW_SECONDS = 8.0  # Discord shows "typing" for 10
SECONDS_BETWEEN_EDITS = 2.0


@contextmanager
def typing_in(target: Target, client: DiscordClient) -> Iterator[None]:
    done = threading.Event()

    def renew() -> None:
        target.show_typing(client)
        while not done.wait(RENEW_SECONDS):
            target.show_typing(client)

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join(1)  # a late one would show typing after the reply


@contextmanager
def progress_in(target: Target, client: DiscordClient) -> Iterator[ShowProgress]:
    reports: SimpleQueue[str | None] = SimpleQueue()
    done = threading.Event()

    def show() -> None:
        while text := _latest(reports):
            try:
                client.request(
                    "PATCH", target.path_of("@original"), {"content": PROGRESS_MARK + text} | NO_PINGS, retry=False
                )
            except DiscordError as error:
                log.info("progress not shown", extra=loggable(error))
                if error.code != UNKNOWN_WEBHOOK:  # else it outran the acknowledgement
                    return
            done.wait(SECONDS_BETWEEN_EDITS)

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield reports.put
    finally:
        reports.put(None)
        done.set()
        thread.join()  # an edit still on its way would overwrite the answer


def _latest(reports: SimpleQueue[str | None]) -> str | None:
    latest = reports.get()
    while latest and not reports.empty():
        latest = reports.get()
    return latest
