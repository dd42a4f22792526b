"""What each server has asked her to post, and what has been posted. The models are a released format."""

# ruff: noqa: RUF012  (pydantic copies a default)

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, time, timedelta, tzinfo

from dinah.core.conflicts import again_on_conflict
from dinah.core.record_kinds import NAMES_AN_ADMIN, Owner, RecordKind
from dinah.core.store import Put, Store
from dinah.features.club.records import StoredModel

POST_PLAN = RecordKind(Owner.SERVER, "clubs", "posts#{server}", outlives_erasing=NAMES_AN_ADMIN)


class Reminders(StoredModel):
    channel: str
    locale: str | None
    role: str | None
    minutes: int


class Weekly(StoredModel):
    channel: str
    locale: str | None
    weekday: int
    hour: int
    after: int
    """When it was asked for, or last dealt with."""

    def next_at(self, zone: tzinfo) -> int:
        day = datetime.fromtimestamp(self.after, zone).date()
        first = day + timedelta(days=(self.weekday - day.weekday()) % 7)
        times = (datetime.combine(first + timedelta(weeks=weeks), time(self.hour), zone) for weeks in (0, 1))
        return next(int(each.timestamp()) for each in times if each.timestamp() > self.after)


class Plan(StoredModel):
    server: str
    by: str = ""
    reminders: Reminders | None = None
    weekly: Weekly | None = None
    reminded: dict[str, int] = {}
    """When each contest was posted, by its site and id."""
    starts: dict[str, int] = {}
    """The start that each of those posts gave."""


def read_plan(store: Store, server: str) -> Plan:
    return Plan.model_validate({"server": server} | POST_PLAN.document(server=server).read(store).data)


def every_plan(store: Store) -> list[Plan]:
    return [Plan.model_validate(record.data) for record in POST_PLAN.records(store) if record.data]


def change_plan(store: Store, server: str, change: Callable[[Plan], Plan]) -> Plan:
    def attempt() -> Plan:
        record = POST_PLAN.document(server=server).read(store)
        plan = change(Plan.model_validate({"server": server} | record.data))
        store.write(Put(replace(record, author=plan.by, data=plan.model_dump())))
        return plan

    return again_on_conflict(attempt)
