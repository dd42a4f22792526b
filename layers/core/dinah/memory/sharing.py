"""The channels of a server in which a speaker's own words from one may surface in another."""

from datetime import datetime
from typing import Any

from dinah.core.errors import Refused
from dinah.core.preferences import SERVER_SETTINGS
from dinah.core.store import Record, Store
from dinah.core.turns import Scope

MAX_SHARING_CHANNELS = 50


def shared_with(server_settings: Record, scope: Scope) -> dict[str, float]:
    """Each listed channel's scope, with when it was listed; none unless this one is among them."""
    channels = dict(server_settings.data.get("sharing", {}))
    return channels if scope.key in channels else {}


def is_shared(channels: dict[str, float], scope: str, at: datetime) -> bool:
    """What was said before a channel was listed stays there: nobody could know that it would travel."""
    return scope in channels and at.timestamp() >= channels[scope]


def set_sharing(store: Store, server: str, scope: str, since: datetime | None, by: str) -> None:
    """None takes the channel off the list."""

    def change(data: dict[str, Any]) -> dict[str, Any]:
        channels = dict(data.get("sharing", {}))
        if since is None:
            channels.pop(scope, None)
        else:
            channels.setdefault(scope, since.timestamp())
        if len(channels) > MAX_SHARING_CHANNELS:
            raise Refused("sharing.full", limit=MAX_SHARING_CHANNELS)
        return data | {"sharing": channels}

    SERVER_SETTINGS.document(server=server, by=by).update(store, change)
