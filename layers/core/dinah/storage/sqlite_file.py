"""One SQLite file, shared safely between threads and processes."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from dinah.core.errors import StoreError
from dinah.storage.migrations import steps_left

_CACHE_KIB = 16_000  # at most; an erasure in a long history reads several MB of its index more than once


class SqliteFile:
    """`steps` are the scripts that build its schema, the oldest first. With no path it is kept in memory."""

    def __init__(self, path: Path | None, *steps: str, page_bytes: int = 4096) -> None:
        self._path = path
        self._lock = threading.Lock()
        with self._naming_the_file():
            if path and not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                path.touch(mode=0o600)  # it holds private conversations
            self._connection = sqlite3.connect(
                path or ":memory:", timeout=30, isolation_level=None, check_same_thread=False
            )
            self._connection.row_factory = sqlite3.Row
            self._connection.execute(f"PRAGMA page_size = {page_bytes}")  # of a new file
            self._connection.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
            self._connection.execute("PRAGMA secure_delete = ON")
            self._connection.execute("PRAGMA journal_mode = DELETE")  # a write-ahead log would keep deleted text
        self._migrate(steps)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._naming_the_file():
            yield self._connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self.reading() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def scrub(self) -> None:
        """`secure_delete` zeroes a row where it is, but not a copy left behind when it was moved between pages."""
        with self.reading() as connection:
            connection.execute("VACUUM")

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _migrate(self, steps: Sequence[str]) -> None:
        with self.reading() as connection:
            if not steps_left(steps, _version(connection)):
                return
        with self.writing() as connection:
            for step in steps_left(steps, _version(connection)):  # another process may have got there first
                for statement in _statements(step):
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(steps)}")

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise StoreError(
                f"{self._path} cannot be used ({error}). Check the file, DINAH_HOME and DINAH_STORE."
            ) from error


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit first, and so let go of the lock."""
    statement = ""
    for piece in script.split(";"):
        statement += f"{piece};"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    yield statement
