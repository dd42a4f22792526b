"""Works out the answer to whatever came in: a turn for a message, and a feature's handler for a command."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from dinah.core.clock import Deadline
from dinah.core.commands import Catalogue, Handler, TurnHandler
from dinah.core.errors import Refused, SettingsError
from dinah.core.incoming import Incoming
from dinah.core.messages import Messages
from dinah.core.outgoing import Outgoing
from dinah.core.transport import ShowProgress, Transport
from dinah.jobs.addressee import Addressee
from dinah.llm.spending import Payer, charging
from dinah.personas.selector import PersonaSelector
from dinah.policy.access import Access
from dinah.policy.budgets import Budgets


class Turns(Protocol):
    """turn/conversation.py has it."""

    def take(self, incoming: Incoming, deadline: Deadline, progress: ShowProgress = ...) -> Outgoing: ...

    def failure(self, error: str, said: object) -> Outgoing: ...

    def localised(self, incoming: Incoming) -> Incoming: ...


@dataclass(frozen=True, kw_only=True)
class Dispatcher:
    catalogue: Catalogue
    handlers: Mapping[str, Handler]
    turn_handlers: Mapping[str, TurnHandler]
    turns: Turns
    transport: Transport
    access: Access
    selector: PersonaSelector
    addressee: Addressee
    budgets: Budgets
    messages: Messages

    def answer(self, incoming: Incoming, deadline: Deadline, take: Handler | None = None) -> Outgoing:
        """A turn that succeeds has also committed its answer to the outbox; nothing else has.

        With `take`, the caller runs any turn that a command asks for.
        """
        try:
            if not incoming.persona:
                persona, *others = self.selector.cast_of(incoming).candidates(incoming.text)
                incoming = replace(incoming, persona=persona, other_personas=others)
            incoming = self.turns.localised(incoming)
            take = take or partial(self._take_turn, incoming, deadline)
            if self.takes_turn(incoming):
                return self.turn_handlers[incoming.command](incoming, take)
            return self._run_command(incoming) if incoming.command else take(incoming)
        except Refused as refused:
            return self.failure(self.messages.refusal(refused, incoming.locale), incoming)
        except SettingsError as error:
            return self.failure(self.messages.text("failure.not_set_up", incoming.locale, cause=error), incoming)

    def takes_turn(self, call: Incoming) -> bool:
        command = self.catalogue.find(call.command)
        return bool(command and command.takes_turn)

    def failure(self, error: str, incoming: Incoming) -> Outgoing:
        """With the referral, if their words to the persona call for one."""
        typed = (each for each in incoming.options.values() if isinstance(each, str) and self.takes_turn(incoming))
        return self.turns.failure(error, "\n".join([incoming.text, *typed]))

    def _take_turn(self, sent: Incoming, deadline: Deadline, message: Incoming) -> Outgoing:
        """`sent` is the message itself, or the command that asks for it to be answered."""
        message = replace(message, is_admitted=self._admits(sent))
        if not message.is_admitted:  # the turn asks no model, but still looks for a crisis
            return self.turns.take(message, deadline)
        with self.transport.answering(message) as progress:
            if message.other_personas:
                message = message.answered_by(self.addressee.of(message, deadline))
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
