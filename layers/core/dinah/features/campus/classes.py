"""Answers about the portal: courses, the timetable and what is due."""

from datetime import date, timedelta
from itertools import islice
from typing import Any

from dinah.core.outgoing import Outgoing
from dinah.core.text import shown_name
from dinah.features.campus.context import CampusContext
from dinah.features.campus.days import DayRange, week_of
from dinah.features.campus.failures import FailureReason, SiteError, Step
from dinah.features.campus.markup import shown
from dinah.features.campus.portal import DAYS_AHEAD, DAYS_BACK, Activity, Course, StudentPortal
from dinah.features.campus.settings import CampusSettings
from dinah.features.campus.timetable import SHIFTS, Meeting, decode

_LOOK_AHEAD_DAYS = 31
_NEXT_DAYS_SHOWN = 2  # without clock times, there is no telling whether today's classes are over

_Lesson = tuple[Course, Meeting]


def answer(lines: list[str], **data: Any) -> Outgoing:
    return Outgoing.saying("\n".join(lines), data=data)


def courses(campus_context: CampusContext, portal: StudentPortal) -> Outgoing:
    lines, rows = [], []
    for course in _courses_of(portal):
        meetings = decode(course.timetable)
        times = "; ".join(_weekly(campus_context, meeting) for meeting in meetings or ())
        fallback = campus_context.say("courses.no_time") if meetings == [] else shown_name(shown(course.timetable))
        note = f" ({campus_context.say('courses.this_week')})" if course.is_flexible else ""
        lines.append(f"- {_course(course)}: {times or fallback}{note}")
        decoded = None if meetings is None else [_meeting_data(campus_context, meeting) for meeting in meetings]
        rows.append(course.model_dump() | {"meetings": decoded, "this_week_only": course.is_flexible})
    return answer([campus_context.say("courses.title" if lines else "courses.none"), *lines], courses=rows)


def timetable(campus_context: CampusContext, portal: StudentPortal, span: DayRange | None) -> Outgoing:
    """With no span, the next days that have classes."""
    decoded = [(course, decode(course.timetable)) for course in _courses_of(portal)]
    unread = [course for course, meetings in decoded if meetings is None]
    unscheduled = [course for course, meetings in decoded if meetings == [] and not course.is_flexible]
    lessons = [(course, meeting) for course, meetings in decoded for meeting in meetings or ()]
    if unread and not lessons:
        raise SiteError(FailureReason.NOT_UNDERSTOOD, Step.TIMETABLE)
    lessons.sort(key=lambda lesson: (SHIFTS.index(lesson[1].shift), lesson[1].slots))
    days = _days(campus_context, lessons, span)
    lines = []
    for day, on_that_day in days.items():
        lines.append(f"**{campus_context.day(day)}**")
        lines += [f"- {_hours(campus_context, meeting)}: {_course(course)}" for course, meeting in on_that_day]
    if not lines:
        lines.append(
            campus_context.say(
                "timetable.none", days=campus_context.span(span or DayRange.of(campus_context.today, _LOOK_AHEAD_DAYS))
            )
        )
    lines += [
        campus_context.say("timetable.unread", course=shown_name(one.name), code=shown_name(shown(one.timetable)))
        for one in unread
    ]
    if unscheduled:
        lines.append(
            campus_context.say(
                "timetable.unscheduled", courses=", ".join(shown_name(each.name) for each in unscheduled)
            )
        )
    searched = span or DayRange(
        campus_context.today, max(days, default=campus_context.today + timedelta(_LOOK_AHEAD_DAYS))
    )
    is_this_week = set(searched) <= set(week_of(campus_context.today))
    if flexible := [course.name for course, _ in decoded if course.is_flexible and not is_this_week]:
        lines.append(campus_context.say("timetable.flexible", courses=", ".join(map(shown_name, flexible))))
    rows = [
        {"date": day.isoformat(), "course": course.name, "room": course.room} | _slots_data(campus_context, meeting)
        for day, on_that_day in days.items()
        for course, meeting in on_that_day
    ]
    names = {"unread": [each.name for each in unread], "unscheduled": [each.name for each in unscheduled]}
    return answer(lines, classes=rows, this_week_only=flexible, **names)


