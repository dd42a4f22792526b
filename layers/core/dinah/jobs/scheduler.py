"""The one scheduler: jobs for now, a reply's later parts, jobs for a given time, and jobs that repeat.

A timed job is a record, so it costs nothing while it waits, survives restarts and upgrades, and is erased with its
person. Each hour, those that are soon due are given to the timer, which queues only their keys.
"""

import logging
import math
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain
from typing import Any

from dinah.core.clock import Clock
from dinah.core.errors import Conflict, QueueError, loggable
from dinah.core.jobs import Job, JobKind, Queue, Timer, short_id
from dinah.core.record_kinds import Owner, RecordKind
from dinah.core.records import Document
from dinah.core.store import Put, Record, Store

log = logging.getLogger(__name__)

HOUR_SECONDS = 3600
PERSONAL_JOB = RecordKind(Owner.PERSON, "schedule", "person#{user}#{kind}#{name}")
SHARED_JOB = RecordKind(Owner.DEPLOYMENT, "schedule", "deployment#{kind}#{name}")
_LOOKAHEAD_SECONDS = HOUR_SECONDS + 900  # the next hourly job may be late
_OVERDUE_SECONDS = 900  # by then the queue has used up its tries
_MOST_RESTARTS = 24
_GIVEN_UP_KEPT_SECONDS = 14 * 24 * HOUR_SECONDS  # as long as its dead letter, which can still run it


class Scheduler:
    """It starts only the jobs that were made under its own transport, since another's would not reach their person."""

    def __init__(self, store: Store, clock: Clock, queue: Queue, timer: Timer | None, transport: str) -> None:
        """With no timer, a timed job waits for a process that has one."""
        self._store = store
        self._clock = clock
        self._queue = queue
        self._timer = timer
        self._transport = transport
        self._stopping = threading.Event()

    def soon(self, job: Job) -> None:
        self._queue.put(job)

    def pace(self, event_id: str, lane: str, delays: Sequence[float]) -> None:
        """Has the later parts of a reply sent, each `delay` after the one before."""
        if self._timer:
            self._timer.start(event_id, lane, delays)
        else:
            self.soon(Job.send_part(event_id, lane, len(delays) + 1))

    def at(self, moment: datetime, kind: str, name: str, user: str | None, body: Mapping[str, Any]) -> None:
        if moment.utcoffset() is None:
            raise ValueError("A job's time needs a time zone.")
        document = _document(kind, name, user)
        data = {
            "id": short_id(uuid.uuid4().hex),
            "at": moment.astimezone(UTC).isoformat(),
            "kind": kind,
            "name": name,
            "body": {**body, "user": user},
            "transport": self._transport,
        }
        document.update(self._store, lambda _: data, expires_at=None)
        try:
            self._start_timer(replace(document.empty, data=data))
        except QueueError as error:  # it is stored, so the next hourly job starts it
            log.error("timer not started", extra=loggable(error))

    def cancel(self, kind: str, name: str, user: str | None) -> None:
        document = _document(kind, name, user)
        document.delete(self._store)

    def start_timers(self, only_user: str | None = None) -> None:
        """For what is soon due. What is overdue, because its timer was lost or its tries failed, is queued now."""
        for record in self._waiting(only_user):
            if self._seconds_to(record) > -_OVERDUE_SECONDS:
                self._start_timer(record)
            elif not record.expires_at:
                self._restart(record)

    def queue_due(self, user: str) -> list[str]:
        """For a process with no timer: queues the person's jobs whose time has come, and returns their lanes."""
        own = (record for record in self._waiting(user) if record.author == user)
        jobs = [_due(record, record.data["id"]) for record in own if self._seconds_to(record) <= 0]
        for job in jobs:
            self.soon(job)
        return [job.lane for job in jobs]

    def run_due(self, due: Job, run: Callable[[Job], None]) -> None:
        """Does nothing for a job that has been cancelled, replaced, erased or done."""
        if record := self._still_waiting(due):
            run(Job(record.data["kind"], due.event_id, due.lane, record.data["body"], due.receipt))
        # Read again, since the job may have scheduled itself anew. Unlike a deletion, this write is conditional.
        if record := self._still_waiting(due):
            with suppress(Conflict):
                self._store.write(Put(replace(record, data={}, expires_at=int(self._clock.now().timestamp()) - 1)))

    def repeat(self, jobs: Callable[[], Sequence[Job]], seconds: float) -> None:
        """Queues these jobs now and then at that interval. On AWS the template's schedules do this."""

        def run() -> None:
            while not self._stopping.is_set():
                try:
                    for job in jobs():
                        self.soon(job)
                except QueueError as error:
                    log.error("repeating job not queued", extra=loggable(error))
                self._stopping.wait(seconds)

        threading.Thread(target=run, name="repeat", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def _waiting(self, only_user: str | None) -> Iterator[Record]:
        personal = PERSONAL_JOB.records(self._store, **({"user": only_user} if only_user else {}))
        records = chain(SHARED_JOB.records(self._store), personal)
        return (record for record in records if record.data.get("transport") == self._transport)

    def _still_waiting(self, due: Job) -> Record | None:
        record = self._store.get(SHARED_JOB.partition, due.body["key"])
        return record if record and record.data.get("id") == due.event_id else None

    def _start_timer(self, record: Record) -> None:
        if self._timer and (seconds := self._seconds_to(record)) < _LOOKAHEAD_SECONDS:
            self._timer.put_later(_due(record, record.data["id"]), max(math.ceil(seconds), 0))

    def _restart(self, record: Record) -> None:
        restarts = record.data.get("restarts", 0) + 1
        given_up = int(self._clock.now().timestamp()) + _GIVEN_UP_KEPT_SECONDS if restarts >= _MOST_RESTARTS else None
        with suppress(Conflict):  # it has just been done, or replaced
            self._store.write(Put(replace(record, data=record.data | {"restarts": restarts}, expires_at=given_up)))
            self.soon(_due(record, f"{record.data['id']}-restart{restarts}"))

    def _seconds_to(self, record: Record) -> float:
        return (datetime.fromisoformat(record.data["at"]) - self._clock.now()).total_seconds()


def _document(kind: str, name: str, user: str | None) -> Document:
    """The name is hashed, since the key goes through the timer, and outlasts the job by a while."""
    if user is None:
        return SHARED_JOB.document(kind=kind, name=short_id(name))
    return PERSONAL_JOB.document(user=user, kind=kind, name=short_id(name))


def _due(record: Record, job_id: str) -> Job:
    lane = f"{JobKind.DUE}-{short_id(record.key)}"
    return Job(JobKind.DUE, job_id, lane, {"event_id": record.data["id"], "key": record.key})
