import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from datetime import timedelta

import pytest

from dinah.core.errors import Conflict
from dinah.core.settings import Settings
from dinah.core.store import Check, Put, Record
from dinah.memory.archive.archive import MAX_LINE_CHARACTERS
from dinah.memory.archive.lines import ArchivePartition
from dinah.storage.factory import open_store
from tests.memory.archive.rig import LONG_AGO, NOW, PARTITION, Crash, Watched, chatter, crashing, line

pytestmark = pytest.mark.usefixtures("short_reach")

SECRET = "I keep an axolotl"


def test_a_partition_works_on_every_store(make_rig, store_address, clock):
    with closing(open_store(Settings.parse({"DINAH_STORE": store_address}), clock)) as store:
        rig = make_rig(store)
        lines = [line(SECRET), *chatter(200)]

        assert rig.add(*lines) == 201
        assert list(rig.archive.lines(PARTITION)) == lines
        assert rig.find("axolotls")[0] == SECRET
        assert rig.remove("axolotl") == 1
        assert not rig.holds("axolotl")
        rig.archive.drop(PARTITION)
        assert [record.key for record in rig.records()] == ["head"]


def test_a_line_is_found_at_every_age(make_rig, rig):
    rig.add(SECRET)
    for _ in range(8):
        assert rig.find("axolotl")[0] == make_rig().find("axolotl")[0] == SECRET
        rig.add(*chatter(45))

    assert any(record.key.startswith("words#") for record in rig.records())


def test_adding_twice_adds_once(rig):
    lines = chatter(150)

    assert rig.add(*lines[:70], lines[0]) == 70
    assert rig.add(*lines) == 80
    assert rig.archive.count(PARTITION) == 150


def test_only_the_partitions_asked_are_searched_and_a_line_on_two_comes_once(rig):
    other, third = ArchivePartition("ana#2", "channel:1/2", "deployment"), ArchivePartition("bob", "dm:bob", "bob")
    assert rig.add(SECRET, partitions=[PARTITION, other]) == 1
    rig.add("Bob has an axolotl too", partitions=[third])

    assert rig.find("axolotl", partitions=[PARTITION, other]) == [SECRET]


def test_recent_lines_are_searched_and_not_doubled(rig):
    indexed, unindexed = line(SECRET), line("The axolotl is pink", NOW)
    rig.add(indexed, *chatter(70, NOW))

    assert sorted(rig.find("axolotl", recent=[indexed, unindexed])) == [SECRET, unindexed.text]


def test_the_limit_is_filled_despite_keep(rig):
    rig.add(*(line(f"tea number {n}", LONG_AGO + timedelta(days=n), id=str(n)) for n in range(120)))

    assert sorted(rig.find("tea", limit=5, keep=lambda each: int(each.id) < 5)) == [f"tea number {n}" for n in range(5)]


def test_a_named_speaker_comes_first(rig):
    rig.add(line("I love jazz", speaker="Bob"), line("I love opera", NOW, speaker="Cat"))

    assert rig.find("what does Bob love?")[0] == "I love jazz"


def test_an_answer_is_found_by_the_words_of_its_question(rig):
    rig.add(line("What is your parrot called?", is_reply=True), "Admiral", *chatter(20))

    assert "Admiral" in rig.find("my parrot")


@pytest.mark.slow
def test_the_longest_lines_fit(rig):
    text = " ".join("".join(letters) * 6 + "ami" for letters in itertools.product("бвгджзклмнпрстф", repeat=3))
    rig.add(*(line(f"{n} \0\ud800" + text[n * 200 :]) for n in range(64)))

    assert max(len(each.text) for each in rig.archive.lines(PARTITION)) <= MAX_LINE_CHARACTERS
    assert rig.find("63")[0].startswith("63 ")


def test_a_failed_guard_stores_nothing(rig, store):
    store.write(Put(Record(partition="epoch", key="ana", scope="dm:ana", author="ana", data={})))

    with pytest.raises(Conflict):
        rig.add(SECRET, guards=[Check("epoch", "ana", 0)])

    assert rig.records() == []
    assert rig.add(SECRET, guards=[Check("epoch", "ana", 1)]) == 1


def test_adds_that_race_lose_and_double_nothing(make_rig):
    lines = chatter(160)

    def add_all(some):
        rig = make_rig()
        return sum(rig.add(*some[start : start + 4]) for start in range(0, len(some), 4))

    with ThreadPoolExecutor() as pool:
        assert sum(pool.map(add_all, [lines, lines[::-1], lines[80:]])) == 160

    assert sorted(each.id for each in make_rig().archive.lines(PARTITION)) == sorted(each.id for each in lines)


@pytest.mark.slow
def test_an_add_survives_a_crash_at_any_write(make_rig, store, rig):
    lines = [line(SECRET), *chatter(195)]
    for at in itertools.count(1):
        rig.archive.drop(PARTITION)
        with suppress(Crash):
            make_rig(crashing(store, at)).add(*lines)
            break
        assert rig.archive.count(PARTITION) == len(list(rig.archive.lines(PARTITION)))
        rig.add(*lines)
        assert list(rig.archive.lines(PARTITION)) == lines
        assert rig.find("axolotl")[0] == SECRET
    assert at > 10


