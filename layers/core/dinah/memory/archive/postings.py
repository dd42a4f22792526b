"""Which old lines hold a word. Each word keeps only its newest lines, so a look-up costs the same in any partition."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import accumulate, pairwise

from dinah.core.batches import batches
from dinah.core.store import Change, Record
from dinah.memory.archive import pages
from dinah.memory.archive.pages import Page, listed
from dinah.memory.archive.records import PAGE, WORDS, PartitionHead, Records, number_of, numbered

CAP = 128
_BUCKETS = 512
_BUCKETS_A_WRITE = 32
_PAGES_AT_ONCE = 64
_MOST_TERMS = 400  # in a bucket; past that, the words longest unused go

Postings = dict[str, list[int]]


def bucket_of(term: str) -> str:
    return numbered(WORDS, zlib.crc32(term.encode()) % _BUCKETS)


def holding(bucket: Record | None, term: str) -> list[int]:
    return _numbers(listed(bucket.data["words"], term)) if bucket else []


def post(records: Records, head: PartitionHead, stop: int) -> None:
    """Adds the pages before line `stop`. After a crash or a conflict it can simply be done again."""
    fresh: dict[str, Postings] = defaultdict(lambda: defaultdict(list))
    for some in batches(range(head.posted // pages.LINES, stop // pages.LINES), _PAGES_AT_ONCE):
        for record in (each for each in records.between(PAGE, some[0], some[-1] + 1) if each.data):
            for term, numbers in Page.of(number_of(record) * pages.LINES, record.data).postings().items():
                kept = fresh[bucket_of(term)][term]
                kept += numbers
                del kept[:-CAP]
    for keys in batches(sorted(fresh), _BUCKETS_A_WRITE):
        stored = records.get(keys)
        changes = [_merging(records, key, stored.get(key), fresh[key]) for key in keys]
        records.write_in_edition(head, changes)
    records.write_in_edition(head, [], lambda now: replace(now, posted=max(stop, now.posted)))


def unpost(records: Records, head: PartitionHead, gone: Collection[int], terms: Collection[str] | None) -> None:
    """`terms` are those of the lines that are gone. Without them every bucket is read."""
    by_bucket = defaultdict(list)
    for term in terms or ():
        by_bucket[bucket_of(term)].append(term)
    changes, newest_gone = [], max(gone, default=-1)
    for record in records.every(WORDS) if terms is None else records.get(by_bucket).values():
        listing = before = record.data.get("words", "")
        for term in _postings(record) if terms is None else by_bucket[record.key]:
            steps = listed(listing, term)
            if not steps or int(steps.partition(",")[0], 16) > newest_gone:  # a common word lists only its newest
                continue
            numbers = _numbers(steps)
            if (kept := [number for number in numbers if number not in gone]) != numbers:
                listing = listing.replace(f" {term}!{steps} ", f" {term}!{_steps(kept)} " if kept else " ")
        if listing != before:
            is_left = listing.strip()
            changes.append(
                records.put(record.key, {"words": listing}, record.version) if is_left else records.delete(record.key)
            )
    for some in batches(changes, _BUCKETS_A_WRITE):
        records.write_in_edition(head, some)


def _merging(records: Records, key: str, stored: Record | None, fresh: Postings) -> Change:
    merged = _postings(stored) if stored else {}
    for term, numbers in fresh.items():
        merged[term] = sorted({*merged.get(term, ()), *numbers})[-CAP:]
    newest = sorted(merged, key=lambda term: merged[term][-1])[-_MOST_TERMS:]
    return _writing(records, key, {term: merged[term] for term in newest}, stored.version if stored else 0)


def _writing(records: Records, key: str, postings: Mapping[str, list[int]], version: int) -> Change:
    listing = "".join(f" {term}!{_steps(numbers)}" for term, numbers in postings.items() if numbers)
    return records.put(key, {"words": f"{listing} "}, version) if listing else records.delete(key)


def _postings(record: Record) -> Postings:
    return {term: _numbers(steps) for term, steps in (each.split("!") for each in record.data.get("words", "").split())}


def _steps(numbers: Iterable[int]) -> str:
    return ",".join(f"{after - before:x}" for before, after in pairwise([0, *numbers]))


def _numbers(steps: str) -> list[int]:
    return list(accumulate(int(step, 16) for step in steps.split(","))) if steps else []
