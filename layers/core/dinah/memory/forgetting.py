"""Erases one thing, or everything, about a person. Every step can be repeated, so an interrupted run is run again.

The order is what stops work in flight. The epoch goes up first, which fails the person's turns. Then the exchanges go.
Then each audience's ledger and digest are rewritten, which fails any reflection that had read those exchanges. Only
then is what was derived from them removed.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from dinah.domain.clock import Clock
from dinah.domain.errors import Refused
from dinah.memory import places
from dinah.memory.account import audiences_of
from dinah.memory.archive.archive import Archive
from dinah.memory.archive.lines import Line
from dinah.memory.archive.words import Words
from dinah.memory.audience import Audience
from dinah.memory.facts.fact import Fact, facts_in, holding, slot_named
from dinah.memory.history import Exchange, History
from dinah.storage.store import Store, delete_all, every_record

_TURNS_WAIT_SECONDS = 300  # if a run dies, the person can talk again after this
_NAMED_BY_SUBJECT = ("person", "pet", "interest", "dislike")  # the subject of a plan is a word like "trip"
_SUMMARY_FIELDS = ("summary", "summary_from", "summarised")


@dataclass(frozen=True)
class Forgotten:
    facts: int
    messages: int


@dataclass(frozen=True)
class _Target:
    slot: str
    subjects: set[str]
    words: Words

    def is_in(self, text: str) -> bool:
        return any(self.words.mentions(text, subject) for subject in self.subjects)

    def covers(self, fact: Fact) -> bool:
        return fact.slot == self.slot or self.is_in(f"{fact.subject} {fact.text}")


class Forgetter:
    def __init__(self, store: Store, archive: Archive, clock: Clock) -> None:
        self._store = store
        self._archive = archive
        self._clock = clock

    def forget_everything(self, user: str) -> None:
        with self._new_epoch(user):
            audiences = audiences_of(self._store, user)
            for audience in audiences:
                history = History(self._store, audience.persona, audience.scope)
                history.delete([each for each in history.everything() if each.author == user], self._clock.now())
                fence(self._store, audience, lambda _digest: True)
            for audience in audiences:
                if audience.owner:
                    self._archive.drop(audience.shelf)
                else:
                    self._archive.remove(audience.shelf, lambda line: line.author == user)
                    self._archive.drop(audience.shared_shelf(user))
            spared, check_ins = {places.account(user).key}, places.check_ins(user)
            personal = (each for each in every_record(self._store, places.person(user)) if each.key not in spared)
            delete_all(self._store, [(check_ins.partition, check_ins.key)])
            delete_all(self._store, ((each.partition, each.key) for each in personal))
        if audiences:
            self._store.scrub()

    def forget(self, user: str, what: str, *, most_exchanges: int | None = None) -> Forgotten:
        """`what` is a fact's label, or words. It takes along every exchange and topic that has those words."""
        audiences = audiences_of(self._store, user)
        target = self._target(user, what, audiences)
        found = self._count(user, audiences, target) if most_exchanges else 0
        if most_exchanges and found > most_exchanges:
            raise Refused("memory.forgets_much", count=f"{found:,}")
        with self._new_epoch(user):
            doomed = {each: self._mentioning(each, user, target) for each in audiences}
            # Before as well as after: once the exchanges are gone, a second run can't tell what came of them.
            lines = self._remove_derived(user, doomed, target)
            for audience, exchanges in doomed.items():
                History(self._store, audience.persona, audience.scope).delete(exchanges, self._clock.now())
            if any(doomed.values()):
                self._remove_derived(user, doomed, target)
            for audience in audiences:
                drop_topics(self._store, user, audience, lambda label, _said_at: target.is_in(label))
            facts = [fact for each in audiences for fact in drop_facts(self._store, user, each, target.covers)]
            personal = every_record(self._store, places.person(user))
            delete_all(self._store, ((each.partition, each.key) for each in personal if each.expires_at))
        if facts or lines:
            self._store.scrub()
        return Forgotten(len({fact.slot for fact in facts if fact.text}), lines)

    def _target(self, user: str, what: str, audiences: list[Audience]) -> _Target:
        slot, words = slot_named(what), self._archive.words
        named = [fact for each in audiences for fact in self._facts(user, each) if fact.slot == slot]
        if not (named or words.terms(what)):
            raise Refused("memory.too_vague")
        subjects = (
            {fact.subject if fact.kind in _NAMED_BY_SUBJECT else fact.text for fact in named} if named else {what}
        )
        return _Target(slot, subjects - {""}, words)

    def _count(self, user: str, audiences: list[Audience], target: _Target) -> int:
        """An imported message is in no history, and counts as an exchange of its own."""
        found = [(place, each) for place in audiences for each in self._mentioning(place, user, target)]
        counted = {line.id for place, each in found for line in each.lines(place.scope)}
        lines = (line for place in audiences if place.owner for line in self._archive.lines(place.shelf))
        return len(found) + sum(line.id not in counted and target.is_in(line.text) for line in lines)

    def _mentioning(self, audience: Audience, user: str, target: _Target) -> list[Exchange]:
        sources = {fact.source for fact in self._facts(user, audience) if target.covers(fact)}
        return [
            each
            for each in History(self._store, audience.persona, audience.scope).everything()
            if each.author == user and (each.number in sources or any(map(target.is_in, [each.text, *each.reply])))
        ]

    def _remove_derived(self, user: str, doomed: dict[Audience, list[Exchange]], target: _Target) -> int:
        """Returns how many messages that was."""
        for audience, exchanges in doomed.items():
            first = min((each.number for each in exchanges), default=math.inf)

            # A summary can say it in other words, so one that may have read it goes whole, and is written anew.
            def is_tainted(digest: dict[str, Any], first: float = first) -> bool:
                return bool(first < digest.get("summarised", 0)) or target.is_in(digest.get("summary", ""))

            fence(self._store, audience, is_tainted)
        ids = {line.id for place, exchanges in doomed.items() for each in exchanges for line in each.lines(place.scope)}

        def is_doomed(line: Line) -> bool:
            if line.author == user and target.is_in(line.text):
                ids.add(line.id)
            return line.author == user and line.id in ids

        for shelf in dict.fromkeys(shelf for audience in doomed for shelf in audience.shelves_of(user)):
            self._archive.remove(shelf, is_doomed)
        return len(ids)

    def _facts(self, user: str, audience: Audience) -> list[Fact]:
        return facts_in(places.facts(user, audience.persona, audience.scope).read(self._store))

    @contextmanager
    def _new_epoch(self, user: str) -> Iterator[None]:
        def raised(until: float) -> Callable[[dict[str, Any]], dict[str, Any]]:
            return lambda data: data | {"epoch": data.get("epoch", 0) + 1, "forgetting_until": until}

        places.account(user).update(self._store, raised(self._clock.now().timestamp() + _TURNS_WAIT_SECONDS))
        yield
        places.account(user).update(self._store, raised(0))


