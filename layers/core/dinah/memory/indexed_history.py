"""A history with its lookup index: finding exchanges in it, and changing or deleting them."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import groupby

import regex

from dinah.core.clock import Clock, Deadline
from dinah.core.conflicts import again_on_conflict
from dinah.core.errors import OutOfTime
from dinah.core.store import Change, Check, Store
from dinah.memory import keys
from dinah.memory.audience import Audience
from dinah.memory.giving_way import give_way
from dinah.memory.history import FLEETING, WINDOW, Exchange, History
from dinah.memory.listings import NEVER, Entry
from dinah.memory.lookup import BLOCK, LEAST_WORK, Lookup
from dinah.memory.matching import LETTER
from dinah.memory.quotes import SHORTEST_KNOWN, as_compared, quotes_in, said_in
from dinah.memory.rare_words import keys_in

ANY_PROMPT = "any prompt"
"""The tag of an exchange whose prompt may have had anything."""
WIDE_WINDOW = "wide window"

_OPENING = 2 * SHORTEST_KNOWN
_WIDEST_WINDOW = 32  # blocks
_NEAR_ENOUGH = 100  # exchanges
_ATTEMPTS = 40


class IndexedHistory(History):
    def __init__(self, store: Store, clock: Clock, audience: Audience) -> None:
        super().__init__(store, audience.persona, audience.scope)
        self._audience = audience
        place = keys.HISTORY_LOOKUP.document(
            persona=audience.persona, scope=audience.scope.key, by=audience.index_cursor.author, key="*"
        )
        self.lookup: Lookup[Exchange] = Lookup(store, clock, place, self)

    def between(self, start: int, stop: int) -> list[Exchange]:
        return [each for each in self.since(start, stop - start) if each.number < stop]

    def entry(self, item: Exchange) -> Entry:
        if item.fleeting or item.is_damaged:
            return Entry(item.number, unlisted_until=item.expires_at or NEVER)
        return Entry(item.number, searched_in(item), _tags_of(item))

    def settled(self) -> tuple[int, Sequence[Check]]:
        return settled_below(self._audience.index_cursor.read(self._store).data.get("filed", 0)), ()

    def number_at(self, moment: int) -> int:
        """No exchange before this one was stored at that time or later."""
        low, step = 0, _NEAR_ENOUGH
        high = next((each.number for each in self.before(None, 1)), 0) if moment > 0 else 0
        while high - low > _NEAR_ENOUGH:
            middle = max(high - step, (low + high) // 2)
            earlier = self.before(middle, 1)
            if all(not each.is_damaged and each.stored_at < moment - FLEETING.total_seconds() for each in earlier):
                low = middle
            else:
                high, step = middle, step * 8
        return low

    def rewrite(self, before: Exchange, after: Exchange, now: datetime) -> None:
        """Only what differs is written, so that nothing which another erasure took comes back."""
        if (before.reply and not after.reply) or (before.followed and not after.followed):
            self._empty_outboxes([before], now, is_awaited=not before.unprompted)

        def attempt() -> None:
            if change := self._rewriting(before, after):
                self._write(before.number // BLOCK, {before.number: change[1]}, [change[0]])

        again_on_conflict(attempt, _ATTEMPTS)

    def delete(self, exchanges: Sequence[Exchange], now: datetime) -> None:
        self._empty_outboxes(exchanges, now)
        for block, group in groupby(exchanges, lambda each: each.number // BLOCK):
            gone: dict[int, Exchange | None] = dict.fromkeys(each.number for each in group)
            again_on_conflict(partial(self._write, block, gone, [*map(self._deleting, gone)]), _ATTEMPTS)

    def delete_everything(self, deadline: Deadline) -> None:
        """Raises OutOfTime."""
        self.drop_passing_replies()
        deleted = 0
        while exchanges := self.since(0, BLOCK):
            self._empty_outboxes(exchanges, deadline.clock.now())
            give_way()
            self._store.write(*(self._deleting(each.number) for each in exchanges))
            if (deleted := deleted + len(exchanges)) >= LEAST_WORK and not deadline.remaining:
                raise OutOfTime("More exchanges are left.")
        self.lookup.clear()

    def _write(self, block: int, changed: dict[int, Exchange | None], changes: Sequence[Change]) -> None:
        def left() -> list[Exchange]:
            stored = self.between(block * BLOCK, (block + 1) * BLOCK)
            return [*filter(None, (changed.get(each.number, each) for each in stored))]

        self._store.write(*changes, *self.lookup.changes(block, left))


def settled_below(filed: int) -> int:
    """The newest are left out, since the ids of a reply's messages are noted only when all of them have gone."""
    return max(0, filed // BLOCK - 1) * BLOCK


def searched_in(exchange: Exchange) -> str:
    """Every text of it in which forgetting looks for words."""
    said = dict.fromkeys([exchange.text, said_in(exchange), exchange.own_words, *quotes_in(exchange).values()])
    return "\n\n\n".join([*said, "\n".join(exchange.reply)])


def author_tag(user: str) -> str:
    return f"author {user}"


def message_tag(message_id: str) -> str:
    """Of an exchange that has, quotes or repeats that message."""
    return f"message {message_id}"


def window_tag(number: int) -> str:
    """Of an exchange whose window may have had that one."""
    return f"window {number // BLOCK}"


def recalled_tag(mark: str) -> str:
    return f"recalled {mark}"


def key_tag(key: str) -> str:
    """Of an exchange that may have that word from a summary, a topic or a fact."""
    return f"key {key}"


def quoting_tags(text: str) -> Iterator[str]:
    """An exchange that quotes this text, a part of it, or more than it, has one of these."""
    compared = as_compared(text)
    starts = _word_starts(compared)
    yield from (f"opens {compared[at : at + size]}" for at in starts for size in (SHORTEST_KNOWN, _OPENING))
    if stretches := _stretches(compared):  # any would do, and a long word is likely to be rare
        yield f"holds {max(stretches, key=lambda each: len(each.split()[0]))}"


def _tags_of(exchange: Exchange) -> Iterator[str]:
    yield author_tag(exchange.author)
    yield from map(message_tag, exchange.message_ids)
    yield from map(recalled_tag, exchange.recalled)
    yield from map(key_tag, [*exchange.from_notes, *(keys_in(said_in(exchange)) if exchange.unprompted else ())])
    start = exchange.number - WINDOW if exchange.window_from is None else exchange.window_from
    shown = range(start - start % BLOCK, exchange.number, BLOCK)
    yield from map(window_tag, shown) if len(shown) <= _WIDEST_WINDOW else [WIDE_WINDOW]
    if exchange.window_from is None:
        yield ANY_PROMPT
    for quoted in map(as_compared, quotes_in(exchange).values()):
        yield f"opens {quoted[: _OPENING if len(quoted) >= _OPENING else SHORTEST_KNOWN]}"
        yield from (f"holds {each}" for each in _stretches(quoted))


def _stretches(text: str) -> list[str]:
    return [text[at : at + SHORTEST_KNOWN] for at in _word_starts(text) if at + SHORTEST_KNOWN <= len(text)]


def _word_starts(text: str) -> Iterable[int]:
    return [found.start() for found in regex.finditer(rf"(?V1)(?<!{LETTER})\S", text)] or [0]
