"""One Postgres database, shared safely between threads and processes.

Nothing outlives a transaction (no prepared statement, session lock or setting), so it works behind a pooler.
"""

import hashlib
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import psycopg

from dinah.core.errors import StoreError
from dinah.storage.migrations import steps_left
from dinah.storage.postgres_address import connection_options

Connection = psycopg.Connection[tuple[Any, ...]]
Result = TypeVar("Result")

_CONNECTIONS = 4
_IDLE_SECONDS = 120  # under the time after which gateways forget a connection without a word
_TIME_LIMIT = "SELECT set_config('statement_timeout', '15s', true)"
# A function frozen in mid-write must not keep its locks.
_BEGIN = f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '10s'; {_TIME_LIMIT}"
_VERSIONS = """
CREATE TABLE dinah_schema (part text PRIMARY KEY, version integer NOT NULL);
ALTER TABLE dinah_schema ENABLE ROW LEVEL SECURITY;
"""
_MAY_QUOTE_DATA = (psycopg.DataError, psycopg.IntegrityError)


class PostgresDatabase:
    """`part` names the tables that `steps` build. It connects, and runs the steps left, at the first use."""

    def __init__(self, address: str, part: str, steps: Sequence[str]) -> None:
        self._options = connection_options(address)
        self._part = part
        self._steps = steps
        self._is_migrated = False
        self._slots = threading.BoundedSemaphore(_CONNECTIONS)
        self._lock = threading.Lock()
        self._idle: list[tuple[Connection, float]] = []
        weakref.finalize(self, _close_all, self._idle)  # a store that fails to open has nobody to close it

    def read(self, query: str, values: Sequence[object] = ()) -> list[tuple[Any, ...]]:
        def ask(connection: Connection) -> list[tuple[Any, ...]]:
            with connection.pipeline():  # one round trip, and one transaction for the limit to hold in
                connection.execute(_TIME_LIMIT)
                cursor = connection.execute(query, values)
            return cursor.fetchall()

        self.migrate()
        return self._run(ask)

    def write(self, work: Callable[[Connection], Result]) -> Result:
        """Does the work in one transaction, and from the start again if the connection turns out to be dead."""
        self.migrate()
        return self._transact(work)

    def migrate(self) -> None:
        if not self._is_migrated:
            self._transact(self._run_steps)
            self._is_migrated = True

    def close(self) -> None:
        with self._lock:
            _close_all(self._idle)

    def _run_steps(self, connection: Connection) -> None:
        if not steps_left(self._steps, self._version(connection)):
            return
        encoding = connection.info.parameter_status("server_encoding")
        if encoding != "UTF8":
            raise StoreError(f"The Postgres database is in {encoding}. Create one with ENCODING 'UTF8'.")
        connection.execute("SET LOCAL statement_timeout = 0")
        connection.execute("SELECT pg_advisory_xact_lock(%s)", [lock_number("schema")])
        if not _has_versions(connection):
            connection.execute(_VERSIONS)
        for step in steps_left(self._steps, self._version(connection)):
            connection.execute(step)
        connection.execute(
            "INSERT INTO dinah_schema VALUES (%s, %s) ON CONFLICT (part) DO UPDATE SET version = excluded.version",
            [self._part, len(self._steps)],
        )

    def _version(self, connection: Connection) -> int:
        if not _has_versions(connection):
            return 0
        row = connection.execute("SELECT version FROM dinah_schema WHERE part = %s", [self._part]).fetchone()
        return int(row[0]) if row else 0

    def _transact(self, work: Callable[[Connection], Result]) -> Result:
        def transact(connection: Connection) -> Result:
            connection.execute(_BEGIN)
            try:
                result = work(connection)
            except StoreError:
                connection.execute("ROLLBACK")
                raise
            try:
                connection.execute("COMMIT")
            except psycopg.Error as error:  # it may have gone through, so it is not tried again
                raise _explained(error) from None
            return result

        return self._run(transact)

    def _run(self, work: Callable[[Connection], Result]) -> Result:
        with self._slots:
            try:
                if connection := self._take_idle():
                    try:
                        return self._lend(connection, work)
                    except _Dropped:
                        self.close()  # the others are as old
                return self._lend(psycopg.connect(autocommit=True, prepare_threshold=None, **self._options), work)
            except psycopg.Error as error:
                raise _explained(error) from None

    def _take_idle(self) -> Connection | None:
        with self._lock:
            while self._idle:
                connection, since = self._idle.pop()
                if time.time() - since < _IDLE_SECONDS:  # the wall clock, which runs on while a function is frozen
                    return connection
                connection.close()
        return None

    def _lend(self, connection: Connection, work: Callable[[Connection], Result]) -> Result:
        try:
            return work(connection)
        except psycopg.Error as error:
            if connection.broken or isinstance(error, psycopg.errors.AdminShutdown):
                connection.close()
                raise _Dropped("the connection was lost") from None
            raise
        finally:
            if connection.info.transaction_status == psycopg.pq.TransactionStatus.IDLE:
                with self._lock:
                    self._idle.append((connection, time.time()))
            else:
                connection.close()


class _Dropped(psycopg.OperationalError):
    pass


def lock_number(*name: str) -> int:
    """The advisory lock of that name. Releases that run side by side have to agree on it."""
    digest = hashlib.sha256("\0".join(("dinah", *name)).encode()).digest()
    return int.from_bytes(digest[:8], signed=True)


def _close_all(idle: list[tuple[Connection, float]]) -> None:
    while idle:
        idle.pop()[0].close()


def _has_versions(connection: Connection) -> bool:
    # Not to_regclass: its cache can miss a table that was made while this transaction waited for the lock.
    query = "SELECT FROM pg_tables WHERE tablename = 'dinah_schema' AND schemaname = current_schema()"
    return connection.execute(query).rowcount > 0


def _explained(error: psycopg.Error) -> StoreError:
    cause = type(error).__name__ if isinstance(error, _MAY_QUOTE_DATA) else str(error).partition("\n")[0]
    return StoreError(f"Postgres cannot be used ({cause}). Check the server and DINAH_STORE.")
