"""Forgetting reaches the bytes on disk."""

import json
import random
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from unittest.mock import Mock

import pytest

from dinah.core.errors import StoreError
from dinah.core.store import Delete, Put
from dinah.storage.sqlite import STEPS
from dinah.storage.sqlite_layout import PAGE_BYTES
from tests.storage.records import record

TABLE_LEAF = 13  # the first byte of such a page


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


def scattered(chance):
    """Rows of many sizes, and an order of deleting them that makes SQLite move the others between pages."""
    records = [record(str(chance.random()), data={"t": f"<{n}>" * chance.randint(2, 60)}) for n in range(4000)]
    return records, chance.sample(range(4000), 4000)


@pytest.mark.parametrize("seed", [1, 2])
def test_no_copy_is_left_of_a_row_that_had_moved_between_pages(tmp_path, connect, seed):
    store, (records, numbers) = connect(f"sqlite:///{tmp_path}/a.db"), scattered(random.Random(seed))
    for start in range(0, 4000, 100):
        store.write(*map(Put, records[start : start + 100]))
    for start in range(0, 3000, 100):
        store.write(*(Delete("p", records[number].key) for number in numbers[start : start + 100]))
    assert marks_on_disk(tmp_path) == set(map(str, numbers[3000:]))


def test_data_of_any_size_lies_wholly_outside_the_pages_that_sqlite_rearranges(tmp_path, connect):
    store, chance = connect(f"sqlite:///{tmp_path}/a.db"), random.Random(0)
    records = [
        record(
            f"{size}{'é' * chance.choice([0, 20, 45, 450])}",
            data={"~": "~" * size},
            version=chance.choice([1, 2**40]),
            expires_at=chance.choice([None, 2**40]),
        )
        for size in [*range(2200), 9000, 300_000]
    ]
    for start in range(0, len(records), 100):
        store.restore(records[start : start + 100])

    content = (tmp_path / "a.db").read_bytes()
    pages = [content[start : start + PAGE_BYTES] for start in range(0, len(content), PAGE_BYTES)]
    of_tables = [page for page in pages if page[0] == TABLE_LEAF]
    assert len(of_tables) > 100
    assert not any(b'{"~' in page or b"~~~" in page for page in of_tables)


@pytest.mark.parametrize("is_disk_full", [False, True])
def test_a_file_of_an_earlier_release_loses_its_old_copies_and_gains_none(tmp_path, connect, monkeypatch, is_disk_full):
    records, numbers = scattered(random.Random(1))
    with closing(sqlite3.connect(tmp_path / "a.db")) as earlier, earlier:
        earlier.executescript(f"PRAGMA secure_delete = OFF; {STEPS[0]}; PRAGMA user_version = 1")
        rows = [(each.key, json.dumps(each.data)) for each in records]
        earlier.executemany("INSERT INTO records VALUES ('p', ?, 's', 'a', ?, 1, NULL, 1)", rows)
        earlier.executemany("DELETE FROM records WHERE key = ?", [(records[each].key,) for each in numbers[:500]])
    assert marks_on_disk(tmp_path) > set(map(str, numbers[500:]))

    with monkeypatch.context() as patch:
        if is_disk_full:
            patch.setattr("dinah.storage.sqlite.lay_out", Mock(side_effect=StoreError("The disk is full.")))
        store = connect(f"sqlite:///{tmp_path}/a.db")
    if is_disk_full:
        store.scrub()
    for start in range(500, 3000, 100):
        store.write(*(Delete("p", records[number].key) for number in numbers[start : start + 100]))

    assert marks_on_disk(tmp_path) == set(map(str, numbers[3000:]))
    assert {each.key: each.data for each in store.scan()} == {records[n].key: records[n].data for n in numbers[3000:]}
