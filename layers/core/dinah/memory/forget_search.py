"""Finds what a forget would take. It changes nothing, and can stop at any point and go on from there."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple, TypeVar

from dinah.core.clock import Deadline
from dinah.core.errors import OutOfTime
from dinah.core.record_kinds import RecordKinds
from dinah.core.store import Record
from dinah.memory.archive.lines import Line
from dinah.memory.archive.records import IndexedLine
from dinah.memory.archive.words import Words
from dinah.memory.audience import Audience
from dinah.memory.facts.fact import STANDING_KINDS, Fact, current, facts_document, facts_in
from dinah.memory.facts.notes import notes_of
from dinah.memory.history import Exchange
from dinah.memory.indexed_history import author_tag, searched_in
from dinah.memory.listings import Contents, hashed
from dinah.memory.lookup import LEAST_WORK
from dinah.memory.lookups import Lookups
from dinah.memory.matching import SearchPhrase
from dinah.memory.quotes import said_in, without_quotes
from dinah.memory.rare_words import Keys, name_keys, telling_keys
from dinah.memory.repetitions import Redaction, redaction_of

_Numbered = TypeVar("_Numbered", Exchange, IndexedLine)
_CHANNEL, _DM, _ARCHIVE = range(3)  # words travel from a channel to a DM, and are followed only that way


class Cursor(NamedTuple):
    """The next record to look at."""

    stage: int = _CHANNEL
    place: str = ""
    number: int = 0


@dataclass(frozen=True)
class Forgotten:
    facts: int = 0
    messages: int = 0
    repetitions: int = 0
    """Her other replies that repeated it."""
    damaged: int = 0
    """Records that could not be read, and so were left."""
    others: int = 0
    """Records apart from the conversation that held the words, such as a timed job."""


@dataclass
class ForgetPreview:
    """What a forget would take, and what is only near."""

    lookups: Lookups
    named: list[Fact] = field(default_factory=list)
    """The facts and notes that have the words, or the label."""
    consequences: list[Fact] = field(default_factory=list)
    redactions: list[Redaction] = field(default_factory=list)
    imported: list[tuple[Audience, Line, Keys]] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)
    """One text for each exchange or imported message."""
    others: list[tuple[Record, str]] = field(default_factory=list)
    """Each with its words."""
    near: Counter[str] = field(default_factory=Counter)
    damaged: int = 0
    repetitions: int = 0
    rest: Cursor | None = None
    """Where the search stopped, if it did not get to the end."""

    @property
    def facts(self) -> list[Fact]:
        return [*self.named, *self.consequences]

    @property
    def counts(self) -> Forgotten:
        messages = _lines_lost(self.redactions) + len(self.imported)
        return Forgotten(
            len({each.slot for each in self.facts}), messages, self.repetitions, self.damaged, len(self.others)
        )

    def count_repetitions(self, with_those: list[Redaction]) -> None:
        self.repetitions = _lines_lost(with_those) - _lines_lost(self.redactions)

    def takes_the_reason_for(self, audience: Audience, fact: Fact) -> bool:
        """A standing fact leaves its reason unsaid, so it can't be found by those words. It goes with its message."""
        gone = (each.before.number for each in self.redactions if each.audience == audience and each.after is None)
        return fact.kind in STANDING_KINDS and fact not in self.named and any(each == fact.source for each in gone)


@dataclass(frozen=True)
class Target:
    slot: str | None
    phrases: list[SearchPhrase]
    takes_near: bool

    def is_in(self, text: str) -> bool:
        return any(each.is_in(text) for each in self.phrases) or (self.takes_near and bool(self.near_in(text)))

    def near_in(self, text: str) -> list[str]:
        return [form for each in self.phrases if (form := each.near_in(text))][:1]

    def may_be_in(self, contents: Contents) -> bool:
        return any(map(contents.has_phrase, self.phrases))

    def covers(self, fact: Fact) -> bool:
        return bool(fact.text and fact.slot == self.slot) or self.is_in(f"{fact.subject}\n{fact.text}")

    @property
    def keys(self) -> Keys:
        return frozenset().union(*(name_keys(each.typed) for each in self.phrases if " " not in each.typed))


