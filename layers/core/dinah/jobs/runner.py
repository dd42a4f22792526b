"""Runs the local queue's jobs on threads, as Lambda's trigger does on AWS."""

import logging
import math
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

from dinah.core.clock import Clock, Deadline
from dinah.core.commands import Catalogue
from dinah.core.errors import StoreError, loggable
from dinah.core.jobs import Job, Priority, retry_delay
from dinah.core.waiting import is_crowded, on_waiting
from dinah.jobs.admission import TURNS_OF_A_CROWD, Admission, Running
from dinah.jobs.local_queue import LocalQueue
from dinah.jobs.worker import Worker

log = logging.getLogger(__name__)

LONG_JOB_SECONDS = 840  # as on Lambda
_IDLE_SECONDS, _HELD_BACK_SECONDS = 1.0, 0.1


class JobRunner:
    def __init__(
        self,
        queue: LocalQueue,
        worker: Worker,
        catalogue: Catalogue,
        clock: Clock,
        job_seconds: float,
        long_job_seconds: float = LONG_JOB_SECONDS,
        calls_at_once: Callable[[], float] = lambda: math.inf,
    ) -> None:
        """`calls_at_once` is how many the chat model can take at present."""
        self._queue = queue
        self._worker = worker
        self._catalogue = catalogue
        self._clock = clock
        self._job_seconds, self._long_job_seconds = job_seconds, long_job_seconds
        self._admission = Admission(calls_at_once)
        self._running: dict[str, Running] = {}  # by lane
        self._progress = threading.Condition()
        self._long_kinds_run: set[str] = set()
        self._is_finishing = self._stopping = False
        self._thread = threading.Thread(target=self._dispatch, name="jobs", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wait(self, lanes: Collection[str] | None = None, seconds: float | None = None) -> None:
        """Until nothing is running or ready to run, in those lanes or in any."""

        def is_idle() -> bool:
            busy = {*self._queue.ready_lanes(), *self._running}
            return busy.isdisjoint(busy if lanes is None else lanes)

        with self._progress:
            self._progress.wait_for(is_idle, seconds)

    def finish(self) -> None:
        """Runs what is ready, and then stops. A long job that has had a run gets no other: it may go on and on."""
        self._is_finishing = True
        self.wait()
        self.stop()

    def stop(self, grace_seconds: float = 2.0) -> None:
        """Jobs still running after the grace stay in the queue for the next start."""
        self._stopping = True
        self._queue.changed.set()
        self._thread.join()
        with self._progress:
            self._progress.wait_for(lambda: not self._running, grace_seconds)

    def run(self, job: Job) -> None:
        is_long = self._catalogue.job_type(job.kind).is_long
        try:
            if is_long:  # it has one try, so that restarts don't pile such jobs up
                self._queue.finish(job)
                if self._is_finishing and job.kind in self._long_kinds_run:
                    return
                self._long_kinds_run.add(job.kind)
            deadline = Deadline.after(self._long_job_seconds if is_long else self._job_seconds, self._clock)
            self._worker.handle(job, job.receipt, deadline)
            if not is_long:  # by now its id may be that of the next run
                self._queue.finish(job)
            if self._catalogue.erases(job):
                self._queue.scrub()
        except Exception as error:
            log.error("job failed", extra=loggable(error) | {"event_id": job.event_id, "receipt": job.receipt})
            with suppress(StoreError):
                self._queue.postpone(job, retry_delay(job.receipt, error))
        finally:
            with self._progress:
                self._running.pop(job.lane, None)
                self._progress.notify_all()
            self._queue.changed.set()

    def _dispatch(self) -> None:
        while not self._stopping:
            self._queue.changed.clear()
            wait = _IDLE_SECONDS
            try:
                wait = min(self._queue.seconds_to_next() or wait, wait)
                while not self._stopping:
                    with self._progress:
                        running = dict(self._running)
                    allowed = self._admission.allowed(running.values(), self._queue.last_asked_at)
                    if not (job := self._queue.claim(running, allowed)):
                        wait = min(wait, _HELD_BACK_SECONDS) if len(allowed) < len(Priority) else wait
                        break
                    self._start(job)
            except StoreError as error:
                log.error("queue unreadable", extra=loggable(error))
            with self._progress:  # a job may have been given up
                self._progress.notify_all()
            self._queue.changed.wait(wait)

    def _start(self, job: Job) -> None:
        running = Running(None if self._catalogue.job_type(job.kind).is_long else job.priority)
        self._admission.started(job.priority)
        with self._progress:
            self._running[job.lane] = running

        def run() -> None:
            on_waiting.set(partial(self._note_wait, running))
            is_crowded.set(self._is_crowded)
            self.run(job)

        try:
            threading.Thread(target=run, daemon=True).start()
        except RuntimeError:  # the program is ending, and may start no more threads
            run()

    def _is_crowded(self) -> bool:
        with self._progress:
            return sum(each.priority is Priority.TURN for each in self._running.values()) >= TURNS_OF_A_CROWD

    def _note_wait(self, running: Running, is_waiting: bool) -> None:
        with self._progress:  # a deep turn waits in several threads
            running.waits += 1 if is_waiting else -1
            running.since = time.monotonic()
        if is_waiting:
            self._queue.changed.set()
