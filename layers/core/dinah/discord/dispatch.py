"""Works out an answer: a turn, or a command that needs no model."""

import math
from contextlib import nullcontext
from dataclasses import replace

from dinah.conversation.check_ins import CheckIns
from dinah.conversation.commands import ConversationCommands
from dinah.conversation.declarations import ASK_ABOUT, CHAT, THINK
from dinah.conversation.deep.keeping import TreeCommands
from dinah.conversation.engine import failed_turn, take_turn
from dinah.conversation.memory_commands import MemoryCommands
from dinah.conversation.request import Origin, Shared
from dinah.conversation.services import Services
from dinah.discord.access_commands import AccessCommands
from dinah.discord.application import Application
from dinah.discord.catalogue import find_command
from dinah.discord.culture_commands import CultureCommands
from dinah.discord.gate import Gate
from dinah.discord.incoming import AcceptedMessage, Incoming
from dinah.discord.interactions import Interaction
from dinah.discord.persona_command import PersonaCommand
from dinah.discord.progress import progress_in
from dinah.discord.rest import Rest
from dinah.discord.revisions import Revisions
from dinah.discord.status_commands import StatusCommands
from dinah.discord.typing_indicator import typing_in
from dinah.discord.usage_command import UsageCommand
from dinah.domain.clock import Deadline
from dinah.domain.commands import Call
from dinah.domain.errors import Refused, SettingsError
from dinah.domain.text import storable
from dinah.domain.turns import Address, Outgoing, Turn
from dinah.llm.spending import Payer, charging
from dinah.memory.history import Piece
from dinah.policy.access import Access


class Dispatcher:
    def __init__(self, services: Services, rest: Rest, application: Application) -> None:
        access = Access(services.store)
        self._services = services
        self._rest = rest
        self._gate = Gate(application, access, rest)
        self._handlers = (
            ConversationCommands(services).handlers()
            | MemoryCommands(services).handlers()
            | Revisions(services, rest).handlers()
            | CheckIns(services).handlers()
            | UsageCommand(services, application).handlers()
            | TreeCommands(services).handlers()
            | StatusCommands(services, rest, application).handlers()
            | AccessCommands(application, access, services.messages).handlers()
            | PersonaCommand(services).handlers()
            | CultureCommands(services).handlers()
            | services.skills.handlers()
        )

    def answer(self, incoming: Incoming, address: Address, deadline: Deadline) -> Outgoing:
        """A turn that succeeds has also committed its answer to the outbox; nothing else has."""
        source, messages = incoming.source, self._services.messages

        def converse(turn: Turn, origin: Origin, admitted: bool) -> Outgoing:
            origin = replace(origin, address=address, locale=incoming.locale)
            turn = replace(turn, user=incoming.user, place=incoming.place)
            if not admitted:
                origin = replace(origin, refusal=self._refusal(incoming))
                return take_turn(self._services, turn, origin, deadline).outgoing
            with typing_in(incoming.target, self._rest):
                return take_turn(self._services, turn, origin, deadline).outgoing

        try:
            if isinstance(source, AcceptedMessage):
                return converse(*_message_turn(source), source.admitted)
            if source.command in (CHAT.name, THINK.name, ASK_ABOUT.name):
                admitted = self._admits(source)
                turn, origin = _interaction_turn(source, self._persona(source))
                with progress_in(source, self._rest, messages) if turn.deep else nullcontext():
                    return converse(turn, origin, admitted)
            if source.command not in self._handlers:
                raise Refused("input.unknown_command")
            command = find_command(source.command)
            if command and command.needs_access and not self._admits(source):
                return self.failure(incoming, self._refusal(incoming))
            if command and command.rate_limited:
                self._pace(source)
            with charging(Payer(source.user, source.server, self._services.clock.now())):
                return self._handlers[source.command](_call(source, self._persona(source)))
        except Refused as refused:
            return self.failure(incoming, messages.refusal(refused, incoming.locale))
        except SettingsError as error:
            return self.failure(incoming, messages.text("failure.not_set_up", incoming.locale, cause=error))

    def _admits(self, source: Interaction) -> bool:
        return self._gate.admits(source.user, source.server, source.roles)

    def _refusal(self, incoming: Incoming) -> str:
        return self._services.settings.refusal or self._services.messages.text("access.refusal", incoming.locale)

    def _pace(self, source: Interaction) -> None:
        """Raises Refused."""
        now = self._services.clock.now()
        if stop := self._services.budgets.pace(Payer(source.user, source.server, now), source.id):
            raise Refused("budget.rate", seconds=math.ceil((stop.until - now).total_seconds()))

    def failure(self, incoming: Incoming, text: str) -> Outgoing:
        return failed_turn(self._services, text, incoming.text)

    def _persona(self, source: Interaction) -> str:
        return self._services.casting.persona_for(source.user, source.server, source.channel, source.parent_channel).id


def _message_turn(accepted: AcceptedMessage) -> tuple[Turn, Origin]:
    message = accepted.message
    shared = [Shared("sticker", name) for name in message.stickers]
    if message.forwarded:
        shared.append(Shared("forwarded", message.forwarded))
    if quoted := message.replied_to:
        without_small_print = quoted.text.partition("\n-# ")[0]
        kind = Shared("own_reply", without_small_print) if quoted.is_own else Shared("reply", quoted.text, quoted.name)
        shared.append(replace(kind, message_id=quoted.id))
    origin = Origin(
        persona=accepted.persona,
        name=message.name,
        server=message.server,
        attachments=message.attachments,
        shared=shared,
        pieces=[Piece(each.id, storable(each.text), each.extras) for each in message.pieces],
    )
    return Turn(text=message.text, event_id=message.id), origin


def _interaction_turn(interaction: Interaction, persona: str) -> tuple[Turn, Origin]:
    options = interaction.options
    origin = Origin(persona=persona, name=interaction.name, server=interaction.server)
    if interaction.command == ASK_ABOUT.name:
        asked_about = Shared("asked_about", options.get("text", ""), options.get("author", ""), options.get("id"))
        origin = replace(origin, attachments=options.get("files", []), shared=[asked_about])
    elif options.get("file"):
        origin = replace(origin, attachments=[options["file"]])
    return Turn(text=options.get("message"), deep=interaction.command == THINK.name, event_id=interaction.id), origin


def _call(interaction: Interaction, persona: str) -> Call:
    return Call(
        name=interaction.command,
        options=interaction.options,
        user=interaction.user,
        persona=persona,
        place=interaction.place,
        server=interaction.server,
        channel=interaction.channel,
        parent_channel=interaction.parent_channel,
        locale=interaction.locale,
        manages_server=interaction.manages_server,
        moderates=interaction.moderates,
        sent_at=interaction.created_at,
        received_at=interaction.received_at,
    )
