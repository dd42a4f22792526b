"""Deletions and edits on Discord, and a moderator's "Forget this message", carried into memory."""

import logging
from collections.abc import Iterable

from dinah.conversation.services import Services
from dinah.discord.interactions import id_time
from dinah.discord.relayed import Revised
from dinah.discord.rest import Rest
from dinah.domain.commands import Call, Handler
from dinah.domain.errors import DiscordError, Refused, loggable
from dinah.domain.jobs import Job, JobKind, channel_lane, short_id
from dinah.domain.text import storable
from dinah.domain.turns import DM, Outgoing, Scope
from dinah.memory.declarations import FORGET_MESSAGE
from dinah.memory.history import Piece
from dinah.memory.repetitions import Cut
from dinah.memory.revising import Revision

log = logging.getLogger(__name__)

_MOST_READ_ON_ARRIVAL = 500  # exchanges; a longer search is the worker's
_LATEST_PART_SECONDS = 3600  # how long after its exchange a part of a reply may be sent


class Revisions:
    def __init__(self, services: Services, rest: Rest) -> None:
        self._services = services
        self._rest = rest

    def job_for(self, revised: Revised) -> Job | None:
        """None if she keeps none of them. It runs in their channel's lane, after the turns that store them."""
        reviser, is_unknown = self._services.memory.reviser, revised.server and not revised.is_hers
        if is_unknown and not reviser.may_concern_her(_revision(revised, ""), _MOST_READ_ON_ARRIVAL):
            return None
        name = f"revise-{short_id(revised.model_dump_json(include={'channel', 'deleted', 'at'}))}"
        return Job(JobKind.REVISE, name, channel_lane(revised.channel), revised.model_dump())

    def apply(self, revised: Revised) -> list[Cut]:
        user = "" if revised.server else revised.user or self._other_end(revised.channel)
        return [] if user is None else self._services.memory.reviser.apply(_revision(revised, user))

    def handlers(self) -> dict[str, Handler]:
        return {FORGET_MESSAGE.name: self._forget_message}

    def _forget_message(self, call: Call) -> Outgoing:
        if not (call.server and call.moderates):
            raise Refused("memory.moderators_only")
        ids = [call.options["id"], *filter(None, [call.options.get("answers")])]
        scope = Scope.of(f"{call.server}/{call.channel}", call.user)
        cuts = self._services.memory.reviser.apply(Revision(scope, _since(ids), ids, takes_exchanges=True))
        texts = ("memory.message_forgotten" if cuts else "memory.message_not_kept", "memory.out_of_reach")
        return Outgoing.saying("\n".join(self._services.messages.text(key, call.locale) for key in texts))

    def _other_end(self, channel: str) -> str | None:
        """A deletion in a DM names only the channel."""
        try:
            return str(self._rest.request("GET", f"/channels/{channel}")["recipients"][0]["id"])
        except DiscordError as error:
            if error.retry_after is not None:
                raise
            log.error("a deletion's DM is unknown", extra=loggable(error))
            return None


def _revision(revised: Revised, user: str) -> Revision:
    scope = Scope.of(f"{revised.server}/{revised.channel}" if revised.server else DM, user)
    edited = {each.id: Piece(each.id, storable(each.text), each.extras) for each in revised.edited}
    return Revision(scope, _since([*revised.deleted, *edited]), frozenset(revised.deleted), edited)


def _since(ids: Iterable[str]) -> int:
    return int(min(map(id_time, ids), default=0)) - _LATEST_PART_SECONDS
