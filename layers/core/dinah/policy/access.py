"""Who may spend model calls: the owners, and the people, roles and servers that they allow."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Literal

from dinah.core.errors import Refused
from dinah.core.messages import Messages
from dinah.core.record_kinds import Owner, RecordKind
from dinah.core.settings import Settings
from dinah.core.store import Delete, Store, joined
from dinah.core.transport import Transport

MAX_GRANTS = 1000
GRANT = RecordKind(
    Owner.DEPLOYMENT, "access", "{kind}#{id}", outlives_erasing="It is the owners' list of who may spend their money."
)


@dataclass(frozen=True)
class Grant:
    kind: Literal["user", "role", "server"]
    id: str
    server: str | None = None
    """Where a role lives."""

    @property
    def key(self) -> str:
        return joined(self.kind, self.id)


class Access:
    def __init__(self, store: Store, transport: Transport, settings: Settings, messages: Messages) -> None:
        self._store = store
        self._transport = transport
        self._settings = settings
        self._messages = messages

    @property
    def owners(self) -> frozenset[str]:
        return self._transport.owners

    def refusal(self, locale: str | None) -> str:
        """What someone is told who is not admitted."""
        return self._settings.refusal or self._messages.text("access.refusal", locale)

    def grants(self) -> list[Grant]:
        return [Grant(**record.data) for record in self._store.query(GRANT.partition)]

    def allow(self, grant: Grant, by: str) -> None:
        grants = self.grants()
        if len(grants) >= MAX_GRANTS and grant not in grants:
            raise Refused("access.full", limit=MAX_GRANTS)
        GRANT.document(kind=grant.kind, id=grant.id, by=by).update(self._store, lambda _: asdict(grant))

    def revoke(self, grant: Grant) -> bool:
        """Whether there was such a grant."""
        existed = self._store.get(GRANT.partition, grant.key) is not None
        self._store.write(Delete(GRANT.partition, grant.key))
        return existed

    def admits(self, user: str, server: str | None = None, roles: Collection[str] = ()) -> bool:
        """In a server, only its grants count, for the `roles` held there. Outside any, those of all one's servers."""
        if user in self.owners or self._store.get(GRANT.partition, Grant("user", user).key):
            return True
        open_to: dict[str, set[str]] = {}  # a server's own id stands for all of its members, as it does on Discord
        for kind in ("role", "server"):
            for record in self._store.query(GRANT.partition, prefix=kind):
                grant = Grant(**record.data)
                open_to.setdefault(grant.server or grant.id, set()).add(grant.id)
        for candidate, allowed in open_to.items():
            if server in (None, candidate):
                held = roles if server else self._transport.roles_in(candidate, user)
                if held is not None and allowed & {candidate, *held}:
                    return True
        return False
