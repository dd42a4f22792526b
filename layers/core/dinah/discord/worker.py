"""Does one queued job: commit, then send. Doing the same job again changes nothing."""

import logging
from contextlib import suppress

from dinah.conversation.outbox import Entry
from dinah.conversation.services import Services
from dinah.discord.application import Application
from dinah.discord.delivery import Sender, send_unrecorded
from dinah.discord.dispatch import Dispatcher
from dinah.discord.gate import Gate
from dinah.discord.incoming import Incoming
from dinah.discord.interactions import Interaction
from dinah.discord.rest import Rest
from dinah.discord.targets import address_of
from dinah.discord.upkeep import Upkeep
from dinah.discord.watch import Watch
from dinah.domain.clock import Deadline
from dinah.domain.errors import Conflict, DinahError, DiscordError, QueueError, StoreError, loggable
from dinah.domain.jobs import MAX_RECEIPTS, Job, JobKind, Queue, Timer
from dinah.domain.metrics import Metric
from dinah.domain.turns import Outgoing, Scope
from dinah.memory.declarations import ERASURES
from dinah.policy.access import Access
from dinah.storage.insisting import insisting

log = logging.getLogger(__name__)

TOO_OLD_SECONDS = 600  # Discord's token dies at 900


class Worker:
    def __init__(self, services: Services, rest: Rest, application: Application, timer: Timer, queue: Queue) -> None:
        self._services = services
        self._outbox = services.outbox
        self._rest = rest
        self._queue = queue
        self._dispatcher = Dispatcher(services, rest, application)
        self._sender = Sender(services, rest, timer)
        self._upkeep = Upkeep(services, rest, Gate(application, Access(services.store), rest), self._sender, queue)
        self._watch = Watch(services, rest, application)

    def handle(self, job: Job, receipt: int, deadline: Deadline) -> None:
        """Raises if the job should be tried again. `receipt` counts the tries from 1."""
        if receipt >= MAX_RECEIPTS - 1 and not (job.kind.is_upkeep or job.is_encore):
            self._queue_encore(job)
        try:
            self._run(job, receipt, deadline)
        except DinahError as error:
            if not (job.is_encore and receipt >= MAX_RECEIPTS):
                raise
            log.error("encore failed", extra=loggable(error))  # its original is the dead letter

    def _run(self, job: Job, receipt: int, deadline: Deadline) -> None:
        if job.kind is JobKind.SEND:
            if entry := self._outbox.find(job.event_id):
                self._sender.send(entry, through_part=job.body["part"])
        elif job.kind.is_upkeep:
            if job.kind is JobKind.ROUND:
                self._watch.look_around()
            self._upkeep.handle(job, deadline)
            if job.kind is JobKind.REVISE and receipt > 1:  # the first try may have erased it, and stopped there
                self._services.store.scrub()
        else:
            self._respond(job, receipt, deadline)
        if self._services.alerts.has_news or job.kind is JobKind.ROUND:
            self._watch.tell_owners()

    def _queue_encore(self, job: Job) -> None:
        """Before each of the last two tries, since any step may crash. If one succeeds, it finds nothing to send."""
        try:
            self._queue.put(job.encore())
        except QueueError as error:
            log.warning("no encore queued", extra=loggable(error))

    def _respond(self, job: Job, receipt: int, deadline: Deadline) -> None:
        incoming = Incoming.of(job)
        if receipt >= MAX_RECEIPTS or job.is_encore or self._age(incoming) > TOO_OLD_SECONDS:
            self._last_word(job, incoming, receipt)
            return
        entry = self._outbox.find(job.event_id) or self._answer(job, incoming, deadline)
        self._sender.begin(entry)
        if entry.audience and entry.address and not entry.sent:
            self._services.measure(Metric.FIRST_PART, self._age(incoming) * 1000)
        self._upkeep.after_reply(entry, incoming.server)

    def _age(self, incoming: Incoming) -> float:
        return self._services.clock.now().timestamp() - incoming.source.received_at

    def _answer(self, job: Job, incoming: Incoming, deadline: Deadline) -> Entry:
        self._sender.flush(job.lane)
        outgoing = self._dispatcher.answer(incoming, address_of(incoming.target, job.lane), deadline)
        return self._outbox.find(job.event_id) or self._commit(job, incoming, outgoing)

    def _last_word(self, job: Job, incoming: Incoming, receipt: int) -> None:
        """Asks no model and starts no timer: sends what was committed, or else a plain error."""
        log.warning("last chance for a job", extra={"event_id": job.event_id})
        self._services.measure(Metric.ERRORS, 1)
        try:
            entry, is_stuck = self._outbox.find(job.event_id), False
            if entry is None:
                is_stuck = not self._flushes(job.lane)
                entry = self._commit(job, incoming, self._apology(incoming))
        except StoreError:
            self._apologise_unrecorded(job, incoming, receipt)
            raise  # which keeps the job as a dead letter
        self._sender.send(entry)
        if is_stuck:  # Discord is up, so the fault is that reply's own, and it must not hold the lane any longer
            self._sender.flush(job.lane, or_give_up=True)

    def _flushes(self, lane: str) -> bool:
        try:
            self._sender.flush(lane)
        except DiscordError:
            return False
        return True

    def _apologise_unrecorded(self, job: Job, incoming: Incoming, receipt: int) -> None:
        """Nothing records that it was said, so a job that comes here at every try says it only into silence."""
        is_only_time = receipt >= MAX_RECEIPTS and not job.is_encore and self._age(incoming) <= TOO_OLD_SECONDS
        if is_only_time or not incoming.target.first_free_index(self._rest):
            send_unrecorded(self._apology(incoming), incoming.target, self._rest)

    def _apology(self, incoming: Incoming) -> Outgoing:
        is_erasure = isinstance(incoming.source, Interaction) and incoming.source.command in ERASURES
        key = "memory.halfway" if is_erasure else "failure.gave_up"
        return self._dispatcher.failure(incoming, self._services.messages.text(key, incoming.locale))

    def _commit(self, job: Job, incoming: Incoming, outgoing: Outgoing) -> Entry:
        address, scope = address_of(incoming.target, job.lane), Scope.of(incoming.place, incoming.user)
        changes = self._outbox.adding(job.event_id, outgoing, address, scope, incoming.user)
        with suppress(Conflict):
            insisting(self._services.clock, lambda: self._services.store.write(*changes))
        if entry := self._outbox.find(job.event_id):
            return entry
        raise StoreError("An answer was not committed.")
