"""The Store on Postgres."""

# ruff: noqa: S608  (only constants are formatted into queries)

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from dinah.core.clock import Clock
from dinah.core.errors import Conflict
from dinah.core.store import FORMAT, LAST_CHARACTER, SCAN_PAGE, Change, Check, Delete, Put, Record
from dinah.storage.encoding import check_changes, encode_data, key_range, place_of
from dinah.storage.migrations import stored_record
from dinah.storage.postgres_database import Connection, PostgresDatabase, lock_number
from dinah.storage.postgres_schema import CULTURE, RECORDS, STEPS

_TABLES = (RECORDS, CULTURE)
_COLUMNS = "partition, key, scope, author, data, version, expires_at, format"
_EVERYTHING = f"(SELECT {_COLUMNS} FROM {RECORDS} UNION ALL SELECT {_COLUMNS} FROM {CULTURE}) AS records"
_LIVE = "(expires_at IS NULL OR expires_at > %s)"
_AMONG = "(partition, key) IN (SELECT * FROM unnest(%s::text[], %s::text[]))"
# A row lock cannot hold a record that is not there yet, which a Check of version 0 needs.
_LOCK = """
SELECT CASE WHEN shared THEN pg_advisory_xact_lock_shared(number) ELSE pg_advisory_xact_lock(number) END
FROM unnest(%s::bigint[], %s::boolean[]) AS wanted (number, shared)
"""
_SWEEP_SECONDS = 60
_SWEEP_RECORDS = 1000


class PostgresStore:
    def __init__(self, address: str, clock: Clock) -> None:
        self._database = PostgresDatabase(address, "store", STEPS)
        self._clock = clock
        self._next_sweep = 0
        self._database.migrate()

    def get(self, partition: str, key: str) -> Record | None:
        found = self._select(_table(partition), "partition = %s AND key = %s", [_escaped(partition), _escaped(key)])
        return found[0] if found else None

    def get_many(self, places: Sequence[tuple[str, str]]) -> list[Record]:
        return [
            record
            for table in _TABLES
            if (here := [place for place in places if _table(place[0]) == table])
            for record in self._select(table, _AMONG, _arrays(here))
        ]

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
        return self._select(
            _table(partition),
            f"partition = %s AND key BETWEEN %s AND %s AND key <> %s ORDER BY key {order} LIMIT %s",
            [*map(_escaped, (partition, low, high, after)), limit],
        )

    def scan(self, partition_prefix: str = "") -> Iterator[Record]:
        for table in _TABLES:
            beyond, place = ">=", (partition_prefix, "")
            while page := self._select(
                table,
                f"(partition, key) {beyond} (%s, %s) AND partition <= %s ORDER BY partition, key LIMIT {SCAN_PAGE}",
                [*map(_escaped, (*place, partition_prefix + LAST_CHARACTER))],
            ):
                yield from page
                beyond, place = ">", (page[-1].partition, page[-1].key)

    def write(self, *changes: Change) -> None:
        check_changes(changes)
        puts = [change.record for change in changes if isinstance(change, Put)]
        rows = [_row(replace(record, version=record.version + 1)) for record in puts]
        checks = [*map(Check.of, puts), *(change for change in changes if isinstance(change, Check))]

        def work(connection: Connection) -> None:
            _lock(connection, changes)
            self._check(connection, checks)
            _upsert(connection, rows)
            _delete(connection, [place_of(change) for change in changes if isinstance(change, Delete)])

        if changes:
            self._sweep_if_due()
            self._database.write(work)

    def restore(self, records: Sequence[Record]) -> None:
        changes = [Put(record) for record in records]
        check_changes(changes)
        rows = [_row(record) for record in records]

        def work(connection: Connection) -> None:
            _lock(connection, changes)
            _upsert(connection, rows)

        self._database.write(work)

    def add(self, name: str, amounts: Mapping[str, int]) -> None:
        counters = sorted(amounts)  # one order for all, or two adds could deadlock
        query = (
            "INSERT INTO dinah_counters SELECT %s, * FROM unnest(%s::text[], %s::bigint[])"
            " ON CONFLICT (name, counter) DO UPDATE SET amount = dinah_counters.amount + excluded.amount"
        )
        values = [_escaped(name), [*map(_escaped, counters)], [amounts[counter] for counter in counters]]
        self._database.write(lambda connection: connection.execute(query, values))

    def counters(self, name: str) -> dict[str, int]:
        rows = self._database.read("SELECT counter, amount FROM dinah_counters WHERE name = %s", [_escaped(name)])
        return {_unescaped(counter): amount for counter, amount in rows}

    def counter_names(self) -> Iterator[str]:
        beyond, name = ">=", ""
        while page := self._database.read(
            f"SELECT DISTINCT name FROM dinah_counters WHERE name {beyond} %s ORDER BY name LIMIT {SCAN_PAGE}", [name]
        ):
            yield from (_unescaped(row[0]) for row in page)
            beyond, name = ">", page[-1][0]

    def scrub(self) -> None:
        """The server's autovacuum frees dead rows."""

    def close(self) -> None:
        self._database.close()

    def _select(self, table: str, condition: str, values: Sequence[object]) -> list[Record]:
        query = f"SELECT {_COLUMNS} FROM {table} WHERE {_LIVE} AND {condition}"
        return [_record(*row) for row in self._database.read(query, [self._now(), *values])]

    def _check(self, connection: Connection, checks: Sequence[Check]) -> None:
        if not checks:
            return
        rows = connection.execute(
            f"SELECT partition, key, version FROM {_EVERYTHING} WHERE {_LIVE} AND {_AMONG}",
            [self._now(), *_arrays([place_of(check) for check in checks])],
        )
        stored = {(_unescaped(partition), _unescaped(key)): version for partition, key, version in rows}
        if any(stored.get(place_of(check), 0) != check.version for check in checks):
            raise Conflict("A record changed after it was read.")

    def _sweep_if_due(self) -> None:
        now = self._now()

        def sweep(connection: Connection) -> int:
            return max(
                connection.execute(
                    f"DELETE FROM {table} WHERE (partition, key) IN (SELECT partition, key FROM {table}"
                    f" WHERE expires_at <= %s LIMIT {_SWEEP_RECORDS} FOR UPDATE SKIP LOCKED)",
                    [now],
                ).rowcount
                for table in _TABLES
            )

        if now >= self._next_sweep and self._database.write(sweep) < _SWEEP_RECORDS:
            self._next_sweep = now + _SWEEP_SECONDS

    def _now(self) -> int:
        return int(self._clock.now().timestamp())


