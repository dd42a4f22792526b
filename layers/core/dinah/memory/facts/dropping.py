"""Takes facts out of their record."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import Any

from dinah.core.records import Document
from dinah.core.store import Store
from dinah.memory.audience import Audience
from dinah.memory.facts.fact import Fact, facts_document, facts_in, holding
from dinah.memory.history import History

TICK = timedelta(milliseconds=1)
_LISTENERS_AMONG = 1000  # exchanges


def drop_facts(
    store: Store,
    document: Document,
    is_doomed: Callable[[Fact], bool],
    stays_empty: Callable[[Fact], bool] = lambda _: False,
) -> list[Fact]:
    """Returns those that went. One that `stays_empty` keeps its label, so that no older value takes its place."""
    record = document.read(store)

    def without(data: dict[str, Any]) -> dict[str, Any]:
        facts = facts_in(replace(record, data=data))
        emptied = (
            replace(fact, text="", at=fact.at + TICK, source=None, sketch=None)
            for fact in facts
            if is_doomed(fact) and stays_empty(fact)
        )
        return holding(record, [*(fact for fact in facts if not is_doomed(fact)), *emptied]).data

    if doomed := [fact for fact in facts_in(record) if is_doomed(fact)]:
        document.update(store, without)
    return doomed


def drop_own_facts(store: Store, audience: Audience) -> None:
    """For a story that starts again: what the persona told of its life there has not happened yet."""
    recent = History(store, audience.persona, audience.scope).before(None, _LISTENERS_AMONG)
    for user in {each.author for each in recent}:
        drop_facts(store, facts_document(user, audience.persona, audience.scope), lambda fact: fact.is_own)
