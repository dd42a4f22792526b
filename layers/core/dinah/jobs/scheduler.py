"""The one scheduler: jobs for now, a reply's later parts, jobs for a given time, and jobs that repeat.

A timed job is a record, so it costs nothing while it waits, survives restarts and upgrades, and is erased with its
person. Each hour, those that are soon due are given to the timer, which queues only their keys.
"""

import logging
import math
import threading
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain
from typing import Any

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import Conflict, QueueError, loggable
from dinah.core.jobs import Job, JobKind, Lane, Priority, Queue, Timer, short_id
from dinah.core.record_kinds import Owner, RecordKind
from dinah.core.records import Document
from dinah.core.store import Change, Check, Delete, Put, Record, Store
from dinah.core.turns import DM
from dinah.storage.retry import retry

log = logging.getLogger(__name__)

HOUR_SECONDS = 3600
PERSONAL_JOB = RecordKind(
    Owner.PERSON,
    "schedule",
    "person#{user}#{kind}#{name}",
    words=lambda record: str(record.data.get("body", {}).get("text", "")),
)
SHARED_JOB = RecordKind(Owner.DEPLOYMENT, "schedule", "deployment#{kind}#{name}")
SLICE_SECONDS = 10
"""How long one job of a round works before it leaves the rest to the next."""
_JOBS_A_SLICE, _SECONDS_BETWEEN_SLICES = 25, 20
_LOOKAHEAD_SECONDS = HOUR_SECONDS + 900  # the next hourly job may be late
_OVERDUE_SECONDS = 900  # by then the queue has used up its tries
_MOST_RESTARTS = 24
_TIME_TO_WRITE_SECONDS = 15
_GIVEN_UP_KEPT_SECONDS = 14 * 24 * HOUR_SECONDS  # as long as its dead letter, which can still run it


