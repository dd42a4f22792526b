"""/ping and /help."""

from dinah.conversation.services import Services
from dinah.discord.application import Application
from dinah.discord.registration import commands_in_use
from dinah.discord.relay_status import last_heartbeat
from dinah.discord.rest import Rest
from dinah.domain.commands import Call, Handler
from dinah.domain.turns import Outgoing
from dinah.memory import places


class StatusCommands:
    def __init__(self, services: Services, rest: Rest, application: Application) -> None:
        self._application = application
        self._services = services
        self._messages = services.messages
        self._rest = rest

    def handlers(self) -> dict[str, Handler]:
        return {"ping": self._ping, "help": self._help}

    def _ping(self, call: Call) -> Outgoing:
        clock = self._services.clock
        queued = clock.now().timestamp() - call.received_at
        started = clock.monotonic()
        places.preferences(call.user).read(self._services.store)
        latencies = {
            "webhook": call.received_at - call.sent_at,
            "queue": queued,
            "store": clock.monotonic() - started,
            "discord": self._rest.round_trip(),
        }
        shown = {name: _milliseconds(seconds) for name, seconds in latencies.items()}
        return Outgoing.saying(
            f"{self._messages.text('status.ping', call.locale, **shown)}\n{self._relay(call, 'ping')}"
        )

    def _help(self, call: Call) -> Outgoing:
        persona = self._services.library.persona(call.persona)
        not_hers = {"story": not persona.story, "companion": not persona.is_companion}
        lines = [
            ("" if command.on_message else f"`/{command.name}` ")
            + self._messages.text(f"commands.{command.key}.about", call.locale)
            for command in commands_in_use(self._services)
            if not not_hers.get(command.feature or "")
            and (not command.admin or call.manages_server or call.server is None)
            and (not command.for_moderators or call.moderates)
        ]
        values = {"name": persona.name, "commands": "\n".join(lines), "relay": self._relay(call, "help")}
        url = self._application.privacy_policy
        policy = self._messages.text("status.policy", call.locale, url=url) if url else ""
        return Outgoing.saying(f"{self._messages.text('status.help', call.locale, **values).strip()}\n{policy}".strip())

    def _relay(self, call: Call, command: str) -> str:
        heartbeat = last_heartbeat(self._services.store, self._services.clock)
        if heartbeat is None:
            return self._messages.text("status.no_relay", call.locale)
        lines = [
            self._messages.text(f"status.relay_{command}", call.locale, gateway=_milliseconds(heartbeat.round_trip))
        ]
        if not heartbeat.reads_content:
            lines.append(self._messages.text("status.no_content", call.locale))
        return "\n".join(lines)


def _milliseconds(seconds: float | None) -> str:
    return "?" if seconds is None else f"{max(seconds, 0) * 1000:,.0f}"
