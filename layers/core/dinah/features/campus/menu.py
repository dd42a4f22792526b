"""Reads a restaurant's page: a table a week and a column a day, dated by the line above the table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from dinah.core.letters import folded
from dinah.features.campus.failures import FailureReason, SiteError, Step
from dinah.features.campus.markup import Node, column_named, is_band, rows_of, shown, text_of

_WEEKDAYS = tuple(
    rf"\W*{name}(?![a-z])" for name in ("segunda", "terca", "quarta", "quinta", "sexta", "sabado", "domingo")
)
_WEEK = re.compile(
    r"(?<!\d)(\d{1,2})(?:[/.-](\d{1,2})(?:[/.-]\d{2,4})?)?\s*(?:a|ate|-|–)\s*(\d{1,2})[/.-](\d{1,2})[/.-](\d{4}|\d\d)"
)
_CLOSED = re.compile(r"feriado|recesso|facultativo|fechado|sematendimento|naohavera")
_FEWEST_DISHES = 3  # a column with fewer, beside full ones, holds a notice


@dataclass(frozen=True)
class Day:
    dishes: list[str]
    holiday: bool = False
    note: str = ""
    """What the page says in place of the dishes."""


@dataclass(frozen=True)
class Menu:
    days: dict[date, Day]
    undated: int
    """Tables whose week could not be told."""


def read_menu(page: Node) -> Menu:
    days: dict[date, Day] = {}
    undated = 0
    for above, rows in _weeks(page, []):
        if (monday := _monday(above)) is None:
            undated += 1
        else:
            days = {monday + timedelta(weekday): day for weekday, day in _days(rows).items()} | days
    if not days:
        raise SiteError(FailureReason.NOT_UNDERSTOOD, Step.DISHES)
    return Menu(dict(sorted(days.items())), undated)


def _weeks(node: Node, above: list[str]) -> Iterator[tuple[str, list[list[Node]]]]:
    """Each menu's rows from its weekdays down, with the text between it and the menu before."""
    rows = rows_of(node) if node.tag == "table" else []
    top = next((number for number, row in enumerate(rows[:3]) if len(_columns(row)) > 1), None)
    if top is not None:
        titles = [node.css_first("caption"), *(row[0] for row in rows[:top])]
        yield " ".join([*above, *map(text_of, titles)]), rows[top:]
        above.clear()
    elif node.is_element_node and node.css_first("table"):
        for child in node.iter(include_text=True):
            yield from _weeks(child, above)
    else:
        above.append(text_of(node))


def _columns(row: list[Node]) -> dict[int, int]:
    """By weekday."""
    return {weekday: at for weekday, name in enumerate(_WEEKDAYS) if (at := column_named(row, name)) is not None}


def _monday(text: str) -> date | None:
    """Of the last week that the text names. None if its two dates are not in one week."""
    if not (weeks := _WEEK.findall(folded(text))):
        return None
    day, month, last_day, last_month, last_year = weeks[-1]
    try:
        last = date(2000 + int(last_year) % 100, int(last_month), int(last_day))
    except ValueError:
        return None
    # The year is left out of it: the first date may lack one, or keep last year's.
    starts = (last - timedelta(back) for back in range(7))
    first = next((each for each in starts if (each.day, each.month) == (int(day), int(month or each.month))), None)
    if first is None:
        return None
    return first + timedelta(1) if first.weekday() == 6 else first - timedelta(first.weekday())


def _days(rows: list[list[Node]]) -> dict[int, Day]:
    columns = {
        weekday: list(dict.fromkeys(text for row in rows[1:] if at < len(row) and (text := _dish(row, at))))
        for weekday, at in _columns(rows[0]).items()
    }
    others_are_full = max(map(len, columns.values())) >= 2 * _FEWEST_DISHES
    days = {}
    for weekday, texts in columns.items():
        is_closed = _CLOSED.search(folded("".join(texts)).replace(" ", ""))  # it may run down the column
        is_full = (
            sum(len(text) > 2 for text in texts) >= 2 * _FEWEST_DISHES
        )  # then the words are about one dish or meal
        if texts and not is_full and (is_closed or (others_are_full and len(texts) < _FEWEST_DISHES)):
            days[weekday] = Day([], holiday=True, note=shown(" ".join(texts)))
        elif texts:
            days[weekday] = Day(texts)
    return days


def _dish(row: list[Node], at: int) -> str:
    """Not a dash that fills an empty cell, nor a footnote across the table."""
    text = shown(text_of(row[at]))
    return text if any(map(str.isalpha, text)) and not is_band(row) else ""
