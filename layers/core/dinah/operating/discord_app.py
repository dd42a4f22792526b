"""Discord's application, as `dinah setup` and `dinah doctor` see it."""

from collections.abc import Mapping
from typing import Any

from tenacity import RetryError, Retrying, retry_if_exception, stop_after_attempt, wait_incrementing

from dinah.core.clock import Clock
from dinah.core.errors import SettingsError
from dinah.core.settings import Settings, require_token
from dinah.transports.discord.application import Application
from dinah.transports.discord.rest import DiscordClient, DiscordError

_INVALID_BODY = 50035
# What Discord adds to a registered command, or fills in with a default, is no difference.
_COMPARED = (
    *("type", "name", "name_localizations", "description", "description_localizations", "contexts"),
    *("integration_types", "default_member_permissions", "options", "required", "choices", "value", "autocomplete"),
    *("min_value", "max_value", "min_length", "max_length"),
)


class DiscordApp:
    """What Discord holds of the application that the token belongs to. Raises DinahError if it is rejected."""

    def __init__(self, settings: Settings, clock: Clock) -> None:
        self._clock = clock
        self._client = DiscordClient(settings.discord_api, require_token(settings.discord_token), clock)
        as_discord_says = settings.model_copy(update={"discord_application_id": None, "discord_public_key": None})
        self.application = Application(as_discord_says, self._client)
        self.id, self.public_key = self.application.id, self.application.public_key

    def address(self) -> str | None:
        """Where Discord sends commands. None: over the gateway."""
        return self._client.request("GET", "/applications/@me").get("interactions_endpoint_url") or None

    def set_address(self, address: str) -> None:
        """Discord tries it first, and a function that has never run may be too slow for that."""
        try:
            Retrying(
                retry=retry_if_exception(lambda error: isinstance(error, DiscordError) and error.code == _INVALID_BODY),
                stop=stop_after_attempt(3),
                wait=wait_incrementing(start=2, increment=3),
                sleep=self._clock.sleep,
            )(self._client.request, "PATCH", "/applications/@me", {"interactions_endpoint_url": address})
        except RetryError:
            raise SettingsError(
                f"The stack is deployed, but Discord could not verify {address}. "
                "Run `dinah setup` again; if it fails again, the webhook function's log says why."
            ) from None

    def outdated(self, wanted: list[dict[str, Any]]) -> list[str]:
        """The names of the commands that are missing, changed or left over."""
        registered = self._client.request("GET", f"/applications/{self.id}/commands?with_localizations=true")
        ours, theirs = ({each["name"]: _comparable(each) for each in side} for side in (wanted, registered))
        return sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name))


def _comparable(item: Mapping[str, Any]) -> dict[str, object]:
    fields = {name: item[name] for name in _COMPARED if item.get(name)}
    nested = {name: [_comparable(each) for each in fields[name]] for name in ("options", "choices") if name in fields}
    return fields | nested | {"default_member_permissions": str(item.get("default_member_permissions"))}
