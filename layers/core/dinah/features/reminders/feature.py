"""/remind, and the job that brings a reminder. Neither needs a model."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property

from dinah.core.clock import Deadline
from dinah.core.commands import Handler
from dinah.core.feature import Feature, FeatureContext
from dinah.core.incoming import Incoming
from dinah.core.jobs import Job, JobHandler, short_id
from dinah.core.limits import MAX_NAME_CHARACTERS
from dinah.core.outgoing import Outgoing
from dinah.core.tools import Toolset
from dinah.core.transport import Transport
from dinah.core.turns import DM, Scope
from dinah.features.reminders.planner import Planner
from dinah.features.reminders.reminder import JOB, Reminder
from dinah.features.reminders.spec import MAX_TEXT_CHARACTERS, MAX_WHEN_CHARACTERS
from dinah.features.reminders.tools import ReminderTools
from dinah.features.reminders.typed_time import TimeReader
from dinah.features.reminders.wording import Wording
from dinah.jobs.missed import missed_by
from dinah.turn.safety import Safety

_LATE = timedelta(minutes=2)
_MISSED_SHOWN = 10


class Reminders(Feature):
    def __init__(self, context: FeatureContext, transport: Transport, safety: Safety) -> None:
        super().__init__(context)
        self._transport = transport
        self._safety = safety

    def handlers(self) -> Mapping[str, Handler]:
        return {"remind set": self._set, "remind list": self._list, "remind cancel": self._cancel}

    def toolset(self) -> Toolset:
        return ReminderTools(self.context, self._safety.offences)

    def jobs(self) -> Mapping[str, JobHandler]:
        return {JOB: self._bring}

    def _set(self, call: Incoming) -> Outgoing:
        if not call.is_local:  # so that every try of the command means the same time
            call = replace(call, at=datetime.fromtimestamp(call.received_at, UTC))
        planner, name = self._planner(call), short_id(call.event_id)
        reminder = next((each for each in planner.waiting if each.id == name), None)  # from an earlier try
        if reminder is None:
            reminder = self._read(call, planner, name)
        if reminder.id == name:
            self.context.scheduler.at(reminder.at, JOB, name, call.user, reminder.to_data())
        outgoing = Outgoing.saying(planner.wording.confirmation(reminder))
        risk = self._safety.detector.assess(reminder.text)
        if referral := self.context.messages.referral(risk.language if risk and risk.is_plain else None):
            return Outgoing(replace(outgoing.reply, notices=[referral]), referral)
        return outgoing

    def _read(self, call: Incoming, planner: Planner, name: str) -> Reminder:
        typed, text = call.text_option("when", MAX_WHEN_CHARACTERS), call.text_option("what", MAX_TEXT_CHARACTERS)
        zone = planner.zone(call.text_option("zone", MAX_NAME_CHARACTERS))
        today = call.at.astimezone(zone or UTC).date()
        if text:
            return planner.new(name, text, self._reader.read(typed, today, call.locale), zone)
        when, text = self._reader.split(typed, today, call.locale)
        return planner.new(name, text, when, zone)

    def _list(self, call: Incoming) -> Outgoing:
        planner = self._planner(call)
        missed = missed_by(self.context.store, call.user)[-_MISSED_SHOWN:]
        heading = [self.context.text(call, "reminders.missed")] if missed else []
        lines = [f"- <t:{int(each.data['at'])}:f> {each.data['text']}" for each in missed]
        return Outgoing.saying("\n".join([planner.wording.listing(planner.visible), *heading, *lines]))

    def _cancel(self, call: Incoming) -> Outgoing:
        planner = self._planner(call)
        found = planner.named(call.text_option("which", MAX_TEXT_CHARACTERS))
        self.context.store.write(*(self.context.scheduler.removing(JOB, each.id, call.user) for each in found))
        return Outgoing.saying(planner.wording.cancellation(found))

    def _bring(self, job: Job, _deadline: Deadline) -> None:
        """However many times were missed, it comes once, and then at the next time from now."""
        reminder, user = Reminder.from_data(job.body), job.body["user"]
        now, place = job.turn_time or self.context.clock.now(), self._place(reminder, user)
        wording = Wording(self.context.messages.under("reminders", reminder.locale), place)
        text = wording.arrival(reminder, is_late=now - reminder.at > _LATE)
        # Not the job's id: a command that is tried again after its reminder has come sets that one anew.
        event_id = short_id(f"{user} {reminder.id} {reminder.at.timestamp()}")
        self.context.notify(user, Outgoing.saying(text), event_id, place)
        if reminder.pattern:
            at = reminder.pattern.following(reminder.at, now, reminder.zone)
            self.context.scheduler.again(job, at, reminder.id, replace(reminder, at=at, has_come=True).to_data())

    def _place(self, reminder: Reminder, user: str) -> str:
        """Someone who has left a server, or was banned, does not go on posting in it."""
        server = Scope.of(reminder.place, user).server
        has_left = reminder.has_come and server and self._transport.roles_in(server, user) is None
        return DM if has_left else reminder.place

    def _planner(self, call: Incoming) -> Planner:
        return Planner.read(self.context, replace(call.asker, at=call.at))

    @cached_property
    def _reader(self) -> TimeReader:
        return TimeReader(self.context.folders.table("skills", "reminders.toml"))


FEATURE = Reminders
