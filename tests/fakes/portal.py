"""The part of Discord that sets an application up: its interactions address, and its commands as they are read back."""

import json

import httpx2

from tests.fakes.discord import APPLICATION, FakeDiscord, error, sample, snowflake
from tests.fakes.server import Response


class FakePortal(FakeDiscord):
    def __init__(self):
        super().__init__()
        self.application |= {"interactions_endpoint_url": None}
        self.reach = None
        """From a public address to a `post(body, headers)` that stays on this machine."""

    def routes(self):
        return [
            ("PATCH", "/applications/@me", self._edit_application),
            ("GET", f"/applications/{APPLICATION}/commands", self._registered),
            *super().routes(),
        ]

    def _edit_application(self, body, files):
        if (address := body.get("interactions_endpoint_url")) and not self._verifies(address):
            fault = {"_errors": [{"code": "APPLICATION_INTERACTIONS_ENDPOINT_URL_INVALID"}]}
            return error(400, 50035, errors={"interactions_endpoint_url": fault})
        self.application |= body
        return Response(body=self.application)

    def _verifies(self, address):
        if not address.startswith("https://"):
            return False
        post, ping = self.reach(address), json.dumps(sample("ping")).encode()
        try:
            signed, badly_signed = post(ping, self.signed(ping)), post(ping, self.signed(ping + b" "))
        except httpx2.HTTPError:
            return False
        return signed.status_code == 200 and signed.json() == {"type": 1} and badly_signed.status_code == 401

    def _registered(self, **_query):
        localised = self.requests[-1].query.get("with_localizations") == "true"
        commands = []
        for command in self.commands or []:
            permissions = command.get("default_member_permissions")
            added = {"id": snowflake(), "application_id": APPLICATION, "version": snowflake(), "nsfw": False}
            added |= {"default_member_permissions": permissions and str(permissions), "dm_permission": True}
            commands.append({"description": ""} | _as_kept(command, localised) | added)
        return Response(body=commands)


def _as_kept(item, localised):
    """Discord leaves out what is empty or false, and translations unless they are asked for."""
    kept = {name: value for name, value in item.items() if value and not name.endswith("_localizations")}
    for name in ("name_localizations", "description_localizations") if localised else ():
        kept[name] = item.get(name) or None
    return kept | ({"options": [_as_kept(each, localised) for each in kept["options"]]} if "options" in kept else {})
