"""The Store on SQLite."""

import logging
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from dinah.core.clock import Clock
from dinah.core.errors import Conflict, StoreError, loggable
from dinah.core.store import FORMAT, LAST_CHARACTER, SCAN_PAGE, Change, Check, Put, Record
from dinah.storage.encoding import check_changes, encode_data, key_range
from dinah.storage.migrations import stored_record
from dinah.storage.sqlite_file import SqliteFile
from dinah.storage.sqlite_layout import PAGE_BYTES, lay_out, padded

log = logging.getLogger(__name__)

# To change the schema, add a step.
STEPS = (
    """
CREATE TABLE IF NOT EXISTS records (
    partition TEXT NOT NULL, key TEXT NOT NULL, scope TEXT NOT NULL, author TEXT NOT NULL,
    data TEXT NOT NULL, version INTEGER NOT NULL, expires_at INTEGER, format INTEGER NOT NULL,
    PRIMARY KEY (partition, key)
);
CREATE INDEX IF NOT EXISTS records_by_expiry ON records (expires_at) WHERE expires_at IS NOT NULL;
CREATE TABLE IF NOT EXISTS counters (
    name TEXT NOT NULL, counter TEXT NOT NULL, amount INTEGER NOT NULL, PRIMARY KEY (name, counter)
);
""",
    "-- Keeps out the releases that do not pad their rows as sqlite_layout.py does.",
)
# As bytes, or one bad byte would fail the whole query.
_SELECT = "SELECT partition, key, scope, author, CAST(data AS BLOB) AS data, version, expires_at, format FROM records"
_LIVE = f"{_SELECT} WHERE partition = ? AND (expires_at IS NULL OR expires_at > ?)"


class SqliteStore:
    def __init__(self, path: Path, clock: Clock) -> None:
        self._file = SqliteFile(path, *STEPS, page_bytes=PAGE_BYTES)
        self._clock = clock
        try:
            lay_out(self._file)
        except StoreError as error:  # it needs free disk space, and only forgetting can't do without it
            log.warning("store not rewritten", extra=loggable(error))

    def get(self, partition: str, key: str) -> Record | None:
        with self._file.reading() as connection:
            row = connection.execute(f"{_LIVE} AND key = ?", (partition, self._now(), key)).fetchone()
        return _record(row) if row else None

    def get_many(self, places: Sequence[tuple[str, str]]) -> list[Record]:
        return [record for place in dict.fromkeys(places) if (record := self.get(*place))]

    def query(
        self,
        partition: str,
        *,
        prefix: str = "",
        after: str = "",
        newest_first: bool = False,
        limit: int | None = None,
        may_lag: bool = False,
    ) -> list[Record]:
        low, high = key_range(prefix, after, newest_first=newest_first)
        order = "DESC" if newest_first else "ASC"
        with self._file.reading() as connection:
            rows = connection.execute(
                f"{_LIVE} AND key BETWEEN ? AND ? AND key != ? ORDER BY key {order} LIMIT ?",
                (partition, self._now(), low, high, after, -1 if limit is None else limit),
            ).fetchall()
        return [_record(row) for row in rows]

    def scan(self, partition_prefix: str = "") -> Iterator[Record]:
        beyond, place = ">=", (partition_prefix, "")
        while True:
            with self._file.reading() as connection:
                rows = connection.execute(
                    f"{_SELECT} WHERE (partition, key) {beyond} (?, ?) AND partition <= ?"
                    " AND (expires_at IS NULL OR expires_at > ?) ORDER BY partition, key LIMIT ?",
                    (*place, partition_prefix + LAST_CHARACTER, self._now(), SCAN_PAGE),
                ).fetchall()
            if not rows:
                return
            yield from map(_record, rows)
            beyond, place = ">", (rows[-1]["partition"], rows[-1]["key"])

    def write(self, *changes: Change) -> None:
        check_changes(changes)
        with self._file.writing() as connection:
            connection.execute("DELETE FROM records WHERE expires_at <= ?", (self._now(),))
            for change in changes:
                if isinstance(change, Put):
                    _check(connection, Check.of(change.record))
                    _put(connection, replace(change.record, version=change.record.version + 1))
                elif isinstance(change, Check):
                    _check(connection, change)
                else:
                    connection.execute(
                        "DELETE FROM records WHERE partition = ? AND key = ?", (change.partition, change.key)
                    )

    def restore(self, records: Sequence[Record]) -> None:
        check_changes([Put(record) for record in records])
        with self._file.writing() as connection:
            for record in records:
                _put(connection, record)

    def add(self, name: str, amounts: Mapping[str, int]) -> None:
        with self._file.writing() as connection:
            connection.executemany(
                "INSERT INTO counters VALUES (?, ?, ?)"
                " ON CONFLICT (name, counter) DO UPDATE SET amount = amount + excluded.amount",
                [(name, counter, amount) for counter, amount in amounts.items()],
            )

    def counters(self, name: str) -> dict[str, int]:
        with self._file.reading() as connection:
            return dict(connection.execute("SELECT counter, amount FROM counters WHERE name = ?", (name,)))

    def counter_names(self) -> Iterator[str]:
        beyond, name = ">=", ""
        while True:
            with self._file.reading() as connection:
                query = f"SELECT DISTINCT name FROM counters WHERE name {beyond} ? ORDER BY name LIMIT ?"  # noqa: S608
                names = [row["name"] for row in connection.execute(query, (name, SCAN_PAGE))]
            if not names:
                return
            yield from names
            beyond, name = ">", names[-1]

    def scrub(self) -> None:
        self.write()  # which deletes what has expired
        lay_out(self._file)

    def close(self) -> None:
        self._file.close()

    def _now(self) -> int:
        return int(self._clock.now().timestamp())


def _check(connection: sqlite3.Connection, check: Check) -> None:
    place = (check.partition, check.key)
    stored = connection.execute("SELECT version FROM records WHERE partition = ? AND key = ?", place).fetchone()
    if (stored["version"] if stored else 0) != check.version:
        raise Conflict("A record changed after it was read.")


def _put(connection: sqlite3.Connection, record: Record) -> None:
    connection.execute(
        "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (
            record.partition,
            record.key,
            record.scope,
            record.author,
            padded(record.partition + record.key + record.scope + record.author, encode_data(record)),
            record.version,
            record.expires_at,
            FORMAT,
        ),
    )


def _record(row: sqlite3.Row) -> Record:
    fields = dict(row)
    data, stored_format = fields.pop("data"), fields.pop("format")
    return stored_record(fields, data, stored_format)
