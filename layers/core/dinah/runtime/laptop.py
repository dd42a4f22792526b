"""Wires `dinah serve`: the same app, worker, relay and schedule as on AWS, in one process."""

import asyncio
import logging
import signal
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import uvicorn
from filelock import FileLock, Timeout

from dinah.discord.application import Application
from dinah.discord.asgi import JsonApp
from dinah.discord.events import Events
from dinah.discord.intake import Intake
from dinah.discord.rest import Rest
from dinah.discord.webhook import create_app
from dinah.discord.worker import Worker
from dinah.domain.errors import SettingsError
from dinah.domain.settings import Settings
from dinah.runtime.job_runner import JobRunner
from dinah.runtime.local import open_services, turn_seconds
from dinah.runtime.local_queue import LocalQueue
from dinah.runtime.schedule import Schedule, start_rounds

log = logging.getLogger(__name__)

HOST = "127.0.0.1"
_REQUESTS_AT_ONCE = 128


class Laptop:
    """Wrong settings stop it here, before it accepts anything."""

    def __init__(self, settings: Settings) -> None:
        self._schedule = Schedule()
        self.services = open_services(settings, start_task=self._schedule.ask_for)
        self.rest = Rest(settings.discord_api, settings.discord_token, self.services.clock)
        self.application = Application(settings, self.rest)
        self._public_key, _owners = self.application.public_key, self.application.owners
        for persona in self.services.casting.hosted():
            self.services.skills.toolkit(persona.file.skills)

    def serve(self, port: int, *, gateway: bool, on_ready: Callable[[str], None]) -> None:
        """Runs until interrupted."""
        services, settings, clock = self.services, self.services.settings, self.services.clock
        with ExitStack() as stack:
            queue = LocalQueue(settings.home / "queue.db", clock)
            stack.callback(_sole_sender(settings).release)
            listener = stack.enter_context(_listen(port))
            if warning := services.culture.start():
                log.warning(warning)
            services.models()
            services.memory.archive.prepare()

            runner = JobRunner(
                queue, Worker(services, self.rest, self.application, queue, queue), clock, turn_seconds(settings)
            )
            events = Events(services, self.rest, self.application, queue)
            app = create_app(self._public_key, Intake(queue, services.messages), clock, events)
            address = f"http://{HOST}:{listener.getsockname()[1]}"
            on_ready(address)
            runner.start()
            stack.callback(services.tracer.flush)
            stack.callback(runner.stop)
            self._schedule.start(services.bench)
            start_rounds(queue)
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it too unwinds this stack
            with suppress(KeyboardInterrupt):
                asyncio.run(self._run(app, listener, f"{address}/events" if gateway else None))

    async def _run(self, app: JsonApp, listener: socket.socket, events_url: str | None) -> None:
        # The default has a few threads, which mentions waiting on a slow Discord would keep from slash commands.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_REQUESTS_AT_ONCE))
        config = uvicorn.Config(app, lifespan="off", ws="none", interface="asgi3", log_config=None, access_log=False)
        server = _Server(config)
        if events_url:
            from dinah.discord.relay.running import run_relay  # discord.py is slow to import

            server.relay = asyncio.create_task(run_relay(self.services.settings, events_url, self.services.clock))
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
