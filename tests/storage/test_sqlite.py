"""Forgetting reaches the bytes on disk."""

import random
import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from dinah.core.store import Delete, Put
from tests.storage.records import record


def marks_on_disk(folder):
    return {mark for path in folder.iterdir() for mark in re.findall(r"<(\w+)>", path.read_text(encoding="latin-1"))}


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_deleted_overwritten_and_expired_text_leaves_the_file_and_its_journal(tmp_path, connect, clock, journal):
    with closing(sqlite3.connect(tmp_path / "a.db")) as other_program:
        other_program.execute(f"PRAGMA journal_mode = {journal}")
    store = connect(f"sqlite:///{tmp_path}/a.db")
    soon = int(clock.now().timestamp()) + 600
    store.write(
        Put(record("<key>", data={"text": "<short>"})),
        Put(record("long", data={"text": "<long>" * 20_000})),
        Put(record("changed", data={"text": "<before>" * 2000})),
        Put(record("brief", data={"text": "<expired>"}, expires_at=soon)),
    )
    assert marks_on_disk(tmp_path) == {"key", "short", "long", "before", "expired"}
    clock.skip(601)
    changed = replace(store.get("p", "changed"), data={"text": "<after>"})
    store.write(Delete("p", "<key>"), Delete("p", "long"), Put(changed))
    assert marks_on_disk(tmp_path) == {"after"}


@pytest.mark.parametrize("seed", [1, 2])
def test_a_scrub_reaches_the_copies_of_rows_that_had_moved_between_pages(tmp_path, connect, seed):
    store, chance = connect(f"sqlite:///{tmp_path}/a.db"), random.Random(seed)
    records = [record(str(chance.random()), data={"t": f"<{n}>" * chance.randint(1, 60)}) for n in range(4000)]
    for start in range(0, 4000, 100):
        store.write(*map(Put, records[start : start + 100]))
    numbers = chance.sample(range(4000), 4000)
    for start in range(0, 3000, 100):
        store.write(*(Delete("p", records[number].key) for number in numbers[start : start + 100]))
    store.scrub()
    assert marks_on_disk(tmp_path) == set(map(str, numbers[3000:]))
