"""What every Store promises."""

import random
import string
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from dinah.core.errors import Conflict, StoreError
from dinah.core.records import Document
from dinah.core.store import (
    FORMAT,
    MAX_CHANGES,
    MAX_KEY_BYTES,
    MAX_PARTITION_BYTES,
    MAX_RECORD_BYTES,
    Check,
    Delete,
    Put,
    every_record,
    joined,
)
from tests.storage.records import keys, record


@pytest.fixture
def store(store_address, connect):
    return connect(store_address)


def test_a_record_comes_back_whole_one_version_on(store):
    written = record(data={"text": "żółć 😀 '; --", "n": 1.5, "empty": "", "nested": [None, {"a": True}]})
    store.write(Put(written))
    assert store.get("p", "k") == replace(written, version=1)
    assert store.get("p", "other") is None


def test_records_outlive_the_connection(store, store_address, connect):
    store.write(Put(record()))
    assert connect(store_address).get("p", "k")


@pytest.mark.parametrize("stale", [0, 2])
def test_a_write_from_another_version_conflicts(store, stale):
    store.write(Put(record(data={"n": 1})))
    with pytest.raises(Conflict):
        store.write(Put(record(data={"n": 2}, version=stale)))
    assert store.get("p", "k").data == {"n": 1}


def test_a_deleted_record_cannot_be_written_back(store):
    store.write(Put(record()))
    read = store.get("p", "k")
    store.write(Delete("p", "k"))
    with pytest.raises(Conflict):
        store.write(Put(read))


def test_a_write_is_all_or_nothing(store):
    store.write(Put(record("taken")), Put(record("doomed")))
    with pytest.raises(Conflict):
        store.write(Put(record("new")), Delete("p", "doomed"), Put(record("taken")))
    assert keys(store.query("p")) == ["doomed", "taken"]


def test_queries_keep_to_the_partition_the_prefix_the_order_and_the_limit(store):
    store.write(*(Put(record(key)) for key in ["a%", "aé", "aB", "ab", "b", "A"]), Put(record("a", "other")))
    assert keys(store.query("p")) == ["A", "a%", "aB", "ab", "aé", "b"]
    assert keys(store.query("p", prefix="a%")) == ["a%"]
    assert keys(store.query("p", prefix="a", newest_first=True, limit=2)) == ["aé", "ab"]


def test_a_query_reads_past_one_megabyte(store):
    for index in range(5):
        store.write(Put(record(str(index), data={"text": "x" * 300_000})))
    assert keys(store.query("p")) == list("01234")


def test_an_expired_record_is_absent_in_every_way(store, clock):
    store.write(Put(record("a", expires_at=int(clock.now().timestamp()) + 600)), Put(record("b")))
    read = store.get("p", "a")
    clock.skip(601)

    assert store.get("p", "a") is None
    assert keys(store.query("p", limit=1)) == ["b"]
    with pytest.raises(Conflict):
        store.write(Put(read))
    store.write(Put(record("a")))
    assert store.get("p", "a").version == 1


