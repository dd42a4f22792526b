"""Answers about the portal: courses, the timetable and what is due."""

from datetime import date, timedelta
from itertools import islice
from typing import Any

from dinah.core.outgoing import Outgoing
from dinah.core.text import shown_name
from dinah.core.turns import Reply
from dinah.features.campus.context import Desk
from dinah.features.campus.days import Span, week_of
from dinah.features.campus.failures import Failed, Step, Trouble
from dinah.features.campus.markup import shown
from dinah.features.campus.portal import DAYS_AHEAD, DAYS_BACK, Activity, Course, Portal
from dinah.features.campus.settings import CampusSettings
from dinah.features.campus.timetable import SHIFTS, Meeting, decode

_LOOK_AHEAD_DAYS = 31
_NEXT_DAYS_SHOWN = 2  # without clock times, there is no telling whether today's classes are over

_Lesson = tuple[Course, Meeting]


def answer(lines: list[str], **data: Any) -> Outgoing:
    return Outgoing(Reply(messages=["\n".join(lines)], delays=[0.0], data=data))


def courses(desk: Desk, portal: Portal) -> Outgoing:
    lines, rows = [], []
    for course in _courses_of(portal):
        meetings = decode(course.timetable)
        times = "; ".join(_weekly(desk, meeting) for meeting in meetings or ())
        fallback = desk.say("courses.no_time") if meetings == [] else shown_name(shown(course.timetable))
        note = f" ({desk.say('courses.this_week')})" if course.is_flexible else ""
        lines.append(f"- {_course(course)}: {times or fallback}{note}")
        decoded = None if meetings is None else [_meeting_data(desk, meeting) for meeting in meetings]
        rows.append(course.model_dump() | {"meetings": decoded, "this_week_only": course.is_flexible})
    return answer([desk.say("courses.title" if lines else "courses.none"), *lines], courses=rows)


def timetable(desk: Desk, portal: Portal, span: Span | None) -> Outgoing:
    """With no span, the next days that have classes."""
    decoded = [(course, decode(course.timetable)) for course in _courses_of(portal)]
    unread = [course for course, meetings in decoded if meetings is None]
    unscheduled = [course for course, meetings in decoded if meetings == [] and not course.is_flexible]
    lessons = [(course, meeting) for course, meetings in decoded for meeting in meetings or ()]
    if unread and not lessons:
        raise Failed(Trouble.NOT_UNDERSTOOD, Step.TIMETABLE)
    lessons.sort(key=lambda lesson: (SHIFTS.index(lesson[1].shift), lesson[1].slots))
    days = _days(desk, lessons, span)
    lines = []
    for day, on_that_day in days.items():
        lines.append(f"**{desk.day(day)}**")
        lines += [f"- {_hours(desk, meeting)}: {_course(course)}" for course, meeting in on_that_day]
    if not lines:
        lines.append(desk.say("timetable.none", days=desk.span(span or Span.of(desk.today, _LOOK_AHEAD_DAYS))))
    lines += [
        desk.say("timetable.unread", course=shown_name(one.name), code=shown_name(shown(one.timetable)))
        for one in unread
    ]
    if unscheduled:
        lines.append(
            desk.say("timetable.unscheduled", courses=", ".join(shown_name(each.name) for each in unscheduled))
        )
    searched = span or Span(desk.today, max(days, default=desk.today + timedelta(_LOOK_AHEAD_DAYS)))
    is_this_week = set(searched) <= set(week_of(desk.today))
    if flexible := [course.name for course, _ in decoded if course.is_flexible and not is_this_week]:
        lines.append(desk.say("timetable.flexible", courses=", ".join(map(shown_name, flexible))))
    rows = [
        {"date": day.isoformat(), "course": course.name, "room": course.room} | _slots_data(desk, meeting)
        for day, on_that_day in days.items()
        for course, meeting in on_that_day
    ]
    names = {"unread": [each.name for each in unread], "unscheduled": [each.name for each in unscheduled]}
    return answer(lines, classes=rows, this_week_only=flexible, **names)