def assignments(campus_context: CampusContext, portal: StudentPortal, span: DayRange | None) -> Outgoing:
    """With no span, all that the page lists. It never says that nothing is due on a day that the page doesn't cover."""
    if portal.activities is None:
        raise SiteError(FailureReason.NOT_UNDERSTOOD, Step.ACTIVITIES)
    covered = DayRange(campus_context.today - timedelta(DAYS_BACK), campus_context.today + timedelta(DAYS_AHEAD))
    listed = sorted(portal.activities, key=lambda activity: activity.due_at)
    wanted = [each for each in listed if span is None or span.first <= each.due_at.date() <= span.last]
    past = [each for each in wanted if each.due_at < campus_context.now]
    coming = wanted[len(past) :]
    lines = []
    if coming:
        title = (
            campus_context.say("assignments.title_within", days=campus_context.span(span))
            if span
            else campus_context.say("assignments.title")
        )
        lines += [title, *(activity_line(campus_context, each) for each in coming)]
    elif span is None:
        lines.append(campus_context.say("assignments.none"))
    elif not past and (known := [day for day in span if covered.first <= day <= covered.last]):
        lines.append(
            campus_context.say("assignments.none_within", days=campus_context.span(DayRange(known[0], known[-1])))
        )
    if past:
        lines += [campus_context.say("assignments.title_past"), *(activity_line(campus_context, each) for each in past)]
    if span is None or span.first < covered.first or span.last > covered.last:
        lines.append(campus_context.say("assignments.covered", days=campus_context.span(covered)))
    # The page takes the tick off a past row, so one without it may have been handed in.
    rows = [each.model_dump() | {"done": each.done or None} for each in past] + [each.model_dump() for each in coming]
    return answer(lines, activities=rows, covered={"from": f"{covered.first}", "to": f"{covered.last}"})


def _courses_of(portal: StudentPortal) -> list[Course]:
    if portal.courses is None:
        raise SiteError(FailureReason.NOT_UNDERSTOOD, Step.COURSES)
    return portal.courses


def _days(campus_context: CampusContext, lessons: list[_Lesson], span: DayRange | None) -> dict[date, list[_Lesson]]:
    def is_wanted(day: date, course: Course, meeting: Meeting) -> bool:
        hours = meeting.hours(campus_context.context.settings.section(CampusSettings).sigaa_slots)
        is_over = (
            span is None
            and day == campus_context.today
            and hours is not None
            and hours[-1][1] <= campus_context.now.time()
        )
        return meeting.is_on(day) and not is_over and (not course.is_flexible or day in week_of(campus_context.today))

    days = (
        (day, [lesson for lesson in lessons if is_wanted(day, *lesson)])
        for day in span or DayRange.of(campus_context.today, _LOOK_AHEAD_DAYS)
    )
    return dict(islice((each for each in days if each[1]), None if span else _NEXT_DAYS_SHOWN))


def _course(course: Course) -> str:
    return shown_name(course.name) + (f" ({shown_name(course.room)})" if course.room else "")


def _hours(campus_context: CampusContext, meeting: Meeting) -> str:
    if hours := meeting.hours(campus_context.context.settings.section(CampusSettings).sigaa_slots):
        return ", ".join(f"{start:%H:%M}–{end:%H:%M}" for start, end in hours)
    key = "timetable.slots" if len(meeting.slots) > 1 else "timetable.slot"
    return campus_context.say(
        key, shift=campus_context.say(f"shift.{meeting.shift.lower()}"), slots=", ".join(map(str, meeting.slots))
    )


def _weekly(campus_context: CampusContext, meeting: Meeting) -> str:
    text = f"{'/'.join(map(campus_context.weekday, meeting.weekdays))}, {_hours(campus_context, meeting)}"
    dates = dict.fromkeys(f"{day:%d/%m/%Y}" for day in (meeting.first, meeting.last) if day)
    return f"{text} ({' – '.join(dates)})" if dates else text


def _slots_data(campus_context: CampusContext, meeting: Meeting) -> dict[str, Any]:
    hours = meeting.hours(campus_context.context.settings.section(CampusSettings).sigaa_slots)
    times = None if hours is None else [[f"{start:%H:%M}", f"{end:%H:%M}"] for start, end in hours]
    return {"shift": meeting.shift, "slots": list(meeting.slots), "times": times}


def _meeting_data(campus_context: CampusContext, meeting: Meeting) -> dict[str, Any]:
    first, last = (day.isoformat() if day else None for day in (meeting.first, meeting.last))
    return {"weekdays": [each + 1 for each in meeting.weekdays], "from": first, "to": last} | _slots_data(
        campus_context, meeting
    )


def activity_line(campus_context: CampusContext, activity: Activity) -> str:
    mark = "done" if activity.done else "past" if activity.due_at < campus_context.now else None
    title = shown_name(f"{activity.kind}: {activity.title}" if activity.kind else activity.title)
    line = (
        f"- {campus_context.weekday(activity.due_at.weekday())} {activity.due}: {title} ({shown_name(activity.course)})"
    )
    return f"{line}, {campus_context.say(f'assignments.{mark}')}" if mark else line
