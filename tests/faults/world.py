"""Time and the queue. Time stands still while anyone works, so a busy machine changes no deadline."""

import heapq
import itertools
import math
import threading
from collections import defaultdict, deque
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from dinah.core.clock import Clock
from dinah.core.jobs import MAX_RECEIPTS, Job

START = datetime(2030, 1, 7, 6, tzinfo=UTC)  # ahead, or the emulator would expire records by its own clock
BUSY_SECONDS = 2 * 3600  # people write for so long
HOURS = 30  # and the hourly job runs for so long, which brings check-ins and the second day's reminders
VISIBILITY_SECONDS = 280  # the template's
DEDUPLICATION_SECONDS = 300


class ProcessClock(Clock):
    """A pause counts against the process's own deadlines, and does not help it to outlast an outage."""

    def __init__(self, world):
        self._world = world
        self._slept = 0.0

    def now(self):
        return START + timedelta(seconds=self._world.now)

    def monotonic(self):
        return self._world.now + self._slept

    def sleep(self, seconds):
        self._slept += seconds


@dataclass
class Queued:
    job: Job
    visible_at: float
    receipt: int = 0


class World:
    """SQS FIFO and the state machines, with an agenda for whatever else happens at a set second."""

    def __init__(self):
        self.now = 0
        self.taken = {}  # job id: its place in the order in which the queue took them
        self.dead = []
        self.most_at_once = 0
        self._lanes = defaultdict(deque)
        self._put_at = {}
        self._executions = set()
        self._agenda = []
        self._numbers = itertools.count()
        self._working = 0
        self._changed = threading.Condition()

    def later(self, seconds, action):
        """`action` is given a process to work with."""
        with self._changed:
            heapq.heappush(self._agenda, (self.now + math.ceil(seconds), next(self._numbers), action))

    def put(self, job, delay=1):
        with self._changed:
            if self.now - self._put_at.get(job.id, -math.inf) >= DEDUPLICATION_SECONDS:
                self._put_at[job.id] = self.now
                self.taken.setdefault(job.id, len(self.taken))
                self._lanes[job.lane].append(Queued(Job.from_json(job.to_json()), self.now + delay))

    def start(self, event_id, lane, delays):
        """An Express workflow runs each time that it is started, whatever its name."""
        waits = itertools.accumulate(max(1, math.floor(delay)) for delay in delays)
        for part, wait in enumerate(waits, start=2):
            self.later(wait, lambda _process, part=part: self.put(Job.send_part(event_id, lane, part), 0))

    def put_later(self, job, seconds):
        with self._changed:
            if job.id not in self._executions:
                self._executions.add(job.id)
                self.later(seconds, lambda _process: self.put(job, 0))

    def finish(self, queued):
        with self._changed:
            self._remove(queued)

    def postpone(self, queued, seconds):
        with self._changed:
            queued.visible_at = self.now + seconds

    def work(self):
        """Gives one worker its actions and jobs, one at a time, until nothing is left for anybody."""
        while item := self._next():
            try:
                yield item
            finally:
                with self._changed:
                    self._working -= 1
                    self._changed.notify()

    def _next(self):
        with self._changed:
            while not (item := self._ready()):
                if self._working:
                    self._changed.wait()
                    continue
                due = [lane[0].visible_at for lane in self._lanes.values()] + [each[0] for each in self._agenda[:1]]
                if not due:
                    self._changed.notify_all()
                    return None
                self.now = max(self.now, min(due))
            self._working += 1
            self.most_at_once = max(self.most_at_once, self._working)
            self._changed.notify()
            return item

    def _ready(self):
        if self._agenda and self._agenda[0][0] <= self.now:
            return heapq.heappop(self._agenda)[2]
        while head := next((lane[0] for lane in self._lanes.values() if lane[0].visible_at <= self.now), None):
            if head.receipt < MAX_RECEIPTS:
                head.receipt += 1
                head.visible_at = self.now + VISIBILITY_SECONDS
                return head
            self.dead.append(head.job)
            self._remove(head)
        return None

    def _remove(self, queued):
        lane = self._lanes[queued.job.lane]
        assert lane.popleft() is queued
        if not lane:
            del self._lanes[queued.job.lane]
