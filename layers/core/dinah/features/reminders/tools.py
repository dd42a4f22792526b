"""The model's tools. A call only checks and answers: what it promised is stored with the reply."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

from pydantic import ConfigDict, Field

from dinah.core.errors import Refused
from dinah.core.feature import FeatureContext
from dinah.core.incoming import Asker
from dinah.core.jobs import short_id
from dinah.core.outgoing import Outgoing
from dinah.core.store import Change
from dinah.core.tools import InvalidArguments
from dinah.core.typed_tools import Arguments, TypedTool, TypedToolset
from dinah.features.reminders.planner import MAX_WAITING, Planner
from dinah.features.reminders.reminder import JOB, Reminder
from dinah.features.reminders.timing import WEEKDAYS, WORKING_DAYS, Repeat, When
from dinah.jobs.cancelled import bodies_in, cancelled_by, keeping

MAX_IN_A_MESSAGE = 5
_LONGEST_INTERVAL = 10**9
_REPEATS: dict[str, Repeat | None] = {each: each for each in get_args(Repeat)}
_REPEATS |= {"once": None, "hourly": "minutely", "weekdays": "weekly"}
_SET, _LIST, _CANCEL = "reminder_set", "reminder_list", "reminder_cancel"


class _Set(Arguments):
    model_config = ConfigDict(extra="forbid")  # or a made-up `every` would be dropped without a word

    text: str
    in_minutes: float | None = Field(None, allow_inf_nan=False)
    time: str = ""
    day: str = ""
    repeat: Literal["once", "minutely", "hourly", "daily", "weekdays", "weekly", "monthly", "yearly"] = "once"
    interval: int | None = None
    zone: str = ""
    instead_of: str = Field("", max_length=1000)


class _Cancel(Arguments):
    which: str = Field(max_length=1000)


class ReminderTools(TypedToolset):
    for_every_persona = True
    acts = True

    def __init__(self, context: FeatureContext, is_unsafe: Callable[[str], object]) -> None:
        tools = [(_SET, _Set, self._set), (_LIST, Arguments, self._list), (_CANCEL, _Cancel, self._cancel)]
        super().__init__(context.folders, "reminders", [TypedTool(*each, verbatim=True) for each in tools])  # type: ignore[arg-type]
        self._context = context
        self._is_unsafe = is_unsafe

    def call(self, asker: Asker, name: str, arguments: Any) -> Outgoing:
        """A refusal is placed in the reply too, so that nobody counts on a reminder that was not set."""
        try:
            return super().call(asker, name, arguments)
        except Refused as refused:
            return Outgoing.saying(self._context.messages.refusal(refused, asker.locale))

    def changes(self, asker: Asker) -> Sequence[Change]:
        (added, removed), scheduler = _promised(asker), self._context.scheduler
        for_undo = self._for_undo(asker, removed) if removed else []
        if added:
            removed |= {each.id for each in Planner.read(self._context, asker).waiting if _is_replaced(each, asker)}
        return [
            *for_undo,
            *(scheduler.removing(JOB, name, asker.user) for name in sorted(removed)),
            *(scheduler.adding(each.at, JOB, each.id, asker.user, each.to_data()) for each in added),
        ]

    def _for_undo(self, asker: Asker, removed: set[str]) -> list[Change]:
        """Not those that this very message set, which an undo would cancel anyway."""
        context, waiting = self._context, Planner.read(self._context, asker).waiting
        gone = [each.to_data() for each in waiting if each.id in removed and each.message_id != asker.message_id]
        record = cancelled_by(context.store, asker.user, asker.message_id)
        return [keeping(record, JOB, gone, MAX_WAITING, context.clock.now())] if gone else []

    def _set(self, asker: Asker, given: _Set) -> Outgoing:
        if not asker.has_own_words:
            raise Refused("reminders.not_asked")
        planner, when, (added, _) = self._planner(asker), _when(given), _promised(asker)
        name = short_id(f"{asker.event_id} {planner.now} {len(asker.earlier)}")
        kept = [each for each in planner.waiting if not _is_replaced(each, asker)]
        moved = self._to_cancel(asker, replace(planner, waiting=kept), given.instead_of) if given.instead_of else []
        others = [each for each in kept if each not in moved]
        reminder = replace(planner, waiting=others).new(name, given.text, when, planner.zone(given.zone))
        if reminder.id == name:
            if asker.brings_others_words and (added or reminder.pattern):
                raise Refused("reminders.quoted")
            if len(added) >= MAX_IN_A_MESSAGE:
                raise Refused("reminders.too_many_at_once", limit=MAX_IN_A_MESSAGE)
            if self._is_unsafe(reminder.text):  # code shows these words, so the review never sees them
                raise Refused("reminders.unsafe")
        lines = [*([planner.wording.cancellation(moved)] if moved else []), planner.wording.confirmation(reminder)]
        if len(kept) < len(planner.waiting) and reminder.set_by == asker.event_id:
            lines.append(planner.wording.say("replaces"))
        return Outgoing.saying("\n".join(lines), data=reminder.to_data() | (_all(moved) if moved else {}))

    def _list(self, asker: Asker, _given: Arguments) -> Outgoing:
        planner = self._planner(asker)
        return Outgoing.saying(planner.wording.listing(planner.visible), data=_all(planner.visible))

    def _cancel(self, asker: Asker, given: _Cancel) -> Outgoing:
        planner = self._planner(asker)
        found = self._to_cancel(asker, planner, given.which)
        return Outgoing.saying(planner.wording.cancellation(found), data=_all(found))

    def _to_cancel(self, asker: Asker, planner: Planner, which: str) -> list[Reminder]:
        if asker.brings_others_words or not asker.has_own_words:
            raise Refused("reminders.quoted_cancel")
        # A redo finds what the first reply to its message cancelled, or it would say that there is no such reminder.
        earlier = bodies_in(cancelled_by(self._context.store, asker.user, asker.message_id))
        return replace(planner, waiting=[*planner.waiting, *map(Reminder.from_data, earlier)]).named(which)

    def _planner(self, asker: Asker) -> Planner:
        """With the reminders as they will be once this turn is stored."""
        planner, (added, removed) = Planner.read(self._context, asker), _promised(asker)
        return replace(planner, waiting=[*(each for each in planner.waiting if each.id not in removed), *added])


def _is_replaced(reminder: Reminder, asker: Asker) -> bool:
    """An earlier reply to the same message set it. It goes if the redo sets any."""
    return reminder.message_id == asker.message_id and reminder.set_by != asker.event_id


def _promised(asker: Asker) -> tuple[list[Reminder], set[str]]:
    """What this turn's calls have set, and the ids of what they have cancelled."""
    cancelling = (data for tool, data in asker.earlier if tool in (_SET, _CANCEL))
    removed = {each["id"] for data in cancelling for each in data.get("reminders", ())}
    added = {data["id"]: data for tool, data in asker.earlier if tool == _SET and data["set_by"] == asker.event_id}
    return [Reminder.from_data(data) for name, data in added.items() if name not in removed], removed


