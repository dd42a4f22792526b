"""The characters that servers have imported, in the store."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from dinah.core.conflicts import again_on_conflict
from dinah.core.errors import Refused, SettingsError, StoreError
from dinah.core.record_kinds import NAMES_AN_ADMIN, Owner, RecordKind
from dinah.core.records import Document
from dinah.core.store import Delete, Put, Store, joined
from dinah.personas.cards.card import Card
from dinah.personas.cards.conversion import convert
from dinah.personas.persona import Persona
from dinah.personas.prepare import prepared

MAX_CHARACTERS = 20
_KEPT_IN_MEMORY = 64
_SEPARATOR = "/"  # no folder's name holds one, so such an id is never a folder's
CHARACTERS = RecordKind(Owner.SERVER, "characters#{server}", "*", outlives_erasing=NAMES_AN_ADMIN)


def character_id(server: str, handle: str) -> str:
    return f"{server}{_SEPARATOR}{handle}"


def server_of(persona_id: str) -> str:
    """Empty for a folder's persona."""
    return persona_id.rpartition(_SEPARATOR)[0]


class CharacterRepository:
    """Each server has a small list of its cards' digests. It is read at every use, so no process keeps a stale card."""

    def __init__(self, store: Store, words: Mapping[str, str]) -> None:
        self._store = store
        self._words = words
        self._load = lru_cache(_KEPT_IN_MEMORY)(self._read)

    def handles(self, server: str) -> list[str]:
        return sorted(_list(server).read(self._store).data)

    def persona(self, persona_id: str) -> Persona:
        server, _, handle = persona_id.rpartition(_SEPARATOR)
        if digest := _list(server).read(self._store).data.get(handle):
            return self._load(server, handle, digest)
        raise SettingsError(f"There is no imported character called {persona_id!r}. It may have been removed.")

    def add(self, server: str, handle: str, card: Card, *, by: str, replacing: bool) -> None:
        """Raises Refused. Adding the same card again changes nothing, so a retry is safe."""
        text = card.to_json()
        digest = hashlib.sha256(text.encode()).hexdigest()[:16]

        def attempt() -> None:
            listed = _list(server, by).read(self._store)
            if listed.data.get(handle, digest) != digest and not replacing:
                raise Refused("cards.exists", handle=handle)
            if handle not in listed.data and len(listed.data) >= MAX_CHARACTERS:
                raise Refused("cards.shelf_full", limit=MAX_CHARACTERS)
            old = _card(server, handle, by).read(self._store)
            self._store.write(
                Put(replace(listed, author=by, data=listed.data | {handle: digest})),
                Put(replace(old, author=by, data={"digest": digest, "card": json.loads(text)})),
            )

        again_on_conflict(attempt)

    def remove(self, server: str, handle: str, *, by: str) -> bool:
        """Whether there was such a character."""

        def attempt() -> bool:
            listed, card = _list(server, by).read(self._store), _card(server, handle)
            if handle not in listed.data:
                return False
            others = {each: digest for each, digest in listed.data.items() if each != handle}
            self._store.write(Put(replace(listed, author=by, data=others)), Delete(card.partition, card.key))
            return True

        return again_on_conflict(attempt)

    def _read(self, server: str, handle: str, digest: str) -> Persona:
        stored = _card(server, handle).read(self._store).data
        if stored.get("digest") != digest:
            raise StoreError("A character changed while it was being read.")  # and the job is tried again
        try:
            written = convert(Card.model_validate(stored["card"]), self._words).persona
        except Refused:  # the operator has since made the words around it longer
            raise SettingsError(f"The character {handle!r} is too long now. Import a shorter card.") from None
        return prepared(replace(written, id=character_id(server, handle)), self._words)


def _list(server: str, by: str = "") -> Document:
    return CHARACTERS.document(server=server, key="list", by=by)


def _card(server: str, handle: str, by: str = "") -> Document:
    return CHARACTERS.document(server=server, key=joined("card", handle), by=by)
