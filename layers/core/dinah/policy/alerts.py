"""What the owners should hear of. Each cause is told at most once a day, and a model's lack once a week."""

from contextlib import suppress
from dataclasses import dataclass, replace

from dinah.core.clock import Clock
from dinah.core.errors import Conflict, ModelError, ModelFailure
from dinah.core.messages import Messages
from dinah.core.record_kinds import Owner, RecordKind
from dinah.core.store import Put, Record, Store
from dinah.llm.capabilities import MissingCapability

ALERT = RecordKind(
    Owner.DEPLOYMENT, "alerts", "*", outlives_erasing="It may name who is near their budget, and lasts a day."
)
_DAY_SECONDS = 24 * 3600
# What fails in these is told as a missing capability, with the setting to mend.
_SIDE_JOBS = ("embed", "vision", "speech")


@dataclass(frozen=True)
class Alert:
    record: Record

    @property
    def cause(self) -> str:
        """Its text is under `[alerts]` in the message files."""
        return self.record.key.partition(" ")[0]

    def text(self, messages: Messages) -> str:
        values = self.record.data["values"]
        lines = [f"alerts.{self.cause}", *(["alerts.which_model"] if "failure" in values else [])]
        return " ".join(messages.text(line, **values) for line in lines)

    @property
    def id(self) -> str:
        return f"{self.record.key} {self.record.expires_at}"


class Alerts:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock
        self.has_news = False
        """This process has raised one, and so need not wait for the hourly job."""

    def raise_(self, cause: str, days: int = 1, /, **values: str) -> None:
        key = f"{cause} {values.get('model', '')}".strip()
        record = ALERT.document(key=key).read(self._store)
        if not record.version:
            expires_at = int(self._clock.now().timestamp()) + days * _DAY_SECONDS
            with suppress(Conflict):
                self._store.write(Put(replace(record, data={"values": values, "told": False}, expires_at=expires_at)))
                self.has_news = True

    def on_model_failure(self, purpose: str, model: str, error: ModelError) -> None:
        stops_chat = error.failure in (ModelFailure.KEY_REJECTED, ModelFailure.UNKNOWN_MODEL)
        if error.failure is ModelFailure.NO_CREDIT or (stops_chat and purpose not in _SIDE_JOBS):
            self.raise_(error.failure, model=model, failure=error.summary)

    def on_missing_capability(self, missing: MissingCapability) -> None:
        self.raise_(missing.what, 7, model=missing.model, detail=missing.detail)

    def untold(self) -> list[Alert]:
        self.has_news = False
        return [Alert(record) for record in self._store.query(ALERT.partition) if not record.data["told"]]

    def mark_told(self, alert: Alert) -> None:
        with suppress(Conflict):
            self._store.write(Put(replace(alert.record, data=alert.record.data | {"told": True})))
