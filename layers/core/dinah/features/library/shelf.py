"""One server's or one persona's documents: a record that lists them, and their passages in an archive partition.

A passage counts only while the list holds its key, so a document appears, changes and goes in one write.
"""

import json
import secrets
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from dinah.core.clock import Deadline
from dinah.core.errors import Refused
from dinah.core.feature import FeatureContext
from dinah.core.folding import fold
from dinah.core.passages import Passage, Source
from dinah.core.record_kinds import NAMES_AN_ADMIN, Owner, RecordKind
from dinah.core.records import Document
from dinah.core.store import DEPLOYMENT
from dinah.features.library.reading import MAX_PASSAGES, Reading
from dinah.features.library.spec import VECTORS_JOB
from dinah.memory.archive.archive import Archive
from dinah.memory.archive.lines import ArchivePartition, Line

SERVER_LIBRARY = RecordKind(Owner.SERVER, "library#server#{server}", "documents", outlives_erasing=NAMES_AN_ADMIN)
PERSONA_LIBRARY = RecordKind(Owner.DEPLOYMENT, "library#persona#{persona}", "documents")

MAX_DOCUMENTS = 50
_VECTORS_AFTER = timedelta(minutes=2)  # an embedder that ran out of time is left alone for a while
_VECTORS_A_ROUND = 64  # what the archive makes up for with each `add`
_ABANDONED_SECONDS = 3600  # until then, passages that no list holds may be someone else's upload
_UNDATED = datetime(1980, 1, 1, tzinfo=UTC)  # or "today" in a question would find what was added today


@dataclass(frozen=True, kw_only=True)
class Entry:
    name: str
    key: str = ""
    passages: int = 0
    pages: int = 0
    digest: str = ""
    """Of a persona's file."""
    fault: str = ""
    """Why that file could not be read, so that it is not tried on every turn."""


@dataclass(frozen=True)
class Shelf:
    context: FeatureContext
    archive: Archive
    record: Document

    @property
    def partition(self) -> ArchivePartition:
        return ArchivePartition(self.record.partition, self.record.scope, DEPLOYMENT)

    def entries(self) -> list[Entry]:
        return _entries(self.record.read(self.context.store).data)

    def add(self, reading: Reading, deadline: Deadline, digest: str = "") -> bool:
        """Whether it took the place of one of the same name. Raises Refused if there is no room."""
        key = f"{int(self.context.clock.now().timestamp())}-{secrets.token_hex(4)}"
        entry = Entry(name=reading.name, key=key, passages=len(reading.passages), pages=reading.pages, digest=digest)
        _with(entry, self.entries())  # before anything is paid for
        lines = [self._line(key, number, each) for number, each in enumerate(reading.passages)]
        self.archive.add([self.partition], lines, deadline)
        self._schedule_vectors()
        return self.enter(entry)

    def finish_vectors(self, deadline: Deadline) -> None:
        """Passages that there was no time to embed are found only by their words until this has run."""
        for _ in range(self.archive.count(self.partition) // _VECTORS_A_ROUND + len(self.entries()) + 1):
            self.archive.add([self.partition], [], deadline)
            if not deadline.remaining:
                self._schedule_vectors()
                return

    def _schedule_vectors(self) -> None:
        at = self.context.clock.now() + _VECTORS_AFTER
        self.context.schedule(VECTORS_JOB, at=at, name=self.record.partition, record=asdict(self.record))

    def enter(self, entry: Entry) -> bool:
        try:
            gone = self._change(lambda entries: _with(entry, entries))
        except Refused:
            self._sweep({entry.key})
            raise
        self._sweep({each.key for each in gone})
        return bool(gone)

    def remove(self, entries: Collection[Entry]) -> None:
        """The passages go first, so that a try that fails half-way can be repeated."""
        self._sweep({each.key for each in entries})
        self._change(lambda now: [each for each in now if each not in entries])

    def _change(self, change: Callable[[list[Entry]], list[Entry]]) -> list[Entry]:
        """Those that it took out."""
        gone: list[Entry] = []

        def changed(data: dict[str, Any]) -> dict[str, Any]:
            after = change(before := _entries(data))
            gone[:] = [each for each in before if each not in after]
            return {"documents": [asdict(each) for each in after]}

        self.record.update(self.context.store, changed)
        return gone

    def _sweep(self, keys: Collection[str]) -> None:
        entries, long_ago = self.entries(), self.context.clock.now().timestamp() - _ABANDONED_SECONDS
        listed = {each.key for each in entries}

        def goes(line: Line) -> bool:
            key = key_of(line)
            return not line.text or key in keys or (key not in listed and int(key.partition("-")[0]) < long_ago)

        if keys or self.archive.count(self.partition) != sum(each.passages for each in entries):
            self.archive.remove(self.partition, goes)

    def _line(self, key: str, number: int, passage: Passage) -> Line:
        """Its first line names the document and the section, since a question often does."""
        source = passage.source
        title = " > ".join([source.document.replace("_", " "), *source.headings])
        return Line(
            id=f"{key} {number} {json.dumps(source.to_dict(), ensure_ascii=False)}",
            scope=self.record.scope,
            author=DEPLOYMENT,
            speaker="",
            is_reply=False,
            at=_UNDATED,
            text=f"{title}\n{passage.text}",
        )


def key_of(line: Line) -> str:
    return line.id.partition(" ")[0]


def passage_of(line: Line) -> Passage:
    return Passage(Source.from_dict(json.loads(line.id.split(" ", 2)[2])), line.text.partition("\n")[2])


def named(name: str, entries: Sequence[Entry]) -> list[Entry]:
    """In any letter case, and without its extension if none has that very name."""
    wanted = fold(name.strip())
    exact = [each for each in entries if fold(each.name) == wanted]
    return exact or [each for each in entries if fold(each.name).rpartition(".")[0] == wanted]


def _entries(data: dict[str, Any]) -> list[Entry]:
    return [Entry(**each) for each in data.get("documents", [])]


def _with(entry: Entry, entries: list[Entry]) -> list[Entry]:
    others = [each for each in entries if fold(each.name) != fold(entry.name)]
    if len(others) >= MAX_DOCUMENTS:
        raise Refused("library.too_many", limit=MAX_DOCUMENTS)
    if entry.passages > (room := MAX_PASSAGES - sum(each.passages for each in others)):
        raise Refused("library.full", passages=f"{entry.passages:,}", room=f"{room:,}", limit=f"{MAX_PASSAGES:,}")
    return sorted([*others, entry], key=lambda each: fold(each.name))
