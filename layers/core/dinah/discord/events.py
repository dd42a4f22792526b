"""`POST /events`: what the relay sends. With no deadline to meet, it can use the store and the token."""

import logging
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from dinah.conversation.services import Services
from dinah.discord import relayed
from dinah.discord.application import Application
from dinah.discord.asgi import HttpError, HttpRequest
from dinah.discord.gate import Gate
from dinah.discord.incoming import AcceptedMessage
from dinah.discord.intake import Intake
from dinah.discord.relay_status import record_heartbeat
from dinah.discord.relayed import Heartbeat, RelayedInteraction, RelayedMessage, RelayEvent, Revised, Triggers
from dinah.discord.rest import Rest
from dinah.discord.revisions import Revisions
from dinah.discord.targets import ChannelTarget
from dinah.domain.errors import Conflict, DinahError, loggable
from dinah.domain.jobs import Queue
from dinah.domain.settings import describe_faults
from dinah.memory import places
from dinah.policy.access import Access
from dinah.storage.store import Put

log = logging.getLogger(__name__)

_EVENT: TypeAdapter[RelayEvent] = TypeAdapter(RelayEvent)
_DAY_SECONDS = 24 * 3600


class Events:
    def __init__(self, services: Services, rest: Rest, application: Application, queue: Queue) -> None:
        self._services = services
        self._rest = rest
        self._queue = queue
        self._gate = Gate(application, Access(services.store), rest)
        self._intake = Intake(queue, services.messages)
        self._revisions = Revisions(services, rest)

    def __call__(self, request: HttpRequest) -> dict[str, Any]:
        now = self._services.clock.now().timestamp()
        self._check_signature(request, now)
        try:
            event = _EVENT.validate_python(request.json())
            if isinstance(event, RelayedInteraction):
                return self._intake.respond(event.payload, now)
            for revised in [event] if isinstance(event, Revised) else event.revised:
                if job := self._revisions.job_for(revised):
                    self._queue.put(job)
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
        token = self._services.settings.discord_token
        signature, timestamp = (
            request.headers.get(name.encode(), b"") for name in (relayed.SIGNATURE_HEADER, relayed.TIMESTAMP_HEADER)
        )
        if token is None or not relayed.is_signed(token, signature, timestamp, request.body, now):
            raise HttpError(401, "The signature is missing, wrong or stale. Both ends need the same DISCORD_TOKEN.")

    def _heartbeat(self, heartbeat: Heartbeat) -> dict[str, Any]:
        casting = self._services.casting
        record_heartbeat(self._services.store, self._services.clock, heartbeat)
        return Triggers(
            default=casting.default.file.triggers,
            servers={place: persona.file.triggers for place, persona in casting.choices("server").items()},
            channels={place: persona.file.triggers for place, persona in casting.choices("channel").items()},
        ).model_dump()

    def _accept(self, message: RelayedMessage, now: float) -> None:
        if self._services.outbox.find(message.id):  # the relay tried again after all
            return
        persona = self._services.casting.persona_for(
            message.user, message.server, message.channel, message.parent_channel
        )
        admitted = self._gate.admits(message.user, message.server, message.roles)
        if not admitted and self._was_refused_today(message, now):
            return
        target = ChannelTarget.of(message, now)
        if admitted and persona.is_companion:
            target.show_typing(self._rest)
        elif admitted:
            thinking = self._services.messages.text("status.thinking", message.locale)
            target = target.with_placeholder(self._rest, thinking)
        self._queue.put(
            AcceptedMessage(message, persona.id, admitted, target, now).job(has_portal="campus" in persona.file.skills)
        )
        log.info("queued", extra={"event_id": message.id})

    def _was_refused_today(self, message: RelayedMessage, now: float) -> bool:
        """Someone who only said her name asked for nothing, so they hear the refusal once a day at most."""
        if message.reason != "trigger" or self._services.safety.crisis_language(message.text):
            return False
        record = places.last_refusal(message.user).read(self._services.store)
        if record.data:
            return bool(record.data["event_id"] != message.id)
        try:
            marked = replace(record, data={"event_id": message.id}, expires_at=int(now) + _DAY_SECONDS)
            self._services.store.write(Put(marked))
        except Conflict:
            return True
        return False
