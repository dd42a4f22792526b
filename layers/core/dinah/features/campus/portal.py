"""Reads SIGAA's student portal: by its headings, or else by the positions known at UFFS."""

import re
from contextlib import suppress
from datetime import datetime

from pydantic import BaseModel

from dinah.core.letters import folded
from dinah.features.campus import timetable
from dinah.features.campus.markup import (
    Node,
    attribute,
    column_named,
    is_band,
    lines_of,
    rows_of,
    shown,
    text_of,
    words_of,
)

DAYS_BACK, DAYS_AHEAD = 7, 15  # how far the page lists activities
_COURSE_HEADINGS = (r"componente|disciplina|turma|nome", r"local|sala", r"horario")
_ACTIVITY_HEADINGS = (r"data\b|prazo|entrega", r"atividade|descricao|tarefa")
_NO_COURSES = re.compile(r"nenhuma turma|nao (?:ha|possui|existem) turmas|nao esta matriculad")
_NO_ACTIVITIES = re.compile(r"nenhuma atividade|sem atividades|nao (?:ha|possui|existem) atividades")
_DUE = re.compile(r"(\d{1,2}/\d{1,2}/\d{4})(?:\W{1,3}(?:[àa]s\s)?(\d{1,2})[:h](\d\d?))?")  # 22:05 is written 22:5
_DONE = re.compile(r"(?:^|/)check\b|^(?:atividade |tarefa )?(?:concluida|enviada|entregue)")
_DETAILS = {"matricula", "curso", "nivel", "status", "e-mail", "entrada"}


class Course(BaseModel):
    name: str
    room: str
    timetable: str

    @property
    def is_flexible(self) -> bool:
        """SIGAA stars a course whose hours vary, and shows only the current week's."""
        return "*" in self.timetable


class Activity(BaseModel):
    due: str
    """`dd/mm/yyyy`, and `HH:MM` where the page gives it."""
    course: str
    kind: str
    title: str
    done: bool

    @property
    def due_at(self) -> datetime:
        """On the campus's clock. With no time, the day's last minute."""
        return datetime.strptime(self.due if " " in self.due else f"{self.due} 23:59", "%d/%m/%Y %H:%M")  # noqa: DTZ007


class StudentPortal(BaseModel):
    """A part that was not understood is None. It is empty only where the page says so."""

    courses: list[Course] | None
    activities: list[Activity] | None


class Student(BaseModel):
    """Shown to the operator, to tell whose page it is. It is never kept."""

    name: str
    semester: str
    unit: str
    details: dict[str, str]


def read_portal(page: Node) -> StudentPortal:
    portal = StudentPortal(courses=None, activities=None)
    with suppress(ValueError):
        portal.courses = _courses(page)
    with suppress(ValueError):
        portal.activities = _activities(page)
    return portal


def read_student(page: Node) -> Student:
    pairs = ([shown(text_of(cell)) for cell in row.css("td, th")] for row in page.css("#agenda-docente tr"))
    labelled = {pair[0].rstrip(": "): pair[1] for pair in pairs if len(pair) == 2}
    name, semester, unit = (
        shown(text_of(page.css_first(f"#info-usuario {part}")))
        for part in (".usuario span", ".periodo-atual strong", ".unidade")
    )
    details = {label: value for label, value in labelled.items() if folded(label) in _DETAILS}
    return Student(name=name, semester=semester, unit=unit.partition(" (")[0], details=details)


def _courses(page: Node) -> list[Course]:
    found = [_course(row, columns) for row, columns in _under_headings(page, _COURSE_HEADINGS, optional=1)]
    if not found and (table := page.css_first("#main-docente table.subFormulario + table")):
        found = [_course(row, [0, 1, 2]) for row in _records(rows_of(table))]
        if not any(timetable.decode(course.timetable) for course in found):  # so it is some other table
            found = []
    if found or _NO_COURSES.search(words_of(page.css_first("#turmas-portal") or page)):
        return found
    raise ValueError("no courses")


def _course(row: list[Node], columns: list[int | None]) -> Course:
    if any(column is not None and column >= len(row) for column in columns):
        raise ValueError("a row is short")
    name, room, codes = (None if column is None else row[column] for column in columns)
    title = shown(text_of(name and name.css_first("a")) or text_of(name))
    if not title:
        raise ValueError("a course has no name")
    return Course(name=title, room=shown(text_of(room)), timetable=text_of(codes))


def _activities(page: Node) -> list[Activity]:
    section = page.css_first("#avaliacao-portal")
    found = [_activity(row, columns) for row, columns in _under_headings(section or page, _ACTIVITY_HEADINGS)]
    if not found and section and (table := section.css_first("table")):
        found = [_activity(row, [1, 2]) for row in _records(rows_of(table))]
    if found or _NO_ACTIVITIES.search(words_of(section or page)) or (section and _is_bare(section)):
        return found
    raise ValueError("no activities")


def _is_bare(section: Node) -> bool:
    """It has its title and its table's headings, and nothing under them."""
    frame = {line for node in section.css("h1, h2, h3, h4, h5, th, td[colspan], a") for line in lines_of(node)}
    return bool(frame) and set(lines_of(section)) <= frame and not _DUE.search(text_of(section))


def _activity(row: list[Node], columns: list[int | None]) -> Activity:
    when, what = (row[column] if column is not None and column < len(row) else None for column in columns)
    due = _DUE.search(text_of(when))
    if not (due and what and (text := text_of(what))):
        raise ValueError("not an activity")
    # Titles hold colons too, so the kind is the bold label, or else what starts the second line.
    lines = lines_of(what)
    label = next((each for each in map(text_of, what.css("strong, b")) if each.endswith(":")), None)
    if label:
        course, _, title = text.partition(label)
    elif len(lines) > 1:
        course, rest = lines[0], " ".join(lines[1:])
        label, title = rest.split(":", 1) if re.match(r"[^\W\d]+:", rest) else ("", rest)
    else:
        raise ValueError("the course and the title can't be told apart")
    marks = (attribute(icon, name) for cell in row for icon in cell.css("img") for name in ("src", "title", "alt"))
    activity = Activity(
        due=f"{due[1]} {due[2]:0>2}:{due[3]:0>2}" if due[2] else due[1],
        course=shown(course),
        kind=shown(label.rstrip(":")),
        title=shown(title),
        done=any(_DONE.search(folded(mark)) for mark in marks),
    )
    _ = activity.due_at  # raises for a date that does not exist
    return activity


def _under_headings(
    page: Node, headings: tuple[str, ...], optional: int | None = None
) -> list[tuple[list[Node], list[int | None]]]:
    """The records of every table that has these headings, each with the headings' columns."""
    found = []
    for table in page.css("table"):
        rows = rows_of(table)
        for number, row in enumerate(rows[:3]):
            columns = [column_named(row, heading) for heading in headings]
            if all(column is not None or index == optional for index, column in enumerate(columns)):
                found += [(record, columns) for record in _records(rows[number + 1 :])]
                break
    return found


def _records(rows: list[list[Node]]) -> list[list[Node]]:
    return [row for row in rows if not is_band(row) and any(cell.tag == "td" and text_of(cell) for cell in row)]
