"""The timed jobs that a person's message has cancelled. They are kept for a day, so that undoing it sets them again."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from dinah.core.feature import Scheduling
from dinah.core.record_kinds import OWN_PARTITION, Owner, RecordKind
from dinah.core.store import Change, Delete, Put, Record, Store

CANCELLED_JOBS = RecordKind(
    Owner.PERSON,
    OWN_PARTITION,
    "cancelled#{message}",
    words=lambda record: "\n".join(each["text"] for each in bodies_in(record)),
)
_KEPT = timedelta(days=1)


def cancelled_by(store: Store, user: str, message_id: str) -> Record:
    return CANCELLED_JOBS.document(user=user, message=message_id).read(store)


def bodies_in(record: Record) -> list[dict[str, Any]]:
    return list(record.data.get("bodies", {}).values())


def keeping(record: Record, kind: str, bodies: Iterable[Mapping[str, Any]], most_waiting: int, now: datetime) -> Put:
    """A body has its job's name as `id`, its time as `at`, and `text`. A person may have `most_waiting` such jobs."""
    by_name = record.data.get("bodies", {}) | {each["id"]: each for each in bodies}
    data = {"kind": kind, "most_waiting": most_waiting, "bodies": by_name}
    return Put(replace(record, data=data, expires_at=int((now + _KEPT).timestamp())))


def restoring(record: Record, scheduler: Scheduling, *, leaving: int) -> list[Change]:
    """Nothing if they don't all fit. The same write takes `leaving` of the person's jobs away."""
    kind, user, bodies = record.data["kind"], record.author, bodies_in(record)
    if len(scheduler.waiting(kind, user)) - leaving + len(bodies) > record.data["most_waiting"]:
        return []
    added = [scheduler.adding(datetime.fromisoformat(each["at"]), kind, each["id"], user, each) for each in bodies]
    return [*added, Delete(record.partition, record.key)]
