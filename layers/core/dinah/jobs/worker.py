"""Does one queued job, by the handler of its kind."""

import logging
from collections import ChainMap
from collections.abc import Callable, MutableMapping, Sequence
from dataclasses import replace

from dinah.core.clock import Deadline
from dinah.core.errors import DinahError, QueueError, StoreError, TransportError, loggable
from dinah.core.jobs import MAX_RECEIPTS, Job, JobHandler, JobKind
from dinah.jobs.scheduler import Scheduler

log = logging.getLogger(__name__)


class Worker:
    def __init__(
        self,
        handlers: MutableMapping[str, JobHandler],
        hourly: Sequence[str],
        scheduler: Scheduler,
        after_job: Callable[[Job], None] = lambda _job: None,
    ) -> None:
        own: dict[str, JobHandler] = {
            JobKind.HOURLY: self._run_hourly,
            JobKind.ROUNDS: self._run_rounds,
            JobKind.DUE: self._run_due,
        }
        self._handlers = ChainMap(own, handlers)  # a copy would load every feature
        self._hourly = hourly
        self._scheduler = scheduler
        self._after_job = after_job

    def handle(self, job: Job, receipt: int, deadline: Deadline) -> None:
        """Raises if the job should be tried again. `receipt` counts the tries from 1."""
        must_be_done = job.is_awaited or job.kind == JobKind.REVISE  # nothing else would bring a deletion again
        if receipt >= MAX_RECEIPTS - 1 and must_be_done and not job.is_failure_notice:
            self._queue_failure_notice(job)
        try:
            self._run(replace(job, receipt=receipt), deadline)
            self._after_job(job)
        except DinahError as error:
            if _may_be_an_outage(error) and receipt >= MAX_RECEIPTS and not (must_be_done or job.is_failure_notice):
                self._queue_failure_notice(job)  # or a reminder would wait for the next hourly job
            if not (job.is_failure_notice and receipt >= MAX_RECEIPTS):
                raise
            log.error("failure notice not sent", extra=loggable(error))  # its original is the dead letter

    def _run(self, job: Job, deadline: Deadline) -> None:
        if job.kind not in self._handlers:
            raise QueueError(f"No feature runs jobs of the kind {job.kind!r}.")
        self._handlers[job.kind](job, deadline)

    def _run_hourly(self, job: Job, deadline: Deadline) -> None:
        """Reminders depend on the timers, so those alone do not wait among the background jobs."""
        self._scheduler.soon(Job(JobKind.ROUNDS, f"{job.id}-rounds", JobKind.ROUNDS, {}))
        self._run(replace(job, kind=JobKind.START_TIMERS), deadline)

    def _run_rounds(self, job: Job, deadline: Deadline) -> None:
        """All in one job, which costs one call on AWS. One that fails does not keep the others from running."""
        failures = []
        for kind in self._hourly:
            try:
                self._run(replace(job, kind=kind), deadline)
            except Exception as error:
                log.error("hourly job failed", extra=loggable(error) | {"kind": kind})
                failures.append(error)
        if failures:
            raise failures[0]

    def _run_due(self, due: Job, deadline: Deadline) -> None:
        self._scheduler.run_due(due, lambda job: self._run(job, deadline))

    def _queue_failure_notice(self, job: Job) -> None:
        """Before each of the last two tries, since any step may crash. If one succeeds, it finds nothing to do."""
        try:
            self._scheduler.soon(job.failure_notice())
        except QueueError as error:
            log.warning("no failure notice queued", extra=loggable(error))


def _may_be_an_outage(error: DinahError) -> bool:
    return isinstance(error, StoreError) or (isinstance(error, TransportError) and error.retry_after is not None)
