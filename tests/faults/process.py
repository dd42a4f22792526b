"""One warm function: the real worker and `/events`, with faults at the edges where they meet the outside."""

import itertools
import json
import re
import sys
import threading
from pathlib import Path
from random import Random

import httpx2
from botocore.exceptions import ReadTimeoutError

from dinah.core.errors import Conflict, QueueError, StoreError
from dinah.core.store import Put
from dinah.runtime.discord_bot import DiscordBot
from dinah.storage.dynamodb import DynamoDbStore
from dinah.storage.factory import open_store
from dinah.storage.sqlite import SqliteStore
from tests.faults.chaos import Crash
from tests.faults.world import ProcessClock

_calls = itertools.count()
_PLUMBING = ("storage", "faults", "tenacity")


class Process:
    def __init__(self, settings, world, chaos, seed):
        self.world, self.chaos = world, chaos
        self.clock = ProcessClock(world)
        self.thread = threading.current_thread()
        self.is_dead = False
        self.begin(None)
        self._store = open_store(settings, self.clock)
        if isinstance(self._store, SqliteStore):  # processes die here, and the machine does not
            self._store._file._connection.execute("PRAGMA synchronous = OFF")
        queue = FaultyQueue(self)
        self.engine = DiscordBot(settings, FaultyStore(self._store, self), self.clock, Random(seed), queue, queue)
        self._watch_the_meter(self.engine.caller._meter)
        self._client = self.engine.client
        self._client._http._transport = FaultyNetwork(self._client._http._transport, self)
        self.worker, self.events, self.intake = self.engine.worker, self.engine.events(queue), self.engine.intake(queue)

    def begin(self, event_id, *, delay=1):
        self.event_id, self.delay = event_id, delay
        self.call = None  # the model call that is being metered
        self.holds_answer = False
        self.follow_up = None

    def fail(self, error):
        """Notes what a failed try was in the middle of."""
        self.lose_follow_up()
        with self.chaos.lock:
            if self.holds_answer:
                self.chaos.cut_off[self.event_id].append(type(error))

    def lose_follow_up(self):
        """Discord has it, and the worker will never record that."""
        with self.chaos.lock:
            if self.follow_up:
                self.chaos.unrecorded[self.follow_up] += 1
            self.follow_up = None

    def passing(self, point):
        """A dead process does nothing more, whatever its `finally` blocks say."""
        self.is_dead = self.is_dead or self.chaos.crashes_at(point, self.event_id)
        if self.is_dead:
            raise Crash(point)

    def fault(self, area, action, *, has_effect=True):
        fault = self.chaos.fault(area, (self.event_id, action)) or ""
        if not fault or ("took effect" in fault and not has_effect):
            return ""
        self.chaos.note(fault)
        return fault

    def close(self):
        self._client.close()
        self._store.close()

    def _watch_the_meter(self, meter):
        record = meter.record

        def watched(purpose, model, usage, seconds, failure):
            self.call = None if failure else next(_calls)
            self.holds_answer |= purpose == "reply" and not failure
            record(purpose, model, usage, seconds, failure)
            self.call = None

        meter.record = watched


