"""Carries out redactions: in the history, the archive, facts, topics and summaries.

Any step can be repeated, and the exchanges that were asked for change last, so a retry finishes a run that died.
Reflection is held off until they have changed, since nothing could find what it made of them after that. A turn in
flight may have read the old words too, so it is told of the erasure, and a second pass takes what got in before that.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import OutOfTime
from dinah.core.patterns import deferred
from dinah.core.store import Store
from dinah.memory import keys
from dinah.memory.archive.archive import MAX_LINE_CHARACTERS, Archive
from dinah.memory.archive.line_lookup import id_tag
from dinah.memory.archive.lines import ArchivePartition, Line
from dinah.memory.audience import Audience
from dinah.memory.facts.dropping import drop_facts
from dinah.memory.facts.extract import sentences_of
from dinah.memory.facts.fact import SINGLE_KINDS, Fact, facts_document
from dinah.memory.giving_way import give_way
from dinah.memory.holds import reflection_held
from dinah.memory.indexing import index_again
from dinah.memory.listings import Contents, hashed
from dinah.memory.lookups import Lookups
from dinah.memory.matching import SearchPhrase
from dinah.memory.rare_words import keys_in
from dinah.memory.repetitions import Imported, Redaction, Repetitions

_SUMMARY_FIELDS = ("summary", "summary_from", "summarised")
_GOES_ON = deferred(r"(?i)\W*(?:s?he|they|her|his|their|it|this|that|el[ae]s?|isso|on[ao]?|lei|lui|او|彼女?)\b")
_EMBEDDING_SECONDS = 20
_AT_ONCE = 100  # repetitions


class Eraser:
    def __init__(self, store: Store, archive: Archive, clock: Clock) -> None:
        self._store = store
        self._archive = archive
        self._clock = clock

    def carry_out(self, repetitions: Repetitions, drop_consequences: Callable[[], None] = lambda: None) -> None:
        """`drop_consequences` takes what is found through the exchanges that were asked for.

        Raises OutOfTime, but only when it has got further.
        """
        first = {_place(redaction) for redaction in repetitions.asked}
        found = repetitions.find() if repetitions.found is None else repetitions.found
        later = [redaction for redaction in found if _place(redaction) not in first]
        done: set[tuple[Audience, int]] = set()
        while len(later) > _AT_ONCE:  # the latest first, since each is found through an earlier one
            later, some = later[:-_AT_ONCE], later[-_AT_ONCE:]
            self._in_two_passes(repetitions, some, some.copy, (), lambda: None)
            done |= set(map(_place, some))
            if not repetitions.deadline.remaining:
                raise OutOfTime("More repetitions are left.")

        def left(redactions: list[Redaction]) -> list[Redaction]:
            return [each for each in redactions if _place(each) not in done]

        def again() -> list[Redaction]:
            return left(repetitions.find(Deadline.never(self._clock)))

        self._drop_topics([redaction for redaction in repetitions.asked if not redaction.keeps_message])
        self._in_two_passes(repetitions, left(found), again, repetitions.imported, drop_consequences)

    def _in_two_passes(
        self,
        repetitions: Repetitions,
        found: list[Redaction],
        again: Callable[[], list[Redaction]],
        lines: Imported,
        drop_consequences: Callable[[], None],
    ) -> None:
        with reflection_held(self._store, self._clock, _by_audience(found)):
            drop_consequences()
            self._apply(repetitions, found, lines, set(), repetitions.deadline)
        for audience in _by_audience(found):
            audience.erasures.update(self._store, lambda data: data)
        done = {_place(each) for each in found if each.after is None}  # a new exchange may take such a number
        # It can't be put off, since what it follows has gone.
        self._apply(repetitions, again(), lines, done, Deadline.never(self._clock))
        drop_consequences()

    def _apply(
        self,
        repetitions: Repetitions,
        redactions: list[Redaction],
        imported: Imported,
        done: set[tuple[Audience, int]],
        deadline: Deadline,
    ) -> None:
        self._reindex(repetitions.lookups, redactions, imported, deadline)
        for audience, own in _by_audience(redactions).items():
            earlier = (each for redaction in own for each in redaction.at_earlier_positions())
            _revise_digest(self._store, audience, partial(_pruned, [*own, *earlier]))
            self._drop_own_facts(audience, own)
        first = {_place(redaction) for redaction in repetitions.asked}
        left = [redaction for redaction in reversed(redactions) if _place(redaction) not in done]
        self._rewrite(repetitions.lookups, (redaction for redaction in left if _place(redaction) not in first))
        self._rewrite(repetitions.lookups, (redaction for redaction in left if _place(redaction) in first))

    def _reindex(
        self, lookups: Lookups, redactions: Sequence[Redaction], imported: Imported, deadline: Deadline
    ) -> None:
        """For each partition, the lines that change, and the texts that each may still have."""
        kept: dict[ArchivePartition, dict[str, set[str]]] = defaultdict(dict)
        for audience, line, _ in imported:
            kept[audience.partition][line.id] = set()
        for redaction in redactions:
            texts = (
                {line.id: line.text for line in redaction.after.lines(redaction.audience.scope)}
                if redaction.after
                else {}
            )
            for line in redaction.before.lines(redaction.audience.scope):
                own = [redaction.after.own_words] if redaction.after and not line.is_reply else []
                for partition in (
                    redaction.audience.partitions_of(line.author) if texts.get(line.id) != line.text else ()
                ):
                    kept[partition][line.id] = {
                        text[:MAX_LINE_CHARACTERS] for text in (texts.get(line.id), *own) if text
                    }
        for partition, lines in kept.items():
            among = lookups.lines(partition, partial(Contents.has_tag, hashes=hashed(map(id_tag, lines))), 0, deadline)
            self._archive.remove(partition, partial(_is_stale, lines), among)
        for audience, own_redactions in _by_audience(redactions).items():
            changed = [
                redaction.after
                for redaction in own_redactions
                if redaction.after and redaction.after.text != redaction.before.text
            ]
            index_again(self._archive, audience, changed, Deadline.after(_EMBEDDING_SECONDS, self._clock))

    def _rewrite(self, lookups: Lookups, redactions: Iterable[Redaction]) -> None:
        for audience, own in _by_audience(redactions).items():
            history, now = lookups.history(audience), self._clock.now()
            history.drop_passing_replies()
            for redaction in own:
                give_way()
                if redaction.after:
                    history.rewrite(redaction.before, redaction.after, now)
            history.delete([redaction.before for redaction in own if redaction.after is None], now)

    def _drop_own_facts(self, audience: Audience, redactions: Sequence[Redaction]) -> None:
        """What she told of herself goes with the reply that told it."""
        silenced = [each for each in redactions if each.before.reply and not (each.after and each.after.reply)]
        for author in {each.before.author for each in silenced}:
            document = facts_document(author, audience.persona, audience.scope)
            drop_facts(self._store, document, partial(_was_told_in, {each.before.number for each in silenced}))

    def _drop_topics(self, redactions: Sequence[Redaction]) -> None:
        by_place = defaultdict(list)
        for redaction in redactions:
            if not redaction.after or redaction.after.own_words != redaction.before.own_words:
                author = redaction.before.author
                for audience in {
                    redaction.audience,
                    Audience.dm(redaction.audience.persona, author),
                }:  # a DM learns from channels
                    by_place[author, audience].append(redaction)
        for (author, audience), own in by_place.items():
            drop_topics(self._store, author, audience, partial(_came_of, own))


def _came_of(redactions: Sequence[Redaction], topic: str, _said_at: int) -> bool:
    is_in = SearchPhrase(topic).is_in
    return any(
        is_in(redaction.before.own_words) and not (redaction.after and is_in(redaction.after.own_words))
        for redaction in redactions
    )


def _was_told_in(numbers: set[int], fact: Fact) -> bool:
    return fact.is_own and fact.source in numbers


def _is_stale(kept: dict[str, set[str]], line: Line) -> bool:
    return line.id in kept and line.text not in kept[line.id]


def _place(redaction: Redaction) -> tuple[Audience, int]:
    return redaction.audience, redaction.before.number


def _by_audience(redactions: Iterable[Redaction]) -> dict[Audience, list[Redaction]]:
    found = defaultdict(list)
    for redaction in redactions:
        found[redaction.audience].append(redaction)
    return found


def _pruned(own: Sequence[Redaction], digest: dict[str, Any]) -> dict[str, Any]:
    """A summary can say it in other words. A DM's is written anew. A channel's loses what is said of that person."""
    read = [
        redaction
        for redaction in own
        if redaction.before.number < digest.get("summarised", 0) and not redaction.before.fleeting
    ]
    if not read:
        return digest
    if read[0].audience.owner:
        return without_summary(digest)
    keys = frozenset().union(*(redaction.keys | redaction.speaker for redaction in read))
    # The end of the id tells apart two people with one name.
    keys |= {redaction.before.author[-4:] for redaction in read if redaction.speaker}
    kept, is_dropping = [], False
    for sentence in sentences_of(digest.get("summary", "")):
        is_dropping = bool(keys & keys_in(sentence) or (is_dropping and _GOES_ON.match(sentence)))
        kept += [] if is_dropping else [sentence]
    return digest | {"summary": " ".join(kept)}


def without_summary(digest: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in digest.items() if name not in _SUMMARY_FIELDS}


def _revise_digest(store: Store, audience: Audience, change: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
    if change(data := audience.digest.read(store).data) != data:
        audience.digest.update(store, change)


def cancel_reflection(
    store: Store, audience: Audience, drops_summary: Callable[[dict[str, Any]], bool] = lambda _: False
) -> None:
    """Fails any reflection in flight for this audience. `drops_summary` is shown the digest as it is written."""
    audience.index_cursor.update(store, lambda data: data)
    audience.digest.update(store, lambda digest: without_summary(digest) if drops_summary(digest) else digest)


def is_single(fact: Fact) -> bool:
    return fact.kind in SINGLE_KINDS


def drop_topics(store: Store, user: str, audience: Audience, is_doomed: Callable[[str, int], bool]) -> None:
    """`is_doomed` takes a topic's label and when it was last raised."""

    def without(data: dict[str, Any]) -> dict[str, Any]:
        return data | {"topics": [row for row in data.get("topics", []) if not is_doomed(row[0], row[4])]}

    document = keys.habits(user, audience.persona, audience.scope)
    if (data := document.read(store).data) and without(data) != data:
        document.update(store, without)
