"""Wires `dinah serve`: the same app, worker, relay and schedule as on AWS, in one process."""

import asyncio
import gc
import logging
import signal
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from random import Random

import uvicorn
from filelock import FileLock, Timeout

from dinah.core.clock import Clock
from dinah.core.errors import SettingsError
from dinah.core.jobs import Job, JobKind
from dinah.core.settings import Settings
from dinah.jobs.local_queue import LocalQueue
from dinah.jobs.runner import JobRunner
from dinah.jobs.scheduler import HOUR_SECONDS
from dinah.runtime import features
from dinah.runtime.discord_bot import DiscordBot
from dinah.runtime.loading import loading_for_good
from dinah.runtime.local import turn_seconds
from dinah.storage.factory import open_store
from dinah.transports.discord.asgi import JsonApp
from dinah.transports.discord.webhook import create_app
from dinah.turn.model_trial import rehearse

log = logging.getLogger(__name__)

HOST = "127.0.0.1"
_REQUESTS_AT_ONCE = 128
_OPEN_FILES = 4096
_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # at Python's 700, each turn of a crowd walks through what the others hold


class Laptop:
    """Wrong settings stop it here, before it accepts anything."""

    def __init__(self, settings: Settings) -> None:
        clock = Clock()
        store = open_store(features.checked(settings), clock)
        self._queue = LocalQueue(settings.home / "queue.db", clock)
        self.bot = DiscordBot(settings, store, clock, Random(), self._queue, self._queue)
        self._public_key, _owners = self.bot.application.public_key, self.bot.application.owners
        for persona in self.bot.selector.hosted():
            self.bot.services.skills.check(persona.file.skills)

    def serve(self, port: int, *, gateway: bool, on_ready: Callable[[str], None]) -> None:
        """Runs until interrupted."""
        bot, queue, settings = self.bot, self._queue, self.bot.settings
        with ExitStack() as stack:
            stack.callback(_sole_sender(settings).release)
            listener = stack.enter_context(_listen(port))
            for warning in bot.start_features():
                log.warning(warning)
            calls_at_once = partial(bot.caller.calls_at_once, bot.models().reply[0])
            bot.memory.archive.prepare()
            with loading_for_good():  # now, and not while the first messages wait
                bot.memory.archive.models.prepare_languages()
                rehearse(bot.services)
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
            _allow_connections()
            runner = JobRunner(
                queue, bot.worker, bot.catalogue, bot.clock, turn_seconds(settings), calls_at_once=calls_at_once
            )
            app = create_app(self._public_key, bot.intake(queue), bot.clock, bot.events(queue))
            address = f"http://{HOST}:{listener.getsockname()[1]}"
            on_ready(address)
            runner.start()
            stack.callback(bot.tracer.flush)
            stack.callback(runner.stop)
            stack.callback(bot.scheduler.stop)
            bot.scheduler.repeat(lambda: [Job.new(JobKind.HOURLY)], HOUR_SECONDS)
            # With its kind as its id, no second one waits behind a run that takes longer than the interval.
            long_jobs = [Job(each.kind, each.kind, each.kind, {}) for each in bot.catalogue.job_types if each.is_long]
            bot.scheduler.repeat(lambda: long_jobs, settings.refresh_minutes * 60)
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it too unwinds this stack
            with suppress(KeyboardInterrupt):
                asyncio.run(self._run(app, listener, f"{address}/events" if gateway else None))

    async def _run(self, app: JsonApp, listener: socket.socket, events_url: str | None) -> None:
        # The default has a few threads, which mentions waiting on a slow Discord would keep from slash commands.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_REQUESTS_AT_ONCE))
        config = uvicorn.Config(app, lifespan="off", ws="none", interface="asgi3", log_config=None, access_log=False)
        server = _Server(config)
        if events_url:
            from dinah.transports.discord.relay.main import run_relay  # discord.py is slow to import

            server.relay = asyncio.create_task(run_relay(self.bot.settings, events_url, self.bot.clock))
            server.relay.add_done_callback(lambda _: setattr(server, "should_exit", True))
        await server.serve([listener])
        if server.relay and not server.relay.cancelled():
            server.relay.result()  # raises why Discord would not have the bot


class _Server(uvicorn.Server):
    relay: asyncio.Task[None] | None = None

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self.relay:  # first, since it posts its last messages to this server
            self.relay.cancel()
            await asyncio.wait([self.relay])
        await super().shutdown(sockets)


def _allow_connections() -> None:
    """A crowd holds several for each person, and macOS starts a program with room for 256."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < soft < _OPEN_FILES:
            resource.setrlimit(resource.RLIMIT_NOFILE, (_OPEN_FILES if hard < 0 else min(hard, _OPEN_FILES), hard))


def _sole_sender(settings: Settings) -> FileLock:
    lock = FileLock(settings.home / "serve.lock")
    try:
        lock.acquire(timeout=2)
    except Timeout:
        raise SettingsError(
            f"Another `dinah serve` is using {settings.home}. Stop it, or set another DINAH_HOME."
        ) from None
    return lock


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise SettingsError(f"Port {port} cannot be used ({error.strerror}). Choose another with --port.") from None
