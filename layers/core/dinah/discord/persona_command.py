"""/persona list, set, import and remove."""

from dinah.conversation.services import Services
from dinah.domain.clock import Deadline
from dinah.domain.commands import Call, Handler
from dinah.domain.errors import Refused
from dinah.domain.turns import Outgoing
from dinah.media.limits import MAX_DOWNLOAD_SECONDS
from dinah.media.sources import Sources
from dinah.personas.cards.card import handle_for
from dinah.personas.cards.importing import UNDO, chosen_handle, read_import
from dinah.personas.cards.shelf import character_id, server_of
from dinah.personas.casting import Level
from dinah.personas.persona import Persona


class PersonaCommand:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._casting = services.casting
        self._library = services.library
        self._messages = services.messages
        self._clock = services.clock
        self._sources = Sources(trusted=services.settings.discord_api)

    def handlers(self) -> dict[str, Handler]:
        return {
            "persona": self._set,
            "persona list": self._list,
            "persona set": self._set,
            "persona import": self._import,
            "persona remove": self._remove,
        }

    def _list(self, call: Call) -> Outgoing:
        present = self._casting.persona_for(call.user, call.server, call.channel, call.parent_channel)
        offered = offered_in(call.server, self._services)
        lines = [self._text(call, "persona.present", name=present.name, choices=", ".join(offered))]
        if own := [name for name, persona_id in offered.items() if server_of(persona_id)]:
            lines.append(self._text(call, "cards.own", handles=", ".join(own)))
        return Outgoing.saying("\n".join(lines))

    def _set(self, call: Call) -> Outgoing:
        if not (name := _name(call).lower()):
            return self._list(call)
        persona = None if name == UNDO else self._find(name, call)
        level, place = _place(call)
        if level == "dm" and persona and server_of(persona.id):
            raise Refused("cards.stays_in_server", name=persona.name)
        self._casting.choose(level, place, persona, by=call.user)
        server = None if level == "dm" else call.server
        channels = (call.channel, call.parent_channel) if level == "channel" else ("", None)
        answering = self._casting.persona_for(call.user, server, *channels)
        return Outgoing.saying(self._text(call, f"persona.{level}", name=answering.name))

    def _import(self, call: Call) -> Outgoing:
        server = call.managed_server("cards.admins_only")
        deadline = Deadline.after(MAX_DOWNLOAD_SECONDS, self._clock)
        raw = self._sources.read(str(call.options.get("file", "")), allow_paths=False, deadline=deadline)
        imported = read_import(raw, self._library.words)
        handle = chosen_handle(_name(call) or imported.persona.name)
        if handle in (persona.id for persona in self._casting.hosted()):
            raise Refused("cards.taken", handle=handle)
        self._library.shelf.add(
            server, handle, imported.card, by=call.user, replacing=bool(call.options.get("replace"))
        )
        next_step = self._text(call, "cards.now_choose", handle=handle)
        return Outgoing.saying(f"{imported.report(self._messages, call.locale)}\n\n{next_step}")

    def _remove(self, call: Call) -> Outgoing:
        server, handle = call.managed_server("cards.admins_only"), handle_for(_name(call))
        if not self._library.shelf.remove(server, handle, by=call.user):
            raise Refused("cards.not_imported")
        self._casting.dismiss(character_id(server, handle))
        return Outgoing.saying(self._text(call, "cards.removed", handle=handle))

    def _find(self, name: str, call: Call) -> Persona:
        offered = offered_in(call.server, self._services)
        if not (persona_id := offered.get(name) or offered.get(handle_for(name))):
            raise Refused("persona.unknown", choices=", ".join(offered))
        return self._library.persona(persona_id)

    def _text(self, call: Call, key: str, **values: object) -> str:
        return self._messages.text(key, call.locale, **values)


def offered_in(server: str | None, services: Services) -> dict[str, str]:
    """Personas' ids, by the names that people type: the hosted ones, then the server's own."""
    own = {handle: character_id(server, handle) for handle in services.library.shelf.handles(server)} if server else {}
    return {persona.id: persona.id for persona in services.casting.hosted()} | own


def _name(call: Call) -> str:
    return str(call.options.get("name", "")).strip()


def _place(call: Call) -> tuple[Level, str]:
    where = call.options.get("where") or ("server" if call.server else "dm")
    if where == "dm":
        return "dm", call.user
    server = call.managed_server("persona.admins_only")
    return ("channel", call.channel) if where == "channel" else ("server", server)