def fence(store: Store, audience: Audience, drops_summary: Callable[[dict[str, Any]], bool] = lambda _: False) -> None:
    """Fails any reflection in flight for this audience. `drops_summary` is shown the digest as it is written."""

    def rewritten(digest: dict[str, Any]) -> dict[str, Any]:
        dropped = _SUMMARY_FIELDS if drops_summary(digest) else ()
        return {name: value for name, value in digest.items() if name not in dropped}

    audience.ledger.update(store, lambda data: data)
    audience.digest.update(store, rewritten)


def drop_facts(store: Store, user: str, audience: Audience, is_doomed: Callable[[Fact], bool]) -> list[Fact]:
    """Returns those that went."""
    document = places.facts(user, audience.persona, audience.scope)
    record = document.read(store)

    def without(data: dict[str, Any]) -> dict[str, Any]:
        return holding(record, (fact for fact in facts_in(replace(record, data=data)) if not is_doomed(fact))).data

    if doomed := [fact for fact in facts_in(record) if is_doomed(fact)]:
        document.update(store, without)
    return doomed


def drop_topics(store: Store, user: str, audience: Audience, is_doomed: Callable[[str, int], bool]) -> None:
    """`is_doomed` takes a topic's label and when it was last raised."""

    def without(data: dict[str, Any]) -> dict[str, Any]:
        return data | {"topics": [row for row in data.get("topics", []) if not is_doomed(row[0], row[4])]}

    document = places.habits(user, audience.persona, audience.scope)
    if (data := document.read(store).data) and without(data) != data:
        document.update(store, without)
