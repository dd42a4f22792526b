"""Works out the answer to whatever came in: a turn for a message, and a feature's handler for a command."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Protocol

from dinah.core.clock import Deadline
from dinah.core.commands import Catalogue, Handler
from dinah.core.errors import Refused, SettingsError
from dinah.core.incoming import Incoming
from dinah.core.messages import Messages
from dinah.core.outgoing import Outgoing
from dinah.core.transport import ShowProgress, Transport
from dinah.llm.spending import Payer, charging
from dinah.personas.selector import PersonaSelector
from dinah.policy.access import Access
from dinah.policy.budgets import Budgets


class Turns(Protocol):
    """turn/conversation.py has it."""

    def take(self, incoming: Incoming, deadline: Deadline, progress: ShowProgress = ...) -> Outgoing: ...

    def failure(self, error: str, said: object) -> Outgoing: ...


@dataclass(frozen=True, kw_only=True)
class Dispatcher:
    catalogue: Catalogue
    handlers: Mapping[str, Handler]
    turns: Turns
    transport: Transport
    access: Access
    selector: PersonaSelector
    budgets: Budgets
    messages: Messages

    def answer(self, incoming: Incoming, deadline: Deadline) -> Outgoing:
        """A turn that succeeds has also committed its answer to the outbox; nothing else has."""
        try:
            if not incoming.persona:
                persona = self.selector.persona_for(
                    incoming.user, incoming.server, incoming.channel, incoming.parent_channel
                )
                incoming = replace(incoming, persona=persona.id)
            return self._run_command(incoming) if incoming.command else self._take_turn(incoming, deadline)
        except Refused as refused:
            return self.turns.failure(self.messages.refusal(refused, incoming.locale), incoming.text)
        except SettingsError as error:
            text = self.messages.text("failure.not_set_up", incoming.locale, cause=error)
            return self.turns.failure(text, incoming.text)

    def _take_turn(self, message: Incoming, deadline: Deadline) -> Outgoing:
        message = replace(message, is_admitted=self._admits(message))
        if not message.is_admitted:  # the turn asks no model, but still looks for a crisis
            return self.turns.take(message, deadline)
        with self.transport.answering(message) as progress:
            return self.turns.take(message, deadline, progress)

    def _run_command(self, call: Incoming) -> Outgoing:
        command, payer = self.catalogue.find(call.command), Payer.of(call)
        if command is None:
            raise Refused("input.unknown_command")
        if command.needs_access and not self._admits(call):
            return Outgoing.failing(self.access.refusal(call.locale))
        if command.rate_limited and (stop := self.budgets.pace(payer, call.event_id)):
            raise Refused("budget.rate", seconds=math.ceil((stop.until - call.at).total_seconds()))
        with charging(payer):
            return self.handlers[call.command](call)

    def _admits(self, incoming: Incoming) -> bool:
        if incoming.is_admitted is not None:
            return incoming.is_admitted
        return self.access.admits(incoming.user, incoming.server, incoming.roles)
