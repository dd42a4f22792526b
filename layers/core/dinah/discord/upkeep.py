"""The jobs that nobody waits for: reflection after a reply, deletions and edits, check-ins and retention."""

import logging
from dataclasses import replace

from dinah.conversation.check_ins import CheckIns
from dinah.conversation.engine import take_turn
from dinah.conversation.outbox import Entry
from dinah.conversation.reflection import Reflection
from dinah.conversation.request import Origin, Shared
from dinah.conversation.services import Services
from dinah.discord.delivery import Sender
from dinah.discord.gate import Gate
from dinah.discord.relayed import Revised
from dinah.discord.rest import Rest, open_dm
from dinah.discord.revisions import Revisions
from dinah.discord.targets import ChannelTarget, address_of
from dinah.domain.clock import Deadline
from dinah.domain.errors import DiscordError, QueueError, loggable
from dinah.domain.jobs import Job, JobKind, Queue, channel_lane, short_id
from dinah.domain.turns import Scope, Turn
from dinah.llm.spending import Payer
from dinah.memory.audience import Audience

log = logging.getLogger(__name__)

_CANNOT_DM = 50007
_WORTH_SENDING_SECONDS = 1800


class Upkeep:
    def __init__(self, services: Services, rest: Rest, gate: Gate, sender: Sender, queue: Queue) -> None:
        self._services = services
        self._rest = rest
        self._gate = gate
        self._sender = sender
        self._queue = queue
        self._check_ins = CheckIns(services)
        self._revisions = Revisions(services, rest)

    def handle(self, job: Job, deadline: Deadline) -> None:
        if job.kind is JobKind.REFLECT:
            self._reflect(job, deadline)
        elif job.kind is JobKind.REVISE:
            self._revise(job)
        elif job.kind is JobKind.CHECK_IN:
            self._check_in(job, deadline)
        else:
            self._queue_check_ins()
            self._services.safety.detector.prepare(deadline)
            self._services.memory.expire(deadline)

    def after_reply(self, entry: Entry, server: str | None = None) -> None:
        if entry.audience:
            self._queue_reflection(entry.event_id, entry.audience, entry.record.author, server)

    def _queue_reflection(self, event_id: str, audience: Audience, user: str, server: str | None) -> None:
        body = {"event_id": event_id, "persona": audience.persona, "scope": audience.scope.key}
        job = Job(JobKind.REFLECT, f"{event_id}-r", f"reflect-{short_id(audience.key)}", body)
        try:
            self._queue.put(replace(job, body=body | {"user": user, "server": server}))
        except QueueError as error:  # the next turn's will catch up
            log.warning("reflection not queued", extra=loggable(error))

    def _revise(self, job: Job) -> None:
        revised = Revised.model_validate(job.body)
        if any(set(each.posted) & set(revised.deleted) for each in self._services.outbox.waiting(job.lane)):
            self._sender.flush(job.lane)  # the ids of a reply are stored when all of it has gone
        edits = {cut.audience: cut.before.author for cut in self._revisions.apply(revised) if cut.after}
        for audience, user in edits.items():  # to draw facts from the new words
            self._queue_reflection(short_id(job.id + audience.key), audience, user, revised.server)

    def _reflect(self, job: Job, deadline: Deadline) -> None:
        audience = Audience(job.body["persona"], Scope(job.body["scope"]))
        payer = Payer(job.body["user"], job.body["server"], self._services.clock.now())
        reflection = Reflection(self._services, audience, payer)
        reflection.file(deadline)
        reflection.digest(deadline)

    def _queue_check_ins(self) -> None:
        for user in self._check_ins.subscribers():
            try:
                if (occasion := self._check_ins.occasion(user)) and self._gate.admits(user, None, []):
                    channel = open_dm(self._rest, user)
                    event_id = short_id(f"check-in {user} {occasion.now.date()}")
                    body = {"event_id": event_id, "user": user, "channel": channel}
                    self._queue.put(
                        Job(JobKind.CHECK_IN, f"{event_id}-{occasion.now.hour}", channel_lane(channel), body)
                    )
            except DiscordError as error:
                log.warning("check-in not queued", extra=loggable(error))

    def _check_in(self, job: Job, deadline: Deadline) -> None:
        services, user = self._services, job.body["user"]
        if occasion := self._check_ins.occasion(user):
            self._sender.flush(job.lane)
            subject = self._check_ins.subject(user, occasion, deadline)
            if subject is None or not self._check_ins.claim(user, occasion):
                return
            expires_at = occasion.now.timestamp() + _WORTH_SENDING_SECONDS
            target = ChannelTarget(job.body["channel"], job.event_id, False, None, expires_at)
            origin = Origin(persona=occasion.persona.id, shared=[Shared("check_in", subject)])
            origin = replace(origin, address=address_of(target, job.lane))
            outcome = take_turn(services, Turn(user=user, event_id=job.event_id), origin, deadline)
            if outcome.outgoing.reply.error is None:  # a failure says nothing
                self._check_ins.count_written(user, subject)
        if entry := services.outbox.find(job.event_id):
            if self._sender.begin(entry).refusal == _CANNOT_DM:
                self._check_ins.stop(user)
            self.after_reply(entry)
