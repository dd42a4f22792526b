"""What the command and the tools share: checking a new reminder, and finding those that wait. It writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo

from dinah.core.errors import Refused
from dinah.core.feature import FeatureContext
from dinah.core.incoming import Asker
from dinah.core.letters import folded
from dinah.core.text import printable, storable
from dinah.core.turns import DM
from dinah.core.zones import find_zone, suggest_zones
from dinah.features.reminders.reminder import JOB, Reminder
from dinah.features.reminders.spec import MAX_TEXT_CHARACTERS
from dinah.features.reminders.timing import When
from dinah.features.reminders.wording import Wording
from dinah.memory.matching import SearchPhrase

MAX_WAITING = 25


@dataclass(frozen=True)
class Planner:
    context: FeatureContext
    asker: Asker
    waiting: Sequence[Reminder]
    """All of the person's, wherever they were set."""

    @classmethod
    def read(cls, context: FeatureContext, asker: Asker) -> "Planner":
        return cls(context, asker, [Reminder.from_data(each) for each in context.scheduler.waiting(JOB, asker.user)])

    @property
    def now(self) -> datetime:
        return self.asker.at or self.context.clock.now()

    @property
    def wording(self) -> Wording:
        return Wording(self.context.messages.under("reminders", self.asker.locale), self.asker.place)

    @property
    def visible(self) -> list[Reminder]:
        """A channel knows only of those that were set in it."""
        here = (each for each in self.waiting if self.asker.place in (DM, each.place))
        return sorted(here, key=lambda each: (each.at, each.id))

    def zone(self, named: str) -> tzinfo | None:
        """Raises Refused if the name is unknown."""
        if named:
            if found := find_zone(named):
                return ZoneInfo(found)
            examples = ", ".join(suggest_zones(named)[:3] or ["America/Sao_Paulo", "UTC+1"])
            raise Refused("reminders.unknown_zone", examples=examples)
        given, chosen = self.asker.zone, self.context.zone(self.asker.user, self.asker.server)
        # A turn's bare offset knows no clock changes, so a chosen zone that agrees with it is better.
        if given and not (chosen and self.now.astimezone(chosen).utcoffset() == self.now.astimezone(given).utcoffset()):
            return given
        return chosen

    def new(self, name: str, text: str, when: When, zone: tzinfo | None) -> Reminder:
        """Or the one just like it that waits already. Raises Refused."""
        text = " ".join(printable(storable(text)).split())
        if not 0 < len(text) <= MAX_TEXT_CHARACTERS:
            raise Refused("reminders.bad_text", limit=MAX_TEXT_CHARACTERS)
        if zone is None and when.needs_zone:
            raise Refused("reminders.no_zone")
        asker, zone = self.asker, zone or UTC
        at, pattern = when.resolved(self.now.replace(microsecond=0), zone)
        reminder = Reminder(
            id=name,
            set_by=asker.event_id,
            message_id=asker.message_id,
            text=text,
            at=at,
            zone=zone,
            pattern=pattern,
            place=asker.place,
            locale=asker.locale,
        )
        if twin := next((each for each in self.waiting if each.is_like(reminder)), None):
            return twin
        if len(self.waiting) >= MAX_WAITING:
            raise Refused("reminders.too_many", limit=MAX_WAITING)
        return reminder

    def named(self, which: str) -> list[Reminder]:
        """By its code, by words that only one has, or all of them. Raises Refused."""
        plain = folded(which).strip(" `")
        if plain in {"all", *self.wording.say("all").split()} and self.visible:
            return self.visible
        found = (
            [each for each in self.visible if each.code == plain]
            or [each for each in self.visible if folded(each.text) == plain]
            or [each for each in self.visible if plain and SearchPhrase(which).is_in(each.text)]
        )
        if not found:
            raise Refused("reminders.not_found" if self.asker.place == DM else "reminders.not_found_here")
        if len(found) > 1:
            raise Refused("reminders.several", lines="\n".join(map(self.wording.line, found)))
        return found
