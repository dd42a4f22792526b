"""/persona list, set, invite and dismiss. imports.py has the rest."""

from dinah.core.commands import Handler
from dinah.core.errors import Refused
from dinah.core.feature import Feature, FeatureContext
from dinah.core.incoming import Incoming
from dinah.core.outgoing import Outgoing
from dinah.features.persona.imports import Imports, typed_name
from dinah.personas.cards.card import handle_for
from dinah.personas.cards.importer import UNDO
from dinah.personas.cards.repository import as_owner, is_personal, owner_of
from dinah.personas.library import Library
from dinah.personas.persona import Persona
from dinah.personas.selector import PersonaSelector, Place


class PersonaCommand(Feature):
    def __init__(self, context: FeatureContext, selector: PersonaSelector, library: Library) -> None:
        super().__init__(context)
        self._selector = selector
        self._library = library

    def handlers(self) -> dict[str, Handler]:
        return {
            "persona list": self._list,
            "persona set": self._set,
            "persona invite": self._invite,
            "persona dismiss": self._dismiss,
            **Imports(self.context, self._selector, self._library).handlers(),
        }

    def _list(self, call: Incoming) -> Outgoing:
        present, say = self._library.persona(call.persona), self.context.messages.under("cards", call.locale)
        offered = self._selector.offered_in(call.server or as_owner(call.user))
        lines = [self.context.text(call, "persona.present", name=present.name, choices=", ".join(offered))]
        if own := [name for name, persona_id in offered.items() if owner_of(persona_id)]:
            lines.append(say("own" if call.server else "personal", handles=", ".join(own)))
        if invited := self._selector.cast_of(call).invited.values():
            lines.append(say("invited_here", names=", ".join(file.name for file in invited)))
        return Outgoing.saying("\n".join(lines))

    def _set(self, call: Incoming) -> Outgoing:
        if not (name := typed_name(call).lower()):
            return self._list(call)
        is_for_dm = call.options.get("where") == "dm" or not call.server
        persona = None if name == UNDO else self._find(call, as_owner(call.user) if is_for_dm else None)
        place = _place(call)
        if place.level == "dm" and persona and owner_of(persona.id) and not is_personal(persona.id):
            raise Refused("cards.stays_in_server", name=persona.name)
        self._selector.choose(place, persona, by=call.user)
        server = None if place.level == "dm" else call.server
        channels = (call.channel, call.parent_channel) if place.level == "channel" else ("", None)
        answering = self._selector.persona_for(call.user, server, *channels)
        lines = [self.context.text(call, f"persona.{place.level}", name=answering.name)]
        if server and answering.is_character and not call.is_local:
            lines.append(self.context.text(call, "cards.shared_scene"))
        return Outgoing.saying("\n".join(lines))

    def _invite(self, call: Incoming) -> Outgoing:
        call.managed_server("cards.admins_invite")
        persona, place = self._find(call), _place(call)
        if not persona.is_character:
            raise Refused("cards.not_a_character", name=persona.name, kind=persona.file.kind)
        self._selector.invite(place, persona.id, by=call.user)
        return self.context.say(call, f"cards.invited_to_{place.level}", name=persona.name)

    def _dismiss(self, call: Incoming) -> Outgoing:
        call.managed_server("cards.admins_invite")
        persona, place = self._find(call), _place(call)
        self._selector.dismiss(place, persona.id, by=call.user)
        key = "still_here" if persona.id in self._selector.cast_of(call).files else "dismissed"
        return self.context.say(call, f"cards.{key}", name=persona.name)

    def _find(self, call: Incoming, person: str | None = None) -> Persona:
        name, offered = typed_name(call).lower(), self._selector.offered_in(call.server)
        offered |= self._selector.offered_in(person) if person else {}
        for handle in (name, handle_for(name), handle_for(name.removeprefix("the "))):
            if handle in offered:
                return self._library.persona(offered[handle])
        personas = map(self._library.persona, set(offered.values()))
        if len(called := [each for each in personas if name in map(str.lower, each.file.triggers)]) != 1:
            raise Refused("persona.unknown", choices=", ".join(offered))
        return called[0]


def _place(call: Incoming) -> Place:
    where = call.options.get("where") or ("server" if call.server else "dm")
    if where == "dm":
        return Place("dm", call.user)
    server = call.managed_server("persona.admins_only")
    return (
        Place("channel", call.channel, server, call.parent_channel) if where == "channel" else Place("server", server)
    )


FEATURE = PersonaCommand
