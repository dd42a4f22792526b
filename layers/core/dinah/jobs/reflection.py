"""What follows a reply: indexing it for recall, and bringing the facts and the summary up to date.

It goes only as far as the budget of whoever caused it allows. What is put off stays behind its cursor, and is
taken up when the conversation has ended.
"""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import QueueError, SettingsError, loggable
from dinah.core.jobs import Job, JobHandler, JobKind, short_id
from dinah.core.records import read_all
from dinah.core.store import Store
from dinah.core.turns import Scope
from dinah.jobs.outbox import OutboxEntry
from dinah.jobs.scheduler import Scheduler
from dinah.llm.spending import Payer, charging
from dinah.memory import keys
from dinah.memory.account import Account
from dinah.memory.audience import SCENE, Audience
from dinah.memory.facts.fact import Speaker
from dinah.memory.history import CONVERSATION_ENDS_AFTER
from dinah.memory.sweeps import hidden_until, of_person
from dinah.personas.library import Library
from dinah.policy.budgets import Budgets

if TYPE_CHECKING:
    from dinah.memory.memory import Memory

log = logging.getLogger(__name__)

_MOST_TRIES = 24  # after a conversation's end, about an hour apart


@dataclass(frozen=True)
class Reflection:
    memory: "Callable[[], Memory]"
    """It comes late, since a command or a later part needs none."""
    library: Library
    budgets: Budgets
    scheduler: Scheduler
    store: Store
    clock: Clock

    def jobs(self) -> dict[str, JobHandler]:
        reflecting = (JobKind.REFLECT, JobKind.INDEX, JobKind.SUMMARIZE)
        return {JobKind.CONVERSATION_ENDED: self._ended, **{str(kind): self._run for kind in reflecting}}

    def after(self, entry: OutboxEntry, server: str | None = None) -> None:
        if entry.audience:
            self.queue(entry.event_id, entry.audience, entry.record.author, server)

    def queue(self, event_id: str, audience: Audience, user: str, server: str | None, *, at_once: bool = False) -> None:
        """`at_once` waits for no further exchanges."""
        body = {"event_id": event_id, **_body(audience, user, server), **({"at_once": True} if at_once else {})}
        try:
            self.scheduler.soon(Job(JobKind.REFLECT, f"{event_id}-r", _lane(audience), body))
        except QueueError as error:  # the next turn's will catch up
            log.warning("reflection not queued", extra=loggable(error))

    def queue_apart(self, audience: Audience, user: str, server: str | None, at: datetime) -> None:
        """As two jobs, for a chat on this machine: its next turn waits for the indexing, but not for the model."""
        for kind in (JobKind.INDEX, JobKind.SUMMARIZE):
            self.scheduler.soon(Job.new(kind, kind, at=at.isoformat(), **_body(audience, user, server)))

    def ended_conversations(self, user: str, now: datetime | None) -> list[Audience]:
        """For a chat on this machine, which goes by its turns' clock. With no time, they all count as ended."""
        waiting = self.scheduler.waiting(JobKind.CONVERSATION_ENDED, user)
        return [_audience(each) for each in waiting if now is None or datetime.fromisoformat(each["ends"]) <= now]

    def conclude(self, audience: Audience, user: str, now: datetime, deadline: Deadline) -> None:
        """Does now what was waiting for the end of that conversation."""
        if self.summarize(audience, Payer(user, audience.server, now), deadline, at_once=True):
            self.scheduler.cancel(JobKind.CONVERSATION_ENDED, audience.key, user)

    def index(self, audience: Audience, payer: Payer, deadline: Deadline) -> bool:
        """False if it was put off."""
        if self.budgets.stop_for(payer):
            return False
        with charging(payer):
            return self.memory().index(audience, deadline)

    def summarize(self, audience: Audience, payer: Payer, deadline: Deadline, *, at_once: bool = False) -> bool:
        """Whether nothing is left to do."""
        try:
            speaker = self._speaker(audience)
        except SettingsError:  # it has been removed since
            return True
        if self.budgets.stop_for(payer):
            return False
        with charging(payer):
            return self.memory().summarize(audience, speaker, deadline, at_once=at_once)

    def _speaker(self, audience: Audience) -> Speaker:
        if audience.persona == SCENE:  # its exchanges name their own
            return Speaker("", False)
        persona = self.library.persona(audience.persona)
        return Speaker(persona.name, persona.is_companion)

    def _run(self, job: Job, deadline: Deadline) -> None:
        body = job.body
        at = datetime.fromisoformat(body["at"]) if "at" in body else self.clock.now()
        audience, payer = _audience(body), Payer(body["user"], body["server"], at)
        is_indexed = job.kind == JobKind.SUMMARIZE or self.index(audience, payer, deadline)
        is_due = is_indexed and job.kind != JobKind.INDEX
        is_done = is_due and self.summarize(audience, payer, deadline, at_once="at_once" in body)
        if not is_done and job.kind != JobKind.SUMMARIZE and body.get("tries", 0) < _MOST_TRIES:
            self._await_the_end(audience, body["user"], at, body.get("tries", 0))

    def _await_the_end(self, audience: Audience, user: str, now: datetime, tries: int) -> None:
        record, habits = read_all(self.store, keys.account(user), keys.habits(user, audience.persona, audience.scope))
        account = Account(record)
        if hidden_until(record):
            self.memory().sweeps.resume(owner=of_person(user))
        if not habits.version or account.is_forgetting(self.clock.now()):  # erased, so nothing may name them
            return
        ends = now + CONVERSATION_ENDS_AFTER
        body = _body(audience, user, audience.server) | {"ends": ends.isoformat(), "tries": tries}
        kind = JobKind.CONVERSATION_ENDED
        self.scheduler.within_an_hour_of(ends, kind, audience.key, user, body, now, account.unchanged)

    def _ended(self, job: Job, _deadline: Deadline) -> None:
        """The work itself takes its turn in the lane of the other reflections on that place."""
        body = job.body | {"at_once": True, "tries": job.body["tries"] + 1}
        self.scheduler.soon(Job(JobKind.REFLECT, f"{job.event_id}-r", _lane(_audience(body)), body))


def _lane(audience: Audience) -> str:
    return f"reflect-{short_id(audience.key)}"


def _audience(body: Mapping[str, Any]) -> Audience:
    return Audience(body["persona"], Scope(body["scope"]))


def _body(audience: Audience, user: str, server: str | None) -> dict[str, Any]:
    return {"persona": audience.persona, "scope": audience.scope.key, "user": user, "server": server}
