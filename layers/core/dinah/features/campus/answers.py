"""The five questions, the same for a command and for a tool."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from dinah.core.errors import Refused
from dinah.core.outgoing import Outgoing
from dinah.features.campus import classes, meals
from dinah.features.campus.arguments import Nothing, When, WhenAndWhere
from dinah.features.campus.context import Desk
from dinah.features.campus.days import MAX_SPAN_DAYS, Span, read_span, week_of
from dinah.features.campus.failures import Failed, Site
from dinah.features.campus.questions import campus_in, normalised
from dinah.features.campus.settings import CampusSettings, campus_named
from dinah.features.campus.sources import Sources
from dinah.features.campus.spec import CAMPUSES


@dataclass(frozen=True)
class Question:
    site: Site
    arguments: type[Nothing]
    answer: Callable[[Sources, Desk, Any], Outgoing]

    @property
    def is_private(self) -> bool:
        return self.site is not Site.MENU

    def ask(self, sources: Sources, desk: Desk, asked: Nothing) -> Outgoing:
        """Raises Refused only for what anyone may hear. How someone's login fared is as private as their data."""
        try:
            return self.answer(sources, desk, asked)
        except Failed as failed:
            data = {"error": failed.trouble.value, "step": failed.step.value}
            return classes.answer([desk.failure(self.site, failed.trouble, failed.step)], **data)


def _courses(sources: Sources, desk: Desk, _asked: Nothing) -> Outgoing:
    return classes.courses(desk, sources.portal(desk.asker.user, desk.deadline()))


def _timetable(sources: Sources, desk: Desk, asked: When) -> Outgoing:
    is_next = sources.vocabulary["when.next"].fullmatch(normalised(asked.when or ""))
    span = None if is_next else _span(sources, desk, asked) or week_of(desk.today)
    return classes.timetable(desk, sources.portal(desk.asker.user, desk.deadline()), span)


def _assignments(sources: Sources, desk: Desk, asked: When) -> Outgoing:
    is_next = sources.vocabulary["when.next"].fullmatch(normalised(asked.when or ""))
    span = None if is_next else _span(sources, desk, asked)
    return classes.assignments(desk, sources.portal(desk.asker.user, desk.deadline()), span)


def _menu(sources: Sources, desk: Desk, asked: WhenAndWhere) -> Outgoing:
    span = _span(sources, desk, asked) or Span.of(desk.today)
    campus = known_campus(desk, asked.campus) if asked.campus else desk.campus
    if campus is None:
        raise Refused("campus.no_campus")
    return meals.menu(desk, campus, sources.menu(campus, desk.deadline()), span)


def _bookings(sources: Sources, desk: Desk, _asked: Nothing) -> Outgoing:
    return meals.bookings(desk, sources.bookings(desk.asker, desk.today, desk.deadline()))


def known_campus(desk: Desk, typed: str) -> str:
    """One of UFFS's, or the deployment's own: nobody who chats chooses an address."""
    own = desk.context.settings.section(CampusSettings).campus
    if campus := (own if campus_named(typed) == own else None) or campus_in(typed):
        return campus
    raise Refused("campus.bad_campus", campuses=", ".join(CAMPUSES))


def _span(sources: Sources, desk: Desk, asked: When) -> Span | None:
    if not (words := normalised(asked.when or "")):
        return None
    with suppress(ValueError):
        if span := read_span(words, desk.today, sources.vocabulary):
            return span
    raise Refused("campus.bad_when", limit=MAX_SPAN_DAYS)


QUESTIONS = {
    "courses": Question(Site.SIGAA, Nothing, _courses),
    "timetable": Question(Site.SIGAA, When, _timetable),
    "assignments": Question(Site.SIGAA, When, _assignments),
    "menu": Question(Site.MENU, WhenAndWhere, _menu),
    "bookings": Question(Site.BOOKING, Nothing, _bookings),
}
