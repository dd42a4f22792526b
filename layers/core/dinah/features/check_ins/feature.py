"""/checkins, and whether a companion may write first, and about what."""

import logging
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from dinah.core.clock import Deadline
from dinah.core.commands import Handler
from dinah.core.errors import Conflict, Refused, TransportError, loggable
from dinah.core.feature import Feature, FeatureContext
from dinah.core.incoming import Incoming, Shared
from dinah.core.jobs import Job, JobHandler, short_id
from dinah.core.outgoing import Outgoing
from dinah.core.preferences import read_zone
from dinah.core.record_kinds import Owner, RecordKind
from dinah.core.store import Put, Record
from dinah.features.check_ins.spec import FIND, SEND, WRITE
from dinah.features.check_ins.subjects import Subject, subjects_of
from dinah.jobs.outreach import Outreach
from dinah.jobs.reflection import Reflection
from dinah.llm.spending import Payer
from dinah.memory import keys
from dinah.memory.account import Account
from dinah.memory.audience import Audience
from dinah.memory.memory import Memory
from dinah.personas.persona import Persona
from dinah.personas.selector import PersonaSelector
from dinah.policy.access import Access
from dinah.turn.adaptation.habits import Habits
from dinah.turn.adaptation.style_chooser import StyleChooser

log = logging.getLogger(__name__)

PREFERENCE = RecordKind(Owner.PERSON, "checkins", "{user}")  # in one partition, so that the hourly job can list them
MAX_UNANSWERED = 2
_WORTH_SENDING_SECONDS = 1800
_SILENCE = timedelta(hours=12)  # someone who has just been talking needs no check-in
_BETWEEN = timedelta(hours=20)  # so that a change of zone can't bring two in a day
_SUBJECTS_KEPT = 20
_HOURS = range(24)


@dataclass(frozen=True)
class CheckInPreference:
    """A person's request for check-ins, and what has come of it."""

    quiet_from: int = 21
    quiet_until: int = 10
    sent_at: float = 0.0
    unanswered: int = 0
    subjects: list[str] = field(default_factory=list)
    """Digests of those asked about lately."""

    def is_quiet(self, hour: int) -> bool:
        return (hour - self.quiet_from) % 24 < (self.quiet_until - self.quiet_from) % 24


@dataclass(frozen=True)
class CheckInPlan:
    persona: Persona
    now: datetime
    wish: CheckInPreference
    """With `unanswered` at 0 if they have written since the last one."""
    habits: Habits
    account: Account


