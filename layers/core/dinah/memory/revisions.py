"""Follows what happens to a message where it was sent: it is deleted, it is edited, or a moderator has it forgotten."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import starmap
from typing import Any

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import OutOfTime
from dinah.core.incoming import Piece
from dinah.core.record_kinds import RecordKinds
from dinah.core.records import Document
from dinah.core.store import Store
from dinah.core.turns import Scope
from dinah.memory.archive.archive import Archive
from dinah.memory.audience import Audience, audiences_in
from dinah.memory.erase import Eraser, is_single
from dinah.memory.facts.dropping import drop_facts
from dinah.memory.facts.fact import Fact, facts_document, facts_in, holding
from dinah.memory.following import leave_out
from dinah.memory.history import WINDOW, Exchange, History, quote_mark
from dinah.memory.indexed_history import message_tag
from dinah.memory.listings import hashed
from dinah.memory.lookups import Lookups
from dinah.memory.quotes import is_quote_of, without_quotes
from dinah.memory.rare_words import keys_in
from dinah.memory.repetitions import Redaction, Repetitions, redaction_of
from dinah.memory.sweeps import AT_ONCE_SECONDS, Sweep, Sweeps

_LATEST_PART_SECONDS = 3600  # how long after its exchange a part of a reply may be sent


@dataclass(frozen=True)
class Revision:
    """Of messages in one place, by their ids."""

    scope: Scope
    sent_at: float
    """When the earliest of them was sent, in epoch seconds."""
    deleted: Collection[str] = ()
    edited: Mapping[str, Piece] = field(default_factory=dict)
    takes_exchanges: bool = False
    """A reply of hers takes along what it answered."""

    @property
    def since(self) -> int:
        """None of them was stored before this."""
        return int(self.sent_at) - _LATEST_PART_SECONDS

    def touches(self, exchange: Exchange) -> bool:
        return any(each in self.deleted or each in self.edited for each in exchange.message_ids)

    def to_data(self) -> dict[str, Any]:
        return vars(self) | {
            "scope": self.scope.key,
            "deleted": sorted(self.deleted),
            "edited": [*self.edited.values()],
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Revision":
        edited = {piece.id: piece for piece in starmap(Piece, data["edited"])}
        return replace(cls(**data), scope=Scope(data["scope"]), edited=edited)


class Reviser:
    def __init__(self, store: Store, archive: Archive, kinds: RecordKinds, clock: Clock, sweeps: Sweeps) -> None:
        self._clock = clock
        self._sweeps = sweeps
        self._kinds = kinds
        self._store = store
        self._archive = archive
        self._eraser = Eraser(store, archive, clock)

    def may_concern_her(self, revision: Revision, most_read: int) -> bool:
        """True too if that can't be told from the newest `most_read` exchanges."""
        for audience in audiences_in(self._store, revision.scope):
            recent = self._history(audience).stored_since(revision.since, most_read)
            if len(recent) >= most_read or any(map(revision.touches, recent)):
                return True
        return False

    def apply(self, revision: Revision) -> list[Redaction] | None:
        """What was changed, which is nothing for a message that is not kept. None if a sweep goes on with it."""
        owner, found = revision.scope.key, list[Redaction]()
        if not self._sweeps.of(owner):  # else it waits its turn, since edits must keep their order
            with suppress(OutOfTime):
                self._apply(revision, found, Deadline.after(AT_ONCE_SECONDS, self._clock))
                return found
        sweep = self._sweeps.new(owner, revision=revision.to_data())
        sweep.hide([*self.places(owner), *_authors_dms(found)])
        self._sweeps.queue_job(owner)
        return None

    def advance(self, sweep: Sweep, deadline: Deadline) -> None:
        found: list[Redaction] = []
        try:
            self._apply(Revision.from_data(sweep.data["revision"]), found, deadline)
        except OutOfTime:
            sweep.hide(_authors_dms(found))
            raise
        sweep.end()

    def places(self, owner: str) -> Iterator[Audience]:
        return audiences_in(self._store, Scope(owner))

    def undo(self, audience: Audience, exchange: Exchange) -> None:
        """As if it had not been said: unlike after a deletion, an older fact that it overwrote may come back."""
        leave_out(self._store, audience.scope, [piece.id for piece in exchange.messages])
        self._take_back(redaction_of(audience, exchange, None, self._archive.words), self._undo_facts)

    def supersede(self, audience: Audience, exchange: Exchange, successor: Exchange) -> None:
        """Erases an exchange whose message has been answered anew. If the message stays, so do its repetitions."""
        if (redaction := Redaction(audience, exchange, None, successor=successor)).keeps_message:
            self._take_back(redaction, self._move_facts)
        else:
            whole = redaction_of(audience, exchange, None, self._archive.words)
            self._take_back(replace(whole, successor=successor), self._drop_facts)

    def _apply(self, revision: Revision, found: list[Redaction], deadline: Deadline) -> None:
        """Raises OutOfTime, with as much in `found` as is known by then."""
        lookups = Lookups(self._store, self._archive, self._clock)
        found.extend(self._redactions(revision, lookups, deadline))
        if revision.takes_exchanges:
            taken = (piece.id for each in found if each.after is None for piece in each.before.messages)
            leave_out(self._store, revision.scope, [*revision.deleted, *taken])
        if found:
            self._carry_out(Repetitions(lookups, found, (), deadline), self._drop_facts)

    def _take_back(self, redaction: Redaction, revise_facts: Callable[[Redaction], None]) -> None:
        """It is one of the newest exchanges, so little can have followed it."""
        lookups = Lookups(self._store, self._archive, self._clock)
        self._carry_out(Repetitions(lookups, [redaction], (), Deadline.never(self._clock)), revise_facts)

    def _carry_out(self, repetitions: Repetitions, revise_facts: Callable[[Redaction], None]) -> None:
        def drop_consequences() -> None:
            for redaction in repetitions.asked:
                revise_facts(redaction)
                self._drop_caches(redaction.before)

        self._eraser.carry_out(repetitions, drop_consequences)
        self._store.scrub()

    def _redactions(self, revision: Revision, lookups: Lookups, deadline: Deadline) -> Iterator[Redaction]:
        tags = hashed(map(message_tag, [*revision.deleted, *revision.edited]))
        for audience in audiences_in(self._store, revision.scope):
            history = lookups.history(audience)
            near = history.lookup.find(lambda each: each.has_tag(tags), history.number_at(revision.since), deadline)
            for exchange in filter(revision.touches, near):
                if (after := _revised(exchange, revision)) != exchange:
                    yield redaction_of(audience, exchange, after, self._archive.words)

    def _move_facts(self, redaction: Redaction) -> None:
        """So that they go when the successor does."""
        audience, old, new = redaction.audience, redaction.before, redaction.successor
        document = facts_document(old.author, audience.persona, audience.scope)
        record = document.read(self._store)

        def is_from_the_message(fact: Fact) -> bool:
            return fact.source == old.number and not fact.is_own

        def moved(data: dict[str, Any]) -> dict[str, Any]:
            facts = facts_in(replace(record, data=data))
            source = new.number if new else None
            return holding(record, (replace(f, source=source) if is_from_the_message(f) else f for f in facts)).data

        if any(map(is_from_the_message, facts_in(record))):
            document.update(self._store, moved)

    def _undo_facts(self, redaction: Redaction) -> None:
        """A slot keeps only its newest value, so the author's earlier messages are read again for the older one."""
        audience, undone = redaction.audience, redaction.before
        record = facts_document(undone.author, audience.persona, audience.scope).read(self._store)
        if any(fact.source == undone.number for fact in facts_in(record)):
            earlier = self._history(audience).before(undone.number, WINDOW)
            self._redraw(audience, {each.number for each in earlier if each.author == undone.author})
        self._drop_facts(redaction, keeps_slots=False)

    def _drop_facts(self, redaction: Redaction, *, keeps_slots: bool = True) -> None:
        """Those extracted from it, and those that took a word of it into a fact from another message."""
        history, number = self._history(redaction.audience), redaction.before.number
        if redaction.after and redaction.after.own_words == redaction.before.own_words:
            return

        def came_of_it(fact: Fact) -> bool:
            if fact.source is None or fact.source == number:
                return fact.source == number
            shared = redaction.keys & keys_in(f"{fact.subject} {fact.text}")
            return bool(shared) and not any(shared & keys_in(each.text) for each in history.numbered([fact.source]))

        gone = drop_facts(
            self._store,
            facts_document(redaction.before.author, redaction.audience.persona, redaction.audience.scope),
            came_of_it,
            lambda fact: keeps_slots and redaction.after is None and fact.source == number and is_single(fact),
        )
        if again := ({fact.source for fact in gone} - {number}) | ({number} if redaction.after else set()):
            self._redraw(redaction.audience, again)

    def _redraw(self, audience: Audience, numbers: Collection[int | None]) -> None:
        """The next reflection extracts facts from these exchanges again."""
        audience.digest.update(self._store, lambda data: data | {"redraw": [*{*data.get("redraw", []), *numbers}]})

    def _drop_caches(self, exchange: Exchange) -> None:
        """Those whose key names this message as its `{event}`."""
        for record, kind in self._kinds.of_person(self._store, exchange.author):
            if kind and kind.is_cache and (kind.parts_in(record) or {}).get("event") == exchange.event_id:
                Document.of(record).delete(self._store)

    def _history(self, audience: Audience) -> History:
        return History(self._store, audience.persona, audience.scope)


