"""Takes a reply off the screen."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from dinah.core.errors import SettingsError, TransportError, loggable
from dinah.core.incoming import Incoming
from dinah.core.transport import Transport
from dinah.jobs.outbox import Outbox
from dinah.memory.history import Exchange

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Screen:
    transport: Transport
    outbox: Outbox

    def remove(self, call: Incoming, exchange: Exchange) -> bool:
        """False if some of it stays. A transport that refuses must not keep memory from being put right."""
        if call.address is None:  # it was only returned to the caller
            return True
        ids = list(exchange.sent_ids)
        if entry := self.outbox.find(exchange.event_id):
            ids += self.outbox.close(entry).posted  # another lane may still be sending it
        if exchange.ephemeral or not ids:
            return not exchange.reply
        return self.delete(call, ids)

    def delete(self, call: Incoming, ids: Sequence[str]) -> bool:
        """False if some of those messages stay."""
        try:
            address = self.transport.conversation_address(call)
            for message_id in dict.fromkeys(ids):
                self.transport.delete(address, message_id)
        except (TransportError, SettingsError) as error:
            log.warning("reply not deleted", extra=loggable(error))
            return False
        return True
