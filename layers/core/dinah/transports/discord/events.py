"""`POST /events`: what the relay sends. With no deadline to meet, it can use the store and the token."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from pydantic import SecretStr, TypeAdapter, ValidationError

from dinah.core.clock import Clock
from dinah.core.errors import Conflict, DinahError, loggable
from dinah.core.jobs import Job, Queue
from dinah.core.messages import WITHOUT_A_LOCALE, Messages
from dinah.core.record_kinds import OWN_PARTITION, Owner, RecordKind
from dinah.core.settings import describe_faults
from dinah.core.store import Put, Store
from dinah.jobs.outbox import Outbox
from dinah.personas.selector import PersonaSelector
from dinah.policy.access import Access
from dinah.transports.discord import relayed
from dinah.transports.discord.addressing import replied_to
from dinah.transports.discord.asgi import HttpError, HttpRequest
from dinah.transports.discord.intake import Intake
from dinah.transports.discord.queued import message_job
from dinah.transports.discord.relay_status import record_heartbeat
from dinah.transports.discord.relayed import (
    Heartbeat,
    RelayedInteraction,
    RelayedMessage,
    RelayEvent,
    Revised,
    Triggers,
)
from dinah.transports.discord.rest import DiscordClient
from dinah.transports.discord.revisions import Revisions
from dinah.transports.discord.targets import ChannelTarget
from dinah.turn.crisis.detector import Detector
from dinah.turn.language.lexicon import Lexicon

log = logging.getLogger(__name__)

LAST_REFUSAL = RecordKind(Owner.PERSON, OWN_PARTITION, "refusal", is_cache=True)
_EVENT: TypeAdapter[RelayEvent] = TypeAdapter(RelayEvent)
_DAY_SECONDS = 24 * 3600


@dataclass(frozen=True, kw_only=True)
class Events:
    token: SecretStr | None
    client: DiscordClient
    store: Store
    clock: Clock
    messages: Messages
    queue: Queue
    intake: Intake
    revisions: Revisions
    outbox: Outbox
    access: Access
    selector: PersonaSelector
    detector: Detector
    lexicon: Lexicon
    lane_for: Callable[[Job], str | None]
    """A skill may ask for a lane of its own for a message that would hold its channel up."""

    def __call__(self, request: HttpRequest) -> dict[str, Any]:
        now = self.clock.now().timestamp()
        self._check_signature(request, now)
        try:
            event = _EVENT.validate_python(request.json())
            if isinstance(event, RelayedInteraction):
                return self.intake.respond(event.payload, now)
            for revised in [event] if isinstance(event, Revised) else event.revised:
                self.revisions.note_posted(revised)
                if job := self.revisions.job_for(revised):
                    self.queue.put(job)
            if isinstance(event, Heartbeat):
                return self._heartbeat(event)
            if isinstance(event, RelayedMessage):
                self._accept(event.model_copy(update={"revised": []}), now)
            return {}
        except ValidationError as error:
            raise HttpError(400, f"This is not an event as the relay sends it. {describe_faults(error)}") from None
        except DinahError as error:
            log.error("event not taken", extra=loggable(error))
            raise HttpError(503, str(error)) from None

    def _check_signature(self, request: HttpRequest, now: float) -> None:
        signature, timestamp = (
            request.headers.get(name.encode(), b"") for name in (relayed.SIGNATURE_HEADER, relayed.TIMESTAMP_HEADER)
        )
        if self.token is None or not relayed.is_signed(self.token, signature, timestamp, request.body, now):
            raise HttpError(401, "The signature is missing, wrong or stale. Both ends need the same DISCORD_TOKEN.")

    def _heartbeat(self, heartbeat: Heartbeat) -> dict[str, Any]:
        record_heartbeat(self.store, self.clock, heartbeat)
        casts = self.selector.casts()
        return Triggers(
            default=self.selector.default.file.triggers,
            servers={place: cast.triggers for place, cast in casts["server"].items()},
            channels={place: cast.triggers for place, cast in casts["channel"].items()},
        ).model_dump()

    def _accept(self, message: RelayedMessage, now: float) -> None:
        if self.outbox.find(message.id):  # the relay tried again after all
            return
        cast = self.selector.cast_for(message.user, message.server, message.channel, message.parent_channel)
        author, message = replied_to(message, cast)
        speaker, *others = cast.candidates(message.text, author)
        file = cast.files[speaker]
        admitted = self.access.admits(message.user, message.server, message.roles)
        if not admitted and self._was_refused_today(message, now):
            return
        if (language := self.lexicon.language_of_message(message.text)) in WITHOUT_A_LOCALE:
            message = message.model_copy(update={"locale": language})
        target = ChannelTarget.of(message, now)
        if admitted and file.kind != "assistant":
            target.show_typing(self.client)
        elif admitted:
            target = target.with_placeholder(self.client, self.messages.text("status.thinking", message.locale))
        job = message_job(message, speaker, target, now, admitted=admitted, others=others, replied_to=author)
        own_lane = self.lane_for(job) if message.server and file.skills else None
        self.queue.put(replace(job, lane=own_lane or job.lane))
        log.info("queued", extra={"event_id": message.id})

    def _was_refused_today(self, message: RelayedMessage, now: float) -> bool:
        """Someone who only said her name asked for nothing, so they hear the refusal once a day at most."""
        if message.reason != "trigger" or self.detector.assess(message.text):
            return False
        record = LAST_REFUSAL.document(user=message.user).read(self.store)
        if record.data:
            return bool(record.data["event_id"] != message.id)
        try:
            self.store.write(Put(replace(record, data={"event_id": message.id}, expires_at=int(now) + _DAY_SECONDS)))
        except Conflict:
            return True
        return False
