"""Tells the owners of alerts, by DM."""

import logging
from dataclasses import dataclass

from dinah.core.errors import DinahError, TransportError, loggable
from dinah.core.jobs import Job, JobKind, short_id
from dinah.core.messages import Messages
from dinah.core.outgoing import Outgoing
from dinah.core.transport import Transport
from dinah.policy.alerts import Alert, Alerts

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OwnerAlerts:
    alerts: Alerts
    transport: Transport
    messages: Messages

    def after(self, job: Job) -> None:
        """What can't be sent now is left for the next hourly job."""
        if not (self.alerts.has_news or job.kind == JobKind.ROUNDS):
            return
        try:
            for alert in self.alerts.untold():
                log.warning("alert", extra={"cause": alert.cause})
                for owner in sorted(self.transport.owners):
                    self._tell(owner, alert)
                self.alerts.mark_told(alert)
        except DinahError as error:
            log.warning("owners not told", extra=loggable(error))

    def _tell(self, owner: str, alert: Alert) -> None:
        outgoing = Outgoing.saying(alert.text(self.messages))
        try:
            address = self.transport.open_dm(owner, short_id(f"{alert.id} {owner}"))
            self.transport.send_unrecorded(address, outgoing)
        except TransportError as error:
            if error.retry_after is not None:
                raise
            log.warning("an owner takes no DMs", extra=loggable(error))
