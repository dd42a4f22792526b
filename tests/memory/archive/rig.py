import itertools
import json
import os
from datetime import UTC, datetime, timedelta

from dinah.core.clock import Deadline
from dinah.core.errors import StoreError
from dinah.core.prompt_folders import PromptFolders
from dinah.core.settings import Settings
from dinah.core.store import every_record
from dinah.llm.caller import Caller
from dinah.llm.meter import Meter
from dinah.llm.spending import Spending
from dinah.memory.archive.archive import Archive
from dinah.memory.archive.lines import ArchivePartition, Line

PARTITION = ArchivePartition("ana", "dm:ana", "ana")
NOW = datetime(2026, 3, 12, 15, tzinfo=UTC)  # a Thursday
LONG_AGO = NOW - timedelta(days=300)

_ids = itertools.count()
_WHO = ["neighbour", "postman", "landlord", "plumber", "teacher", "baker", "driver", "manager", "cousin", "tailor"]
_DID = ["painted", "dropped", "borrowed", "cleaned", "ordered", "measured", "carried", "repaired", "counted", "hid"]
_WHAT = ["fence", "kettle", "ladder", "carpet", "parcel", "window", "bucket", "mirror", "drawer", "lamp", "rope"]


def line(text, at=LONG_AGO, **fields):
    usual = {"id": f"line-{next(_ids)}", "scope": PARTITION.scope, "author": "ana", "speaker": "Ana", "is_reply": False}
    return Line(text=text, at=at, **usual | fields)


def chatter(count, start=LONG_AGO + timedelta(days=1)):
    sayings = itertools.cycle(itertools.product(_WHO, _DID, _WHAT))
    return [line("The {} {} the {}.".format(*next(sayings)), start + timedelta(minutes=n)) for n in range(count)]


class Rig:
    def __init__(self, store, clock, index, values):
        settings = Settings.parse({"DINAH_MODEL_CACHE": os.environ.get("DINAH_MODEL_CACHE", "")} | values)
        caller = Caller(Meter(Spending(settings, store, clock)), clock, settings.model_timeout)
        self.archive = Archive(settings, store, caller, PromptFolders(settings.prompts), clock, index)
        self.store = store
        self.clock = clock

    @property
    def deadline(self):
        return Deadline.after(120, self.clock)

    def add(self, *lines, partitions=(PARTITION,), **options):
        lines = [line(each) if isinstance(each, str) else each for each in lines]
        return self.archive.add(partitions, lines, self.deadline, **options)

    def ask(self, text, now=NOW):
        return self.archive.question(text, now, self.deadline)

    def find(self, text, *, now=NOW, partitions=(PARTITION,), limit=10, **options):
        return [each.text for each in self.archive.search(self.ask(text, now), partitions, limit=limit, **options)]

    def remove(self, word):
        return self.archive.remove(PARTITION, lambda each: word in each.text)

    def records(self):
        return list(every_record(self.store, f"archive#{PARTITION.name}"))

    def holds(self, word):
        return any(word in json.dumps(record.data, ensure_ascii=False).lower() for record in self.records())


class Watched:
    """A store that notes each call, and runs `before_write` with the number of each write."""

    def __init__(self, store, before_write=lambda _: None):
        self._store = store
        self._before_write = before_write
        self.calls = []

    def __getattr__(self, name):
        self.calls.append(name)
        if name == "write":
            self._before_write(self.calls.count("write"))
        return getattr(self._store, name)


class Crash(BaseException):
    pass


def crashing(store, at):
    def crash(number):
        if number == at:
            raise Crash

    return Watched(store, crash)


class ListIndex:
    """The least that is a VectorIndex. The real ones have their own contract suite."""

    def __init__(self):
        self.vectors = {}
        self.before = lambda _: None

    def put(self, space, vectors):
        self.before("put")
        self.vectors |= {(space.partition, name): vector for name, vector in vectors.items()}

    def nearest(self, space, vector, limit):
        self.before("nearest")
        cosines = {name: sum(map(float.__mul__, vector, each)) for (_, name), each in self.vectors.items()}
        return sorted(cosines.items(), key=lambda each: -each[1])[:limit]

    def remove(self, partition, ids):
        self.before("remove")
        self.vectors = {key: each for key, each in self.vectors.items() if key[1] not in ids}

    def drop(self, partition):
        self.before("drop")
        self.vectors = {}


def down(_):
    raise StoreError("The index is down.")