class ForgetSearch:
    """One stretch of a search: from `start` until it has `most` messages, or the deadline has passed."""

    def __init__(
        self, lookups: Lookups, words: Words, user: str, start: Cursor, most: int | None, deadline: Deadline
    ) -> None:
        self._lookups = lookups
        self._words = words
        self._user = user
        self._start = start
        self._most = most
        self._deadline = deadline
        self._is_theirs = hashed([author_tag(user)])
        self._found = ForgetPreview(lookups)
        self._seen = 0

    def for_words(self, audiences: list[Audience], target: Target, kinds: RecordKinds) -> ForgetPreview:
        found, store, in_history = self._found, self._lookups.store, set[str]()
        found.named += filter(target.covers, notes_of(store, self._user))
        for audience in _in_order(audiences):
            record = facts_document(self._user, audience.persona, audience.scope).read(store)
            facts = facts_in(record)
            found.named += [fact for fact in facts if fact.text and target.covers(fact)]
            sources = {it.source for it in facts if it.source is not None and target.covers(it) and not it.is_own}
            name = _name_that_stays(facts, target)
            found.damaged += record.is_damaged and self._start == Cursor()
            for exchange in self._exchanges(audience, target.may_be_in, sources):
                found.damaged += exchange.is_damaged
                if exchange.number in sources or target.may_be_in(Contents.of(searched_in(exchange))):
                    in_history |= {line.id for line in exchange.lines(audience.scope)}
                    self._look_at(audience, exchange, target, name, is_source=exchange.number in sources)
            found.consequences += [fact for fact in facts if fact.text and found.takes_the_reason_for(audience, fact)]
        for audience in (each for each in _in_order(audiences) if each.owner):
            for line in self._lines(audience, target):
                found.damaged += not line.text
                if line.id not in in_history and target.may_be_in(Contents.of(line.text)):
                    self._look_at_imported(audience, line, target)
        for kind in kinds.all:
            if kind.words:
                held = ((record, kind.words(record)) for record in kind.records(store, user=self._user))
                found.others += [(record, words) for record, words in held if target.is_in(words)]
        return found

    def for_all_in_channels(self, audiences: list[Audience]) -> ForgetPreview:
        for audience in (each for each in _in_order(audiences) if not each.owner):
            for exchange in self._exchanges(audience, lambda _: True):
                self._found.redactions.append(redaction_of(audience, exchange, None, self._words))
        return self._found

    def _exchanges(
        self, audience: Audience, test: Callable[[Contents], bool], also: Iterable[int] = ()
    ) -> Iterator[Exchange]:
        history = self._lookups.history(audience)

        def is_wanted(contents: Contents) -> bool:
            return test(contents) and bool(audience.owner or contents.has_tag(self._is_theirs))

        def read(start: int) -> Iterator[Exchange]:
            named = history.numbered(number for number in also if number >= start)
            both = heapq.merge(history.lookup.find(is_wanted, start, self._deadline), named, key=_number)
            return (next(same) for _, same in groupby(both, _number))

        exchanges = self._within_limits(_DM if audience.owner else _CHANNEL, audience, read)
        return (each for each in exchanges if each.author == self._user)

    def _lines(self, audience: Audience, target: Target) -> Iterator[Line]:
        def read(start: int) -> Iterator[IndexedLine]:
            return self._lookups.lines(audience.partition, target.may_be_in, start, self._deadline)

        return (each.line for each in self._within_limits(_ARCHIVE, audience, read))

    def _within_limits(
        self, stage: int, audience: Audience, read: Callable[[int], Iterator[_Numbered]]
    ) -> Iterator[_Numbered]:
        """However late it is, it gets further: by some records, or by some of the index."""
        found, here = self._found, (stage, audience.key)
        if found.rest or here < self._start[:2]:
            return
        start = self._start.number if here == self._start[:2] else 0
        try:
            for item in read(start):
                yield item
                self._seen += 1
                is_full = self._most and len(found.redactions) + len(found.imported) >= self._most
                if is_full or (self._seen >= LEAST_WORK and not self._deadline.remaining):
                    found.rest = Cursor(*here, item.number + 1)
                    return
        except OutOfTime:
            found.rest = Cursor(*here, start)

    def _look_at(self, audience: Audience, exchange: Exchange, target: Target, name: str, *, is_source: bool) -> None:
        """A message takes its reply along. If only the reply or a quotation has the words, that alone goes."""
        found, reply, after = self._found, "\n".join(exchange.reply), without_quotes(exchange, target.is_in)
        if is_source or target.is_in(said_in(after)) or (exchange.unprompted and target.is_in(reply)):
            found.redactions.append(redaction_of(audience, exchange, None, self._words, target.keys, name))
            found.messages.append(reply if exchange.unprompted else exchange.text)
        elif after != exchange or target.is_in(reply):
            after = replace(after, reply=[]) if target.is_in(reply) else after
            found.redactions.append(redaction_of(audience, exchange, after, self._words, target.keys, name))
            found.messages.append(exchange.text if after.reply == exchange.reply else reply)
        else:
            found.near.update(target.near_in(said_in(exchange)) or target.near_in(reply))

    def _look_at_imported(self, audience: Audience, line: Line, target: Target) -> None:
        if target.is_in(line.text):
            telling = telling_keys(line.text, self._words.is_small_talk) | target.keys
            self._found.imported.append((audience, line, telling))
            self._found.messages.append(line.text)
        else:
            self._found.near.update(target.near_in(line.text))


def _name_that_stays(facts: list[Fact], target: Target) -> str:
    return " ".join(fact.text for fact in current(facts) if fact.kind == "name" and not target.covers(fact))


def _in_order(audiences: list[Audience]) -> list[Audience]:
    return sorted(audiences, key=lambda each: (bool(each.owner), each.key))


def _number(exchange: Exchange) -> int:
    return exchange.number


def _lines_lost(redactions: list[Redaction]) -> int:
    def count(redaction: Redaction) -> int:
        if redaction.after is None:
            return bool(redaction.before.reply) + (not redaction.before.unprompted)
        return (redaction.after.reply != redaction.before.reply) or (redaction.after.text != redaction.before.text)

    return sum(map(count, redactions))
