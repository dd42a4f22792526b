"""Turns in which the persona writes first."""

from dataclasses import dataclass

from dinah.core.clock import Deadline
from dinah.core.errors import Undelivered
from dinah.core.incoming import Incoming
from dinah.core.outgoing import Address
from dinah.core.transport import Transport
from dinah.jobs.dispatch import Turns
from dinah.jobs.outbox import Outbox
from dinah.jobs.reflection import Reflection
from dinah.jobs.sender import Sender


@dataclass(frozen=True)
class Outreach:
    transport: Transport
    turns: Turns
    outbox: Outbox
    sender: Sender
    reflection: Reflection

    def reaches(self, user: str) -> bool:
        return self.transport.reaches(user)

    def open(self, user: str, event_id: str, worth_seconds: float) -> Address:
        return self.transport.open_dm(user, event_id, worth_seconds)

    def write(self, incoming: Incoming, deadline: Deadline) -> bool:
        """Whether the message was written and committed. A failure says nothing to the person."""
        return self.turns.take(incoming, deadline).reply.error is None

    def lane_of(self, event_id: str) -> str | None:
        """Where what was committed for the event is waiting to be sent."""
        entry = self.outbox.find(event_id)
        return entry.address.lane if entry and entry.address else None

    def send(self, event_id: str) -> Undelivered | None:
        """Sends what was committed for the event, if anything was. Only a job in its lane may call this."""
        if (entry := self.outbox.find(event_id)) is None:
            return None
        refusal = self.sender.begin(entry).refusal
        self.reflection.after(entry)
        return refusal
