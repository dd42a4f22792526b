"""What is particular to Postgres."""

import sys
import traceback
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from dinah.core.errors import Conflict, SettingsError, StoreError
from dinah.core.store import Check, Delete, Put
from tests.storage.records import keys, record
from tests.support.postgres import PASSWORD, ask
from tests.support.processes import eventually

_OURS = "FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'dinah'"


@pytest.fixture
def address(postgres):
    return postgres.new_schema()


@pytest.fixture
def store(connect, address):
    return connect(address)


def on_commit(address, table, statement):
    ask(
        address,
        f"CREATE FUNCTION hook() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {statement}; RETURN NULL; END $$;"
        f"CREATE CONSTRAINT TRIGGER hook AFTER INSERT ON {table} INITIALLY DEFERRED"
        " FOR EACH ROW EXECUTE FUNCTION hook()",
    )


def test_keys_sort_by_bytes_in_a_database_that_does_not(postgres, connect):
    address = postgres.new_database("TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'")
    assert ask(address, "SELECT 'a' < 'B'") == [(True,)]
    store = connect(address)
    for partition in ("p", "agent_culture"):
        store.write(*(Put(record(key, partition)) for key in ["é", "a", "f", "B"]))
        assert keys(store.query(partition)) == ["B", "a", "f", "é"]


def test_a_database_in_another_encoding_is_refused(postgres, connect):
    with pytest.raises(StoreError, match="LATIN1"):
        connect(postgres.new_database("TEMPLATE template0 ENCODING 'LATIN1'"))


def test_culture_has_a_readable_table_and_shares_a_write_with_the_rest(store, address):
    rule = {"name": "kind", "summary": "Be kind", "categories": ["tone"], "content": "Olá", "notes": ["a", "b"]}
    retired = {"name": "nul\0", "retired": True}
    store.write(Put(record("a", "agent_culture", data=rule)), Put(record("b", "agent_culture", data=retired)))
    store.write(Put(record()))
    with pytest.raises(Conflict):
        store.write(Delete("agent_culture", "a"), Put(record()))
    with pytest.raises(Conflict):
        store.write(Delete("p", "k"), Check("agent_culture", "a", 0))

    assert ask(
        address, "SELECT name, summary, categories, content, notes, retired FROM agent_culture ORDER BY key"
    ) == [
        (*rule.values(), False),
        ("nul\ufffd", None, None, None, None, True),
    ]
    assert ask(address, "SELECT partition FROM dinah_records") == [("p",)]
    assert [each.data for each in store.get_many([("agent_culture", "b"), ("p", "k")])] == [{}, retired]


def test_a_failure_in_the_second_table_undoes_the_first_and_quotes_no_text(store, address):
    with pytest.raises(StoreError) as caught:
        store.write(Put(record()), Put(record("a", "agent_culture", data={"private": float("nan")})))
    assert "private" not in "".join(traceback.format_exception_only(caught.value))
    assert list(store.scan()) == []


@pytest.mark.parametrize(
    ("version", "rival"), [(0, Put(record("fence"))), (1, Put(record("fence", version=1))), (1, Delete("p", "fence"))]
)
def test_a_check_holds_its_record_until_the_commit(store, address, connect, version, rival):
    other = connect(address)
    store.restore([record("fence", version=1)] if version else [])
    on_commit(address, "agent_culture", "PERFORM pg_advisory_xact_lock(1)")

    def waiting():
        return ask(address, f"SELECT count(*) {_OURS} AND wait_event_type = 'Lock'")[0][0]

    with ThreadPoolExecutor(2) as pool, psycopg.connect(address) as holder:
        holder.execute("SELECT pg_advisory_xact_lock(1)")
        guarded = pool.submit(store.write, Check("p", "fence", version), Put(record("a", "agent_culture")))
        eventually(lambda: waiting() == 1)
        other.write(Check("p", "fence", version))  # checks do not hold each other up
        change = pool.submit(other.write, rival)
        eventually(lambda: waiting() == 2 or change.done())
        assert not change.done()
    assert (guarded.result(), change.result()) == (None, None)


