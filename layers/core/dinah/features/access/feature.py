"""/access allow, revoke and list."""

import re

from dinah.core.commands import Handler
from dinah.core.errors import Refused
from dinah.core.feature import Feature, FeatureContext
from dinah.core.incoming import Incoming
from dinah.core.outgoing import Outgoing
from dinah.policy.access import Access, Grant


class AccessCommands(Feature):
    def __init__(self, context: FeatureContext, access: Access) -> None:
        super().__init__(context)
        self._access = access

    def handlers(self) -> dict[str, Handler]:
        return {"access allow": self._allow, "access revoke": self._revoke, "access list": self._list}

    def _allow(self, call: Incoming) -> Outgoing:
        grants = self._named(call)
        for grant in grants:
            self._access.allow(grant, by=call.user)
        return Outgoing.saying("\n".join(self._line("access.allowed", grant, call) for grant in grants))

    def _revoke(self, call: Incoming) -> Outgoing:
        lines = [
            self._line("access.revoked" if self._access.revoke(grant) else "access.was_not_allowed", grant, call)
            for grant in self._named(call)
        ]
        return Outgoing.saying("\n".join(lines))

    def _list(self, call: Incoming) -> Outgoing:
        self._require_owner(call)
        owners = ", ".join(f"<@{owner}>" for owner in sorted(self._access.owners))
        heading = self.context.text(call, "access.owners", owners=owners)
        lines = [self._line("access.item", grant, call) for grant in self._access.grants()]
        return Outgoing.saying("\n".join([heading, *(lines or [self.context.text(call, "access.nobody")])]))

    def _require_owner(self, call: Incoming) -> None:
        # Not Manage Server: a server's admins don't pay for the model.
        if call.user not in self._access.owners:
            raise Refused("access.owners_only")

    def _named(self, call: Incoming) -> list[Grant]:
        self._require_owner(call)
        grants = []
        if user := call.options.get("user"):
            grants.append(Grant("user", str(user)))
        if role := call.options.get("role"):
            grants.append(Grant("role", str(role), _server("here", call)))
        if server := call.options.get("server"):
            grants.append(Grant("server", _server(str(server), call)))
        if not grants:
            raise Refused("access.name_someone")
        return grants

    def _line(self, key: str, grant: Grant, call: Incoming) -> str:
        who = self.context.text(call, f"access.{grant.kind}", id=grant.id, server=grant.server)
        return self.context.text(call, key, who=who)


def _server(typed: str, call: Incoming) -> str:
    server = call.server if typed.strip().lower() in ("here", "this") else typed.strip()
    if not (server and re.fullmatch(r"[0-9]{1,20}", server)):
        raise Refused("access.bad_server")
    return server


FEATURE = AccessCommands
