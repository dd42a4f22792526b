"""Erases what is older than DINAH_RETENTION_DAYS."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any

from dinah.domain.clock import Deadline
from dinah.domain.errors import Conflict
from dinah.memory import places
from dinah.memory.archive.archive import Archive
from dinah.memory.audience import Audience, all_audiences
from dinah.memory.erasing import drop_facts, drop_topics, fence
from dinah.memory.history import History
from dinah.storage.documents import Document
from dinah.storage.store import DEPLOYMENT, Put, Store

_SWEEP = Document("upkeep", "retention", DEPLOYMENT, DEPLOYMENT)
_BATCH = 500


def sweep(store: Store, archive: Archive, days: int, deadline: Deadline) -> None:
    """Goes through every audience once a day. A run that meets its deadline is carried on by the next."""
    now = deadline.clock.now()
    state, goal = _SWEEP.read(store).data, [now.date().isoformat(), days]
    if state.get("finished") == goal:
        return None
    reached = state.get("after", "")
    for audience in all_audiences(store, after=reached):
        if not _expire(store, archive, audience, now - timedelta(days=days), deadline):
            return _SWEEP.update(store, lambda _: {"after": reached})  # noqa: B023  (called at once)
        reached = audience.key
    store.scrub()
    return _SWEEP.update(store, lambda _: {"finished": goal})


def _expire(store: Store, archive: Archive, audience: Audience, cutoff: datetime, deadline: Deadline) -> bool:
    """Whether it got to the end."""
    history, moment = History(store, audience.persona, audience.scope), cutoff.timestamp()

    def is_old(digest: dict[str, Any]) -> bool:
        return bool(digest.get("summary_from", moment) < moment)

    while deadline.remaining:
        old = list(takewhile(lambda each: each.at < cutoff, history.since(0, 1)))
        old = old and list(takewhile(lambda each: each.at < cutoff, history.since(0, _BATCH)))
        authors = {each.author for each in old} | ({audience.owner} if audience.owner else set())
        if old:  # before as well as after, since the exchanges are what names the authors if this run dies
            _expire_derived(store, archive, audience, authors, cutoff)
            history.delete(old, deadline.clock.now())
        if old or is_old(audience.digest.read(store).data):
            fence(store, audience, is_old)
        _expire_derived(store, archive, audience, authors, cutoff)
        if len(old) < _BATCH:
            return True
    return False


def _expire_derived(store: Store, archive: Archive, audience: Audience, authors: set[str], cutoff: datetime) -> None:
    for author in authors:
        for shelf in audience.shelves_of(author):
            archive.expire(shelf, cutoff)
        drop_facts(store, author, audience, lambda fact: fact.at < cutoff)
        for place in {audience, Audience.dm(audience.persona, author)}:  # a DM learns habits from channels too
            habits = places.habits(author, place.persona, place.scope).read(store)
            if (last_at := habits.data.get("last_at")) and datetime.fromisoformat(last_at) < cutoff:
                with suppress(Conflict):  # they have just come back
                    store.write(Put(replace(habits, data={})))
            drop_topics(store, author, place, lambda _label, said_at: said_at < cutoff.timestamp())
