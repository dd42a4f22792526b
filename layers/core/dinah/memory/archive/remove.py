"""Removes lines, with all that was derived from them. What a crash leaves undone, the next write does."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from datetime import datetime
from functools import partial

from dinah.core.batches import batches
from dinah.core.clock import Deadline
from dinah.core.errors import OutOfTime
from dinah.core.store import MAX_CHANGES, Change
from dinah.memory.archive import pages, postings
from dinah.memory.archive.line_lookup import lookup_of
from dinah.memory.archive.lines import Line
from dinah.memory.archive.records import (
    GONE,
    HEAD,
    LINE,
    PAGE,
    IndexedLine,
    PartitionHead,
    Records,
    id_key,
    numbered,
    token,
)
from dinah.memory.archive.vector_index import GuardedVectorIndex
from dinah.memory.archive.words import Words
from dinah.memory.giving_way import give_way
from dinah.memory.lookup import LEAST_WORK, MOST_CHANGES

_LINES_A_WRITE = (MAX_CHANGES - MOST_CHANGES - 4) // 2  # beside the head, the note, the page and the calendar
_TOMBSTONE_SECONDS = 86_400  # longer than any write is in flight


class Remover:
    def __init__(self, words: Words, index: GuardedVectorIndex | None) -> None:
        self._words = words
        self._index = index

    def expire(self, records: Records, before: datetime) -> int:
        head = records.head()
        old_pages = pages.pages_between(records, [(float("-inf"), before.timestamp())]) if head.sealed else []
        starts = [*(page * pages.LINES for page in old_pages), head.sealed]
        suspects = (each for start in starts for each in records.indexed(start, min(start + pages.LINES, head.next)))
        return self.remove(records, suspects, lambda line: line.at < before)

    def drop(self, records: Records, deadline: Deadline | None) -> None:
        def close(head: PartitionHead) -> None:
            closed = PartitionHead(version=head.version, life=token(), edition=token(), is_dropping=True)
            records.store.write(records.put_head(closed))

        records.retrying(close)
        records.retrying(partial(self._finish, records, deadline=deadline))

    def finish(self, records: Records) -> None:
        """Raises StoreError, also when the index can't be reached."""
        records.retrying(partial(self._finish, records))

    def _finish(self, records: Records, head: PartitionHead, deadline: Deadline | None = None) -> None:
        if head.is_dropping:
            self._empty(records, head, deadline)
        elif head.is_unswept:
            self._sweep(records, head)

    def remove(self, records: Records, suspects: Iterable[IndexedLine], should_remove: Callable[[Line], bool]) -> int:
        by_page = defaultdict(list)
        for each in suspects:
            if should_remove(each.line):
                by_page[each.number // pages.LINES].append((each.number, each.line.id))
        removed = sum(
            records.retrying(partial(self._take_out, records, page, some))
            for page, found in by_page.items()
            for some in batches(found, _LINES_A_WRITE)
        )
        self.finish(records)
        return removed

    def _take_out(
        self, records: Records, page: int, should_remove: Collection[tuple[int, str]], head: PartitionHead
    ) -> int:
        give_way()
        start = page * pages.LINES
        lines = [] if head.is_dropping else records.indexed(start, start + pages.LINES)
        gone = [each for each in lines if (each.number, each.line.id) in should_remove]
        if not gone:
            return 0
        numbers = [each.number for each in gone]
        terms = _terms_of(records, page, numbers) if start < head.sealed else []
        left = [each for each in lines if each.number not in numbers]
        changes: list[Change] = [
            records.put_head(head.after_removal(page, len(gone))),
            records.put(numbered(GONE, numbers[0]), {"numbers": numbers, "terms": terms}),
            *(records.delete(key) for each in gone for key in (numbered(LINE, each.number), id_key(each.line))),
        ]
        if start < head.sealed:
            changes += pages.writing_page(records, page, left, self._words)
            changes += lookup_of(records).changes(page, lambda: left)
        records.store.write(*changes)
        return len(gone)

    def _sweep(self, records: Records, head: PartitionHead) -> None:
        notes = list(records.every(GONE))
        gone = {number for note in notes for number in note.data["numbers"]}
        is_known = all(note.data.get("terms") is not None for note in notes)
        terms = {term for note in notes for term in note.data["terms"]} if is_known else None
        postings.unpost(records, head, gone, terms)
        if self._index:
            self._index.remove(records.partition, gone)
        for some in batches(notes, MAX_CHANGES - 1):
            records.write_in_edition(head, [records.delete(note.key) for note in some])
        records.write_in_edition(head, [], lambda now: replace(now, is_unswept=False))

    def _empty(self, records: Records, head: PartitionHead, deadline: Deadline | None) -> None:
        deleted = 0
        while keys := [
            record.key
            for record in records.store.query(records.store_partition, limit=MAX_CHANGES - 1)
            if record.key != HEAD
        ]:
            records.store.write(records.check(head), *map(records.delete, keys))
            give_way()
            if (deleted := deleted + len(keys)) >= LEAST_WORK and deadline and not deadline.remaining:
                raise OutOfTime("More of the partition is left.")
        if self._index:
            self._index.drop(records.partition)
        # An empty head stays for a while. Without it versions would start again, and an old write could match.
        expiry = int(records.clock.now().timestamp()) + _TOMBSTONE_SECONDS
        records.store.write(records.put_head(replace(head, is_dropping=False), expiry))


def _terms_of(records: Records, page: int, numbers: Collection[int]) -> list[str] | None:
    """Those under which these lines were posted, which their page knows. None if it is damaged."""
    stored = [each for each in records.get([numbered(PAGE, page)]).values() if each.data]
    if not stored:
        return None
    holding = pages.Page.of(page * pages.LINES, stored[0].data).postings()
    return [term for term, lines in holding.items() if any(map(numbers.__contains__, lines))]
