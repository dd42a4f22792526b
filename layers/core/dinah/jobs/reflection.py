"""What follows a reply: indexing it for recall, and bringing the facts and the summary up to date.

It goes only as far as the budget of whoever caused it allows. What is put off stays behind its cursor.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import QueueError, SettingsError, loggable
from dinah.core.jobs import Job, JobHandler, JobKind, short_id
from dinah.core.turns import Scope
from dinah.jobs.outbox import OutboxEntry
from dinah.jobs.scheduler import Scheduler
from dinah.llm.spending import Payer, charging
from dinah.memory.audience import Audience
from dinah.memory.memory import Memory
from dinah.personas.library import Library
from dinah.policy.budgets import Budgets

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reflection:
    memory: Memory
    library: Library
    budgets: Budgets
    scheduler: Scheduler
    clock: Clock

    def jobs(self) -> dict[str, JobHandler]:
        return dict.fromkeys((JobKind.REFLECT, JobKind.INDEX, JobKind.SUMMARIZE), self._run)

    def after(self, entry: OutboxEntry, server: str | None = None) -> None:
        if entry.audience:
            self.queue(entry.event_id, entry.audience, entry.record.author, server)

    def queue(self, event_id: str, audience: Audience, user: str, server: str | None) -> None:
        body = {"event_id": event_id} | _body(audience, user, server)
        try:
            self.scheduler.soon(Job(JobKind.REFLECT, f"{event_id}-r", f"reflect-{short_id(audience.key)}", body))
        except QueueError as error:  # the next turn's will catch up
            log.warning("reflection not queued", extra=loggable(error))

    def queue_apart(self, audience: Audience, user: str, server: str | None, at: datetime) -> None:
        """As two jobs, for a chat on this machine: its next turn waits for the indexing, but not for the model."""
        for kind in (JobKind.INDEX, JobKind.SUMMARIZE):
            self.scheduler.soon(Job.new(kind, kind, at=at.isoformat(), **_body(audience, user, server)))

    def index(self, audience: Audience, payer: Payer, deadline: Deadline) -> None:
        self._if_affordable(payer, lambda: self.memory.index(audience, deadline))

    def summarize(self, audience: Audience, payer: Payer, deadline: Deadline, *, at_once: bool = False) -> None:
        try:
            name = self.library.persona(audience.persona).name
        except SettingsError:  # it has been removed since
            return
        self._if_affordable(payer, lambda: self.memory.summarize(audience, name, deadline, at_once=at_once))

    def _run(self, job: Job, deadline: Deadline) -> None:
        body = job.body
        at = datetime.fromisoformat(body["at"]) if "at" in body else self.clock.now()
        audience, payer = Audience(body["persona"], Scope(body["scope"])), Payer(body["user"], body["server"], at)
        if job.kind != JobKind.SUMMARIZE:
            self.index(audience, payer, deadline)
        if job.kind != JobKind.INDEX:
            self.summarize(audience, payer, deadline)

    def _if_affordable(self, payer: Payer, work: Callable[[], None]) -> None:
        if self.budgets.stop_for(payer) is None:
            with charging(payer):
                work()


def _body(audience: Audience, user: str, server: str | None) -> dict[str, str | None]:
    return {"persona": audience.persona, "scope": audience.scope.key, "user": user, "server": server}
