"""/persona list, set, import and remove."""

from dinah.core.clock import Deadline
from dinah.core.commands import Handler
from dinah.core.errors import Refused
from dinah.core.feature import Feature, FeatureContext
from dinah.core.incoming import Incoming
from dinah.core.outgoing import Outgoing
from dinah.media.limits import MAX_DOWNLOAD_SECONDS
from dinah.media.sources import MediaSources
from dinah.personas.cards.card import handle_for
from dinah.personas.cards.importer import UNDO, chosen_handle, read_import
from dinah.personas.cards.repository import character_id, server_of
from dinah.personas.library import Library
from dinah.personas.persona import Persona
from dinah.personas.selector import Level, PersonaSelector


class PersonaCommand(Feature):
    def __init__(self, context: FeatureContext, selector: PersonaSelector, library: Library) -> None:
        super().__init__(context)
        self._selector = selector
        self._library = library

    def handlers(self) -> dict[str, Handler]:
        return {
            "persona list": self._list,
            "persona set": self._set,
            "persona import": self._import,
            "persona remove": self._remove,
        }

    def _list(self, call: Incoming) -> Outgoing:
        present = self._library.persona(call.persona)
        offered = self._selector.offered_in(call.server)
        lines = [self.context.text(call, "persona.present", name=present.name, choices=", ".join(offered))]
        if own := [name for name, persona_id in offered.items() if server_of(persona_id)]:
            lines.append(self.context.text(call, "cards.own", handles=", ".join(own)))
        return Outgoing.saying("\n".join(lines))

    def _set(self, call: Incoming) -> Outgoing:
        if not (name := _name(call).lower()):
            return self._list(call)
        persona = None if name == UNDO else self._find(name, call)
        level, place = _place(call)
        if level == "dm" and persona and server_of(persona.id):
            raise Refused("cards.stays_in_server", name=persona.name)
        self._selector.choose(level, place, persona, by=call.user)
        server = None if level == "dm" else call.server
        channels = (call.channel, call.parent_channel) if level == "channel" else ("", None)
        answering = self._selector.persona_for(call.user, server, *channels)
        return Outgoing.saying(self.context.text(call, f"persona.{level}", name=answering.name))

    def _import(self, call: Incoming) -> Outgoing:
        server = call.managed_server("cards.admins_only")
        deadline = Deadline.after(MAX_DOWNLOAD_SECONDS, self.context.clock)
        raw = MediaSources(trusted=self.context.settings.discord_api).read(
            str(call.options.get("file", "")), allow_paths=call.is_local, deadline=deadline
        )
        imported = read_import(raw, self._library.words)
        handle = chosen_handle(_name(call) or imported.persona.name)
        if handle in (persona.id for persona in self._selector.hosted()):
            raise Refused("cards.taken", handle=handle)
        self._library.characters.add(
            server, handle, imported.card, by=call.user, replacing=bool(call.options.get("replace"))
        )
        next_step = self.context.text(call, "cards.now_choose", handle=handle)
        return Outgoing.saying(f"{imported.report(self.context.messages, call.locale)}\n\n{next_step}")

    def _remove(self, call: Incoming) -> Outgoing:
        server, handle = call.managed_server("cards.admins_only"), handle_for(_name(call))
        if not self._library.characters.remove(server, handle, by=call.user):
            raise Refused("cards.not_imported")
        self._selector.dismiss(character_id(server, handle))
        return Outgoing.saying(self.context.text(call, "cards.removed", handle=handle))

    def _find(self, name: str, call: Incoming) -> Persona:
        offered = self._selector.offered_in(call.server)
        if not (persona_id := offered.get(name) or offered.get(handle_for(name.removeprefix("the ")))):
            raise Refused("persona.unknown", choices=", ".join(offered))
        return self._library.persona(persona_id)


def _name(call: Incoming) -> str:
    return str(call.options.get("name", "")).strip()


def _place(call: Incoming) -> tuple[Level, str]:
    where = call.options.get("where") or ("server" if call.server else "dm")
    if where == "dm":
        return "dm", call.user
    server = call.managed_server("persona.admins_only")
    return ("channel", call.channel) if where == "channel" else ("server", server)


FEATURE = PersonaCommand
