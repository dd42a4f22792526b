"""Answers what a person sent: commit, then send. Doing the same job again changes nothing."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import ModelError, ModelFailure, StoreError, TransportError
from dinah.core.incoming import Incoming
from dinah.core.jobs import MAX_RECEIPTS, Job
from dinah.core.metrics import Measure, Metric
from dinah.core.outgoing import Address, Outgoing
from dinah.jobs.dispatch import Dispatcher
from dinah.jobs.outbox import Outbox, OutboxEntry
from dinah.jobs.reflection import Reflection
from dinah.jobs.sender import Sender

log = logging.getLogger(__name__)

TOO_OLD_SECONDS = 600  # an interaction can be answered for 900
_TRIES_WHILE_BUSY = 3


@dataclass(frozen=True, kw_only=True)
class Responder:
    read: Callable[[Job], tuple[Incoming, Address]]
    """The transport that queued a job knows its body."""
    dispatcher: Dispatcher
    outbox: Outbox
    sender: Sender
    reflection: Reflection
    clock: Clock
    measure: Measure

    def respond(self, job: Job, deadline: Deadline) -> None:
        incoming, address = self.read(job)
        if job.receipt >= MAX_RECEIPTS or job.is_failure_notice or self._age(incoming) > TOO_OLD_SECONDS:
            self._send_failure_notice(job, incoming, address)
            return
        if (entry := self.outbox.find(job.event_id)) is None:
            self.sender.flush(job.lane)
            outgoing = self.dispatcher.answer(incoming, deadline)
            if outgoing.may_pass and job.receipt < _TRIES_WHILE_BUSY and not incoming.command:
                raise ModelError(ModelFailure.BUSY)  # it waits in the queue, where it takes no place
            entry = self.outbox.find(job.event_id) or self._commit(incoming, address, outgoing)
        elif entry.audience and entry.address and not entry.sent and self.dispatcher.takes_turn(incoming):
            self.dispatcher.answer(incoming, deadline)  # the last try may have stopped right after the turn
            entry = self.outbox.find(job.event_id) or entry
        self.sender.begin(entry)
        if entry.audience and entry.address and not entry.sent:
            self.measure(Metric.FIRST_PART, self._age(incoming) * 1000)
        self.reflection.after(entry, incoming.server)

    def _send_failure_notice(self, job: Job, incoming: Incoming, address: Address) -> None:
        """Asks no model and starts no timer: sends what was committed, or else a plain error."""
        log.warning("last chance for a job", extra={"event_id": job.event_id})
        self.measure(Metric.ERRORS, 1)
        try:
            entry, is_stuck = self.outbox.find(job.event_id), False
            if entry is None:
                is_stuck = not self._try_flush(job.lane)
                entry = self._commit(incoming, address, self._apology(job, incoming))
        except StoreError:
            # Nothing records that it was said, so a job that comes here at every try says it only into silence.
            is_only_time = job.receipt >= MAX_RECEIPTS and not job.is_failure_notice
            is_only_time = is_only_time and self._age(incoming) <= TOO_OLD_SECONDS
            apology = self._apology(job, incoming)
            self.dispatcher.transport.send_unrecorded(address, apology, only_into_silence=not is_only_time)
            raise  # which keeps the job as a dead letter
        self.sender.send(entry)
        if is_stuck:  # the transport is up, so the fault is that reply's own, and it must not hold the lane any longer
            self.sender.flush(job.lane, or_give_up=True)

    def _try_flush(self, lane: str) -> bool:
        try:
            self.sender.flush(lane)
        except TransportError:
            return False
        return True

    def _apology(self, job: Job, incoming: Incoming) -> Outgoing:
        key = "memory.halfway" if self.dispatcher.catalogue.erases(job) else "failure.gave_up"
        locale = self.dispatcher.turns.localised(incoming).locale
        return self.dispatcher.failure(self.dispatcher.messages.text(key, locale), incoming)

    def _commit(self, incoming: Incoming, address: Address, outgoing: Outgoing) -> OutboxEntry:
        return self.outbox.commit(incoming.event_id, outgoing, address, incoming.scope, incoming.user)

    def _age(self, incoming: Incoming) -> float:
        return self.clock.now().timestamp() - incoming.received_at
