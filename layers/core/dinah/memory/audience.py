"""One persona with one audience, and where what they said is kept."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from dinah.domain.turns import DM, Scope
from dinah.memory.archive.lines import Shelf
from dinah.storage.documents import Document
from dinah.storage.store import DEPLOYMENT, LAST_CHARACTER, Store, every_record, joined, parts_of

_LEDGERS = "ledgers"  # one partition, so that every audience can be listed


@dataclass(frozen=True)
class Audience:
    persona: str
    scope: Scope

    @classmethod
    def dm(cls, persona: str, user: str) -> "Audience":
        return cls(persona, Scope.of(DM, user))

    @property
    def key(self) -> str:
        return joined(self.persona, self.scope.key)

    @property
    def owner(self) -> str | None:
        """Whose DM it is."""
        return self.scope.key.removeprefix("dm:") if self.scope.is_private else None

    @property
    def server(self) -> str | None:
        return self.scope.server

    @property
    def ledger(self) -> Document:
        """`filed`: the first exchange that is not in the archive. Forgetting rewrites it, to stop any filing."""
        return Document(_LEDGERS, self.key, self.scope.key, self.owner or DEPLOYMENT)

    @property
    def digest(self) -> Document:
        """The summary, and how far it and the facts have got. Forgetting rewrites it too."""
        return Document(joined("digest", self.persona, self.scope.key), "digest", self.scope.key, self.ledger.author)

    @property
    def erasures(self) -> Document:
        """Rewritten by each erasure, so that a turn in flight learns of it."""
        return replace(self.digest, key="erasures")

    @property
    def shelf(self) -> Shelf:
        """All that this audience may see. A DM's also holds the person's own exchanges in channels."""
        return Shelf(self.key, self.scope.key, self.ledger.author)

    def shared_shelf(self, user: str) -> Shelf:
        """One person's own words in those channels of this server that share them."""
        return Shelf(joined(self.persona, f"server:{self.server}", user), f"server:{self.server}", user)

    def shelves_of(self, user: str) -> list[Shelf]:
        """Every shelf that can hold what this person said here."""
        if self.scope.is_private:
            return [self.shelf]
        return [self.shelf, Audience.dm(self.persona, user).shelf, self.shared_shelf(user)]


def all_audiences(store: Store, after: str = "") -> Iterator[Audience]:
    for record in every_record(store, _LEDGERS, after=after):
        persona, scope = parts_of(record.key)
        yield Audience(persona, Scope(scope))


def audiences_in(store: Store, scope: Scope) -> Iterator[Audience]:
    """One for each persona that has ever spoken there. It reads one ledger of each persona to learn its name."""
    own_cards, after = f"{scope.server}/", ""
    while page := store.query(_LEDGERS, after=after, limit=1):
        persona = parts_of(page[0].key)[0]
        after = joined(persona, "") + LAST_CHARACTER
        if "/" in persona and not persona.startswith(own_cards) and not scope.is_private:
            after = f"{persona.partition('/')[0]}/{LAST_CHARACTER}"  # past all of another server's characters
        elif (audience := Audience(persona, scope)).ledger.read(store).version:
            yield audience
