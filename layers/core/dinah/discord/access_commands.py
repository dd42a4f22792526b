"""/access allow, revoke and list."""

import re

from dinah.discord.application import Application
from dinah.domain.commands import Call, Handler
from dinah.domain.errors import Refused
from dinah.domain.messages import Messages
from dinah.domain.turns import Outgoing
from dinah.policy.access import Access, Grant


class AccessCommands:
    def __init__(self, application: Application, access: Access, messages: Messages) -> None:
        self._application = application
        self._access = access
        self._messages = messages

    def handlers(self) -> dict[str, Handler]:
        return {"access allow": self._allow, "access revoke": self._revoke, "access list": self._list}

    def _allow(self, call: Call) -> Outgoing:
        grants = self._named(call)
        for grant in grants:
            self._access.allow(grant, by=call.user)
        return Outgoing.saying("\n".join(self._line("access.allowed", grant, call) for grant in grants))

    def _revoke(self, call: Call) -> Outgoing:
        lines = [
            self._line("access.revoked" if self._access.revoke(grant) else "access.was_not_allowed", grant, call)
            for grant in self._named(call)
        ]
        return Outgoing.saying("\n".join(lines))

    def _list(self, call: Call) -> Outgoing:
        self._require_owner(call)
        owners = ", ".join(f"<@{owner}>" for owner in sorted(self._application.owners))
        heading = self._messages.text("access.owners", call.locale, owners=owners)
        lines = [self._line("access.item", grant, call) for grant in self._access.grants()]
        return Outgoing.saying("\n".join([heading, *(lines or [self._messages.text("access.nobody", call.locale)])]))

    def _require_owner(self, call: Call) -> None:
        # Not Manage Server: a server's admins don't pay for the model.
        if call.user not in self._application.owners:
            raise Refused("access.owners_only")

    def _named(self, call: Call) -> list[Grant]:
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

    def _line(self, key: str, grant: Grant, call: Call) -> str:
        who = self._messages.text(f"access.{grant.kind}", call.locale, id=grant.id, server=grant.server)
        return self._messages.text(key, call.locale, who=who)


def _server(typed: str, call: Call) -> str:
    server = call.server if typed.strip().lower() in ("here", "this") else typed.strip()
    if not (server and re.fullmatch(r"[0-9]{1,20}", server)):
        raise Refused("access.bad_server")
    return server
