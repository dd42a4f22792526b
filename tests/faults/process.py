"""One warm function: the real worker and `/events`, with faults at the edges where they meet the outside."""

import itertools
import re
import sys
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

import httpx2
from botocore.exceptions import ReadTimeoutError

from dinah.core.errors import Conflict, OutOfTime, QueueError, StoreError
from dinah.core.jobs import JobKind
from dinah.core.settings import Settings
from dinah.core.store import Put
from dinah.runtime.discord_bot import DiscordBot
from dinah.storage.dynamodb import DynamoDbStore
from dinah.transports.discord.intake import PROGRESS_MARK
from tests.faults.chaos import Chaos, Crash
from tests.faults.ledger import Ledger
from tests.faults.world import ProcessClock, World

RELEASE = "layer:1"
_losing = threading.local()
_calls = itertools.count()
_PLUMBING = ("storage", "faults", "tenacity")


@dataclass(frozen=True)
class Host:
    """What outlasts the processes of one worker."""

    settings: Settings
    store: object
    world: World
    chaos: Chaos
    ledger: Ledger


class Process:
    def __init__(self, host, seed):
        self.world, self.chaos, self.ledger = host.world, host.chaos, host.ledger
        self.clock = ProcessClock(host.world)
        self.is_dead = False
        self._metering = threading.local()  # a deep turn makes several calls at once
        self.begin(None)
        queue, store = FaultyQueue(self), FaultyStore(host.store, self)
        self.engine = DiscordBot(host.settings, store, self.clock, Random(seed), queue, queue, release=RELEASE)
        self._watch_the_meter(self.engine.caller._meter)
        for owner in (self.engine.memory.forgetter, self.engine.memory.reviser):
            self._slow_down(owner._eraser)
        self._client = self.engine.client
        self._client._http._transport = FaultyNetwork(self._client._http._transport, self)
        self.worker, self.events, self.intake = self.engine.worker, self.engine.events(queue), self.engine.intake(queue)

    @property
    def call(self):
        """The model call that this thread is metering."""
        return getattr(self._metering, "call", None)

    def begin(self, event_id, *, job=None, delay=1):
        self.event_id, self.job, self.delay = self.chaos.origins.get(event_id, event_id), job, delay
        self.is_doomed = bool(job) and self.chaos.origins.get(job.id, job.id) in self.chaos.doomed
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
        self.chaos.note(fault, self.event_id)
        return fault

    def close(self):
        self._client.close()

    def _slow_down(self, eraser):
        """As a long history would, which no run has the time to write."""
        carry_out = eraser.carry_out

        def slowed(*arguments):
            if self.event_id in self.chaos.slow_erasures:
                raise OutOfTime("More is left.")
            carry_out(*arguments)

        eraser.carry_out = slowed

    def _watch_the_meter(self, meter):
        record = meter.record

        def watched(purpose, model, usage, seconds, failure):
            self._metering.call = None if failure else next(_calls)
            record(purpose, model, usage, seconds, failure)
            self._metering.call = None

        meter.record = watched


class FaultyStore:
    def __init__(self, store, process):
        self._store, self._process = store, process

    def __getattr__(self, name):
        def read(*arguments, **options):
            self._process.is_dead |= self._process.is_doomed  # as by running out of memory
            if self._process.is_dead:
                raise Crash(name)
            if self._process.fault("store", name, has_effect=False):
                raise StoreError("throttled")
            return getattr(self._store, name)(*arguments, **options)

        return read

    def add(self, name, amounts):
        kind = "server" if name.count("#") > 1 else "day"
        self._change(f"{_caller()} ({kind})", lambda: self._store.add(name, amounts), [(name, None)])

    def write(self, *changes):
        caller, records = _caller(), [each.record for each in changes if isinstance(each, Put)]
        places = [(each.partition, each.key) for each in records]
        if caller == "spending.change_person":
            caller += " (tokens)" if self._process.call is not None else " (rate)"
        try:
            self._change(caller, lambda: self._store.write(*changes), places, changes)
        except Conflict:
            with self._process.chaos.lock:
                self._process.chaos.lost_races += caller == "commit.commit"
            raise

    def _change(self, caller, change, places, changes=()):
        process, took_effect = self._process, lambda: self._took_effect(places, changes)
        process.passing(("write", caller, "before"))
        fault = process.fault("store", caller)
        if fault and "took effect" not in fault:
            raise StoreError("throttled")
        if fault and isinstance(self._store, DynamoDbStore):
            _losing.took_effect = took_effect  # under boto3, which may then try again by itself
            change()
            took_effect()
        else:
            change()
            took_effect()
            if fault:
                raise StoreError("no answer")
        process.passing(("write", caller, "after"))

    def _took_effect(self, places, changes):
        process = self._process
        process.ledger.note(changes)
        if any(partition.startswith("event#") for partition, _ in places):
            process.follow_up, process.holds_answer = None, False
        if process.call is not None:
            with process.chaos.lock:
                process.chaos.entered[places[0]].add(process.call)


def let_answers_be_lost(store):
    """DynamoDB takes a request, and its answer never arrives."""
    session = store._client._endpoint.http_session
    send = session.send

    def send_and_time_out(request):
        response = send(request)
        if not (took_effect := vars(_losing).pop("took_effect", None)):
            return response
        if response.status_code == 200:
            took_effect()
        raise ReadTimeoutError(endpoint_url=request.url)

    session.send = send_and_time_out


class FaultyQueue:
    def __init__(self, process):
        self._process = process

    def put(self, job):
        if job.kind == JobKind.REVISE and not self._process.job:
            self._process.chaos.origins[job.id] = self._process.event_id
        self._send(f"{job.kind} job", lambda: self._process.world.put(job, self._process.delay))

    def start(self, event_id, lane, delays):
        self._send("timer", lambda: self._process.world.start(event_id, lane, delays))

    def put_later(self, job, seconds):
        self._send("timer of a timed job", lambda: self._process.world.put_later(job, seconds))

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
        if route.endswith("/typing"):
            return httpx2.Response(204)
        if PROGRESS_MARK.encode() in request.content:  # from a thread of its own, which dies with the process
            return httpx2.Response(502) if process.is_dead else self._transport.handle_request(request)
        sends = request.method != "GET"
        if process.is_dead:
            raise Crash(route)
        if sends:
            process.passing(("send", route, "before"))
        fault = process.fault("discord", route, has_effect=sends)
        if not fault or "took effect" in fault:
            response = self._transport.handle_request(request)
            response.read()
            if route == "POST /webhooks" and response.is_success:
                process.follow_up = response.json()["content"]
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
    while not (name := _public_name(frame.f_code)):
        frame = frame.f_back
    return name


@cache
def _public_name(code):
    path, name = Path(code.co_filename), code.co_name
    is_plumbing = path.parent.name in _PLUMBING or path.stem in ("store", "records", "conflicts")
    if is_plumbing or name.startswith(("_", "<")) or name in ("retrying", "attempt"):
        return None
    return f"{path.parent.name if path.stem == 'feature' else path.stem}.{name}"
