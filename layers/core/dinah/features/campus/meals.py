"""Answers about the restaurant: the menu and bookings."""

from datetime import date

from dinah.core.outgoing import Outgoing
from dinah.core.text import shown_name
from dinah.features.campus.bookings import Bookings, Meal
from dinah.features.campus.classes import answer
from dinah.features.campus.context import CampusContext
from dinah.features.campus.days import DayRange
from dinah.features.campus.failures import FailureReason, SiteError, Step
from dinah.features.campus.menu import Day, Menu

PAST_MEALS_SHOWN = 10
_SATURDAY = 5
_UNNAMED = "unnamed"


def menu(campus_context: CampusContext, campus: str, published: Menu, span: DayRange) -> Outgoing:
    days = {day: published.days[day] for day in span if day in published.days}
    missing = [day for day in span if day not in days and day.weekday() < _SATURDAY]
    if missing and not days and published.undated:  # it may well be in that table
        raise SiteError(FailureReason.NOT_UNDERSTOOD, Step.DISHES)
    lines = [
        campus_context.say("menu.title", campus=shown_name(campus)),
        *(menu_line(campus_context, *each) for each in days.items()),
    ]
    if not days:
        covered = campus_context.span(DayRange(min(published.days), max(published.days)))
        lines = [
            campus_context.say("menu.none", campus=shown_name(campus), days=campus_context.span(span), covered=covered)
        ]
    elif missing:
        lines.append(campus_context.say("menu.missing", days=", ".join(f"{day:%d/%m}" for day in missing)))
    return answer(lines, campus=campus, days=menu_data(days))


def menu_line(campus_context: CampusContext, day: date, served: Day) -> str:
    dishes = (
        campus_context.say("menu.holiday", note=shown_name(served.note))
        if served.holiday
        else shown_name(", ".join(served.dishes))
    )
    return f"**{campus_context.day(day)}**: {dishes}"


def menu_data(days: dict[date, Day]) -> dict[str, object]:
    return {day.isoformat(): {"holiday": served.holiday, "dishes": served.dishes} for day, served in days.items()}


def bookings(campus_context: CampusContext, read: Bookings) -> Outgoing:
    ahead = [meal for meal in read.meals if meal.day >= campus_context.today]
    past = [meal for meal in read.meals if meal.day < campus_context.today or meal.status in ("used", "missed")]
    groups = {
        "open": [meal for meal in ahead if meal.status == "open"],
        "coming": [meal for meal in ahead if meal.status in ("booked", "cancelled", "closed")],
        "past": [meal for meal in reversed(past) if meal.status not in ("open", "closed")],
    }
    earlier = len(groups["past"][PAST_MEALS_SHOWN:])
    groups["past"] = groups["past"][:PAST_MEALS_SHOWN]
    lines = [] if groups["open"] else [campus_context.say("bookings.none_open")]
    for name, meals in groups.items():
        lines += (
            [campus_context.say(f"bookings.{name}"), *(meal_line(campus_context, meal) for meal in meals)]
            if meals
            else []
        )
    if earlier:
        lines.append(campus_context.say("bookings.earlier", count=earlier))
    if read.unread:
        lines.append(campus_context.say("bookings.unread", count=read.unread))
    data = {name: [meal.model_dump(mode="json") for meal in meals] for name, meals in groups.items()}
    return answer(lines, **data, unread=read.unread)


def meal_line(campus_context: CampusContext, meal: Meal) -> str:
    """What a model took a word to mean is shown as its guess, beside the word."""
    status = campus_context.say(f"status.{meal.status}")
    if meal.by_model:
        status = campus_context.say("bookings.guessed", words=shown_name(meal.words), status=status)
    return f"- {campus_context.day(meal.day)}, {campus_context.say(f'meal.{meal.meal or _UNNAMED}')}: {status}"