def test_expired_rows_are_deleted_by_later_writes(store, address, clock, monkeypatch):
    monkeypatch.setattr("dinah.storage.postgres._SWEEP_RECORDS", 2)
    soon = int(clock.now().timestamp()) + 600
    store.write(
        *(Put(record(key, partition, expires_at=soon)) for key in "abc" for partition in ("p", "agent_culture"))
    )
    store.write(Put(record("later", expires_at=soon + 600)))
    clock.skip(601)
    store.write(Put(record("x")))
    store.write(Put(record("y")))
    rows = ask(address, "SELECT key FROM dinah_records UNION ALL SELECT key FROM agent_culture ORDER BY key")
    assert rows == [("later",), ("x",), ("y",)]


def test_a_dropped_connection_is_replaced_unnoticed(postgres, connect):
    address = postgres.new_database()
    store = connect(address)
    for use in (lambda: store.write(Put(record())), lambda: store.add("n", {"calls": 1}), lambda: store.get("p", "k")):
        assert ask(address, f"SELECT pg_terminate_backend(pid, 5000) {_OURS}") == [(True,)]
        use()
    assert (keys(store.query("p")), store.counters("n")) == (["k"], {"calls": 1})


def test_a_commit_whose_answer_is_lost_is_not_tried_again(store, address):
    ask(address, "CREATE SEQUENCE tries")
    on_commit(
        address, "dinah_counters", "PERFORM nextval('tries'), pg_terminate_backend(pg_backend_pid()), pg_sleep(5)"
    )
    with pytest.raises(StoreError):
        store.add("n", {"calls": 1})
    assert ask(address, "SELECT last_value FROM tries") == [(1,)]
    assert store.counters("n") == {}


def test_a_read_that_is_held_up_gives_up(store, address, monkeypatch):
    limit = "SELECT set_config('statement_timeout', '100ms', true)"
    monkeypatch.setattr("dinah.storage.postgres_database._TIME_LIMIT", limit)
    with psycopg.connect(address) as holder:
        holder.execute("SET idle_in_transaction_session_timeout = '5s'; LOCK dinah_records")
        with pytest.raises(StoreError, match="statement timeout"):
            store.get("p", "k")
    assert store.get("p", "k") is None


def test_nothing_is_left_on_a_connection_that_a_pooler_would_hand_on(store):
    for key in "abcdefgh":  # psycopg would prepare a statement at its sixth use
        store.write(Put(record(key)))
        store.get("p", key)
    left = store._database.read(
        "SELECT name FROM pg_prepared_statements"
        " UNION ALL SELECT mode FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"
        " UNION ALL SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'statement_timeout'"
    )
    assert left == []


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (PASSWORD, f"{PASSWORD}2", "password authentication failed"),
        ("/postgres?", "/absent?", '"absent" does not exist'),
        (PASSWORD, f"x@{PASSWORD}", "%40"),
        (PASSWORD, f"{PASSWORD}/x", "%2F"),
        (PASSWORD, f"1/{PASSWORD}", "%2F"),
        (PASSWORD, f"{PASSWORD}%zz", "%25"),
        (PASSWORD, f"{PASSWORD}%ff", "%25"),
        ("sslmode", "unknown", "libpq's options"),
    ],
)
def test_errors_name_the_cause_and_never_the_password(postgres, connect, old, new, cause):
    with pytest.raises((StoreError, SettingsError), match=cause) as caught:
        connect(postgres.address().replace(old, new))
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "rest",
    [
        "127.0.0.1:9/d",
        "127.0.0.1:9/d?sslmode=prefer",
        "127.0.0.1:9/d?sslmode=require&sslmode=disable",
        "/d?sslmode=require&host={folder}",
        "127.0.0.1:9/d?sslmode=require&host=127.0.0.1,{folder}",
    ],
)
def test_on_lambda_an_address_that_allows_plain_text_is_refused(connect, monkeypatch, rest, tmp_path):
    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_NAME", "worker")
    with pytest.raises(SettingsError, match="over TLS"):
        connect(f"postgresql://{rest.format(folder=tmp_path)}")


def test_on_lambda_tls_is_used(postgres, connect, monkeypatch):
    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_NAME", "worker")
    address = postgres.new_database(tls=True)
    connect(address.replace("postgresql:", "Postgres:")).write(Put(record()))
    assert ask(address, f"SELECT ssl FROM pg_stat_ssl WHERE pid IN (SELECT pid {_OURS})") == [(True,)]


def test_on_lambda_a_missing_layer_is_named(connect, monkeypatch):
    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_NAME", "worker")
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(SettingsError, match="Postgres=true"):
        connect("postgresql://127.0.0.1:9/d?sslmode=require")