def _when(given: _Set) -> When:
    """Raises InvalidArguments."""
    clock = re.fullmatch(r"(\d\d?):(\d\d)(?::\d\d)?", given.time)
    minutes = given.in_minutes or None  # some models fill in every argument
    interval, is_elapsed = given.interval or 1, given.repeat in ("minutely", "hourly")
    if not 1 <= interval <= (1 if given.repeat == "once" else _LONGEST_INTERVAL):
        raise InvalidArguments("interval is a whole number above 0, and needs a repeat.")
    has_start = clock or (is_elapsed and not given.time)
    if (minutes is None and not has_start) or (minutes is not None and (given.time or given.day or minutes < 0)):
        raise InvalidArguments("give either in_minutes above 0, or time as HH:MM with an optional day.")
    when = When(
        seconds_ahead=minutes and minutes * 60,
        clock=(int(clock[1]), int(clock[2])) if clock else None,
        repeat=_REPEATS[given.repeat],
        interval=interval * 60 if given.repeat == "hourly" else interval,
    )
    if date := re.fullmatch(r"(?:(?:(\d{4})-)?(\d\d?)-)?(\d\d?)", given.day):
        year, month, day = (int(each) if each else None for each in date.groups())
        when = replace(when, year=year, month=month, day=day)
    elif given.day.lower() in ("today", "tomorrow"):
        when = replace(when, days_ahead=int(given.day.lower() == "tomorrow"))
    elif given.day:
        names = {each[:3] for each in re.split(r"[\s,]+", given.day.lower())}
        if not names <= set(WEEKDAYS):
            raise InvalidArguments("day is YYYY-MM-DD, MM-DD, DD, or weekdays such as mon,thu.")
        when = replace(when, weekdays=tuple(sorted(map(WEEKDAYS.index, names))))
    return replace(when, weekdays=WORKING_DAYS) if given.repeat == "weekdays" else when


def _all(reminders: Sequence[Reminder]) -> dict[str, Any]:
    return {"reminders": [each.to_data() for each in reminders]}
