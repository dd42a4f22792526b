"""The engine on Discord, the same on AWS and on a laptop."""

from functools import cached_property
from typing import TYPE_CHECKING

from dinah.core.incoming import Incoming
from dinah.core.jobs import ASKING_KINDS, Job, JobHandler, JobKind, Queue
from dinah.core.outgoing import Address
from dinah.jobs.owner_alerts import OwnerAlerts
from dinah.jobs.responder import Responder
from dinah.jobs.worker import Worker
from dinah.runtime.engine import Engine
from dinah.transports.discord.application import Application
from dinah.transports.discord.intake import Intake
from dinah.transports.discord.queued import read_job
from dinah.transports.discord.relay_status import has_fallen_silent
from dinah.transports.discord.rest import DiscordClient
from dinah.transports.discord.transport import DiscordTransport

if TYPE_CHECKING:
    from dinah.transports.discord.events import Events
    from dinah.transports.discord.revisions import Revisions

_WATCH_RELAY = "watch_relay"


class DiscordBot(Engine[DiscordTransport]):
    def _open_transport(self) -> DiscordTransport:
        self.client = DiscordClient(self.settings.discord_api, self.settings.discord_token, self.clock)
        self.application = Application(self.settings, self.client)
        return DiscordTransport(self.client, self.application, self.store, self.clock, self.messages)

    @cached_property
    def worker(self) -> Worker:
        responder = Responder(
            read=self._read,
            dispatcher=self.dispatcher,
            outbox=self.outbox,
            sender=self.sender,
            reflection=self.reflection,
            clock=self.clock,
            measure=self.measure,
        )
        own: dict[str, JobHandler] = {
            **dict.fromkeys(ASKING_KINDS, responder.respond),
            JobKind.REVISE: lambda job, deadline: self._revisions.run(job, deadline),
            JobKind.START_TIMERS: self.scheduler.start_timers,
            JobKind.QUEUE_UNTIMED: self.scheduler.queue_untimed,
            _WATCH_RELAY: lambda _job, _deadline: self._watch_relay(),
        }
        hourly = [*self.hourly_kinds, _WATCH_RELAY, JobKind.FIT_PROBE, JobKind.RETENTION]
        owners = OwnerAlerts(self.alerts, self.transport, self.messages)
        return Worker(self.job_handlers() | own, hourly, self.scheduler, owners.after)

    def intake(self, queue: Queue) -> Intake:
        return Intake(queue, self.catalogue, self.messages)

    def events(self, queue: Queue) -> "Events":
        from dinah.transports.discord.events import Events

        return Events(
            token=self.settings.discord_token,
            client=self.client,
            store=self.store,
            clock=self.clock,
            messages=self.messages,
            queue=queue,
            intake=self.intake(queue),
            revisions=self._revisions,
            outbox=self.outbox,
            access=self.access,
            selector=self.selector,
            detector=self.safety.detector,
            lexicon=self.lexicon,
            lane_for=self._lane_for,
        )

    def close(self) -> None:
        super().close()
        self.client.close()

    @property
    def _revisions(self) -> "Revisions":
        from dinah.transports.discord.revisions import Revisions

        return Revisions(self.memory.reviser, self.client, self.store, self.outbox, self.sender, self.reflection)

    def _read(self, job: Job) -> tuple[Incoming, Address]:
        return read_job(job, self.catalogue, self.clock.now())

    def _lane_for(self, job: Job) -> str | None:
        message, _ = self._read(job)
        skills = (
            self.features[name] for name in self.library.persona(message.persona).file.skills if name in self.features
        )
        return next(filter(None, (skill.lane_for(message) for skill in skills)), None)

    def _watch_relay(self) -> None:
        if has_fallen_silent(self.store, self.clock):
            self.alerts.raise_("silent_relay")
