"""The queue and the timer of a laptop: SQS FIFO's promises, on SQLite."""

import json
import math
import threading
import time
from collections import deque
from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import accumulate, chain
from pathlib import Path

from dinah.core.clock import Clock
from dinah.core.errors import QueueError, StoreError
from dinah.core.jobs import ASKING_KINDS, MAX_RECEIPTS, Job, Priority
from dinah.storage.sqlite_file import SqliteFile

# A job joins its lane at `due_at`. `ready_at` is later only after a failure, and then holds the lane up.
_STEPS = (
    """
CREATE TABLE IF NOT EXISTS jobs (
    id TEXT PRIMARY KEY, lane TEXT NOT NULL, kind TEXT NOT NULL, job TEXT NOT NULL,
    due_at REAL NOT NULL, ready_at REAL NOT NULL, receipts INTEGER NOT NULL DEFAULT 0, dead_at REAL
);
""",
    """
ALTER TABLE jobs ADD COLUMN priority TEXT NOT NULL DEFAULT 'prompt';
UPDATE jobs SET priority = CASE
    WHEN lane GLOB 'deep-*' THEN 'slow' WHEN kind IN ('command', 'send', 'revise') THEN 'prompt'
    WHEN kind IN ('turn', 'message') OR lane GLOB 'channel-*' THEN 'turn' WHEN kind IN ('due', 'round') THEN 'timed'
    ELSE 'background'
END;
CREATE INDEX jobs_by_priority ON jobs (priority, due_at) WHERE dead_at IS NULL;
CREATE INDEX jobs_by_lane ON jobs (lane, due_at) WHERE dead_at IS NULL;
CREATE INDEX jobs_by_readiness ON jobs (ready_at) WHERE dead_at IS NULL;
CREATE INDEX dead_jobs ON jobs (dead_at) WHERE dead_at IS NOT NULL;
""",
)
# Each is one step: with every row, Python would wait its turn behind the busy threads, and the webhook behind it.
_INSERT = """
INSERT OR IGNORE INTO jobs (id, lane, kind, job, due_at, ready_at, priority)
SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]'),
    json_extract(value, '$[3]'), json_extract(value, '$[4]'), json_extract(value, '$[4]'), json_extract(value, '$[5]')
FROM json_each(?) ORDER BY key
"""
_READY = """
SELECT * FROM jobs AS this WHERE dead_at IS NULL AND due_at <= :now AND ready_at <= :now AND rowid = (
    SELECT rowid FROM jobs WHERE lane = this.lane AND dead_at IS NULL ORDER BY due_at, rowid LIMIT 1
)
"""
_OLDEST = "AND priority = :priority AND lane NOT IN (SELECT value FROM json_each(:busy)) ORDER BY due_at, rowid LIMIT 1"
_DEAD_KEPT_SECONDS = 14 * 24 * 3600  # as on AWS


class LocalQueue:
    def __init__(self, path: Path | None, clock: Clock) -> None:
        """With no path it lasts as long as the process."""
        self._file = SqliteFile(path, *_STEPS)
        self._clock = clock
        self._unwritten: deque[tuple[Sequence[object], Future[None]]] = deque()
        self._writer = ThreadPoolExecutor(1, "queue")
        self.changed = threading.Event()
        self.last_asked_at = -math.inf
        """When a person's message or command last came, by `time.monotonic`."""

    def put(self, job: Job) -> None:
        self._insert([(job, 0.0)])
        if job.kind in ASKING_KINDS:
            self.last_asked_at = time.monotonic()

    def start(self, event_id: str, lane: str, delays: Sequence[float]) -> None:
        waits = enumerate(accumulate(delays), start=2)
        self._insert([(Job.send_part(event_id, lane, part), wait) for part, wait in waits])

    def put_later(self, job: Job, seconds: float) -> None:
        self._insert([(job, seconds)])

    def claim(self, busy_lanes: Collection[str] = (), priorities: Sequence[Priority] = tuple(Priority)) -> Job | None:
        """The oldest job that heads an idle lane, of the first priority that has one.

        A claim lives in memory, so a restart frees it at once.
        """
        given = {"now": self._now(), "busy": json.dumps(list(busy_lanes))}
        while True:
            with self._file.reading() as connection:
                found = (connection.execute(_READY + _OLDEST, given | {"priority": each}) for each in priorities)
                if not (row := next(chain.from_iterable(found), None)):
                    return None
                if row["receipts"] < MAX_RECEIPTS:
                    connection.execute("UPDATE jobs SET receipts = receipts + 1 WHERE id = ?", (row["id"],))
                    return replace(Job.from_json(row["job"]), receipt=row["receipts"] + 1)
                connection.execute("UPDATE jobs SET dead_at = ? WHERE id = ?", (given["now"], row["id"]))

    def ready_lanes(self) -> set[str]:
        """Those with a job that is running or could run now."""
        with self._file.reading() as connection:
            return {row["lane"] for row in connection.execute(_READY, {"now": self._now()})}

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
        rows = [(job.id, job.lane, job.kind, job.to_json(), now + wait, job.priority) for job, wait in jobs]
        self._unwritten.append((rows, written))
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