def _lock(connection: Connection, changes: Sequence[Change]) -> None:
    """In one order for all, so that no two writes wait for each other."""
    wanted = sorted((lock_number(*place_of(change)), isinstance(change, Check)) for change in changes)
    connection.execute(_LOCK, [[number for number, _ in wanted], [shared for _, shared in wanted]])


def _upsert(connection: Connection, rows: Sequence[tuple[Any, ...]]) -> None:
    replacements = ", ".join(f"{column} = excluded.{column}" for column in _COLUMNS.split(", ")[2:])
    for table in _TABLES:
        if here := [row for row in rows if _table(row[0]) == table]:
            connection.cursor().executemany(
                f"INSERT INTO {table} ({_COLUMNS}) VALUES (%s, %s, %s, %s, %s, %s, %s, %s)"
                f" ON CONFLICT (partition, key) DO UPDATE SET {replacements}",
                here,
            )


def _delete(connection: Connection, places: Sequence[tuple[str, str]]) -> None:
    for table in _TABLES:
        if here := [place for place in places if _table(place[0]) == table]:
            connection.execute(f"DELETE FROM {table} WHERE {_AMONG}", _arrays(here))


def _table(partition: str) -> str:
    return CULTURE if partition == CULTURE else RECORDS


def _arrays(places: Sequence[tuple[str, str]]) -> list[list[str]]:
    return [[_escaped(partition) for partition, _ in places], [_escaped(key) for _, key in places]]


def _escaped(text: str) -> str:
    """Postgres text cannot hold NUL. This spelling keeps order and prefixes."""
    return text.replace("\1", "\1\3").replace("\0", "\1\2")


def _unescaped(text: str) -> str:
    return text.replace("\1\2", "\0").replace("\1\3", "\1")


def _row(record: Record) -> tuple[Any, ...]:
    names = map(_escaped, (record.partition, record.key, record.scope, record.author))
    return (*names, encode_data(record), record.version, record.expires_at, FORMAT)


def _record(
    partition: str, key: str, scope: str, author: str, data: str, version: int, expires_at: int | None, format_: int
) -> Record:
    fields = {
        "partition": _unescaped(partition),
        "key": _unescaped(key),
        "scope": _unescaped(scope),
        "author": _unescaped(author),
        "version": version,
        "expires_at": expires_at,
    }
    return stored_record(fields, data, format_)
