"""What a process remembers of a partition between searches. The head, read each time, says whether it still holds."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from dinah.core.store import Record
from dinah.memory.archive import pages
from dinah.memory.archive.pages import Analyser, Page
from dinah.memory.archive.records import PAGE, IndexedLine, PartitionHead, Records, number_of, numbered
from dinah.memory.archive.words import Words

_MOST_PAGES = 3000  # about 120 MB
_PARTITIONS_KEPT = 8  # at their full reach, which on Lambda leaves room for a large picture


@dataclass(frozen=True)
class View:
    head: PartitionHead = field(default_factory=PartitionHead)
    start: int = 0
    """Lines before this number are out of view, and are found through the postings."""
    sealed: Sequence[Page] = ()
    tail: Sequence[IndexedLine] = ()
    """The lines that no stored page holds yet."""
    open: Sequence[Page] = ()
    """Pages made of those."""
    analyse: Analyser | None = None
    """Remembers the tail's terms, since its pages are made again after every turn."""


class Views:
    def __init__(self, words: Words, reach: int) -> None:
        self._words = words
        self._reach = reach
        self._most_pages = min(_MOST_PAGES, _PARTITIONS_KEPT * reach // pages.LINES)
        self._kept: OrderedDict[str, View] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, records: Records, head: PartitionHead) -> View:
        with self._lock:
            old = self._kept.get(records.store_partition, View())
        if old.head == head:
            return old
        changed = head.pages_changed_since(old.head.edition)
        if changed is None or old.head.life != head.life or old.head.next > head.next:
            old = View()
        elif changed:
            old = _without_the_removed(old, records, changed)
        view = self._caught_up(old, records, head)
        with self._lock:
            self._kept.pop(records.store_partition, None)
            self._kept[records.store_partition] = view
            held = sum(map(_size, self._kept.values()))
            while held > self._most_pages and len(self._kept) > 1:
                held -= _size(self._kept.popitem(last=False)[1])
        return view

    def refresh(self, records: Records) -> None:
        """So that removed lines leave this process's memory now. A view that can't be mended is let go."""
        with self._lock:
            old = self._kept.get(records.store_partition)
        if old and (head := records.head()).pages_changed_since(old.head.edition) is not None:
            self.of(records, head)
        else:
            self.forget(records)

    def forget(self, records: Records) -> None:
        with self._lock:
            self._kept.pop(records.store_partition, None)

    def _caught_up(self, old: View, records: Records, head: PartitionHead) -> View:
        start = max(0, head.sealed - self._reach)
        unread = _pages(records, max(start, old.head.sealed) // pages.LINES, head.sealed // pages.LINES)
        sealed = [page for page in old.sealed if start <= page.start < head.sealed]
        sealed += [Page.of(number_of(record) * pages.LINES, record.data) for record in unread if record.data]
        tail = [each for each in old.tail if each.number >= head.sealed]
        tail += records.indexed(max(head.sealed, old.head.next), head.next)
        analyse = old.analyse if old.analyse and old.head.sealed == head.sealed else cache(self._words.of_line)
        return View(head, start, sealed, tail, pages_of(tail, analyse), analyse)


def _without_the_removed(view: View, records: Records, changed: set[int]) -> View:
    """A long partition's pages take seconds to read, so only those that changed are read again."""
    stale = {page for page in changed if view.start <= page * pages.LINES < view.head.sealed}
    fresh = records.get(numbered(PAGE, page) for page in stale).values()
    sealed = [page for page in view.sealed if page.start // pages.LINES not in stale]
    sealed += [Page.of(number_of(record) * pages.LINES, record.data) for record in fresh if record.data]
    view = replace(view, sealed=sorted(sealed, key=lambda page: page.start))
    if max(changed) * pages.LINES < view.head.sealed:
        return view
    return replace(view, tail=records.indexed(view.head.sealed, view.head.next), analyse=None)


def _pages(records: Records, start: int, stop: int) -> list[Record]:
    """Most of a cold search's reading, so it is done at half price, and only what is missing is asked for again.

    A page that is a second out of date can point to a line that has gone. The lines themselves are read afresh.
    """
    found = records.between(PAGE, start, stop, may_lag=True)
    missing = set(range(start, stop)) - set(map(number_of, found))
    return sorted([*found, *records.get(numbered(PAGE, page) for page in missing).values()], key=number_of)


def pages_of(lines: Sequence[IndexedLine], analyse: Analyser) -> list[Page]:
    groups: dict[int, list[IndexedLine]] = {}
    for each in lines:
        groups.setdefault(each.number - each.number % pages.LINES, []).append(each)
    return [Page.of(start, pages.page_data(start, group, analyse)) for start, group in groups.items()]


def _size(view: View) -> int:
    return len(view.sealed) + 3  # the tail holds whole lines