class CheckIns(Feature):
    records = (PREFERENCE,)

    def __init__(
        self,
        context: FeatureContext,
        selector: PersonaSelector,
        memory: Memory,
        styles: StyleChooser,
        access: Access,
        reflection: Reflection,
        outreach: Outreach,
    ) -> None:
        super().__init__(context)
        self._selector = selector
        self._memory = memory
        self._styles = styles
        self._access = access
        self._reflection = reflection
        self._outreach = outreach

    def handlers(self) -> dict[str, Handler]:
        return {"checkins": self._command}

    def jobs(self) -> dict[str, JobHandler]:
        return {FIND: self._find, WRITE: self._write, SEND: self._send}

    def _find(self, job: Job, deadline: Deadline) -> None:
        store, scheduler = self.context.store, self.context.scheduler
        scheduler.go_through(job, deadline, lambda after: PREFERENCE.records(store, after=after), self._queue_if_due)

    def _queue_if_due(self, subscriber: Record) -> bool:
        user = subscriber.key
        try:
            if self._outreach.reaches(user) and (occasion := self._occasion(user)) and self._access.admits(user):
                event_id = short_id(f"check-in {user} {occasion.now.date()}")
                name, lane = f"{event_id}-{occasion.now.hour}", f"{WRITE}-{short_id(user)}"
                self.context.scheduler.soon(Job(WRITE, name, lane, {"event_id": event_id, "user": user}))
                return True
        except TransportError as error:
            log.warning("check-in not queued", extra=loggable(error))
        return False

    def _write(self, job: Job, deadline: Deadline) -> None:
        """In a background lane, so that the person's own messages never wait for it."""
        user = job.body["user"]
        if occasion := self._occasion(user):
            address = self._outreach.open(user, job.event_id, _WORTH_SENDING_SECONDS)
            subject = self._subject(user, occasion, deadline)
            if subject is None or not (self._occasion(user) and self._claim(user, occasion)):  # they may have written
                return
            incoming = Incoming(
                event_id=job.event_id,
                at=self.context.clock.now(),
                user=user,
                is_admitted=True,
                persona=occasion.persona.id,
                address=address,
                shared=[Shared("check_in", subject.text)],
                is_unprompted=True,
            )
            if self._outreach.write(incoming, deadline):
                self._count_written(user, subject)
        if lane := self._outreach.lane_of(job.event_id):
            self.context.scheduler.soon(Job(SEND, f"{job.id}-send", lane, job.body))

    def _send(self, job: Job, _deadline: Deadline) -> None:
        if (refusal := self._outreach.send(job.event_id)) and refusal.takes_no_dms:
            self._stop(job.body["user"])

    def _occasion(self, user: str) -> CheckInPlan | None:
        """None unless a check-in is allowed now."""
        wish, zone = self._wish(user), self._own_zone(user)
        account = Account.read(self.context.store, user)
        if wish is None or zone is None or account.is_off or account.is_forgetting(self.context.clock.now()):
            return None
        now = self.context.clock.now().astimezone(zone)
        sent_at = datetime.fromtimestamp(wish.sent_at, zone)
        if wish.is_quiet(now.hour) or now.date() == sent_at.date() or now - sent_at < _BETWEEN:
            return None
        persona = self._selector.persona_for(user, None, "")
        scope = Audience.dm(persona.id, user).scope
        habits = Habits.from_dict(keys.habits(user, persona.id, scope).read(self.context.store).data)
        if not (persona.is_companion and habits.last_at) or now - habits.last_at < _SILENCE:
            return None
        wish = replace(wish, unanswered=0) if habits.last_at > sent_at else wish
        return CheckInPlan(persona, now, wish, habits, account) if wish.unanswered < MAX_UNANSWERED else None

    def _subject(self, user: str, occasion: CheckInPlan, deadline: Deadline) -> Subject | None:
        """Something that they told her and that she has not lately asked about."""
        persona, memory = occasion.persona, self._memory
        payer = Payer(user, None, occasion.now)
        self._reflection.summarize(Audience.dm(persona.id, user), payer, deadline, at_once=True)
        topics = self._styles.topics(occasion.habits, "", occasion.now)
        subjects = subjects_of(memory.facts(user, persona.id), topics, occasion.now)
        return next((each for each in subjects if each.digest not in occasion.wish.subjects), None)

    def _claim(self, user: str, occasion: CheckInPlan) -> bool:
        """Uses up today's, so that no failure can bring a second. False if they have stopped or forgotten meanwhile."""
        record = PREFERENCE.document(user=user).read(self.context.store)
        if not record.data:
            return False
        claimed = {"sent_at": occasion.now.timestamp(), "unanswered": occasion.wish.unanswered}
        try:
            self.context.store.write(Put(replace(record, data=record.data | claimed)), occasion.account.unchanged)
        except Conflict:
            return False
        return True

    def _count_written(self, user: str, subject: Subject) -> None:
        record = PREFERENCE.document(user=user).read(self.context.store)
        if record.data:
            wish = CheckInPreference(**record.data)
            subjects = [*wish.subjects, subject.digest][-_SUBJECTS_KEPT:]
            wish = replace(wish, unanswered=wish.unanswered + 1, subjects=subjects)
            self.context.store.write(Put(replace(record, data=asdict(wish))))

    def _stop(self, user: str) -> None:
        PREFERENCE.document(user=user).delete(self.context.store)

    def _command(self, call: Incoming) -> Outgoing:
        hours = {name: call.options[name] for name in ("quiet_from", "quiet_until") if name in call.options}
        on, wish = call.options.get("on"), self._wish(call.user)
        if on is False:
            self._stop(call.user)
        if on is False or not (on or wish):
            return self.context.say(call, "checkins.off")
        if self._own_zone(call.user) is None:
            raise Refused("checkins.no_zone")
        wish = replace(wish or CheckInPreference(), **hours)
        if wish.quiet_from == wish.quiet_until or not {wish.quiet_from, wish.quiet_until} <= set(_HOURS):
            raise Refused("checkins.bad_hours")
        if on or hours:
            PREFERENCE.document(user=call.user).update(self.context.store, lambda data: asdict(wish) | data | hours)
        persona = self._selector.persona_for(call.user, None, "")
        key = "checkins.on" if persona.is_companion else "checkins.no_companion"
        return self.context.say(call, key, name=persona.name, start=wish.quiet_from, end=wish.quiet_until)

    def _own_zone(self, user: str) -> ZoneInfo | None:
        """A default zone won't do: with a wrong one, she would write at night."""
        return read_zone(self.context.store, user, None, None)

    def _wish(self, user: str) -> CheckInPreference | None:
        data = PREFERENCE.document(user=user).read(self.context.store).data
        return CheckInPreference(**data) if data else None


FEATURE = CheckIns
