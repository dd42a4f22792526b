"""Decides what goes wrong, and keeps the score."""

import threading
from collections import Counter, defaultdict
from random import Random

OUTAGES_EVERY = 7800  # no whole number of hours, so that some hourly jobs meet them
# Seconds into each such period. Discord's and the store's outlast a job's five tries.
OUTAGES = {"model": range(2400, 2580), "discord": range(3600, 4000), "store": range(5400, 5800)}
CHANCES = {
    "crash": 0.001,
    "rare crash": 0.03,
    "download: 5xx": 0.05,
    "store: throttled": 0.004,
    "store: took effect, reported failure": 0.01,
    "queue: refused": 0.01,
    "queue: took effect, reported failure": 0.01,
    "discord: 429": 0.02,
    "discord: 429 for a long time": 0.005,
    "discord: 5xx": 0.015,
    "discord: timeout": 0.01,
    "discord: took effect, then 5xx": 0.01,
    "discord: took effect, then timeout": 0.01,
    "model: 429": 0.02,
    "model: 5xx": 0.02,
    "model: hung up": 0.01,
}
_AIMED_AT_ONE_EVENT = 3
_RARE = 20  # a point that fewer than one job in so many passes
_EVERY_JOB = ("queue", "job deleted", "before")


class Crash(BaseException):
    """The process is gone. No `except Exception` sees it."""


class Chaos:
    """A throw of the dice depends on the seed and on what it is for, and not on which thread came first."""

    def __init__(self, seed, world, *, is_calm=False):
        self.struck = Counter()
        self.met = set()  # the events that a fault or a crash has struck
        self.origins = {}  # the id that a deletion's job has: that of its event
        self.crashes = Counter()  # by point, with 0 for one that was only passed
        self.doomed = set()  # events whose job dies at each of its five receipts
        self.slow_erasures = set()  # events whose own job runs out of time to erase
        self.unrecorded = Counter()  # follow-ups that Discord took in a try which ended before that was stored
        self.cut_off = defaultdict(list)  # event: what ended each try between the model's answer and the commit
        self.entered = defaultdict(set)  # counter: the model calls for which a write to it took effect
        self.lost_races = 0
        self.lock = threading.RLock()
        self._seed = seed
        self._world = world
        self._is_calm = is_calm
        self._passed = Counter()
        self._throws = Counter()
        self._aimed = Counter()

    def fault(self, area, occasion):
        """The name of a fault of that area, or None."""
        if self._is_calm:
            return None
        with self.lock:
            self._throws[area, occasion] += 1
            throw = Random(f"{self._seed} {area} {occasion} {self._throws[area, occasion]}").random()
        if self._world.now % OUTAGES_EVERY in OUTAGES.get(area, ()):
            return f"{area}: down"
        for name, chance in CHANCES.items():
            if name.startswith(area) and (throw := throw - chance) < 0:
                return name
        return None

    def note(self, fault, event_id):
        with self.lock:
            self.met.add(event_id)
            self.struck[fault] += 1

    def crashes_at(self, point, event_id):
        """Aimed at every point as it is first met, and by chance after that, which is higher at a rare one."""
        with self.lock:
            self._passed[point] += 1
            area = "rare crash" if self._passed[point] * _RARE < self._passed[_EVERY_JOB] else "crash"
            aimed = not (self._is_calm or self.crashes[point]) and self._aimed[event_id] < _AIMED_AT_ONE_EVENT
            hit = aimed or self.fault(area, (event_id, point)) is not None
            self.met.update([event_id] * hit)
            self._aimed[event_id] += aimed
            self.crashes[point] += hit
            return hit
