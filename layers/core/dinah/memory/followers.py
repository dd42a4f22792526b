"""Reads, in order, only those parts of a history in which erased words may have been repeated or quoted."""

import heapq
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache, partial

from dinah.core.clock import Deadline
from dinah.memory.giving_way import give_way
from dinah.memory.history import Exchange
from dinah.memory.indexed_history import ANY_PROMPT, WIDE_WINDOW, IndexedHistory, key_tag, searched_in
from dinah.memory.listings import Contents, hashed
from dinah.memory.lookup import BLOCK
from dinah.memory.matching import fragments_of
from dinah.memory.quotes import quotes_in
from dinah.memory.rare_words import keys_in

_KEPT_BLOCKS = 32


class Followers:
    def __init__(self, history: IndexedHistory, start: int, known: Mapping[int, Exchange], deadline: Deadline) -> None:
        """The `known` ones are given as they were, even if they have gone. Raises OutOfTime."""
        self._history = history
        self._start = start
        self._unindexed = history.lookup.prepare(start, deadline)
        self._keys: set[str] = set()
        self._words: set[frozenset[str]] = set()
        self._own_words = lru_cache(_KEPT_BLOCKS)(partial(_own_words, history))
        self.start_over(known)

    def start_over(self, known: Mapping[int, Exchange]) -> None:
        """It keeps the words that it follows, but not their blocks: what was said since is among the newest."""
        self._known = dict(known)
        self._wanted = {number // BLOCK for number in known if number < self._unindexed}
        self._unread = sorted(self._wanted)
        self._unsaid_before: dict[str, int] = {}

    def follow(
        self, start: int, keys: Collection[str], names: Collection[str], shown: Iterable[str], quoting: Iterable[str]
    ) -> None:
        """Wants the exchanges that have one of these keys or names and a `shown` tag, or have a `quoting` tag."""
        new, words = set(keys) - self._keys, {_fragments(each) for each in (*keys, *names)}
        self._keys |= new
        self._words |= words
        if start >= self._unindexed:
            return
        sure, new_words = hashed([*quoting, *map(key_tag, new)]), {_fragments(each) for each in new}
        in_prompt, unknown = hashed([*shown, WIDE_WINDOW] if words else []), hashed([ANY_PROMPT] if new else [])

        def test(contents: Contents) -> bool:
            return (
                contents.has_tag(sure)
                or (contents.has_tag(in_prompt) and contents.has_any(words))
                or (contents.has_tag(unknown) and contents.has_any(new_words))
            )

        for block in set(self._history.lookup.blocks(test, start)) - self._wanted:
            self._wanted.add(block)
            heapq.heappush(self._unread, block)

    def __iter__(self) -> Iterator[Exchange]:
        """What is followed meanwhile is taken in."""
        while self._unread:
            first = heapq.heappop(self._unread) * BLOCK
            stored = self._history.between(max(first, self._start), first + BLOCK)
            yield from self._of_interest(stored, range(first, first + BLOCK))
        newest = [number for number in self._known if number >= self._unindexed]
        yield from self._of_interest(self._history.everything(self._unindexed), newest)

    def was_said(self, key: str, since: int, before: int) -> bool:
        """Whether somebody used that word themselves, in one of the blocks that were passed over."""
        start, self._unsaid_before[key] = self._unsaid_before.get(key, since), before
        if start // BLOCK >= before // BLOCK:
            return False
        fragments = [_fragments(key)]
        for block in self._history.lookup.blocks(lambda contents: contents.has_any(fragments), start):
            if block * BLOCK >= before:
                break
            passed = [] if block in self._wanted else self._own_words(block)
            texts = (text for number, text, contents in passed if number >= since and contents.has_any(fragments))
            if any(key in keys_in(text) for text in texts):
                return True
        return False

    def _of_interest(self, stored: Iterable[Exchange], numbers: Iterable[int]) -> Iterator[Exchange]:
        known = {number: self._known[number] for number in numbers if number in self._known}
        for number, exchange in sorted(({each.number: each for each in stored} | known).items()):
            give_way()
            if number in known or quotes_in(exchange) or Contents.of(searched_in(exchange)).has_any(self._words):
                yield exchange


def _own_words(history: IndexedHistory, block: int) -> list[tuple[int, str, Contents]]:
    """A word has several keys, and an erasure two passes, so one block is asked for again and again."""
    stored = history.between(block * BLOCK, (block + 1) * BLOCK)
    return [(each.number, each.own_words, Contents.of(each.own_words)) for each in stored]


def _fragments(key: str) -> frozenset[str]:
    """A key's last part is its word, or how that begins."""
    return frozenset(fragments_of(key.rpartition(" ")[2]))
