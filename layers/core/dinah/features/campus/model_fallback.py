"""Asks the small model about entries that the rules could not read, and believes only what the entry bears out."""

import logging
import re
from collections.abc import Sequence

from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, Refused, SettingsError, loggable
from dinah.core.feature import FeatureContext
from dinah.core.incoming import Asker
from dinah.core.letters import folded
from dinah.features.campus.bookings import BookingReader, Meal, ends_in_denial
from dinah.features.campus.entries import STATUSES
from dinah.features.campus.markup import shown
from dinah.llm.prompt import Pair, Prompt

log = logging.getLogger(__name__)

MAX_ENTRIES = 30
_LINE = re.compile(r"^\W*(\d{1,3})\s*;([^;\n]+);([^;\n]*);([^;\n]+);\s*(\w+)", re.MULTILINE)


def guess(
    context: FeatureContext, asker: Asker, deadline: Deadline, entries: Sequence[str], reader: BookingReader
) -> list[list[Meal]]:
    """One call for them all. A model that fails, or is over budget, has found nothing."""
    asked = [shown(entry).replace(";", ",") for entry in entries[:MAX_ENTRIES]]
    words = context.folders.table("tasks", "campus.toml")
    prompt = Prompt(
        system=words["bookings.system"],
        examples=[Pair(words["bookings.example_entries"], words["bookings.example_answer"])],
        text="\n".join(f"{number}. {entry}" for number, entry in enumerate(asked, 1)),
    )
    try:
        answer = context.ask_model(asker, "bookings", [prompt], deadline)
    except (ModelError, Refused, SettingsError) as error:
        log.warning("bookings not read by the model", extra=loggable(error))
        return []
    meals: list[list[Meal]] = [[] for _ in asked]
    for number, *fields in _LINE.findall(answer):
        at = int(number) - 1
        if 0 <= at < len(asked) and (meal := _checked(reader, asked[at], *(each.strip(' "`*') for each in fields))):
            meals[at].append(meal)
    # Two statuses for one meal: at least one is wrong.
    return [found if len({(each.day, each.meal) for each in found}) == len(found) else [] for found in meals]


def _checked(reader: BookingReader, entry: str, when: str, meal: str, words: str, status: str) -> Meal | None:
    days, status, meal = reader.entries.days(when), status.lower(), meal.lower()
    quote = re.search(rf"(?<!\w){re.escape(words.strip('[]'))}(?!\w)", entry, re.IGNORECASE)
    if len(days) != 1 or not days <= reader.entries.days(entry) or status not in STATUSES or quote is None:
        return None
    is_status = any(map(str.isalpha, quote[0])) and not (reader.meals_in(quote[0]) or reader.entries.days(quote[0]))
    known = reader.statuses_in(quote[0])
    contradicts = known and not known.keys() & {status, "denied"}
    if not is_status or contradicts or ends_in_denial(folded(entry[: quote.start()])):
        return None
    named = [name for _, name in reader.meals_in(entry)]
    if len(named) > 1 and meal not in named:
        return None
    kind = meal if meal in named else next(iter(named), None)
    return Meal(day=min(days), meal=kind, status=status, words=quote[0], by_model=True)
