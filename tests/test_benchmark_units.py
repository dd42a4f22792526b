"""The cost table rests on these counts."""

import pytest

from benchmarks.units import CountedStore
from dinah.core.clock import Clock
from dinah.core.store import Check, Delete, Put, Record
from dinah.storage.sqlite import SqliteStore


def record(key, size):
    return Record(partition="p", key=key, scope="s", author="a", data={"text": "x" * size})


@pytest.fixture
def store(tmp_path):
    counted = CountedStore(SqliteStore(tmp_path / "store.db", Clock()))
    counted.write(Put(record("big", 4500)), Put(record("small", 10)), Put(record("tiny", 1)))
    counted.used.clear()
    yield counted
    counted.close()


@pytest.mark.parametrize(
    ("changes", "units"),
    [
        ([Put(record("new", 10))], 1),
        ([Put(record("new", 1500))], 2),
        ([Delete("p", "big")], 5),
        ([Put(record("new", 1500)), Check("p", "absent", 0)], 6),
    ],
)
def test_writes_count_whole_kilobytes_and_double_in_a_transaction(store, changes, units):
    store.write(*changes)
    assert store.used["writes"] == units


def test_a_batch_rounds_each_item_up_and_a_query_rounds_once(store):
    store.get_many([("p", key) for key in ("big", "small", "tiny", "absent")])
    assert store.used["reads"] == 5
    store.query("p")
    assert (store.used["reads"], store.used["trips"]) == (7, 2)


def test_a_query_that_may_lag_costs_half(store):
    store.query("p", may_lag=True)
    assert store.used["reads"] == 1