def _authors_dms(redactions: list[Redaction]) -> list[Audience]:
    return [Audience.dm(each.audience.persona, each.before.author) for each in redactions]


def _revised(exchange: Exchange, revision: Revision) -> Exchange | None:
    is_reply_gone = any(each in revision.deleted for each in exchange.sent_ids)
    pieces = [revision.edited.get(each.id, each) for each in exchange.messages if each.id not in revision.deleted]
    if not pieces or (is_reply_gone and (revision.takes_exchanges or exchange.unprompted)):
        return None

    def is_stale(words: str) -> bool:
        return any(
            quote_mark(words) in marks.split()
            and (
                each in revision.deleted or (each in revision.edited and not _still_says(revision.edited[each], words))
            )
            for each, marks in exchange.quoted.items()
        )

    after = _saying(without_quotes(exchange, is_stale), pieces)
    if any(each in revision.deleted or each in revision.edited for each in exchange.followed):
        return replace(after, reply=[], followed=())
    return replace(after, reply=[]) if is_reply_gone or len(pieces) < len(exchange.messages) else after


def _still_says(edited: Piece, quoted: str) -> bool:
    return len(edited.text) >= len(quoted) and is_quote_of(quoted, [edited.text])


def _saying(exchange: Exchange, pieces: list[Piece]) -> Exchange:
    """What was read from files stays, unless one of them has gone."""
    old, new = ("\n".join(each.text for each in some if each.text) for some in (exchange.messages, pieces))
    if sum(each.extras for each in pieces) < sum(each.extras for each in exchange.messages):
        return replace(exchange, text=new, own_words=new, pieces=pieces)
    if old == new:
        return exchange

    def changed(text: str) -> str:
        before, found, after = text.rpartition(old) if old else (f"{text}\n", "", "")
        return f"{before}{new}{after}".strip() if found or not old else new

    return replace(exchange, text=changed(exchange.text), own_words=changed(exchange.own_words), pieces=pieces)