def assignments(desk: Desk, portal: Portal, span: Span | None) -> Outgoing:
    """With no span, all that the page lists. It never says that nothing is due on a day that the page doesn't cover."""
    if portal.activities is None:
        raise Failed(Trouble.NOT_UNDERSTOOD, Step.ACTIVITIES)
    covered = Span(desk.today - timedelta(DAYS_BACK), desk.today + timedelta(DAYS_AHEAD))
    listed = sorted(portal.activities, key=lambda activity: activity.due_at)
    wanted = [each for each in listed if span is None or span.first <= each.due_at.date() <= span.last]
    past = [each for each in wanted if each.due_at < desk.now]
    coming = wanted[len(past) :]
    lines = []
    if coming:
        title = desk.say("assignments.title_within", days=desk.span(span)) if span else desk.say("assignments.title")
        lines += [title, *(activity_line(desk, each) for each in coming)]
    elif span is None:
        lines.append(desk.say("assignments.none"))
    elif not past and (known := [day for day in span if covered.first <= day <= covered.last]):
        lines.append(desk.say("assignments.none_within", days=desk.span(Span(known[0], known[-1]))))
    if past:
        lines += [desk.say("assignments.title_past"), *(activity_line(desk, each) for each in past)]
    if span is None or span.first < covered.first or span.last > covered.last:
        lines.append(desk.say("assignments.covered", days=desk.span(covered)))
    # The page takes the tick off a past row, so one without it may have been handed in.
    rows = [each.model_dump() | {"done": each.done or None} for each in past] + [each.model_dump() for each in coming]
    return answer(lines, activities=rows, covered={"from": f"{covered.first}", "to": f"{covered.last}"})


def _courses_of(portal: Portal) -> list[Course]:
    if portal.courses is None:
        raise Failed(Trouble.NOT_UNDERSTOOD, Step.COURSES)
    return portal.courses


def _days(desk: Desk, lessons: list[_Lesson], span: Span | None) -> dict[date, list[_Lesson]]:
    def is_wanted(day: date, course: Course, meeting: Meeting) -> bool:
        hours = meeting.hours(desk.context.settings.section(CampusSettings).sigaa_slots)
        is_over = span is None and day == desk.today and hours is not None and hours[-1][1] <= desk.now.time()
        return meeting.is_on(day) and not is_over and (not course.is_flexible or day in week_of(desk.today))

    days = (
        (day, [lesson for lesson in lessons if is_wanted(day, *lesson)])
        for day in span or Span.of(desk.today, _LOOK_AHEAD_DAYS)
    )
    return dict(islice((each for each in days if each[1]), None if span else _NEXT_DAYS_SHOWN))


def _course(course: Course) -> str:
    return shown_name(course.name) + (f" ({shown_name(course.room)})" if course.room else "")


def _hours(desk: Desk, meeting: Meeting) -> str:
    if hours := meeting.hours(desk.context.settings.section(CampusSettings).sigaa_slots):
        return ", ".join(f"{start:%H:%M}–{end:%H:%M}" for start, end in hours)
    key = "timetable.slots" if len(meeting.slots) > 1 else "timetable.slot"
    return desk.say(key, shift=desk.say(f"shift.{meeting.shift.lower()}"), slots=", ".join(map(str, meeting.slots)))


def _weekly(desk: Desk, meeting: Meeting) -> str:
    text = f"{'/'.join(map(desk.weekday, meeting.weekdays))}, {_hours(desk, meeting)}"
    dates = dict.fromkeys(f"{day:%d/%m/%Y}" for day in (meeting.first, meeting.last) if day)
    return f"{text} ({' – '.join(dates)})" if dates else text


def _slots_data(desk: Desk, meeting: Meeting) -> dict[str, Any]:
    hours = meeting.hours(desk.context.settings.section(CampusSettings).sigaa_slots)
    times = None if hours is None else [[f"{start:%H:%M}", f"{end:%H:%M}"] for start, end in hours]
    return {"shift": meeting.shift, "slots": list(meeting.slots), "times": times}


def _meeting_data(desk: Desk, meeting: Meeting) -> dict[str, Any]:
    first, last = (day.isoformat() if day else None for day in (meeting.first, meeting.last))
    return {"weekdays": [each + 1 for each in meeting.weekdays], "from": first, "to": last} | _slots_data(desk, meeting)


def activity_line(desk: Desk, activity: Activity) -> str:
    mark = "done" if activity.done else "past" if activity.due_at < desk.now else None
    title = shown_name(f"{activity.kind}: {activity.title}" if activity.kind else activity.title)
    line = f"- {desk.weekday(activity.due_at.weekday())} {activity.due}: {title} ({shown_name(activity.course)})"
    return f"{line}, {desk.say(f'assignments.{mark}')}" if mark else line
