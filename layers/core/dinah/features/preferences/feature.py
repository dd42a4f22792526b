"""/story, /style and /timezone. None needs a model."""

from dataclasses import asdict, replace
from zoneinfo import ZoneInfo

from dinah.core.commands import Handler
from dinah.core.errors import Refused
from dinah.core.feature import Feature, FeatureContext
from dinah.core.incoming import Incoming
from dinah.core.outgoing import Outgoing
from dinah.core.preferences import PREFERENCES, SERVER_SETTINGS
from dinah.core.turns import NO_SERVER, Scope
from dinah.core.zones import find_zone, suggest_zones, zone_label
from dinah.features.preferences.spec import AUTOMATIC, STYLE_CHOICES
from dinah.memory import keys
from dinah.memory.audience import Audience
from dinah.memory.current import conversation_of, may_start_anew
from dinah.memory.facts.dropping import drop_own_facts
from dinah.personas.library import Library
from dinah.personas.persona import Persona
from dinah.turn.adaptation.style import StylePreference
from dinah.turn.counters import read_counters
from dinah.turn.relationship import Relationship


class Preferences(Feature):
    def __init__(self, context: FeatureContext, library: Library) -> None:
        super().__init__(context)
        self._library = library

    def handlers(self) -> dict[str, Handler]:
        return {"story": self._story, "style": self._style, "timezone": self._timezone}

    def _story(self, call: Incoming) -> Outgoing:
        persona = self._library.persona(call.persona)
        if not persona.story:
            return self.context.say(call, "story.none", name=persona.name)
        store, place = self.context.store, f"{call.server or NO_SERVER}/{call.channel}"
        channel = Audience(persona.id, Scope.of(place, call.user))
        if not call.options.get("private") and channel.index_cursor.read(store).version:  # she has spoken there
            return self._channels_story(call, persona, channel)
        document = keys.relationship(call.user, persona.id)
        day = Relationship.from_dict(document.read(store).data).day
        if day and call.options.get("restart"):
            document.update(store, lambda data: Relationship.from_dict(data).restarted().to_dict())
            drop_own_facts(store, Audience.dm(persona.id, call.user))
            return self.context.say(call, "story.restarted", name=persona.name)
        return self._day(call, "story", persona, day)

    def _channels_story(self, call: Incoming, persona: Persona, channel: Audience) -> Outgoing:
        store = self.context.store
        story = read_counters(store, call.user, persona, channel, self.context.settings.timezone).relationship
        if not (story.day and call.options.get("restart")):
            return self._day(call, "story.channel", persona, story.day)
        if not may_start_anew(call, conversation_of(store, channel)):
            raise Refused("story.channel.not_yours")
        channel.story.merge(store, **story.restarted().story)
        drop_own_facts(store, channel)
        return self.context.say(call, "story.channel.restarted", name=persona.name)

    def _day(self, call: Incoming, table: str, persona: Persona, day: int) -> Outgoing:
        key = "day" if persona.story_day(day) else "after" if day else "not_started"
        return self.context.say(call, f"{table}.{key}", name=persona.name, day=day, days=len(persona.story))

    def _style(self, call: Incoming) -> Outgoing:
        document = PREFERENCES.document(user=call.user)
        style = before = StylePreference(**document.read(self.context.store).data.get("style", {}))
        if (chosen := call.options.get("manner")) is not None:
            if chosen not in STYLE_CHOICES:
                raise Refused("style.unknown", manners=", ".join(STYLE_CHOICES))
            style = replace(style, pinned=None if chosen == AUTOMATIC else chosen)
        if (jealousy := call.options.get("jealousy")) is not None:
            unpins = not jealousy and style.pinned == "jealous"
            style = StylePreference(pinned=None if unpins else style.pinned, jealousy=jealousy)
        if style != before:
            document.merge(self.context.store, style=asdict(style))
        teasing = "on" if style.jealousy or style.pinned == "jealous" else "off"
        texts = self.context.messages
        return Outgoing.saying(
            texts.text("style.pinned" if style.pinned else "style.automatic", call.locale, manner=style.pinned)
            + "\n"
            + texts.text(f"style.jealousy_{teasing}", call.locale)
        )

    def _timezone(self, call: Incoming) -> Outgoing:
        document, whose = PREFERENCES.document(user=call.user), "own"
        if call.options.get("server"):
            server = call.managed_server("timezone.admins_only")
            document, whose = SERVER_SETTINGS.document(server=server, by=call.user), "server"
        if typed := call.options.get("zone"):
            document.merge(self.context.store, timezone=_zone_named(typed))
        zone = document.read(self.context.store).data.get("timezone")
        if zone is None:
            return self.context.say(call, f"timezone.{whose}_unset")
        now = self.context.clock.now().astimezone(ZoneInfo(zone))
        return self.context.say(call, f"timezone.{whose}", zone=zone_label(zone), time=f"{now:%H:%M}")


def _zone_named(typed: str) -> str | None:
    if typed.strip().lower() == "none":
        return None
    if zone := find_zone(typed):
        return zone
    raise Refused("timezone.unknown", examples=", ".join(suggest_zones(typed)[:3] or ["America/Sao_Paulo", "UTC+1"]))


FEATURE = Preferences
