"""Answers about the restaurant: the menu and bookings."""

from datetime import date

from dinah.core.outgoing import Outgoing
from dinah.core.text import shown_name
from dinah.features.campus.bookings import Bookings, Meal
from dinah.features.campus.classes import answer
from dinah.features.campus.context import Desk
from dinah.features.campus.days import Span
from dinah.features.campus.failures import Failed, Step, Trouble
from dinah.features.campus.menu import Day, Menu

PAST_MEALS_SHOWN = 10
_SATURDAY = 5
_UNNAMED = "unnamed"


def menu(desk: Desk, campus: str, published: Menu, span: Span) -> Outgoing:
    days = {day: published.days[day] for day in span if day in published.days}
    missing = [day for day in span if day not in days and day.weekday() < _SATURDAY]
    if missing and not days and published.undated:  # it may well be in that table
        raise Failed(Trouble.NOT_UNDERSTOOD, Step.DISHES)
    lines = [desk.say("menu.title", campus=shown_name(campus)), *(menu_line(desk, *each) for each in days.items())]
    if not days:
        covered = desk.span(Span(min(published.days), max(published.days)))
        lines = [desk.say("menu.none", campus=shown_name(campus), days=desk.span(span), covered=covered)]
    elif missing:
        lines.append(desk.say("menu.missing", days=", ".join(f"{day:%d/%m}" for day in missing)))
    return answer(lines, campus=campus, days=menu_data(days))


def menu_line(desk: Desk, day: date, served: Day) -> str:
    dishes = (
        desk.say("menu.holiday", note=shown_name(served.note))
        if served.holiday
        else shown_name(", ".join(served.dishes))
    )
    return f"**{desk.day(day)}**: {dishes}"


def menu_data(days: dict[date, Day]) -> dict[str, object]:
    return {day.isoformat(): {"holiday": served.holiday, "dishes": served.dishes} for day, served in days.items()}


def bookings(desk: Desk, read: Bookings) -> Outgoing:
    ahead = [meal for meal in read.meals if meal.day >= desk.today]
    past = [meal for meal in read.meals if meal.day < desk.today or meal.status in ("used", "missed")]
    groups = {
        "open": [meal for meal in ahead if meal.status == "open"],
        "coming": [meal for meal in ahead if meal.status in ("booked", "cancelled", "closed")],
        "past": [meal for meal in reversed(past) if meal.status not in ("open", "closed")],
    }
    earlier = len(groups["past"][PAST_MEALS_SHOWN:])
    groups["past"] = groups["past"][:PAST_MEALS_SHOWN]
    lines = [] if groups["open"] else [desk.say("bookings.none_open")]
    for name, meals in groups.items():
        lines += [desk.say(f"bookings.{name}"), *(meal_line(desk, meal) for meal in meals)] if meals else []
    if earlier:
        lines.append(desk.say("bookings.earlier", count=earlier))
    if read.unread:
        lines.append(desk.say("bookings.unread", count=read.unread))
    data = {name: [meal.model_dump(mode="json") for meal in meals] for name, meals in groups.items()}
    return answer(lines, **data, unread=read.unread)


def meal_line(desk: Desk, meal: Meal) -> str:
    """What a model took a word to mean is shown as its guess, beside the word."""
    status = desk.say(f"status.{meal.status}")
    if meal.by_model:
        status = desk.say("bookings.guessed", words=shown_name(meal.words), status=status)
    return f"- {desk.day(meal.day)}, {desk.say(f'meal.{meal.meal or _UNNAMED}')}: {status}"
