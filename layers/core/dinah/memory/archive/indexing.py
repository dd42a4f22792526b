"""Puts lines in a partition, and keeps what is derived from them up to date."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from dinah.core.batches import batches
from dinah.core.clock import Deadline
from dinah.core.errors import Conflict, StoreError, loggable
from dinah.core.store import MAX_CHANGES, Change, Check
from dinah.llm.retrieval import Embedding, RetrievalModels
from dinah.memory.archive import pages, postings
from dinah.memory.archive.examples import english_examples
from dinah.memory.archive.line_lookup import lookup_of
from dinah.memory.archive.lines import Line
from dinah.memory.archive.quantized_vectors import model_mark, quantize
from dinah.memory.archive.records import WORDS, IndexedLine, PartitionHead, PermanentConflict, Records, id_key
from dinah.memory.archive.remove import Remover
from dinah.memory.archive.vector_index import GuardedVectorIndex
from dinah.memory.archive.words import Words
from dinah.memory.lookup import CATCH_UP_SECONDS

log = logging.getLogger(__name__)

NEWEST = 4096  # lines that are searched through their pages on every store; older ones need the postings
_LINES_AT_ONCE = 128
_LINES_A_WRITE = 32
_REINDEX_SECONDS = 120.0  # for one page


class Indexer:
    def __init__(
        self, words: Words, models: RetrievalModels, remover: Remover, index: GuardedVectorIndex | None, index_name: str
    ) -> None:
        self._words = words
        self._models = models
        self._remover = remover
        self._index = index
        self._index_name = index_name

    def add(
        self, partitions: Sequence[Records], lines: Sequence[Line], deadline: Deadline, guards: Sequence[Check]
    ) -> int:
        heads = [self._open(records) for records in partitions]
        added = 0
        for batch in batches(lines, _LINES_AT_ONCE):
            missing = [_missing(records, batch) for records in partitions]
            wanted = {line.id: line for some in missing for line in some}
            found = self._embed([line.text for line in wanted.values()], deadline)
            embeddings = dict(zip(wanted, found, strict=True)) if found else {}
            new: set[str] = set()
            for records, head, some in zip(partitions, heads, missing, strict=True):
                new |= self._file(records, head.life, some, embeddings, guards, deadline)
            added += len(new)
        for records, head in zip(partitions, heads, strict=True):
            try:
                self._keep_up(records, head.sealed, deadline)
            except StoreError as error:  # the lines are safe, and the next add tries again
                log.warning("archive maintenance put off", extra=loggable(error))
        return added

    def reindex(self, records: Records, progress: Callable[[int], None]) -> int:
        head = self._open(records)
        if not head.next:
            return 0
        if self._index:
            records.retrying(lambda now: records.store.write(records.put_head(now.with_gap(0, now.next))))
            self._index.drop(records.partition)
        done = 0
        for start in range(0, head.next, pages.LINES):
            deadline = Deadline.after(_REINDEX_SECONDS, records.clock)
            count = records.retrying(partial(self._redo, records, start, start + pages.LINES, deadline, True))
            done += count
            progress(count)
        records.retrying(partial(self._clear_postings, records))
        self._seal(records)
        records.retrying(partial(self._post, records))
        return done

    def _embed(self, texts: Sequence[str], deadline: Deadline) -> list[Embedding] | None:
        if texts:
            self._models.prepare_for(texts, english_examples, deadline)
        return self._models.embed(texts, deadline)

    def _open(self, records: Records) -> PartitionHead:
        head = records.head()
        if head.is_dropping:
            self._remover.finish(records)
        return head

    def _file(
        self,
        records: Records,
        life: str,
        lines: Sequence[Line],
        embeddings: Mapping[str, Embedding],
        guards: Sequence[Check],
        deadline: Deadline,
    ) -> set[str]:
        numbers: dict[str, int] = {}
        heads: list[PartitionHead] = []
        for some in batches(lines, min(_LINES_A_WRITE, (MAX_CHANGES - 1 - len(guards)) // 2)):
            head, indexed = records.retrying(partial(self._append, records, life, list(some), embeddings, guards))
            numbers |= {each.line.id: each.number for each in indexed}
            heads.append(head)
        if self._index and embeddings and numbers:
            vectors = {number: embeddings[name] for name, number in numbers.items()}
            if self._index.put(records, heads[0], vectors, deadline):
                records.retrying(partial(_close_gaps, records, life, list(vectors)))
        if heads and heads[-1].next - heads[-1].sealed >= pages.LINES:
            self._seal(records)
        return set(numbers)

    def _append(
        self,
        records: Records,
        life: str,
        lines: list[Line],
        embeddings: Mapping[str, Embedding],
        guards: Sequence[Check],
        head: PartitionHead,
    ) -> tuple[PartitionHead, list[IndexedLine]]:
        if head.life != life:
            raise PermanentConflict("The partition was dropped while lines were being added.")
        if not lines:
            return head, []
        indexed = [
            IndexedLine(number, line, quantize(embeddings[line.id]) if embeddings else None)
            for number, line in enumerate(lines, head.next)
        ]
        after = self._now_by(head, embeddings[lines[0].id]) if embeddings else head
        after = replace(after, next=head.next + len(lines), count=head.count + len(lines))
        if not head.version:  # a cache may still hold a partition of this name that was dropped long ago
            after = after.revised()
        if self._index or not embeddings:
            after = after.with_gap(head.next, after.next)
        ids = [records.put(id_key(line), {}) for line in lines]
        try:
            records.store.write(records.put_head(after), *map(records.put_line, indexed), *ids, *guards)
        except Conflict:
            stored = records.store.get_many([(guard.partition, guard.key) for guard in guards])
            if {Check.of(record) for record in stored} != {guard for guard in guards if guard.version}:
                raise PermanentConflict("A record changed after it was read.") from None
            lines[:] = _missing(records, lines)  # for the next attempt
            raise
        return after, indexed

    def _now_by(self, head: PartitionHead, embedding: Embedding) -> PartitionHead:
        """After a change of model or index the newest lines are embedded again. The rest wait for a reindex."""
        model = f"{model_mark(embedding)} {self._index_name}{' multilingual' * self._models.has_fetched_languages}"
        if model == head.model:
            return head
        return replace(head, model=model).with_gap(max(0, head.next - NEWEST), head.next)

    def _keep_up(self, records: Records, was_sealed: int, deadline: Deadline) -> None:
        head = records.head()
        if head.next - head.sealed >= pages.LINES:
            self._seal(records)
            head = records.head()
        self._post(records, head)
        if new_pages := (head.sealed - was_sealed) // pages.LINES:
            lookup_of(records).catch_up(deadline.within(CATCH_UP_SECONDS * new_pages))
        index_is_up = not self._index or self._index.takes_writes(records.partition)
        if head.gaps and index_is_up and self._models.can_embed(deadline):
            start, stop = head.gaps[-1]
            self._redo(records, max(start, (stop - 1) // pages.LINES * pages.LINES), stop, deadline, False, head)
        if head.is_unswept and index_is_up:
            self._remover.finish(records)

    def _seal(self, records: Records) -> None:
        def seal_one(head: PartitionHead) -> bool:
            stop = head.sealed + pages.LINES
            if stop > head.next:
                return False
            lines = records.indexed(head.sealed, stop)
            changes = pages.writing_page(records, head.sealed // pages.LINES, lines, self._words)
            records.store.write(records.put_head(replace(head, sealed=stop)), *changes)
            return head.next - stop >= pages.LINES

        while records.retrying(seal_one):
            pass

    def _post(self, records: Records, head: PartitionHead) -> None:
        if head.sealed - head.posted >= NEWEST:
            postings.post(records, head, head.sealed - pages.LINES)

    def _clear_postings(self, records: Records, head: PartitionHead) -> None:
        cleared = replace(head.revised(), posted=0)
        records.store.write(records.put_head(cleared))
        for some in batches([record.key for record in records.every(WORDS)], MAX_CHANGES - 1):
            records.write_in_edition(cleared, [records.delete(key) for key in some], lambda now: replace(now, posted=0))

    def _redo(
        self, records: Records, start: int, stop: int, deadline: Deadline, words_too: bool, head: PartitionHead
    ) -> int:
        """Embeds the lines of that range again, and rewrites the one page that they are in."""
        page = start // pages.LINES
        stop = min(stop, head.next)
        lines = {each.number: each for each in records.indexed(page * pages.LINES, (page + 1) * pages.LINES)}
        numbers = [number for number in lines if start <= number < stop]
        found = self._embed([lines[number].line.text for number in numbers], deadline)
        if found is None and not words_too:
            return 0
        embeddings = dict(zip(numbers, found, strict=True)) if found else {}
        is_whole = found is not None and (not self._index or self._index.put(records, head, embeddings, deadline))
        changes: list[Change] = []
        for number, embedding in embeddings.items():
            if (quantized := quantize(embedding)) != lines[number].quantized:
                lines[number] = replace(lines[number], quantized=quantized)
                changes.append(records.put_line(lines[number]))
        now = records.head()
        if now.edition != head.edition or (head.sealed <= start < now.sealed):
            raise Conflict("The partition changed after it was read.")
        if start < now.sealed and (changes or words_too):
            changes += pages.writing_page(records, page, list(lines.values()), self._words, words_too=words_too)
        after = self._now_by(now, found[0]) if found else now
        after = after.without_gap(start, stop) if is_whole else after.with_gap(start, stop)
        records.store.write(records.put_head(after.revised() if changes else after), *changes)
        return len(numbers)


def _missing(records: Records, lines: Sequence[Line]) -> list[Line]:
    by_key: dict[str, Line] = {}
    for line in lines:
        by_key.setdefault(id_key(line), line)
    there = records.get(by_key)
    return [line for key, line in by_key.items() if key not in there]


def _close_gaps(records: Records, life: str, numbers: Sequence[int], head: PartitionHead) -> None:
    if head.life == life:
        for number in numbers:
            head = head.without_gap(number, number + 1)
        records.store.write(records.put_head(head))
