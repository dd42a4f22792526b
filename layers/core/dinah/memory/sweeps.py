"""Forgetting that outlasts its first seconds: a record says what is left, and a job carries on from there.

Until a sweep ends, what it may yet erase is hidden. Its mark on a person's account, or on a place's index cursor, keeps
all that was stored there before it began out of every prompt.
"""

import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, repeat
from typing import Any

from dinah.core.clock import Clock, Deadline
from dinah.core.conflicts import again_on_conflict
from dinah.core.errors import Conflict, OutOfTime
from dinah.core.jobs import Job, JobKind, short_id
from dinah.core.records import read_all
from dinah.core.store import DEPLOYMENT, Change, Check, Put, Record, Store, parts_of
from dinah.core.turns import Scope
from dinah.memory import keys
from dinah.memory.audience import Audience

AT_ONCE_SECONDS = 2.0  # which is enough for nearly all; only then are whole places hidden
_ANSWER_SECONDS = 8.0  # more, before the person is told that it goes on
_JOB_SECONDS = 15.0
_STALLED_SECONDS = 120
_PERSON = "person:"
_MARKS = "sweeps"


Advance = Callable[["Sweep", Deadline], None]
"""Ends the sweep, or raises OutOfTime."""
Places = Callable[[str], Iterable[Audience]]
"""Where what an owner's sweeps erase could be recalled."""


class Sweep:
    """Every method raises Conflict if another process has taken it over."""

    def __init__(self, store: Store, clock: Clock, record: Record) -> None:
        self._store = store
        self._clock = clock
        self.record = record

    @property
    def data(self) -> dict[str, Any]:
        return self.record.data

    def marked(self, data: dict[str, Any]) -> dict[str, Any]:
        return data | {_MARKS: data.get(_MARKS, {}) | {self._mark: self.data.get("began", 0)}}

    def save(self, *changes: Change, **fields: object) -> None:
        record = replace(self.record, data=self.data | fields | {"touched": self._clock.now().timestamp()})
        self._store.write(Put(record), *changes)
        self.record = replace(record, version=record.version + 1)

    def hide(self, audiences: Iterable[Audience]) -> None:
        self.save(hidden=sorted({*self._hidden, *((each.persona, each.scope.key) for each in audiences)}))
        self._change_marks(self.marked)

    def end(self, **of_account: object) -> None:
        if self._hidden:
            self.save()  # so that no other process puts a mark back
            self._change_marks(self._unmarked)
        # Unlike a deletion, this write is conditional.
        ended = Put(replace(self.record, data={}, expires_at=int(self._clock.now().timestamp()) - 1))

        def with_the_account(user: str) -> None:
            account = keys.account(user).read(self._store)
            off = {"off": True} if account.is_damaged else {}  # as it was being read
            self._store.write(ended, Put(replace(account, data=self._unmarked(account.data) | off | of_account)))

        if user := person_in(_owner(self.record)):
            again_on_conflict(partial(with_the_account, user))
        else:
            self._store.write(ended)

    @property
    def _mark(self) -> str:
        return short_id(self.record.key)[:8]

    @property
    def _hidden(self) -> list[tuple[str, str]]:
        return [(persona, scope) for persona, scope in self.data.get("hidden", ())]

    def _unmarked(self, data: dict[str, Any]) -> dict[str, Any]:
        left = {name: began for name, began in data.get(_MARKS, {}).items() if name != self._mark}
        return {name: value for name, value in data.items() if name != _MARKS} | ({_MARKS: left} if left else {})

    def _change_marks(self, change: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        def attempt(audience: Audience) -> None:
            cursor, erasures = read_all(self._store, audience.index_cursor, audience.erasures)
            if cursor.version and (data := change(cursor.data)) != cursor.data:
                self._store.write(Put(replace(cursor, data=data)), Put(erasures), Check.of(self.record))

        for persona, scope in self._hidden:
            again_on_conflict(partial(attempt, Audience(persona, Scope(scope))))


@dataclass(frozen=True)
class Sweeps:
    """Those of one owner, which is a person or a place, are done in order."""

    store: Store
    clock: Clock
    queue: Callable[[Job], None]

    def new(self, owner: str, **data: object) -> Sweep:
        """It is stored when it is saved."""
        now = self.clock.now().timestamp()
        document = keys.SWEEP.document(owner=owner, name=f"{now:017.6f}-{uuid.uuid4().hex[:8]}", by=DEPLOYMENT)
        return Sweep(self.store, self.clock, replace(document.empty, data=data | {"began": now}))

    def of(self, owner: str) -> list[Sweep]:
        return [Sweep(self.store, self.clock, each) for each in keys.SWEEP.records(self.store, owner=owner)]

    def run(self, owner: str, advance: Advance, places: Places, *, waits: bool) -> bool:
        """Whether all have ended. Unless it `waits`, it leaves to a job what the first seconds don't finish."""
        for seconds in chain([AT_ONCE_SECONDS], repeat(_JOB_SECONDS) if waits else [_ANSWER_SECONDS]):
            if self._advance(owner, advance, places, Deadline.after(seconds, self.clock)):
                return True
        self.queue_job(owner)
        return False

    def carry_on(self, owner: str, advance: Advance, places: Places, deadline: Deadline) -> None:
        if not self._advance(owner, advance, places, deadline.within(min(_JOB_SECONDS, deadline.remaining / 2))):
            self.queue_job(owner)

    def queue_job(self, owner: str) -> None:
        self.queue(Job.new(JobKind.SWEEP, f"{JobKind.SWEEP}-{short_id(owner)}", owner=owner))

    def resume(self, **parts: str) -> None:
        """Queues the job of each owner whose sweeps nothing has worked on lately."""
        touched: dict[str, float] = {}
        for record in keys.SWEEP.records(self.store, **parts):
            touched[_owner(record)] = max(touched.get(_owner(record), 0), record.data.get("touched", 0))
        for owner, moment in touched.items():
            if moment < self.clock.now().timestamp() - _STALLED_SECONDS:
                self.queue_job(owner)

    def _advance(self, owner: str, advance: Advance, places: Places, deadline: Deadline) -> bool:
        try:
            for sweep in self.of(owner):
                if "began" in sweep.data:
                    advance(sweep, deadline)
                else:  # it was damaged, and its marks must not stay for ever
                    sweep.hide(places(owner))
                    sweep.end()
        except (OutOfTime, Conflict):
            for sweep in self.of(owner):
                with suppress(Conflict):  # whoever has taken it over hides them
                    sweep.hide(places(owner))
            return False
        return True


def of_person(user: str) -> str:
    return f"{_PERSON}{user}"


def person_in(owner: str) -> str:
    """Empty for the other owners, which are scopes."""
    return owner.removeprefix(_PERSON) if owner.startswith(_PERSON) else ""


def hidden_until(*records: Record) -> float:
    """When the last sweep that has marked one of these began, or 0."""
    return float(max((began for each in records for began in each.data.get(_MARKS, {}).values()), default=0))


def _owner(sweep: Record) -> str:
    return parts_of(sweep.key)[0]
