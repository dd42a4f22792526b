"""What a person asks to have forgotten: some words, a fact, or everything. Each is a sweep of theirs."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any, ParamSpec

from dinah.core.clock import Clock, Deadline
from dinah.core.conflicts import again_on_conflict
from dinah.core.errors import OutOfTime
from dinah.core.record_kinds import RecordKind, RecordKinds
from dinah.core.store import Put, Store, delete_all
from dinah.memory import keys
from dinah.memory.account import Account, audiences_of
from dinah.memory.archive.archive import Archive
from dinah.memory.archive.line_lookup import owner_tag
from dinah.memory.audience import Audience
from dinah.memory.erase import Eraser, cancel_reflection, drop_topics
from dinah.memory.facts.dropping import drop_facts
from dinah.memory.facts.fact import NOTES, Fact, facts_document, facts_in, slot_named
from dinah.memory.facts.notes import notes_of
from dinah.memory.forget_search import Cursor, ForgetPreview, ForgetSearch, Forgotten, Target
from dinah.memory.listings import hashed
from dinah.memory.lookups import Lookups
from dinah.memory.matching import SearchPhrase
from dinah.memory.repetitions import Repetitions
from dinah.memory.sweeps import Sweep, Sweeps, of_person, person_in
from dinah.storage.retry import retry

_TURNS_WAIT_SECONDS = 300  # if erasing everything stalls, the person can talk again after this
_PREVIEW_SECONDS = 5.0
_MESSAGES_A_STEP = 100
_NAMED_BY_SUBJECT = ("person", "pet", "interest", "dislike")  # the subject of a plan is a word like "trip"
_Given = ParamSpec("_Given")


class Forgetter:
    """With `waits`, a method takes as long as it needs. Without, it answers in seconds, and leaves the rest to a job.

    The account's `forgetting` notes the last forget, without its words, so that a retry can say what it did.
    """

    def __init__(self, store: Store, archive: Archive, kinds: RecordKinds, clock: Clock, sweeps: Sweeps) -> None:
        self._kinds = kinds
        self._store = store
        self._archive = archive
        self._clock = clock
        self._sweeps = sweeps
        self._eraser = Eraser(store, archive, clock)

    def forget_everything(self, user: str, *, waits: bool = True) -> bool:
        """Whether it still goes on."""
        if not any(each.data.get("everything") for each in self._sweeps.of(of_person(user))):
            self._begin(user, everything=True)
        return not self.run(user, waits=waits)

    def find(self, user: str, what: str, *, waits: bool = True, with_repetitions: bool = True) -> ForgetPreview:
        """`what` is a fact's label, or words. It changes nothing."""
        deadline = Deadline.never(self._clock) if waits else Deadline.after(_PREVIEW_SECONDS, self._clock)
        search = ForgetSearch(self._lookups(), self._archive.words, user, Cursor(), None, deadline)
        audiences = audiences_of(self._store, user)
        found = search.for_words(audiences, self._target(user, what, audiences, near=False), self._kinds)
        if with_repetitions and not found.rest:
            try:
                found.count_repetitions(Repetitions(found.lookups, found.redactions, found.imported, deadline).find())
            except OutOfTime:
                found.rest = Cursor()
        return found

    def forget(
        self,
        user: str,
        what: str,
        *,
        near: bool = False,
        attempt: str = "",
        waits: bool = True,
        previewed: ForgetPreview | None = None,
    ) -> Forgotten | None:
        """None while it goes on. A retry with the same words is told of the whole."""
        if not self.is_unfinished(user, what, near=near):
            target = self._target(user, what, audiences_of(self._store, user), near)
            phrases = [each.typed for each in target.phrases]
            self._begin(user, what=what, near=near, attempt=attempt, slot=target.slot, phrases=phrases)
        is_done = self.run(user, waits=waits, lookups=previewed.lookups if previewed else None)
        return self._last_counts(user) if is_done else None

    def has_begun(self, user: str, attempt: str) -> bool:
        notes = [self._last(user), *(each.data for each in self._sweeps.of(of_person(user)))]
        # A note with `words` is of an earlier release's forget that did not end.
        return any(each.get("attempt") == attempt and "words" not in each for each in notes)

    def finish(self, user: str, *, waits: bool = True) -> Forgotten | None:
        """For an attempt that has begun. None while it goes on."""
        return self._last_counts(user) if self.run(user, waits=waits) else None

    def is_unfinished(self, user: str, what: str, *, near: bool = False) -> bool:
        sweeps = self._sweeps.of(of_person(user))
        return any(each.data.get("what") == what and each.data["near"] >= near for each in sweeps)

    def run(self, user: str, *, waits: bool = True, lookups: Lookups | None = None) -> bool:
        """Carries on any sweeps of theirs. Whether all have ended."""
        advance = partial(self.advance, lookups=lookups)
        return self._sweeps.run(of_person(user), advance, self.places, waits=waits)

    def advance(self, sweep: Sweep, deadline: Deadline, lookups: Lookups | None = None) -> None:
        user = sweep.data["user"]
        if "what" in sweep.data:
            note = {"attempt": sweep.data["attempt"], "counts": self._forget_words(sweep, deadline, lookups)}
            self._delete_personal(user, lambda kind: bool(kind and kind.is_cache))
            changed: dict[str, Any] = {"forgetting": note}
        else:
            self._erase_everything(sweep, deadline)
            changed = {"forgetting": None, "forgetting_until": 0}
        self._store.scrub()
        sweep.end(**changed)

    def places(self, owner: str) -> list[Audience]:
        return audiences_of(self._store, person_in(owner))

    def _begin(self, user: str, **data: object) -> None:
        """A new epoch fails the person's turns in flight. Later ones are shown nothing from before it."""
        sweep, now = self._sweeps.new(of_person(user), user=user, **data), self._clock.now().timestamp()

        def begin() -> None:
            account = Account.read(self._store, user)
            changed = {"epoch": account.epoch + 1, "unread_until": now} | ({"off": True} if account.is_off else {})
            changed |= {"forgetting_until": now + _TURNS_WAIT_SECONDS} if "everything" in data else {}
            sweep.save(Put(replace(account.record, data=sweep.marked(account.record.data) | changed)))

        again_on_conflict(begin)

    def _forget_words(self, sweep: Sweep, deadline: Deadline, lookups: Lookups | None) -> dict[str, int]:
        """Returns the counts of the whole. Raises OutOfTime."""
        user, lookups = sweep.data["user"], lookups or self._lookups()
        target = Target(sweep.data["slot"], [*map(SearchPhrase, sweep.data["phrases"])], sweep.data["near"])
        audiences = audiences_of(self._store, user)
        while True:
            search = self._search(sweep, lookups, deadline)
            found = search.for_words(audiences, target, self._kinds)
            repetitions = Repetitions(lookups, found.redactions, found.imported, deadline)
            found.count_repetitions(repetitions.find())
            counts = self._count(sweep, found)
            delete_all(self._store, ((record.partition, record.key) for record, _ in found.others))
            self._eraser.carry_out(repetitions, partial(self._drop_consequences, user, found))
            if not found.rest:
                break
            sweep.save(cursor=found.rest, before=counts)
            _check(deadline)
        for audience in audiences:
            self._step(cancel_reflection, self._store, audience, partial(_tells, audience, target))
            self._step(drop_topics, self._store, user, audience, lambda label, _said_at: target.is_in(label))
        for audience in audiences:  # last, since a fact names the message that it came from
            self._step(
                drop_facts,
                self._store,
                facts_document(user, audience.persona, audience.scope),
                target.covers,
                lambda fact: not (fact.is_own or target.is_in(fact.subject)),
            )
        drop_facts(self._store, NOTES.document(user=user), target.covers)
        return counts

    def _step(self, step: Callable[_Given, object], *given: _Given.args, **named: _Given.kwargs) -> None:
        """Someone may talk in hundreds of places, and a failure in one must not have them all gone through again."""
        retry(self._clock, partial(step, *given, **named))

    def _count(self, sweep: Sweep, found: ForgetPreview) -> dict[str, int]:
        """They are noted before the step is taken, since a second try of it would find less."""
        before, noted = sweep.data.get("before"), sweep.data.get("counts", {})
        step = asdict((replace(found, named=[]) if before else found).counts)
        counts = {name: max((before or {}).get(name, 0) + count, noted.get(name, 0)) for name, count in step.items()}
        if counts != noted:
            sweep.save(counts=counts)
        return counts

    def _erase_everything(self, sweep: Sweep, deadline: Deadline) -> None:
        """Raises OutOfTime."""
        user, lookups = sweep.data["user"], self._lookups()
        until = self._clock.now().timestamp() + _TURNS_WAIT_SECONDS
        if keys.account(user).read(self._store).data.get("forgetting_until", 0) < until - _TURNS_WAIT_SECONDS / 2:
            keys.account(user).merge(self._store, forgetting_until=until)
        self._delete_personal(user, lambda kind: bool(kind and kind.words))  # or a reminder could come meanwhile
        audiences, is_theirs = audiences_of(self._store, user), hashed([owner_tag(user)])
        while True:
            found = self._search(sweep, lookups, deadline).for_all_in_channels(audiences)
            self._eraser.carry_out(Repetitions(lookups, found.redactions, (), deadline))
            if not found.rest:
                break
            sweep.save(cursor=found.rest)
            _check(deadline)
        for audience in audiences:
            if audience.owner:
                lookups.history(audience).delete_everything(deadline)
                self._step(cancel_reflection, self._store, audience, lambda _digest: True)
            else:
                self._step(cancel_reflection, self._store, audience)
        for audience in audiences:
            if audience.owner:
                self._archive.drop(audience.partition, deadline)
            else:
                left = self._lookups().lines(audience.partition, lambda each: each.has_tag(is_theirs), 0, deadline)
                self._archive.remove(audience.partition, lambda line: line.author == user, left)
                self._archive.drop(audience.shared_partition(user), deadline)
        # The records that name their places go last, or a retry would not know where to look.
        self._delete_personal(user, lambda kind: not (kind and kind.outlives_erasing))

    def _search(self, sweep: Sweep, lookups: Lookups, deadline: Deadline) -> ForgetSearch:
        start = Cursor(*sweep.data.get("cursor", ()))
        return ForgetSearch(lookups, self._archive.words, sweep.data["user"], start, _MESSAGES_A_STEP, deadline)

    def _lookups(self) -> Lookups:
        return Lookups(self._store, self._archive, self._clock)

    def _drop_consequences(self, user: str, found: ForgetPreview) -> None:
        for audience in dict.fromkeys(each.audience for each in found.redactions):
            document = facts_document(user, audience.persona, audience.scope)
            drop_facts(self._store, document, partial(found.takes_the_reason_for, audience))

    def _delete_personal(self, user: str, is_doomed: Callable[[RecordKind | None], bool]) -> None:
        doomed = (record for record, kind in self._kinds.of_person(self._store, user) if is_doomed(kind))
        delete_all(self._store, ((each.partition, each.key) for each in doomed))

    def _target(self, user: str, what: str, audiences: list[Audience], near: bool) -> Target:
        slot = slot_named(what)
        facts = (*notes_of(self._store, user), *(fact for each in audiences for fact in self._facts(user, each)))
        if not (named := [fact for fact in facts if fact.slot == slot and fact.text]):
            return Target(None, [SearchPhrase(what)], near)
        subjects = {fact.subject if fact.kind in _NAMED_BY_SUBJECT else fact.text for fact in named}
        return Target(slot, [SearchPhrase(each) for each in sorted(subjects)], near)

    def _facts(self, user: str, audience: Audience) -> list[Fact]:
        return facts_in(facts_document(user, audience.persona, audience.scope).read(self._store))

    def _last_counts(self, user: str) -> Forgotten:
        return Forgotten(**self._last(user).get("counts", {}))

    def _last(self, user: str) -> dict[str, Any]:
        return keys.account(user).read(self._store).data.get("forgetting") or {}


def _check(deadline: Deadline) -> None:
    if not deadline.remaining:
        raise OutOfTime("The sweep goes on from its cursor.")


def _tells(audience: Audience, target: Target, digest: dict[str, Any]) -> bool:
    """A channel's summary may have the same word from somebody else."""
    return bool(audience.owner) and target.is_in(digest.get("summary", ""))
