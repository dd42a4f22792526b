"""/ping and /help. What differs between transports, each says itself."""

from collections.abc import Mapping

from dinah.core.commands import Handler
from dinah.core.feature import Feature, FeatureContext
from dinah.core.incoming import Incoming
from dinah.core.outgoing import Outgoing
from dinah.core.preferences import PREFERENCES
from dinah.core.transport import Transport
from dinah.personas.command_menu import CommandMenu, is_offered_with
from dinah.personas.library import Library


class Status(Feature):
    def __init__(self, context: FeatureContext, transport: Transport, library: Library, menu: CommandMenu) -> None:
        super().__init__(context)
        self._transport = transport
        self._library = library
        self._menu = menu

    def handlers(self) -> Mapping[str, Handler]:
        return {"ping": self._ping, "help": self._help}

    def _ping(self, call: Incoming) -> Outgoing:
        started = self.context.clock.monotonic()
        PREFERENCES.document(user=call.user).read(self.context.store)
        return Outgoing.saying(self._transport.ping(call, self.context.clock.monotonic() - started))

    def _help(self, call: Incoming) -> Outgoing:
        persona = self._library.persona(call.persona)
        lines = [
            (f"`/{command.name.lower()}` " if call.is_local or not command.on_message else "")
            + self.context.text(call, f"commands.{command.key}.about")
            for command in (self._menu.all() if call.is_local else self._menu.registered())
            if is_offered_with(command, [persona])
            and (not command.admin or call.manages_server or call.server is None)
            and (not command.for_moderators or call.moderates)
        ]
        return Outgoing.saying(self._transport.help(call, persona.name, "\n".join(lines)))


FEATURE = Status
