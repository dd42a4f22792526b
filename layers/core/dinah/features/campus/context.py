"""What applies to whoever is asking: the campus, its clock, the language, and how long they can wait."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from zoneinfo import ZoneInfo

from dinah.core.clock import Deadline
from dinah.core.feature import FeatureContext
from dinah.core.incoming import Asker
from dinah.core.messages import Say
from dinah.core.record_kinds import NAMES_AN_ADMIN, Owner, RecordKind
from dinah.features.campus.days import DayRange
from dinah.features.campus.failures import FailureReason, Site, Step
from dinah.features.campus.settings import CampusSettings

TIME_LIMIT_SECONDS = 60
_SHARE_OF_TURN = 0.7  # the model has yet to answer
_USUAL_ZONE = "America/Sao_Paulo"


SERVER_CAMPUS = RecordKind(Owner.SERVER, "server#{server}", "campus", outlives_erasing=NAMES_AN_ADMIN)


@dataclass(frozen=True)
class CampusContext:
    context: FeatureContext
    asker: Asker

    @property
    def campus(self) -> str | None:
        server = self.asker.server
        own = SERVER_CAMPUS.document(server=server).read(self.context.store).data.get("campus") if server else None
        return own or self.context.settings.section(CampusSettings).campus

    @cached_property
    def now(self) -> datetime:
        """With no zone, as the sites write it: by the turn's own offset, or else the server's or the deployment's."""
        at = self.asker.at or self.context.clock.now()
        if not at.utcoffset():
            at = at.astimezone(self.context.zone(server=self.asker.server) or ZoneInfo(_USUAL_ZONE))
        return at.replace(tzinfo=None)

    @property
    def today(self) -> date:
        return self.now.date()

    def deadline(self) -> Deadline:
        turn = self.asker.deadline
        seconds = min(TIME_LIMIT_SECONDS, turn.remaining * _SHARE_OF_TURN) if turn else TIME_LIMIT_SECONDS
        return Deadline.after(seconds, self.context.clock)

    @property
    def say(self) -> Say:
        return self.context.messages.under("campus", self.asker.locale)

    def weekday(self, number: int) -> str:
        return self.say("weekdays").split()[number]

    def day(self, day: date) -> str:
        return f"{self.weekday(day.weekday())} {day:%d/%m/%Y}"

    def span(self, span: DayRange) -> str:
        first, last = self.day(span.first), self.day(span.last)
        return first if first == last else self.say("span", first=first, last=last)

    def failure(self, site: Site, reason: FailureReason, step: Step) -> str:
        return self.say(f"failed.{site}", step=self.say(f"step.{step}"), cause=self.say(f"trouble.{reason}"))
