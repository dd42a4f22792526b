"""What the workers have stored, noted as they write it, since much of it is gone by the end."""

import json
import re
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from dinah.core.store import Put
from tests.faults.model import MARK, WORD
from tests.faults.world import START

ERRAND = re.compile(r"errand (\d+) of mine")


@dataclass(frozen=True)
class Commit:
    event_id: str
    number: int
    reply: str
    replaces: str | None
    at: int = field(compare=False)


@dataclass(frozen=True)
class Kept:
    """What the store holds at one moment."""

    words: dict
    """Each with a record or an export that has it."""
    replies: set
    """The numbers of their events."""
    exchanges: set
    """The ids of their events."""


class Ledger:
    def __init__(self, world):
        self.commits = defaultdict(list)  # by event
        self.undone = {}  # the id of an /undo: that of the event which it chose first
        self.reminders = defaultdict(dict)  # by errand, and then by the event that set it: when, and for when
        self.kept = None
        self._world = world
        self._at_place = {}
        self._lock = threading.Lock()

    def note(self, changes):
        with self._lock:
            for record in (each.record for each in changes if isinstance(each, Put)):
                if record.partition.startswith("history#") and not record.version:
                    self._note_commit(record)
                elif record.key.startswith("undo#"):
                    self.undone.setdefault(record.key.removeprefix("undo#"), record.data["event_id"])
                elif record.partition == "schedule" and record.data.get("kind") == "reminder":
                    self._note_reminder(record.data)

    def take_stock(self, engine, people):
        """The archive is packed, so it is read through each person's export."""
        records = list(engine.store.scan())
        texts = {f"{user}'s export": "\n".join(engine.memory.export(user)) for user in people}
        texts |= {f"{each.partition} {each.key}": json.dumps([each.key, each.data]) for each in records}
        self.kept = Kept(
            words={word: place for place, text in texts.items() for word in WORD.findall(text.lower())},
            replies={int(mark[0]) for text in texts.values() for mark in MARK.findall(text)},
            exchanges={each.data["event_id"] for each in records if each.partition.startswith("history#")},
        )

    def _note_commit(self, record):
        data = record.data
        replaces = self._at_place.get((record.partition, data.get("replaces")))
        commit = Commit(data["event_id"], int(record.key), " ".join(data["reply"]), replaces, self._world.now)
        if commit not in self.commits[commit.event_id]:
            self.commits[commit.event_id].append(commit)
        self._at_place[record.partition, int(record.key)] = commit.event_id

    def _note_reminder(self, data):
        due = (datetime.fromisoformat(data["at"]) - START).total_seconds()
        settings = self.reminders[int(ERRAND.search(data["body"]["text"])[1])]
        settings.setdefault(data["body"]["set_by"], (self._world.now, due))