class FaultyStore:
    def __init__(self, store, process):
        self._store, self._process = store, process

    def __getattr__(self, name):
        def read(*arguments, **options):
            if self._process.is_dead:
                raise Crash(name)
            if self._process.fault("store", name, has_effect=False):
                raise StoreError("throttled")
            return getattr(self._store, name)(*arguments, **options)

        return read

    def add(self, name, amounts):
        kind = "server" if name.count("#") > 1 else "day"
        self._change(f"{_caller()} ({kind})", lambda: self._store.add(name, amounts), [name])

    def write(self, *changes):
        caller, partitions = _caller(), [each.record.partition for each in changes if isinstance(each, Put)]
        if caller == "spending.change_person":
            caller += " (tokens)" if self._process.call is not None else " (rate)"
        try:
            self._change(caller, lambda: self._store.write(*changes), partitions)
        except Conflict:
            with self._process.chaos.lock:
                self._process.chaos.lost_races += caller == "commit.commit"
            raise

    def _change(self, caller, change, partitions):
        process = self._process
        process.passing(("write", caller, "before"))
        fault = process.fault("store", caller)
        if fault and "took effect" not in fault:
            raise StoreError("throttled")
        if fault and isinstance(self._store, DynamoDbStore):
            self._lose_an_answer(change, lambda: self._took_effect(partitions))
        else:
            change()
            self._took_effect(partitions)
            if fault:
                raise StoreError("no answer")
        process.passing(("write", caller, "after"))

    def _lose_an_answer(self, change, took_effect):
        """Under boto3, which then tries again by itself."""
        session = self._store._client._endpoint.http_session

        def send_and_time_out(request):
            del session.send
            if session.send(request).status_code == 200:
                took_effect()
            raise ReadTimeoutError(endpoint_url=request.url)

        session.send = send_and_time_out
        change()
        took_effect()

    def _took_effect(self, partitions):
        process = self._process
        if any(each.startswith("event#") for each in partitions):
            process.follow_up, process.holds_answer = None, False
        if process.call is not None:
            with process.chaos.lock:
                process.chaos.entered[partitions[0]].add(process.call)


class FaultyQueue:
    def __init__(self, process):
        self._process = process

    def put(self, job):
        self._send(f"{job.kind} job", lambda: self._process.world.put(job, self._process.delay))

    def start(self, event_id, lane, delays):
        self._send("timer", lambda: self._process.world.start(event_id, lane, delays))

    def _send(self, what, send):
        self._process.passing(("queue", what, "before"))
        fault = self._process.fault("queue", what)
        if not fault or "took effect" in fault:
            send()
        if fault:
            raise QueueError(fault)
        self._process.passing(("queue", what, "after"))


class FaultyNetwork(httpx2.BaseTransport):
    """Between the REST client and the fake Discord."""

    def __init__(self, transport, process):
        self._transport, self._process = transport, process

    def handle_request(self, request):
        process, route = self._process, _route(request)
        if threading.current_thread() is not process.thread:  # it only shows "typing"
            return httpx2.Response(204)
        sends = request.method != "GET"
        if sends:
            process.passing(("send", route, "before"))
        fault = process.fault("discord", route, has_effect=sends)
        if not fault or "took effect" in fault:
            response = self._transport.handle_request(request)
            response.read()
            if route == "POST /webhooks" and response.is_success:
                process.follow_up = json.loads(request.content)["content"]
        if fault:
            if route == "POST /webhooks" and "took effect" in fault:
                process.lose_follow_up()  # now, since a job's last try swallows this error and goes on
            return _failing(fault)
        if sends:
            process.passing(("send", route, "after"))
        return response

    def close(self):
        self._transport.close()


def _failing(fault):
    if "timeout" in fault:
        raise httpx2.ReadTimeout(fault)
    if "429" in fault:
        return httpx2.Response(429, json={"retry_after": 30 if "long" in fault else 0.4, "global": False})
    return httpx2.Response(502, text="<html>")


def _route(request):
    path = re.sub(r"/api/v10|/token-\d+|/\d+", "", request.url.path)
    nonce = re.search(rb'"nonce": ?"[^"]*-(\w+)"', request.read())
    return f"{request.method} {path}" + (f" ({nonce[1].decode()})" if nonce else "")


def _caller():
    """The nearest public function of the product, so that a write added to it becomes a crash point unasked."""
    frame = sys._getframe()
    while True:
        path, name = Path(frame.f_code.co_filename), frame.f_code.co_name
        if (
            path.parent.name not in _PLUMBING
            and path.stem not in ("store", "records", "conflicts")
            and not name.startswith(("_", "<"))
            and name not in ("retrying", "attempt")
        ):
            return f"{path.stem}.{name}"
        frame = frame.f_back
