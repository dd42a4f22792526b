"""Long-term memory, as the rest of the engine uses it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from dinah.core.clock import Clock, Deadline
from dinah.core.conflicts import again_on_conflict
from dinah.core.errors import Conflict, Refused
from dinah.core.jobs import Job
from dinah.core.prompt_folders import PromptFolders
from dinah.core.record_kinds import RecordKinds
from dinah.core.settings import Settings
from dinah.core.store import Put, Store
from dinah.llm.caller import Caller
from dinah.llm.chat_models import SmallModel
from dinah.memory import keys
from dinah.memory.account import Account, audiences_of
from dinah.memory.archive.archive import Archive
from dinah.memory.archive.lines import ArchivePartition, Line
from dinah.memory.audience import Audience, all_audiences
from dinah.memory.erase import cancel_reflection
from dinah.memory.export import export_lines
from dinah.memory.facts.dropping import TICK
from dinah.memory.facts.fact import (
    FACTS,
    SINGLE_KINDS,
    Fact,
    Speaker,
    current,
    facts_document,
    facts_in,
    holding,
    slot_named,
)
from dinah.memory.facts.notes import notes_of, write_note
from dinah.memory.facts.secrets import Secrets
from dinah.memory.forget import Forgetter
from dinah.memory.history import History
from dinah.memory.indexes.factory import open_index
from dinah.memory.indexing import index_new
from dinah.memory.recall import Recaller
from dinah.memory.retention import Retention
from dinah.memory.revisions import Reviser
from dinah.memory.summarize import Summarizer
from dinah.memory.sweeps import Sweeps, person_in

_ATTEMPTS = 3


class Memory:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        clock: Clock,
        folders: PromptFolders,
        caller: Caller,
        model: SmallModel,
        is_sensitive: Callable[[str], bool],
        kinds: RecordKinds,
        queue: Callable[[Job], None],
    ) -> None:
        self._settings = settings
        self._store = store
        self._clock = clock
        self._kinds = kinds
        self.archive = Archive(settings, store, caller, folders, clock, open_index(settings))
        self.recaller = Recaller(store, self.archive)
        self.sweeps = Sweeps(store, clock, queue)
        self.forgetter = Forgetter(store, self.archive, kinds, clock, self.sweeps)
        self.reviser = Reviser(store, self.archive, kinds, clock, self.sweeps)
        self._secrets = Secrets(folders)
        self._summarizer = Summarizer(store, self.archive, folders, model, self._secrets, is_sensitive)

    def index(self, audience: Audience, deadline: Deadline) -> bool:
        """Makes what was just said searchable. False while a sweep holds that up."""
        return again_on_conflict(lambda: index_new(self._store, self.archive, audience, deadline), _ATTEMPTS)

    def summarize(self, audience: Audience, persona: Speaker, deadline: Deadline, *, at_once: bool = False) -> bool:
        """Whether nothing is left. After a conflict it waits for another time, which costs no second model call now."""
        try:
            return self._summarizer.summarize(audience, persona, deadline, at_once=at_once)
        except Conflict:
            return False

    def facts(self, user: str, persona: str) -> list[Fact]:
        """Those about the person, as their DM sees them."""
        records = FACTS.records(self._store, user=user, persona=persona)
        return current(fact for record in records for fact in facts_in(record) if not fact.is_own)

    def add_note(self, user: str, persona: str, text: str) -> Fact:
        self._refuse_secrets(text)
        if Account.read(self._store, user).is_off:
            raise Refused("memory.note_while_off")
        self.include_in_retention(user, persona)
        return write_note(self._store, user, text, self._clock.now())

    def personas_of(self, user: str) -> list[str]:
        return sorted({audience.persona for audience in audiences_of(self._store, user)})

    def correct(self, user: str, persona: str, label: str, text: str) -> Fact:
        """The correction is private, so a channel that had the old fact is left with none."""
        slot, now = slot_named(label), self._clock.now()
        self._refuse_secrets(text)
        if note := next((each for each in notes_of(self._store, user) if each.slot == slot), None):
            return write_note(self._store, user, text, now, note.subject)
        known = {each: self.facts(user, each) for each in self.personas_of(user)}
        wrong = {each: fact for each, facts in known.items() for fact in facts if fact.slot == slot}
        if not wrong and slot not in SINGLE_KINDS:
            raise Refused("memory.no_such_fact", kinds=", ".join(SINGLE_KINDS))
        old = next(iter(wrong.values()), Fact(kind=slot, text="", at=now, scope=""))
        right = replace(old, text=text, at=max(now, old.at + 2 * TICK), source=None, sketch=None)
        for audience in {*audiences_of(self._store, user), Audience.dm(persona, user)}:
            if audience.persona in (wrong or [persona]):
                cancel_reflection(self._store, audience)
                record = facts_document(user, audience.persona, audience.scope).read(self._store)
                had = facts_in(record)
                ended = [replace(each, text="", at=each.at + TICK, sketch=None) for each in had if each.slot == slot]
                if new := [right] if audience.owner else ended:
                    self._store.write(Put(holding(record, [*had, *new])))
        return right

    def switch(self, user: str, *, on: bool) -> None:
        was_off = on and Account.read(self._store, user).is_off
        unread = {"unread_until": self._clock.now().timestamp()} if was_off else {}
        keys.account(user).merge(self._store, off=not on, **unread)

    def export(self, user: str) -> Iterator[str]:
        return export_lines(self._store, self.archive, self._kinds, user)

    def include_in_retention(self, user: str, persona: str) -> None:
        """Retention finds people by their conversations, so one who has only run commands needs an empty one."""
        if not (index_cursor := Audience.dm(persona, user).index_cursor).read(self._store).version:
            index_cursor.merge(self._store)

    def import_lines(self, user: str, persona: str, lines: Sequence[Line], deadline: Deadline, *, epoch: int) -> int:
        """Returns how many were new. Raises Conflict if memory is off, or the person has forgotten since `epoch`."""
        account, audience = Account.read(self._store, user), Audience.dm(persona, user)
        if account.is_off or account.epoch != epoch:
            raise Conflict("The person's memory was erased or switched off.")

        def mark() -> None:
            if not (record := keys.imported(user, persona).read(self._store)).version:
                self._store.write(Put(record), account.unchanged)

        again_on_conflict(mark, _ATTEMPTS)
        self.include_in_retention(user, persona)
        return self.archive.add([audience.partition], lines, deadline, guards=[account.unchanged])

    def partitions(self, user: str | None, deadline: Deadline) -> list[ArchivePartition]:
        """One person's, or everybody's, with all that was said indexed."""
        partitions: list[ArchivePartition] = []
        for audience in audiences_of(self._store, user) if user else all_audiences(self._store):
            self.index(audience, deadline)
            history = History(self._store, audience.persona, audience.scope)
            authors = {user or audience.owner or ""} - {""} or {each.author for each in history.everything()}
            partitions += [partition for author in authors for partition in audience.partitions_of(author)]
        return list(dict.fromkeys(partitions))

    def sweep(self, job: Job, deadline: Deadline) -> None:
        sweeper = self.forgetter if person_in(job.body["owner"]) else self.reviser
        self.sweeps.carry_on(job.body["owner"], sweeper.advance, sweeper.places, deadline)

    def expire(self, deadline: Deadline) -> bool:
        """Whether today's retention is done. It also takes up any sweep that a crash has left."""
        self.sweeps.resume()
        days = self._settings.retention_days
        return not days or Retention(self._store, self.archive, self._kinds, days).sweep(deadline)

    def _refuse_secrets(self, text: str) -> None:
        if self._secrets.hidden(text) != text:
            raise Refused("memory.secret")
