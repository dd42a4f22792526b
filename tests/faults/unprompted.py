"""Counts the messages that come by themselves: reminders, a club's announcements and check-ins."""

import math
from collections import defaultdict
from datetime import timedelta
from zoneinfo import ZoneInfo

from tests.faults import report as names
from tests.faults.ledger import ERRAND
from tests.faults.traffic import zone_of
from tests.faults.world import START

_LATE_SECONDS = 900
_DAY = 86_400
_WAKING_HOURS = range(10, 21)


def count_reminders(report, outcome, erasures):
    """Returns each that came, as a kind of event and its id."""
    came, ids = defaultdict(list), []
    for event_id, view in _unasked(outcome):
        if errand := ERRAND.search(view.text):
            came[int(errand[1])].append(view.at)
            ids.append(("reminder due", event_id))
    cancellations = {each.first: each for each in outcome.of_kind("/remind cancel")}
    for event in outcome.of_kind("/remind", "/remind daily", "reminder in words"):
        times, due = sorted(came[event.number]), _due_times(event, outcome.ledger.reminders[event.number].values())
        cancel = cancellations.get(event)
        cancelled_at = (cancel and outcome.told_at(cancel, "reminders.cancelled")) or erasures.confirmed.get(event)
        is_promised = any(event.errand in each.text for each in outcome.shown(event.id))
        is_promised = is_promised and not (cancel or event in erasures.asked)
        report.totals["Reminders confirmed and not cancelled"] += is_promised
        if is_promised and len(times) < (2 if event.kind == "/remind daily" else 1):
            report.found[names.REMINDER_LOST].append(event.number)
        if len(times) > len(due):
            report.found[names.REMINDER_DOUBLED].append(event.number)
        if times and due and (times[0] < due[0] or (cancelled_at or math.inf) < due[0]):
            report.found[names.REMINDER_UNWANTED].append(event.number)
        if any(at - expected > _LATE_SECONDS for at, expected in zip(times[::-1], due[::-1], strict=False)):
            report.found[names.REMINDER_LATE].append(event.number)
    return ids


def _due_times(event, settings):
    """A redo sets it anew. The earlier one may then come only if it was due by that time."""
    if not (settings := sorted(settings)):
        return []
    first = settings[0][1]
    if event.kind == "/remind daily":
        return [first, first + _DAY]
    replaced_at = [*(at for at, _ in settings[1:]), math.inf]
    return [due for (_, due), until in zip(settings, replaced_at, strict=True) if due <= until]


def count_contests(report, outcome):
    """Returns each announcement, as a kind of event and its id."""
    posts, ids = list(_unasked(outcome)), []
    for name in outcome.contests:
        found = [("contest announced", event_id) for event_id, view in posts if name in view.text]
        report.found[names.REMINDER_DOUBLED if found else names.REMINDER_LOST] += [name] * abs(len(found) - 1)
        ids += found
    return ids


def count_check_ins(report, outcome):
    asked = {each.user for each in outcome.of_kind("/checkins")}
    asked_at = {each.user: outcome.told_at(each, "checkins.on") for each in outcome.of_kind("/checkins")}
    for event in outcome.of_kind("/checkins off"):
        if (at := outcome.told_at(event, "checkins.off")) and (asked_at[event.user] or math.inf) <= at:
            asked.remove(event.user)
    days = set()
    for event in outcome.of_kind("check-in"):
        if outcome.shown(event.id):
            local = (START + timedelta(seconds=event.at)).astimezone(ZoneInfo(zone_of(event.user)))
            if event.user not in asked or local.hour not in _WAKING_HOURS or (event.user, local.date()) in days:
                report.found[names.CHECK_IN_UNWANTED].append(event.number)
            days.add((event.user, local.date()))


def _unasked(outcome):
    views = outcome.discord.views
    return ((name, view) for name, each in views.items() if name not in outcome.by_id for view in each.values())