@pytest.mark.parametrize("age", [0, 70, 300])
def test_a_removal_leaves_nothing_here_or_in_a_warm_process(make_rig, rig, age, tmp_path):
    warm = make_rig()
    rig.add("I keep bees", SECRET, *chatter(age))
    assert SECRET in warm.find("axolotl")

    assert rig.remove("axolotl") == 1

    assert warm.find("axolotl") == []
    assert b"axolotl" not in (tmp_path / "home/dinah.db").read_bytes()
    assert warm.find("bees")[0] == "I keep bees"
    assert rig.archive.count(PARTITION) == age + 1


def test_a_removal_finds_the_postings_of_an_earlier_way_of_stemming(make_rig, rig, monkeypatch):
    rig.add("I keep bees", SECRET, *chatter(300))
    later = make_rig()
    monkeypatch.setattr(later.archive.words, "of_line", lambda text: (text.upper().split(), 1))

    assert (later.remove("bees"), later.remove("axolotl")) == (1, 1)
    assert not rig.holds("axolotl")


def test_a_warm_process_reads_again_only_the_page_that_lost_a_line(make_rig, rig, store, monkeypatch):
    warm, read = make_rig(), []
    rig.add(*chatter(70), SECRET, *chatter(70), "An axolotl has gills", "I keep bees")
    assert len(warm.find("axolotl")) > 1
    rig.remove("axolotl")
    for name, method in (("query", store.query), ("get_many", store.get_many)):
        monkeypatch.setattr(store, name, lambda *at, call=method, **how: read.extend(it := call(*at, **how)) or it)

    assert warm.find("axolotl") == []
    assert [each.key for each in read if each.key.startswith("page#")] == ["page#000000001"]
    assert warm.find("bees")[0] == "I keep bees"


@pytest.mark.parametrize("forget", [lambda rig: rig.remove("axolotl"), lambda rig: rig.archive.drop(PARTITION)])
def test_what_a_crash_leaves_of_forgetting_the_next_write_finishes(make_rig, store, rig, forget):
    for at in itertools.count(2):
        rig.archive.drop(PARTITION)
        rig.add(SECRET, *chatter(130))
        with suppress(Crash):
            forget(make_rig(crashing(store, at)))
            break
        assert SECRET not in rig.find("axolotl")
        rig.add("I keep bees")
        assert not rig.holds("axolotl")
        assert rig.find("bees")[0] == "I keep bees"
    assert at > 3


@pytest.mark.parametrize("forget", [lambda rig: rig.remove("axolotl"), lambda rig: rig.archive.drop(PARTITION)])
def test_an_add_in_flight_cannot_write_back_what_is_forgotten(make_rig, store, rig, forget):
    for at in itertools.count(1):
        rig.archive.drop(PARTITION)
        secret = line(SECRET)
        rig.add(secret, *chatter(60))
        overtaken = Watched(store, lambda number, at=at: number == at and forget(rig))
        with suppress(Conflict):
            make_rig(overtaken).add(secret, *chatter(70))
        if overtaken.calls.count("write") < at:
            break
        assert not rig.holds("axolotl")
    assert at > 6


def test_a_warm_process_does_not_take_a_new_partition_for_one_dropped_long_ago(make_rig, rig, clock):
    warm = make_rig()
    rig.add(SECRET)
    assert warm.find("axolotl") == [SECRET]
    rig.archive.drop(PARTITION)
    clock.skip(2 * 86_400)

    assert rig.records() == []
    rig.add("I keep bees")
    assert warm.find("axolotl") == []


def test_expiry_takes_the_old_wherever_it_was_indexed_and_is_cheap_otherwise(make_rig, store, rig):
    rig.add(*chatter(100, NOW), SECRET, *chatter(200, NOW), "An old axolotl")
    cutoff = NOW - timedelta(days=30)

    assert rig.archive.expire(PARTITION, cutoff) == 2
    assert not rig.holds("axolotl")
    watched = Watched(store)
    assert make_rig(watched).archive.expire(PARTITION, cutoff) == 0
    assert watched.calls == ["get", "query", "query", "get"]


def test_reindexing_rebuilds_from_the_lines(make_rig, rig, store):
    rig.add(SECRET, *chatter(300))
    for record in rig.records():
        if "words" in record.data:
            store.write(Put(replace(record, data=record.data | {"words": " "})))
    assert make_rig().find("axolotl") == []
    done = []

    assert rig.archive.reindex(PARTITION, done.append) == sum(done) == 301
    assert rig.find("axolotl")[0] == SECRET


def test_a_page_that_a_lagging_read_misses_is_still_searched(make_rig, rig, store, monkeypatch):
    rig.add(*chatter(70), "The zeppelin landed.", *chatter(130))
    query = store.query
    monkeypatch.setattr(store, "query", lambda *at, may_lag=False, **how: query(*at, **how)[:: 2 if may_lag else 1])
    assert make_rig().find("zeppelin")[0] == "The zeppelin landed."


def test_a_warm_search_takes_three_round_trips(make_rig, store):
    watched = Watched(store)
    rig = make_rig(watched)
    rig.add(*chatter(400))
    rig.find("kettle")
    watched.calls.clear()

    assert len(rig.find("ladder")) == 10
    assert watched.calls == ["get_many"] * 3
