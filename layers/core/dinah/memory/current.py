"""The current conversation of an audience: the recent exchanges that a prompt shows."""

from collections.abc import Sequence

from dinah.core.incoming import Incoming
from dinah.core.store import Record, Store
from dinah.memory.audience import Audience
from dinah.memory.history import Exchange, History
from dinah.memory.sweeps import hidden_until


def conversation_start(index_cursor: Record) -> int:
    return int(index_cursor.data.get("start", 0))


def start_conversation(store: Store, audience: Audience, first_exchange: int) -> None:
    audience.index_cursor.update(store, lambda data: data | {"start": first_exchange, "new": data.get("new", 0) + 1})


def times_started_anew(index_cursor: Record) -> int:
    return int(index_cursor.data.get("new", 0))


def current_conversation(window: Sequence[Exchange], start: int = 0) -> list[Exchange]:
    """An exchange that has been answered anew is left out, even before it is erased."""
    replaced = {each.replaces for each in window}
    return [each for each in window if each.number >= start and not (each.is_damaged or each.number in replaced)]


def conversation_of(store: Store, audience: Audience) -> list[Exchange]:
    index_cursor = audience.index_cursor.read(store)
    window = stored_after(hidden_until(index_cursor), History(store, audience.persona, audience.scope).window())
    return current_conversation(window, conversation_start(index_cursor))


def stored_after(moment: float, window: Sequence[Exchange]) -> list[Exchange]:
    """What a sweep that began then leaves in sight. With 0 it is all."""
    return [each for each in window if not moment or each.stored_at > moment]


def may_start_anew(call: Incoming, exchanges: Sequence[Exchange]) -> bool:
    """In a server nobody but a moderator may cut other people's talk short. A group DM has no moderators."""
    authors = {each.author for each in exchanges}
    return call.moderates or (authors == {call.user} if call.server else call.user in authors)
