"""A stand-in for `/events`, and a relay on a thread of its own."""

import asyncio
import threading
import time

from pydantic import SecretStr, TypeAdapter

from dinah.transports.discord.relay.main import run_relay
from dinah.transports.discord.relayed import SIGNATURE_HEADER, TIMESTAMP_HEADER, RelayEvent, Triggers, is_signed
from tests.fakes.discord import TOKEN
from tests.fakes.server import FakeServer, Response

_EVENTS = TypeAdapter(RelayEvent)


def until(condition, each_time=lambda: None):
    give_up = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < give_up, "it never happened"
        each_time()
        time.sleep(0.01)


class FakeEvents(FakeServer):
    def __init__(self, clock):
        super().__init__()
        self.url = f"{self.origin}/events"
        self.token = TOKEN
        self.triggers = Triggers(default=["alisa"])
        self.interfere = lambda event: None
        """Returns a Response to give in place of taking the event."""
        self.tried = []
        self.taken = {"message": [], "heartbeat": [], "interaction": [], "revised": []}
        self.messages, self.heartbeats, self.interactions, self.revised = self.taken.values()
        self._clock = clock

    @property
    def texts(self):
        return [message.text for message in self.messages]

    def message(self, message_id):
        until(lambda: any(each.id == message_id for each in self.messages))
        return next(each for each in self.messages if each.id == message_id)

    def attempts(self, message_id):
        return sum(event.type == "message" and event.id == message_id for event in self.tried)

    def handle(self, request):
        if (request.method, request.path) != ("POST", "/events"):
            return Response(404)
        signature, timestamp = (request.headers[name].encode() for name in (SIGNATURE_HEADER, TIMESTAMP_HEADER))
        event = _EVENTS.validate_python(request.json())
        is_genuine = is_signed(SecretStr(self.token), signature, timestamp, request.body, self._clock.now().timestamp())
        self.tried.append(event)
        if not is_genuine:
            return Response(401)
        if response := self.interfere(event):
            return response
        answers = {"message": {}, "revised": {}, "heartbeat": self.triggers.model_dump(), "interaction": {"type": 5}}
        self.taken[event.type].append(event)
        return Response(body=answers[event.type])


class RunningRelay:
    def __init__(self, settings, events_url, clock):
        self.error = None
        self.tasks_left = None
        self._started = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._run(settings, events_url, clock)], daemon=True)
        self._thread.start()
        self._started.wait()

    async def _run(self, *arguments):
        self._task = asyncio.create_task(run_relay(*arguments))
        self._started.set()
        await asyncio.wait([self._task])
        self.error = None if self._task.cancelled() else self._task.exception()
        self.tasks_left = asyncio.all_tasks() - {asyncio.current_task()}

    def failure(self):
        until(lambda: not self._thread.is_alive())
        error, self.error = self.error, None
        return error

    def stop(self):
        if self._thread.is_alive():
            self._task.get_loop().call_soon_threadsafe(self._task.cancel)
        assert self.failure() is None
        assert not self.tasks_left
