"""Reflection for turns that come from this machine, where there is no queue."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial

from dinah.conversation.reflection import Reflection
from dinah.conversation.services import Services
from dinah.domain.clock import Deadline
from dinah.domain.errors import loggable
from dinah.memory.audience import Audience

log = logging.getLogger(__name__)

_FILING_WAIT_SECONDS = 5


class Reflector:
    """Filing is quick and has a thread of its own, so that it never waits behind the small model."""

    def __init__(self, services: Services, seconds: float) -> None:
        self._services = services
        self._seconds = seconds
        self._filer, self._digester = ThreadPoolExecutor(1, "filing"), ThreadPoolExecutor(1, "digesting")
        self._filing: list[Future[None]] = []
        self._undigested: set[Audience] = set()
        self._lock = threading.Lock()
        self._digester.submit(self._run, services.safety.detector.prepare)
        if services.settings.retention_days:
            self._filing = [self._filer.submit(self._run, services.memory.expire)]

    def after_reply(self, reflection: Reflection) -> None:
        with self._lock:
            self._filing = [self._filer.submit(self._run, reflection.file)]
            if reflection.audience not in self._undigested:
                self._undigested.add(reflection.audience)
                self._digester.submit(self._run, partial(self._digest, reflection))

    def wait_for_filing(self) -> None:
        """So that a DM can recall what was said in a channel a moment ago."""
        wait(self._filing, _FILING_WAIT_SECONDS)

    def settle(self) -> None:
        """Returns when all that was asked for is done."""
        wait([executor.submit(lambda: None) for executor in (self._filer, self._digester)])

    def close(self) -> None:
        self._filer.shutdown()
        self._digester.shutdown()

    def _digest(self, reflection: Reflection, deadline: Deadline) -> None:
        with self._lock:
            self._undigested.discard(reflection.audience)
        reflection.digest(deadline)

    def _run(self, work: Callable[[Deadline], None]) -> None:
        try:
            work(Deadline.after(self._seconds, self._services.clock))
        except Exception as error:  # the cursors stay, so the next turn's reflection does it
            log.warning("reflection failed", extra=loggable(error))
