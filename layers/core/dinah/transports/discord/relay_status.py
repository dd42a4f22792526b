"""When the relay was last heard from, and what it said."""

from dinah.core.clock import Clock
from dinah.core.record_kinds import Owner, RecordKind
from dinah.core.store import Store
from dinah.transports.discord.relayed import HEARTBEAT_SECONDS, Heartbeat

RELAY_STATUS = RecordKind(Owner.DEPLOYMENT, "relay", "status")
_STATUS = RELAY_STATUS.document()
_SILENT_AFTER_SECONDS = 3 * HEARTBEAT_SECONDS
_RETIRED_AFTER_SECONDS = 7 * 24 * 3600


def record_heartbeat(store: Store, clock: Clock, heartbeat: Heartbeat) -> None:
    _STATUS.merge(store, at=clock.now().timestamp(), heartbeat=heartbeat.model_dump(exclude={"revised"}))


def last_heartbeat(store: Store, clock: Clock) -> Heartbeat | None:
    """None when no relay has been heard from lately."""
    status = _STATUS.read(store).data
    if not status or clock.now().timestamp() - status["at"] > _SILENT_AFTER_SECONDS:
        return None
    return Heartbeat.model_validate(status["heartbeat"])


def has_fallen_silent(store: Store, clock: Clock) -> bool:
    """After a week, a silent relay is taken to have been retired."""
    heard_at = _STATUS.read(store).data.get("at", 0)
    return bool(_SILENT_AFTER_SECONDS < clock.now().timestamp() - heard_at < _RETIRED_AFTER_SECONDS)
