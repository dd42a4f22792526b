"""Deletions and edits on Discord, carried into memory."""

import logging
from dataclasses import dataclass

from dinah.core.clock import Deadline
from dinah.core.errors import Conflict, StoreError, loggable
from dinah.core.incoming import Piece
from dinah.core.jobs import Job, JobKind, Lane, short_id
from dinah.core.store import Store
from dinah.core.text import storable
from dinah.core.turns import DM, Scope
from dinah.jobs.outbox import Outbox
from dinah.jobs.reflection import Reflection
from dinah.jobs.sender import Sender
from dinah.memory.revisions import Reviser, Revision
from dinah.transports.discord.interactions import id_time
from dinah.transports.discord.relayed import Revised, nonce_of
from dinah.transports.discord.rest import DiscordClient, DiscordError

log = logging.getLogger(__name__)

_MOST_READ_ON_ARRIVAL = 500  # exchanges; a longer search is the worker's


@dataclass(frozen=True)
class Revisions:
    reviser: Reviser
    client: DiscordClient
    store: Store
    outbox: Outbox
    sender: Sender
    reflection: Reflection

    def job_for(self, revised: Revised) -> Job | None:
        """None if she keeps none of them. It runs in their channel's lane, after the turns that store them."""
        is_unknown = revised.server and not revised.is_hers
        if is_unknown and not self.reviser.may_concern_her(_revision(revised, ""), _MOST_READ_ON_ARRIVAL):
            return None
        name = f"revise-{short_id(revised.model_dump_json(include={'channel', 'deleted', 'at'}))}"
        return Job(JobKind.REVISE, name, Lane.CHANNEL.of(revised.channel), revised.model_dump())

    def note_posted(self, revised: Revised) -> None:
        """A worker may have died before it recorded one of these posts, and its next try would send it again.

        The job is too late for that, since it waits behind that try.
        """
        try:
            for entry in self.outbox.waiting(Lane.CHANNEL.of(revised.channel)) if revised.nonces else ():
                if not entry.outgoing.private and (posted := revised.nonces.get(nonce_of(entry.event_id, entry.sent))):
                    self.outbox.mark_sent(entry, entry.sent + 1, [*entry.posted, posted])
        except (Conflict, StoreError) as error:  # the deletion itself must still be queued
            log.warning("deleted post not recorded", extra=loggable(error))

    def run(self, job: Job, _deadline: Deadline) -> None:
        revised = Revised.model_validate(job.body)
        if any(set(each.posted) & set(revised.deleted) for each in self.outbox.waiting(job.lane)):
            self.sender.flush(job.lane)  # the ids of a reply are stored when all of it has gone
        user = "" if revised.server else revised.user or self._other_end(revised.channel)
        cuts = [] if user is None else self.reviser.apply(_revision(revised, user))
        # A later edit may have overtaken a job's copy, so if the copy still finds work to do, no words stay.
        if user is not None and job.is_failure_notice and revised.edited and cuts != []:
            gone = revised.model_copy(update={"deleted": [each.id for each in revised.edited], "edited": []})
            self.reviser.apply(_revision(gone, user))
        for audience, author in {cut.audience: cut.before.author for cut in cuts or [] if cut.after}.items():
            self.reflection.queue(short_id(job.id + audience.key), audience, author, revised.server)  # for new facts
        if job.receipt > 1:  # the first try may have erased it, and stopped there
            self.store.scrub()

    def _other_end(self, channel: str) -> str | None:
        """A deletion in a DM names only the channel."""
        try:
            return str(self.client.request("GET", f"/channels/{channel}")["recipients"][0]["id"])
        except DiscordError as error:
            if error.retry_after is not None:
                raise
            log.error("a deletion's DM is unknown", extra=loggable(error))
            return None


def _revision(revised: Revised, user: str) -> Revision:
    scope = Scope.of(f"{revised.server}/{revised.channel}" if revised.server else DM, user)
    edited = {each.id: Piece(each.id, storable(each.text), each.extras) for each in revised.edited}
    sent_at = min(map(id_time, [*revised.deleted, *edited]), default=0)
    return Revision(scope, sent_at, frozenset(revised.deleted), edited)
