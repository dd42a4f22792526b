"""Keeps reflection away from a place while words are erased there, since it would copy them out again."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import uuid4

from dinah.core.clock import Clock
from dinah.core.conflicts import again_on_conflict
from dinah.core.errors import StoreError
from dinah.core.records import read_all
from dinah.core.store import Put, Record, Store
from dinah.memory.audience import Audience

_HELD = "held"
_SECONDS = 240  # so that the hold of a process that died ends by itself

Holds = dict[str, float]


def is_held(record: Record, clock: Clock) -> bool:
    """`record` is an audience's digest or its index cursor."""
    return bool(_in_force(record.data, clock))


@contextmanager
def reflection_held(store: Store, clock: Clock, audiences: Iterable[Audience]) -> Iterator[None]:
    """Fails any reflection in flight there, at its start and at its end, and puts off those that start between."""
    name, held = uuid4().hex[:8], list[Audience]()

    def change(audience: Audience, revise: Callable[[Holds], Holds]) -> None:
        def revised(record: Record) -> Put:
            holds = revise(_in_force(record.data, clock))
            data = {field: value for field, value in record.data.items() if field != _HELD}
            return Put(replace(record, data=data | ({_HELD: holds} if holds else {})))

        store.write(*map(revised, read_all(store, audience.index_cursor, audience.digest)))

    def added(holds: Holds) -> Holds:
        return holds | {name: clock.now().timestamp() + _SECONDS}

    def removed(holds: Holds) -> Holds:
        return {each: until for each, until in holds.items() if each != name}

    def release() -> None:
        for audience in held:
            again_on_conflict(partial(change, audience, removed))

    try:
        for audience in audiences:
            held.append(audience)
            again_on_conflict(partial(change, audience, added))
        yield
    except BaseException:
        with suppress(StoreError):
            release()
        raise
    release()  # it must not fail unnoticed: if the hold ran out, a reflection may have read the old words


def _in_force(data: dict[str, Any], clock: Clock) -> Holds:
    return {name: until for name, until in data.get(_HELD, {}).items() if until > clock.now().timestamp()}
