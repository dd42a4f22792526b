"""The five questions, the same for a command and for a tool."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from dinah.core.errors import Refused
from dinah.core.outgoing import Outgoing
from dinah.features.campus import classes, meals
from dinah.features.campus.context import CampusContext
from dinah.features.campus.days import MAX_SPAN_DAYS, DayRange, read_span, week_of
from dinah.features.campus.failures import Site, SiteError
from dinah.features.campus.questions import campus_in, normalised
from dinah.features.campus.settings import CampusSettings, campus_named
from dinah.features.campus.sources import CampusSources
from dinah.features.campus.spec import CAMPUSES, MAX_OPTION_CHARACTERS


# What the tools take. None takes a person: whose data it is comes from code.
class Nothing(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class When(Nothing):
    when: str | None = Field(default=None, max_length=MAX_OPTION_CHARACTERS)


class WhenAndWhere(When):
    campus: str | None = Field(default=None, max_length=MAX_OPTION_CHARACTERS)


@dataclass(frozen=True)
class CampusQuestion:
    site: Site
    arguments: type[Nothing]
    answer: Callable[[CampusSources, CampusContext, Any], Outgoing]

    @property
    def is_private(self) -> bool:
        return self.site is not Site.MENU

    def ask(self, sources: CampusSources, campus_context: CampusContext, asked: Nothing) -> Outgoing:
        """Raises Refused only for what anyone may hear. How someone's login fared is as private as their data."""
        try:
            return self.answer(sources, campus_context, asked)
        except SiteError as failed:
            data = {"error": failed.reason.value, "step": failed.step.value}
            return classes.answer([campus_context.failure(self.site, failed.reason, failed.step)], **data)


def _courses(sources: CampusSources, campus_context: CampusContext, _asked: Nothing) -> Outgoing:
    return classes.courses(campus_context, sources.portal(campus_context.asker.user, campus_context.deadline()))


def _timetable(sources: CampusSources, campus_context: CampusContext, asked: When) -> Outgoing:
    is_next = sources.vocabulary["when.next"].fullmatch(normalised(asked.when or ""))
    span = None if is_next else _span(sources, campus_context, asked) or week_of(campus_context.today)
    return classes.timetable(campus_context, sources.portal(campus_context.asker.user, campus_context.deadline()), span)


def _assignments(sources: CampusSources, campus_context: CampusContext, asked: When) -> Outgoing:
    is_next = sources.vocabulary["when.next"].fullmatch(normalised(asked.when or ""))
    span = None if is_next else _span(sources, campus_context, asked)
    return classes.assignments(
        campus_context, sources.portal(campus_context.asker.user, campus_context.deadline()), span
    )


def _menu(sources: CampusSources, campus_context: CampusContext, asked: WhenAndWhere) -> Outgoing:
    span = _span(sources, campus_context, asked) or DayRange.of(campus_context.today)
    campus = known_campus(campus_context, asked.campus) if asked.campus else campus_context.campus
    if campus is None:
        raise Refused("campus.no_campus")
    return meals.menu(campus_context, campus, sources.menu(campus, campus_context.deadline()), span)


def _bookings(sources: CampusSources, campus_context: CampusContext, _asked: Nothing) -> Outgoing:
    return meals.bookings(
        campus_context, sources.bookings(campus_context.asker, campus_context.today, campus_context.deadline())
    )


def known_campus(campus_context: CampusContext, typed: str) -> str:
    """One of UFFS's, or the deployment's own: nobody who chats chooses an address."""
    own = campus_context.context.settings.section(CampusSettings).campus
    if campus := (own if campus_named(typed) == own else None) or campus_in(typed):
        return campus
    raise Refused("campus.bad_campus", campuses=", ".join(CAMPUSES))


def _span(sources: CampusSources, campus_context: CampusContext, asked: When) -> DayRange | None:
    if not (words := normalised(asked.when or "")):
        return None
    with suppress(ValueError):
        if span := read_span(words, campus_context.today, sources.vocabulary):
            return span
    raise Refused("campus.bad_when", limit=MAX_SPAN_DAYS)


QUESTIONS = {
    "courses": CampusQuestion(Site.SIGAA, Nothing, _courses),
    "timetable": CampusQuestion(Site.SIGAA, When, _timetable),
    "assignments": CampusQuestion(Site.SIGAA, When, _assignments),
    "menu": CampusQuestion(Site.MENU, WhenAndWhere, _menu),
    "bookings": CampusQuestion(Site.BOOKING, Nothing, _bookings),
}
