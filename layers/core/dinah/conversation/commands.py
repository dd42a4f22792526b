"""/story, /style and /timezone. None needs a model."""

from dataclasses import asdict, replace
from zoneinfo import ZoneInfo

from dinah.conversation.adaptation.strategy import Style
from dinah.conversation.declarations import AUTOMATIC, MANNERS
from dinah.conversation.relationship import Relationship
from dinah.conversation.services import Services
from dinah.domain.commands import Call, Handler
from dinah.domain.errors import Refused
from dinah.domain.turns import Outgoing
from dinah.domain.zones import find_zone, suggest_zones, zone_label
from dinah.memory import places


class ConversationCommands:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._store = services.store

    def handlers(self) -> dict[str, Handler]:
        return {"story": self._story, "style": self._style, "timezone": self._timezone}

    def _story(self, call: Call) -> Outgoing:
        persona = self._services.library.persona(call.persona)
        if not persona.story:
            return self._say(call, "story.none", name=persona.name)
        document = places.relationship(call.user, persona.id)
        day = Relationship.from_dict(document.read(self._store).data).day
        if not day:
            return self._say(call, "story.not_started", name=persona.name)
        if call.options.get("restart"):
            document.update(self._store, lambda data: Relationship.from_dict(data).restarted().to_dict())
            return self._say(call, "story.restarted", name=persona.name)
        key = "story.day" if persona.story_day(day) else "story.after"
        return self._say(call, key, name=persona.name, day=day, days=len(persona.story))

    def _style(self, call: Call) -> Outgoing:
        document = places.preferences(call.user)
        style = before = Style(**document.read(self._store).data.get("style", {}))
        if (manner := call.options.get("manner")) is not None:
            if manner not in MANNERS:
                raise Refused("style.unknown", manners=", ".join(MANNERS))
            style = replace(style, pinned=None if manner == AUTOMATIC else manner)
        if (jealousy := call.options.get("jealousy")) is not None:
            unpins = not jealousy and style.pinned == "jealous"
            style = Style(pinned=None if unpins else style.pinned, jealousy=jealousy)
        if style != before:
            document.merge(self._store, style=asdict(style))
        teasing = "on" if style.jealousy or style.pinned == "jealous" else "off"
        texts = self._services.messages
        return Outgoing.saying(
            texts.text("style.pinned" if style.pinned else "style.automatic", call.locale, manner=style.pinned)
            + "\n"
            + texts.text(f"style.jealousy_{teasing}", call.locale)
        )

    def _timezone(self, call: Call) -> Outgoing:
        document, whose = places.preferences(call.user), "own"
        if call.options.get("server"):
            document, whose = places.server_settings(call.managed_server("timezone.admins_only"), call.user), "server"
        if typed := call.options.get("zone"):
            document.merge(self._store, timezone=_zone_named(typed))
        zone = document.read(self._store).data.get("timezone")
        if zone is None:
            return self._say(call, f"timezone.{whose}_unset")
        now = self._services.clock.now().astimezone(ZoneInfo(zone))
        return self._say(call, f"timezone.{whose}", zone=zone_label(zone), time=f"{now:%H:%M}")

    def _say(self, call: Call, key: str, /, **values: object) -> Outgoing:
        return Outgoing.saying(self._services.messages.text(key, call.locale, **values))


def _zone_named(typed: str) -> str | None:
    if typed.strip().lower() == "none":
        return None
    if zone := find_zone(typed):
        return zone
    raise Refused("timezone.unknown", examples=", ".join(suggest_zones(typed)[:3] or ["America/Sao_Paulo", "UTC+1"]))