class Scheduler:
    """It starts only the jobs that were made under its own transport, since another's would not reach their person."""

    def __init__(
        self,
        store: Store,
        clock: Clock,
        queue: Queue,
        timer: Timer | None,
        transport: str,
        background_kinds: Collection[str] = (),
    ) -> None:
        """With no timer, a timed job waits for a process that has one."""
        self._store = store
        self._clock = clock
        self._queue = queue
        self._timer = timer
        self._transport = transport
        self._background_kinds = background_kinds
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
        document, data = _document(kind, name, user), self._data(moment, kind, name, user, body)
        waiting = document.read(self._store).data
        if moment > self._clock.now() and waiting | {"id": data["id"]} == data:
            data = waiting  # its timer may be running, and a new one might not start
        else:
            document.update(self._store, lambda _: data, expires_at=None)
        self._try_timer(replace(document.empty, data=data))

    def after(self, seconds: float, kind: str, name: str, user: str, body: Mapping[str, Any]) -> None:
        self.at(self._clock.now() + timedelta(seconds=seconds), kind, name, user, body)

    def within_an_hour_of(
        self, moment: datetime, kind: str, name: str, user: str, body: Mapping[str, Any], now: datetime, guard: Check
    ) -> None:
        """It takes no timer, which costs more: the hourly job queues it. One that is not yet due is left as it is."""
        record = _document(kind, name, user).read(self._store)
        if not record.data or datetime.fromisoformat(record.data["at"]) <= now:
            data = self._data(moment, kind, name, user, body) | {"is_hourly": True}
            with suppress(Conflict):
                self._store.write(Put(replace(record, data=data, expires_at=None)), guard)

    def adding(self, moment: datetime, kind: str, name: str, user: str, body: Mapping[str, Any]) -> Change:
        """The timer starts first, so that a crash after the write can't lose it. Without the write it does nothing."""
        record = _document(kind, name, user).read(self._store)
        record = replace(record, data=self._data(moment, kind, name, user, body), expires_at=None)
        self._try_timer(record, _TIME_TO_WRITE_SECONDS)
        return Put(record)

    def removing(self, kind: str, name: str, user: str) -> Change:
        document = _document(kind, name, user)
        return Delete(document.partition, document.key)

    def again(self, job: Job, moment: datetime, name: str, body: Mapping[str, Any]) -> None:
        user = job.body["user"]
        record = _document(job.kind, name, user).read(self._store)
        if record.data.get("id") == job.event_id:  # a Conflict has the job tried again
            record = replace(record, data=self._data(moment, job.kind, name, user, body), expires_at=None)
            self._store.write(Put(record))
            self._try_timer(record)

    def waiting(self, kind: str, user: str) -> list[dict[str, Any]]:
        return [each.data["body"] for each in PERSONAL_JOB.records(self._store, user=user, kind=kind) if each.data]

    def cancel(self, kind: str, name: str, user: str | None) -> None:
        document = _document(kind, name, user)
        document.delete(self._store)

    def go_through(
        self, job: Job, deadline: Deadline, records: Callable[[str], Iterable[Record]], visit: Callable[[Record], bool]
    ) -> None:
        slice_, queued, last = deadline.within(SLICE_SECONDS), 0, None
        for record in records(job.body.get("after", "")):
            if last and (queued >= _JOBS_A_SLICE or not slice_.remaining):
                self.go_on(job, after=last.key)
                return
            queued += retry(self._clock, partial(visit, record), QueueError)  # or the round would start over
            last = record

    def go_on(self, job: Job, **body: object) -> None:
        """Queues a round's next slice, behind all that this one has queued, and in the background after a pause."""
        following = Job(job.kind, f"slice-{short_id(f'{job.kind} {job.id}')}", job.lane, body)
        if self._timer and job.priority is Priority.BACKGROUND:
            self._timer.put_later(following, _SECONDS_BETWEEN_SLICES)
        else:
            self.soon(following)

    def start_timers(self, job: Job, deadline: Deadline, only_user: str | None = None) -> None:
        """For what is soon due. What is overdue, because its timer was lost or its tries failed, is queued now."""

        def start(record: Record) -> bool:
            if record.data.get("is_hourly"):
                return False
            if self._seconds_to(record) > -_OVERDUE_SECONDS:
                self._start_timer(record)
                return False
            return not record.expires_at and self._restart(record)

        self.go_through(job, deadline, partial(self._waiting, only_user), start)

    def queue_untimed(self, job: Job, deadline: Deadline, only_user: str | None = None) -> None:
        """Those that are due, of the jobs that take no timer."""

        def queue(record: Record) -> bool:
            if is_due := bool(record.data.get("is_hourly")) and self._seconds_to(record) <= 0:
                self.soon(self._due(record, record.data["id"]))
            return is_due

        self.go_through(job, deadline, partial(self._waiting, only_user), queue)

    def queue_due(self, user: str, place: str, now: datetime) -> list[str]:
        """For a program's turn: queues the person's jobs that are due by its clock, and returns their lanes.

        In a channel, those that would write anywhere else go on waiting.
        """
        own = (record for record in self._waiting(user) if record.author == user)
        here = (record for record in own if place in (DM, record.data["body"].get("place")))
        jobs = [self._due(each, each.data["id"]) for each in here if datetime.fromisoformat(each.data["at"]) <= now]
        for job in jobs:
            self.soon(replace(job, body=job.body | {"turn_time": now.isoformat()}))
        return [job.lane for job in jobs]

    def run_due(self, due: Job, run: Callable[[Job], None]) -> None:
        """Does nothing for a job that has been cancelled, replaced, erased or done."""
        if record := self._still_waiting(due):
            body = record.data["body"] | ({"turn_time": due.body["turn_time"]} if due.turn_time else {})
            run(Job(record.data["kind"], due.event_id, due.lane, body, due.receipt))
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

    def _waiting(self, only_user: str | None, after: str = "") -> Iterator[Record]:
        """In the order of their keys."""
        personal = PERSONAL_JOB.records(self._store, after=after, **({"user": only_user} if only_user else {}))
        records = chain(SHARED_JOB.records(self._store, after=after), personal)
        return (record for record in records if record.data.get("transport") == self._transport)

    def _still_waiting(self, due: Job) -> Record | None:
        record = self._store.get(SHARED_JOB.partition, due.body["key"])
        return record if record and record.data.get("id") == due.event_id else None

    def _data(
        self, moment: datetime, kind: str, name: str, user: str | None, body: Mapping[str, Any]
    ) -> dict[str, Any]:
        if moment.utcoffset() is None:
            raise ValueError("A job's time needs a time zone.")
        return {
            "id": short_id(uuid.uuid4().hex),
            "at": moment.astimezone(UTC).isoformat(),
            "kind": kind,
            "name": name,
            "body": {**body, "user": user},
            "transport": self._transport,
        }

    def _try_timer(self, record: Record, least_seconds: int = 0) -> None:
        try:
            retry(self._clock, partial(self._start_timer, record, least_seconds), QueueError)
        except QueueError as error:  # once it is stored, the next hourly job starts it
            log.error("timer not started", extra=loggable(error))

    def _start_timer(self, record: Record, least_seconds: int = 0) -> None:
        if self._timer and (seconds := self._seconds_to(record)) < _LOOKAHEAD_SECONDS:
            self._timer.put_later(self._due(record, record.data["id"]), max(math.ceil(seconds), least_seconds))

    def _restart(self, record: Record) -> bool:
        restarts = record.data.get("restarts", 0) + 1
        given_up = int(self._clock.now().timestamp()) + _GIVEN_UP_KEPT_SECONDS if restarts >= _MOST_RESTARTS else None
        with suppress(Conflict):  # it has just been done, or replaced
            self._store.write(Put(replace(record, data=record.data | {"restarts": restarts}, expires_at=given_up)))
            self.soon(self._due(record, f"{record.data['id']}-restart{restarts}"))
            return True
        return False

    def _due(self, record: Record, job_id: str) -> Job:
        name = short_id(record.key)
        lane = f"background-{name}" if record.data["kind"] in self._background_kinds else Lane.DUE.of(name)
        return Job(JobKind.DUE, job_id, lane, {"event_id": record.data["id"], "key": record.key})

    def _seconds_to(self, record: Record) -> float:
        return (datetime.fromisoformat(record.data["at"]) - self._clock.now()).total_seconds()


def _document(kind: str, name: str, user: str | None) -> Document:
    """The name is hashed, since the key goes through the timer, and outlasts the job by a while."""
    if user is None:
        return SHARED_JOB.document(kind=kind, name=short_id(name))
    return PERSONAL_JOB.document(user=user, kind=kind, name=short_id(name))
