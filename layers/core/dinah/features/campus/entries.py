"""Cuts a page of unknown build into entries: the pieces of visible text that belong to one date."""

from collections.abc import Iterator
from datetime import date

from dinah.core.letters import folded
from dinah.features.campus.days import WrittenDate, dates_in
from dinah.features.campus.failures import FailureReason, SiteError
from dinah.features.campus.markup import MAX_ROWS, Node, attribute, is_band, parse, rows_of, text_of
from dinah.features.campus.vocabulary import CampusVocabulary

MEALS = ("breakfast", "lunch", "dinner")
STATUSES = ("missed", "closed", "open", "cancelled", "used", "booked")  # in order: "não usado" holds "usado"
_TITLES = ("h1", "h2", "h3", "h4", "h5", "h6", "legend")
_BUTTONS = "button, a, [role=button], input[type=submit i], input[type=button i]"
_CONTEXT_CHARACTERS = 30


def as_seen(html: str) -> Node:
    """The page with each button as `[its label]`, and without those that can't be pressed."""
    page = parse(html.replace("[", "(").replace("]", ")"))
    for node in page.css("nav, [disabled], [aria-disabled=true], a.disabled, button.disabled"):
        node.decompose(recursive=False)
    for node in page.css("img[alt], img[title]"):  # a status may be an icon
        node.replace_with(f" {attribute(node, 'alt') or attribute(node, 'title')} ")
    for node in reversed(page.css(_BUTTONS)):
        if len(label := text_of(node) or attribute(node, "value")) <= _CONTEXT_CHARACTERS:  # else a whole card
            node.replace_with(f" [{label}] ")
    return page


class Entries:
    def __init__(self, vocabulary: CampusVocabulary, today: date) -> None:
        self._vocabulary = vocabulary
        self._today = today

    def of(self, page: Node) -> list[str]:
        entries = list(self._within(page, ""))
        if len(entries) > MAX_ROWS:
            raise SiteError(FailureReason.TOO_LARGE)
        return entries

    def days(self, text: str) -> set[date]:
        """The dates that a meal could have: not a deadline, and not `10/12` seats beside a whole date."""
        words = folded(text)

        def is_aside(written: WrittenDate) -> bool:
            before = words[max(written.start - _CONTEXT_CHARACTERS, 0) : written.start].rstrip(" :")
            return any(found.end() == len(before) for found in self._vocabulary["bookings.aside"].finditer(before))

        found = [each for each in dates_in(words, self._today) if not is_aside(each)]
        return {each.day for each in [each for each in found if each.has_year] or found if each.day}

    def _says(self, key: str, text: str) -> bool:
        return self._vocabulary[f"bookings.{key}"].search(folded(text)) is not None

    def _meals(self, text: str) -> list[str]:
        """The word for each meal that it names."""
        found = (self._vocabulary[f"bookings.meal.{name}"].search(folded(text)) for name in MEALS)
        return [match[0] for match in found if match]

    def _has_status(self, text: str) -> bool:
        return any(self._says(f"status.{name}", text) for name in STATUSES) or "[" in text

    def _within(self, node: Node, heading: str) -> Iterator[str]:
        """`heading` is the meal that a title above names, if one does."""
        if node.tag == "table" and (rows := self._table(node)) is not None:
            yield from (self._headed(row, heading) for row in rows)
            return
        children = [(child, text) for child in node.iter(include_text=True) if (text := text_of(child))]
        dated = [at for at, (_, text) in enumerate(children) if self.days(text)]
        for at, (child, text) in enumerate(children):
            if at not in dated:
                heading = text if child.tag in _TITLES and len(text) < 60 and self._meals(text) else heading
            elif child.is_element_node and self._is_whole(child, text):
                yield from self._within(child, heading)
            elif len(dated) == 1 and node.tag != "body" and not self._has_status(text):
                yield self._headed(text_of(node), heading)
            else:  # a date as a title, over what follows it
                end = next((each for each in dated if each > at), len(children))
                below = [] if self._has_status(text) and self._meals(text) else children[at + 1 : end]
                yield self._headed(" ".join([text, *(each for _, each in below)]), heading)

    def _is_whole(self, node: Node, text: str) -> bool:
        """It needs nothing that stands beside it."""
        if node.tag == "table" or node.css_first("table"):
            return True
        return len(self.days(text)) > 1 or bool(self._has_status(text) and self._meals(text))

    def _headed(self, text: str, heading: str) -> str:
        meals = self._meals(heading)
        return f"{meals[0]} | {text}" if len(meals) == 1 and not self._meals(text) else text

    def _table(self, table: Node) -> list[str] | None:
        """None for one that only lays the page out."""
        rows = [[text_of(cell) for cell in row[: 1 if is_band(row) else None]] for row in rows_of(table)]
        if len(table.css("table")) > 1 or not any(len(row) > 1 for row in rows):
            return None
        head = next(row for row in rows if len(row) > 1)
        if len(set().union(*map(self.days, head))) > 1 and not any(map(self._has_status, head)):  # a column a day
            rows = [list(column) for column in zip(*(row for row in rows if len(row) == len(head)), strict=True)]
            head = rows[0]
        if any(self.days(cell) for cell in head):
            head = []
        entries, band = [], ""
        for row in rows:
            if len(row) == 1:
                band = row[0] if self.days(row[0]) else ""
            elif row is not head:
                entries += self._row(row, head if len(head) == len(row) else [""] * len(row), band)
        return [entry for entry in entries if self.days(entry)]

    def _row(self, row: list[str], head: list[str], band: str) -> list[str]:
        cells = list(zip(head, row, strict=True))
        if sum(bool(self.days(cell)) for cell in row) > 1:  # the meal's date, and the day when it was booked
            cells = [
                (title, cell) for title, cell in cells if not (self.days(cell) and self._says("other_date", title))
            ]
        by_meal = [(title, cell) for title, cell in cells if self._meals(title) and not self.days(cell)]
        if by_meal and not any(map(self._meals, row)):  # a column a meal
            when = " ".join([band, *(cell for _, cell in cells if self.days(cell))]).strip()
            return [f"{when} | {title} | {cell}" for title, cell in by_meal if any(map(str.isalpha, cell))]
        texts = [self._answered(title, cell) for title, cell in cells]
        return [" | ".join(filter(None, [band if not any(map(self.days, row)) else "", *texts]))]

    def _answered(self, title: str, cell: str) -> str:
        """A yes or a no means nothing without its question."""
        if folded(cell) in ("sim", "yes"):
            return title
        return f"{cell} {title}" if folded(cell) in ("nao", "no") else cell
