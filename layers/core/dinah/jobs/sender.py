"""The one sender. It runs only inside a job of the entry's lane, so nothing races it."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from dinah.core.errors import TransportError, Undelivered, loggable
from dinah.core.jobs import Job, JobKind
from dinah.core.messages import Messages
from dinah.core.outgoing import Address, FileRecipe, Outgoing
from dinah.core.store import DEPLOYMENT
from dinah.core.transport import Transport
from dinah.core.turns import DM, Scope
from dinah.jobs.outbox import Outbox, OutboxEntry
from dinah.jobs.scheduler import Scheduler

log = logging.getLogger(__name__)

_NOTIFICATION_WORTH_SECONDS = 23 * 3600  # the outbox keeps it for 24
_QUICK_TRIES, _SLOW_TRY_SECONDS = 3, 300


class Sender:
    def __init__(
        self,
        outbox: Outbox,
        transport: Transport,
        scheduler: Scheduler,
        render: Callable[[FileRecipe], bytes],
        messages: Messages,
    ) -> None:
        self._messages = messages
        self._outbox = outbox
        self._transport = transport
        self._scheduler = scheduler
        self._render = render

    def begin(self, entry: OutboxEntry) -> OutboxEntry:
        """Sends part 1, and has the scheduler bring the others."""
        entry = self.send(entry, through_part=1)
        if entry.address:
            self._scheduler.pace(entry.event_id, entry.address.lane, entry.outgoing.reply.delays[1:])
        return entry

    def send_part(self, job: Job) -> None:
        if (entry := self._outbox.find(job.event_id)) is None:
            return
        try:
            self.send(entry, through_part=job.body["part"])
        except TransportError as error:
            if not entry.is_notification or job.receipt < _QUICK_TRIES:
                raise
            # Nobody would know to ask for it again, so it has to outlast an outage.
            log.warning("notification put off", extra=loggable(error))
            body = {"lane": job.lane, "send": job.body}
            self._scheduler.after(_SLOW_TRY_SECONDS, JobKind.SEND_AGAIN, job.event_id, entry.record.author, body)

    def send_again(self, job: Job) -> None:
        self._scheduler.soon(Job(JobKind.SEND, f"{job.event_id}-send", job.body["lane"], job.body["send"]))

    def notify(self, user: str, outgoing: Outgoing, event_id: str, place: str = DM) -> None:
        """From any lane: it only commits the message, and queues its sending in the lane of that place."""
        address = self._transport.open_place(user, place, event_id, _NOTIFICATION_WORTH_SECONDS)
        self._queue(event_id, outgoing, address, place, user)

    def announce(self, place: str, outgoing: Outgoing, event_id: str, worth_seconds: float, role: str | None) -> None:
        """As `notify`, for a channel and no one person."""
        address = self._transport.open_channel(place, event_id, min(worth_seconds, _NOTIFICATION_WORTH_SECONDS), role)
        self._queue(event_id, outgoing, address, place, DEPLOYMENT)

    def _queue(self, event_id: str, outgoing: Outgoing, address: Address, place: str, author: str) -> None:
        self._outbox.commit(event_id, outgoing, address, Scope.of(place, author), author, is_notification=True)
        self._scheduler.soon(Job.send_part(event_id, address.lane, max(len(outgoing.reply.messages), 1)))

    def flush(self, lane: str, *, or_give_up: bool = False) -> None:
        """Sends every part still waiting in the lane, so that a new reply cannot overtake it."""
        for entry in self._outbox.waiting(lane):
            try:
                self.send(entry)
            except TransportError as error:
                if not or_give_up or error.retry_after:  # a rate limit will pass
                    raise
                log.warning("earlier reply given up", extra=loggable(error))
                newest = self._outbox.find(entry.event_id) or entry
                self._outbox.give_up(newest, newest.posted)

    def send(self, entry: OutboxEntry, through_part: int | None = None) -> OutboxEntry:
        """Sends what is unsent, recording each post before the next. Raises TransportError if a retry could help."""
        if (address := entry.address) is None:
            return entry
        if entry.is_withdrawn:
            return self._say_instead(entry, address, "failure.withdrawn")
        outgoing, posted = entry.outgoing, entry.posted
        # Not for an error: it reads like the last one, and is better said twice than never.
        committed_at = entry.committed_at if entry.audience or entry.is_notification else None
        posts = self._transport.lay_out(address, outgoing)
        for done, post in enumerate(posts[entry.sent :], entry.sent + 1):
            if through_part is not None and post.part > through_part:
                self._transport.show_typing(address)
                return entry
            files = [(file.name, self._render(file)) for file in post.files]
            try:
                posted += filter(None, [self._transport.send(address, outgoing, post, files, committed_at)])
            except Undelivered as refusal:
                if refusal.is_too_late and entry.leaves_someone_waiting:
                    return self._say_instead(entry, address, "failure.gave_up")
                return replace(self._outbox.give_up(entry, posted), refusal=refusal)
            log.info("part sent", extra={"event_id": entry.event_id, "part": post.part})
            if done < len(posts):
                entry = self._outbox.mark_sent(entry, done, posted)
        return self._outbox.close(entry, posted)

    def _say_instead(self, entry: OutboxEntry, address: Address, key: str) -> OutboxEntry:
        """An error, in the place of what is unsent."""
        text = self._messages.text(key, self._transport.locale_of(address))
        outgoing, posted = Outgoing.failing(text, entry.outgoing.referral), entry.posted
        with suppress(Undelivered):
            for post in self._transport.lay_out(address, outgoing):
                after_the_sent = replace(post, index=entry.sent + post.index)
                posted += filter(None, [self._transport.send(address, outgoing, after_the_sent)])
        return self._outbox.close(entry, posted)