@pytest.mark.parametrize(
    "changes",
    [
        [Put(record(data={"text": "é" * (MAX_RECORD_BYTES // 2)}))],
        [Put(record(str(index))) for index in range(MAX_CHANGES + 1)],
        [Put(record()), Delete("p", "k")],
        [Put(record("k" * (MAX_KEY_BYTES + 1)))],
        [Put(record(partition="p" * (MAX_PARTITION_BYTES + 1)))],
    ],
)
def test_what_one_store_could_not_take_is_refused_by_all(store, changes):
    with pytest.raises(StoreError, match="at most"):
        store.write(*changes)
    assert store.query("p") == []


def test_racing_writers_lose_nothing(store):
    document = Document("p", "k", "dm:ana", "ana")

    def work(index):
        store.add("totals", {"calls": 1, "name": index})  # "name" is a reserved word in DynamoDB
        document.merge(store, **{str(index): True})

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))

    assert store.counters("totals") == {"calls": 6, "name": 15}
    assert store.counters("unused") == {}
    assert sorted(document.read(store).data) == list("012345")


def test_a_record_from_a_later_release_is_refused_rather_than_misread(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(f"{type(store).__module__}.FORMAT", 99)
        store.write(Put(record()))
    with pytest.raises(StoreError, match="Upgrade Dinah"):
        store.get("p", "k")


def test_a_record_of_an_older_format_is_upgraded_step_by_step_on_every_read(store, monkeypatch):
    store.write(Put(record(data={"steps": "old"})))
    for module in (type(store).__module__, "dinah.core.store", "dinah.storage.migrations"):
        monkeypatch.setattr(f"{module}.FORMAT", FORMAT + 2)
    upgrades = {
        FORMAT: lambda old: {"steps": old.data["steps"] + " first"},
        FORMAT + 1: lambda old: {"steps": old.data["steps"] + " second"},
    }
    monkeypatch.setattr("dinah.storage.migrations.RECORD_UPGRADES", upgrades)

    reads = [store.get("p", "k"), *store.get_many([("p", "k")]), *store.query("p"), *store.scan()]
    assert [each.data for each in reads] == [{"steps": "old first second"}] * 4
    store.write(Put(reads[0]))
    assert store.get("p", "k").data == {"steps": "old first second"}


def test_a_check_guards_a_write_and_changes_nothing(store, clock):
    store.write(Put(record("fence")), Put(record("brief", expires_at=int(clock.now().timestamp()) + 600)))
    clock.skip(601)
    for check in (Check("p", "fence", 0), Check("p", "fence", 2), Check("p", "absent", 1), Check("p", "brief", 1)):
        for guarded in ([], [Put(record("new"))]):
            with pytest.raises(Conflict):
                store.write(check, *guarded)
    for check in (Check("p", "fence", 1), Check("p", "absent", 0), Check("p", "brief", 0)):
        store.write(check)
    store.write()
    assert store.query("p") == [record("fence", version=1)]
    store.write(Check("p", "fence", 1), Check("p", "absent", 0), Put(record("new")))
    assert keys(store.query("p")) == ["fence", "new"]


@pytest.mark.parametrize(
    ("version", "change"),
    [
        (0, Put),
        (1, Put),
        (1, lambda own: Delete(own.partition, own.key)),
    ],
    ids=["insert", "put", "delete"],
)
def test_of_two_writers_who_check_each_other_only_one_wins(store, store_address, connect, version, change):
    stores, together = {"a": store, "b": connect(store_address)}, threading.Barrier(2)

    def attempt(partition, own, other):
        together.wait()
        try:
            stores[own].write(Check(partition, other, version), change(record(own, partition, version=version)))
        except Conflict:
            return False
        return True

    with ThreadPoolExecutor(2) as pool:
        for partition in map(str, range(10)):
            store.restore([record(key, partition, version=1) for key in "ab" if version])
            assert sum(pool.map(attempt, [partition] * 2, "ab", "ba")) == 1


def test_many_records_are_read_at_once(store, clock):
    many = [record(f"{number:03}", version=1) for number in range(120)]
    store.restore(many[:100])
    store.restore([*many[100:], record("brief", version=1, expires_at=int(clock.now().timestamp()) + 600)])
    clock.skip(601)
    places = [("p", key) for key in [*keys(many), "000", "absent", "brief"]] + [("other", "001")]
    assert sorted(store.get_many(places), key=lambda each: each.key) == many
    assert store.get_many([]) == []


def test_a_query_goes_on_after_a_key(store):
    store.write(*(Put(record(key)) for key in ["a", "b1", "b2", "b4", "c"]))
    assert keys(store.query("p", after="b2")) == ["b4", "c"]
    assert keys(store.query("p", prefix="b", after="b1", limit=1)) == ["b2"]
    assert keys(store.query("p", prefix="b", after="b3")) == ["b4"]
    assert keys(store.query("p", prefix="b", after="b4", newest_first=True)) == ["b2", "b1"]
    assert store.query("p", prefix="b", after="b4") == []


def test_any_text_is_a_key_and_sorts_by_its_bytes(store):
    names = ["a", "a\0", "a\0b", "a\1", "a\1\2", "a\2", "a b", "a_", "B", "é", "\uffee", "😀"]
    store.write(*(Put(record(name, "p\0", author=name, data={name: name})) for name in names))
    found = store.query("p\0")
    assert found == [record(name, "p\0", author=name, data={name: name}, version=1) for name in sorted(names)]
    assert keys(store.query("p\0", prefix="a\0")) == ["a\0", "a\0b"]
    assert keys(store.query("p\0", prefix="a\1")) == ["a\1", "a\1\2"]


def test_the_longest_names_fit(store):
    letters = "".join(random.Random(0).choices(string.ascii_letters, k=MAX_KEY_BYTES + MAX_PARTITION_BYTES))
    key, partition = letters[:MAX_KEY_BYTES], letters[MAX_KEY_BYTES:]
    store.write(Put(record(key, partition)))
    assert store.get(partition, key)


@pytest.mark.parametrize("walk", [lambda store: every_record(store, "p"), lambda store: store.scan("p")])
def test_a_walk_passes_every_page_while_records_are_deleted(store, walk, monkeypatch):
    monkeypatch.setattr("dinah.core.store._PAGE", 3)
    monkeypatch.setattr(f"{type(store).__module__}.SCAN_PAGE", 3)
    store.write(*(Put(record(key)) for key in "abcdefghi"))
    seen = []
    for each in walk(store):
        seen.append(each.key)
        if each.key != "f":
            store.write(Delete("p", each.key))
    assert sorted(seen) == list("abcdefghi")


def test_a_scan_finds_live_records_by_the_start_of_their_partition(store, clock):
    partitions = ["a", "a%", "agent_culture", "person#1", "person#😀", "personal"]
    store.write(*(Put(record(partition=partition)) for partition in partitions))
    store.write(Put(record("brief", "person#1", expires_at=int(clock.now().timestamp()) + 600)))
    store.add("usage", {"calls": 1, "tokens": 2})
    store.add("referrals", {"count": 1})
    clock.skip(601)
    for prefix in ("", "a", "a%", "person#", "none"):
        found = sorted(each.partition for each in store.scan(prefix))
        assert found == [partition for partition in partitions if partition.startswith(prefix)]
    assert sorted(store.counter_names()) == ["referrals", "usage"]


def test_joined_parts_cannot_collide():
    assert len({joined("a#b", "c"), joined("a", "b#c"), joined("a%23b", "c")}) == 3
