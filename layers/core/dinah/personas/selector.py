"""Who answers where."""

from typing import Literal

from dinah.core.errors import SettingsError
from dinah.core.record_kinds import NAMES_AN_ADMIN, OWN_PARTITION, Owner, RecordKind
from dinah.core.records import Document
from dinah.core.settings import Settings
from dinah.core.store import Delete, Store
from dinah.personas.cards.repository import character_id, server_of
from dinah.personas.library import Library
from dinah.personas.persona import Persona

OWN_CHOICE = RecordKind(Owner.PERSON, OWN_PARTITION, "casting")
# Servers' and channels' choices lie together, since the relay needs them all.
PLACE_CHOICE = RecordKind(Owner.SERVER, "casting", "{level}#{place}", outlives_erasing=NAMES_AN_ADMIN)

Level = Literal["server", "channel", "dm"]


class PersonaSelector:
    def __init__(self, settings: Settings, library: Library, store: Store) -> None:
        self._settings = settings
        self._library = library
        self._store = store

    @property
    def default(self) -> Persona:
        return self._library.persona(self._settings.persona)

    def hosted(self) -> list[Persona]:
        """Those that /persona offers everywhere."""
        ids = {self._settings.persona, *(self._settings.personas or self._library.persona_ids())}
        return [self._library.persona(each) for each in sorted(ids)]

    def offered_in(self, server: str | None) -> dict[str, str]:
        """Personas' ids, by the names that people type: the hosted ones, then the server's own."""
        own = (
            {handle: character_id(server, handle) for handle in self._library.characters.handles(server)}
            if server
            else {}
        )
        return {persona.id: persona.id for persona in self.hosted()} | own

    def persona_for(self, user: str, server: str | None, channel: str, parent_channel: str | None = None) -> Persona:
        return self.choice_for(user, server, channel, parent_channel) or self.default

    def choice_for(
        self, user: str, server: str | None, channel: str, parent_channel: str | None = None
    ) -> Persona | None:
        """The nearest choice. Outside a server it is the person's own."""
        places: list[tuple[Level, str | None]] = [("dm", user)]
        if server:
            places = [("channel", channel), ("channel", parent_channel), ("server", server)]
        choices = (_document(level, place, user).read(self._store).data for level, place in places if place)
        return next(filter(None, (self._still_hosted(choice.get("persona")) for choice in choices)), None)

    def choose(self, level: Level, place: str, persona: Persona | None, by: str) -> None:
        """None hands the place back to the wider choice."""
        document = _document(level, place, by)
        if persona is None:
            document.delete(self._store)
        else:
            document.merge(self._store, place=place, persona=persona.id)

    def choices(self, level: Literal["server", "channel"]) -> dict[str, Persona]:
        found = (record.data for record in self._store.query(PLACE_CHOICE.partition, prefix=level))
        return {each["place"]: persona for each in found if (persona := self._still_hosted(each["persona"]))}

    def dismiss(self, persona_id: str) -> None:
        """Hands every server and channel that chose this persona back to the wider choice."""
        for record in self._store.query(PLACE_CHOICE.partition):
            if record.data["persona"] == persona_id:
                self._store.write(Delete(record.partition, record.key))

    def _still_hosted(self, persona_id: str | None) -> Persona | None:
        allowed = self._settings.personas
        if persona_id is None:
            return None
        if allowed and persona_id not in {*allowed, self._settings.persona} and not server_of(persona_id):
            return None
        try:
            return self._library.persona(persona_id)
        except SettingsError:  # it is gone, or broken
            return None


def _document(level: Level, place: str, by: str) -> Document:
    if level == "dm":
        return OWN_CHOICE.document(user=place, by=by)
    return PLACE_CHOICE.document(level=level, place=place, scope=f"{level}:{place}", by=by)
