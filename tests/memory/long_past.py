"""Many exchanges, stored without turns."""

from datetime import timedelta

from dinah.core.batches import batches
from dinah.core.clock import Deadline
from dinah.memory.history import WINDOW, Exchange
from dinah.memory.indexed_history import IndexedHistory


def exchange(number, clock, text, author="ana"):
    at = (clock.now() - timedelta(days=400) + timedelta(hours=number)).replace(microsecond=0)
    return Exchange(
        number=number,
        event_id=str(10_000 + number),
        at=at,
        stored_at=int(at.timestamp()),
        author=author,
        name=None,
        text=text,
        own_words=text,
        reply=["Good."],
        window_from=max(0, number - WINDOW),
    )


def store_past(store, clock, audience, exchanges):
    history = IndexedHistory(store, clock, audience)
    for some in batches(exchanges, 100):
        store.write(*(put for each in some for put in history.adding(each)))
    audience.index_cursor.merge(store, filed=some[-1].number + 1)
    history.lookup.catch_up(Deadline.never(clock))
