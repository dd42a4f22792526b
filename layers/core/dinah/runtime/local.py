"""The engine for this machine: the terminal, Companion and the operator's commands."""

import logging
from collections.abc import Callable
from functools import partial
from random import Random

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import loggable
from dinah.core.jobs import Job, JobHandler, JobKind
from dinah.core.settings import Settings
from dinah.jobs.local_queue import LocalQueue
from dinah.jobs.worker import Worker
from dinah.runtime import features
from dinah.runtime.engine import Engine
from dinah.storage.factory import open_store
from dinah.transports.terminal.transport import USER, TerminalTransport

# Silent unless the program sets logging up: a failure already reaches its caller.
logging.getLogger("dinah").addHandler(logging.NullHandler())
log = logging.getLogger(__name__)

# The next one does what one of these left. Here everybody's share two lanes, which a retry would hold up.
_CATCHING_UP = (JobKind.INDEX, JobKind.SUMMARIZE, JobKind.RETENTION, JobKind.FIT_PROBE)


class LocalEngine(Engine[TerminalTransport]):
    """Its queue lasts as long as the process, and only a LocalChat runs it."""

    def __init__(
        self,
        settings: Settings,
        clock: Clock | None = None,
        random: Random | None = None,
        show: Callable[[str], None] | None = None,
    ) -> None:
        """`show` is given whatever is sent to the person unasked."""
        clock, self._show = clock or Clock(), show
        store = open_store(features.checked(settings), clock)
        self.queue = LocalQueue(None, clock)
        # With nothing to show it on, a timed job waits for its person's next turn.
        super().__init__(settings, store, clock, random or Random(), self.queue, self.queue if show else None)

    def _open_transport(self) -> TerminalTransport:
        return TerminalTransport(self.settings.home, self.messages, self._show)

    def worker(self) -> Worker:
        own: dict[str, JobHandler] = {
            JobKind.START_TIMERS: partial(self.scheduler.start_timers, only_user=USER),
            JobKind.QUEUE_UNTIMED: partial(self.scheduler.queue_untimed, only_user=USER),
        }
        handlers = self.job_handlers()
        own |= {kind: _tried_once(handlers[kind]) for kind in _CATCHING_UP}
        return Worker(handlers | own, self.hourly_kinds, self.scheduler)

    def close(self) -> None:
        super().close()
        self.queue.close()

    def _expire(self, job: Job, deadline: Deadline) -> None:
        """In one job, since closing would wait for every further one. The next start goes on from where it ends."""
        self.memory.expire(deadline)


def _tried_once(handler: JobHandler) -> JobHandler:
    def handle(job: Job, deadline: Deadline) -> None:
        try:
            handler(job, deadline)
        except Exception as error:
            log.warning("job failed", extra=loggable(error) | {"kind": job.kind})

    return handle


def turn_seconds(settings: Settings) -> float:
    """Room for a model, its fallback and a picture or a voice message, and still well inside Discord's 15 minutes."""
    return min(max(4 * settings.model_timeout, 1), 600)
