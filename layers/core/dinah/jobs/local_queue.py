"""The queue and the timer of a laptop: SQS FIFO's promises, on SQLite."""

import json
import threading
from collections import deque
from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from dinah.core.clock import Clock
from dinah.core.errors import QueueError, StoreError
from dinah.core.jobs import MAX_RECEIPTS, Job, Lane
from dinah.storage.sqlite_file import SqliteFile

# A job joins its lane at `due_at`. `ready_at` is later only after a failure, and then holds the lane up.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS jobs (
    id TEXT PRIMARY KEY, lane TEXT NOT NULL, kind TEXT NOT NULL, job TEXT NOT NULL,
    due_at REAL NOT NULL, ready_at REAL NOT NULL, receipts INTEGER NOT NULL DEFAULT 0, dead_at REAL
);
"""
# Each is one step: with every row, Python would wait its turn behind the busy threads, and the webhook behind it.
_INSERT = """
INSERT OR IGNORE INTO jobs (id, lane, kind, job, due_at, ready_at)
SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]'),
    json_extract(value, '$[3]'), json_extract(value, '$[4]'), json_extract(value, '$[4]')
FROM json_each(?) ORDER BY key
"""
_BURY = """
UPDATE jobs SET dead_at = :now
WHERE dead_at IS NULL AND receipts >= :most AND lane NOT IN (SELECT value FROM json_each(:busy))
"""
_READY = """
SELECT * FROM jobs WHERE rowid IN (
    SELECT first_value(rowid) OVER (PARTITION BY lane ORDER BY due_at, rowid) FROM jobs
    WHERE dead_at IS NULL AND due_at <= :now AND lane NOT IN (SELECT value FROM json_each(:busy))
) AND ready_at <= :now
"""
_WITHIN_CAPS = """
AND CASE
    WHEN kind NOT IN (SELECT value FROM json_each(:turns)) THEN 1 WHEN lane GLOB :slow THEN :slow_too ELSE :turns_too
END ORDER BY due_at, rowid LIMIT 1
"""
_DEAD_KEPT_SECONDS = 14 * 24 * 3600  # as on AWS


class LocalQueue:
    def __init__(self, path: Path | None, clock: Clock) -> None:
        """With no path it lasts as long as the process."""
        self._file = SqliteFile(path, _SCHEMA)
        self._clock = clock
        self._unwritten: deque[tuple[Sequence[object], Future[None]]] = deque()
        self._writer = ThreadPoolExecutor(1, "queue")
        self.changed = threading.Event()

    def put(self, job: Job) -> None:
        self._insert([(job, 0.0)])

    def start(self, event_id: str, lane: str, delays: Sequence[float]) -> None:
        waits = enumerate(accumulate(delays), start=2)
        self._insert([(Job.send_part(event_id, lane, part), wait) for part, wait in waits])

    def put_later(self, job: Job, seconds: float) -> None:
        self._insert([(job, seconds)])

    def claim(
        self,
        busy_lanes: Collection[str] = (),
        model_kinds: Sequence[str] = (),
        *,
        turns_too: bool = True,
        slow_too: bool = True,
    ) -> Job | None:
        """The oldest job that heads an idle lane. A claim lives in memory, so a restart frees it at once.

        A job of one of the `model_kinds` needs `slow_too` if its lane is a slow one, and otherwise `turns_too`.
        """
        given = {"now": self._now(), "busy": json.dumps(list(busy_lanes)), "most": MAX_RECEIPTS}
        given |= {"turns": json.dumps(model_kinds), "turns_too": turns_too}
        given |= {"slow": Lane.SLOW.of("*"), "slow_too": slow_too}
        with self._file.writing() as connection:
            connection.execute(_BURY, given)
            if row := connection.execute(_READY + _WITHIN_CAPS, given).fetchone():
                connection.execute("UPDATE jobs SET receipts = receipts + 1 WHERE id = ?", (row["id"],))
        return replace(Job.from_json(row["job"]), receipt=row["receipts"] + 1) if row else None

    def ready_lanes(self) -> set[str]:
        """Those with a job that is running or could run now."""
        with self._file.reading() as connection:
            return {row["lane"] for row in connection.execute(_READY, {"now": self._now(), "busy": "[]"})}

    def seconds_to_next(self) -> float | None:
        """How long until a job that is waiting on the clock becomes ready."""
        now = self._now()
        with self._file.reading() as connection:
            query = "SELECT min(ready_at) FROM jobs WHERE dead_at IS NULL AND ready_at > ?"
            soonest = connection.execute(query, (now,)).fetchone()[0]
        return None if soonest is None else float(soonest - now)

    def finish(self, job: Job) -> None:
        with self._file.writing() as connection:
            connection.execute(
                "DELETE FROM jobs WHERE id = ? OR dead_at < ?", (job.id, self._now() - _DEAD_KEPT_SECONDS)
            )

    def scrub(self) -> None:
        """Finished jobs held messages."""
        self._file.scrub()

    def postpone(self, job: Job, seconds: float) -> None:
        with self._file.writing() as connection:
            connection.execute("UPDATE jobs SET ready_at = ? WHERE id = ?", (self._now() + seconds, job.id))

    def close(self) -> None:
        self._writer.shutdown()
        self._file.close()

    def _insert(self, jobs: Sequence[tuple[Job, float]]) -> None:
        now, written = self._now(), Future[None]()
        self._unwritten.append(
            ([(job.id, job.lane, job.kind, job.to_json(), now + wait) for job, wait in jobs], written)
        )
        try:
            self._writer.submit(self._write_unwritten)
        except RuntimeError:  # the program is ending, and its executors have stopped
            self._write_unwritten()
        written.result()
        self.changed.set()

    def _write_unwritten(self) -> None:
        """All in one commit: one each could not keep up with a burst of commands."""
        batch = [self._unwritten.popleft() for _ in range(len(self._unwritten))]
        try:
            if rows := [row for some, _ in batch for row in some]:
                with self._file.writing() as connection:
                    connection.execute(_INSERT, (json.dumps(rows),))
        except Exception as error:  # nobody may be left waiting
            for _, written in batch:
                written.set_exception(QueueError(str(error)) if isinstance(error, StoreError) else error)
        else:
            for _, written in batch:
                written.set_result(None)

    def _now(self) -> float:
        return self._clock.now().timestamp()
