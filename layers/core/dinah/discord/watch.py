"""Looks for trouble that no turn would meet, and tells the owners of alerts by DM."""

import logging

from dinah.conversation.services import Services
from dinah.discord.application import Application
from dinah.discord.relay_status import has_fallen_silent
from dinah.discord.rest import Rest, open_dm
from dinah.discord.targets import ChannelTarget
from dinah.domain.errors import DinahError, DiscordError, loggable
from dinah.domain.jobs import short_id
from dinah.domain.metrics import Metric
from dinah.policy.alerts import Alert
from dinah.skills.club.freshness import stale_groups

log = logging.getLogger(__name__)


class Watch:
    def __init__(self, services: Services, rest: Rest, application: Application) -> None:
        self._services = services
        self._rest = rest
        self._application = application

    def look_around(self) -> None:
        services = self._services
        if has_fallen_silent(services.store, services.clock):
            services.alerts.raise_("silent_relay")
        if stale := stale_groups(services.bench):
            log.warning("club data is stale", extra={"groups": stale})
            services.measure(Metric.STALE_CLUBS, len(stale))  # only then: CloudWatch bills a metric by the hour

    def tell_owners(self) -> None:
        """What can't be sent now is left for the next round."""
        try:
            for alert in self._services.alerts.untold():
                log.warning("alert", extra={"cause": alert.cause})
                for owner in sorted(self._application.owners):
                    self._tell(owner, alert)
                self._services.alerts.mark_told(alert)
        except DinahError as error:
            log.warning("owners not told", extra=loggable(error))

    def _tell(self, owner: str, alert: Alert) -> None:
        text = alert.text(self._services.messages)
        try:
            ChannelTarget(open_dm(self._rest, owner), short_id(f"{alert.id} {owner}"), False, None, 0).send(
                self._rest, 0, {"content": text}
            )
        except DiscordError as error:
            if error.retry_after is not None:
                raise
            log.warning("an owner takes no DMs", extra=loggable(error))
