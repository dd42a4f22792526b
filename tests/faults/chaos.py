"""Decides what goes wrong, and keeps the score."""

import threading
from collections import Counter, defaultdict
from random import Random

HOURS = 2
# Seconds into the run. Discord's and the store's outlast a job's five tries.
OUTAGES = {"model": range(2400, 2580), "discord": range(3600, 4000), "store": range(5400, 5800)}
CHANCES = {
    "crash": 0.001,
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


class Crash(BaseException):
    """The process is gone. No `except Exception` sees it."""


class Chaos:
    """A throw of the dice depends on the seed and on what it is for, and not on which thread came first."""

    def __init__(self, seed, world):
        self.struck = Counter()
        self.crashes = Counter()  # by point, with 0 for one that was only passed
        self.doomed = set()  # events whose job dies at each of its five receipts
        self.unrecorded = Counter()  # follow-ups that Discord took in a try which ended before that was stored
        self.cut_off = defaultdict(list)  # event: what ended each try between the model's answer and the commit
        self.entered = defaultdict(set)  # counter: the model calls for which a write to it took effect
        self.lost_races = 0
        self.lock = threading.RLock()
        self._seed = seed
        self._world = world
        self._throws = Counter()
        self._aimed = Counter()

    def fault(self, area, occasion):
        """The name of a fault of that area, or None."""
        with self.lock:
            self._throws[area, occasion] += 1
            throw = Random(f"{self._seed} {area} {occasion} {self._throws[area, occasion]}").random()
        if self._world.now in OUTAGES.get(area, ()):
            return f"{area}: down"
        for name, chance in CHANCES.items():
            if name.startswith(area) and (throw := throw - chance) < 0:
                return name
        return None

    def note(self, fault):
        with self.lock:
            self.struck[fault] += 1

    def crashes_at(self, point, event_id):
        """Aimed at every point as it is first met, and by chance after that."""
        with self.lock:
            aimed = not self.crashes[point] and self._aimed[event_id] < _AIMED_AT_ONE_EVENT
            hit = aimed or self.fault("crash", (event_id, point)) is not None
            self._aimed[event_id] += aimed
            self.crashes[point] += hit
            return hit
