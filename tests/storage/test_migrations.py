"""Stores that an earlier release wrote, and schemas that a later one will."""

import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import boto3
import pytest

from dinah.core.errors import StoreError
from dinah.core.store import FORMAT, Put
from dinah.storage import postgres_schema, sqlite
from dinah.storage.migrations import RECORD_UPGRADES
from tests.storage.records import contents, record
from tests.support.postgres import ask

# Each is what a release really wrote. Add one for each new format or schema, and never edit one.
SAMPLES = Path(__file__).with_name("samples")
SAMPLE_RECORDS = [
    record("kind", "agent_culture", scope="deployment", author="deployment", data={"name": "kind"}, version=1),
    record("outbox", "event#1", data={"parts": ["Olá 😀"]}, version=1, expires_at=4_102_444_800),
    record("preferences", "person#ana", data={"zone": "Europe/Warsaw"}, version=3),
]
SAMPLE_COUNTERS = {"usage#2026-03-01": {"calls": 2}}
DOUBLE_THE_COUNTERS = "UPDATE {counters} SET amount = amount * 2; CREATE TABLE added (note text DEFAULT 'a;b')"


@pytest.mark.slow
@pytest.mark.parametrize("sample", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def test_a_stored_sample_still_opens(sample, new_store_address, connect):
    kind, text = sample.name.partition("-")[0], sample.read_text(encoding="utf-8")
    address = new_store_address(kind)
    if kind == "sqlite":
        with closing(sqlite3.connect(address.removeprefix("sqlite:///"))) as connection:
            connection.executescript(text)
    elif kind == "postgres":
        ask(address, text)
    else:
        for item in json.loads(text):
            boto3.client("dynamodb").put_item(TableName=address.removeprefix("dynamodb://"), Item=item)

    store = connect(address)
    assert contents(store) == (SAMPLE_RECORDS, SAMPLE_COUNTERS)
    store.write(*map(Put, SAMPLE_RECORDS))
    assert store.get("person#ana", "preferences").version == 4


def test_every_earlier_format_has_its_upgrade():
    assert sorted(RECORD_UPGRADES) == list(range(1, FORMAT))


@pytest.fixture(params=["sqlite", "postgres"])
def address(request, new_store_address):
    return new_store_address(request.param)


@pytest.fixture
def release(address, monkeypatch):
    """Makes this a release with these further steps."""

    def with_steps(*steps):
        for module, released, counters in (
            ("sqlite", sqlite_steps, "counters"),
            ("postgres", postgres_schema.STEPS, "dinah_counters"),
        ):
            added = [step.format(counters=counters) for step in steps]
            monkeypatch.setattr(f"dinah.storage.{module}.STEPS", (*released, *added))

    sqlite_steps = sqlite.STEPS
    return with_steps


def start_at_once(connect, address):
    together = threading.Barrier(6)

    def start(_):
        together.wait()
        return connect(address)

    with ThreadPoolExecutor(6) as pool:
        return list(pool.map(start, range(6)))


def test_each_step_runs_once_however_many_start_together(address, connect, release):
    for store in start_at_once(connect, address):
        store.add("n", {"calls": 1})
    release(DOUBLE_THE_COUNTERS, "UPDATE {counters} SET amount = amount + 1")
    assert [store.counters("n") for store in start_at_once(connect, address)] == [{"calls": 13}] * 6

    release()
    with pytest.raises(StoreError, match="Upgrade Dinah"):
        connect(address)


def test_a_failed_step_leaves_the_store_as_it_was(address, connect, release):
    connect(address).add("n", {"calls": 1})
    release(DOUBLE_THE_COUNTERS, "DROP TABLE absent")
    with pytest.raises(StoreError, match="absent"):
        connect(address)
    release()
    assert connect(address).counters("n") == {"calls": 1}
