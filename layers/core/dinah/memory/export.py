"""Everything that is kept about a person, as JSON lines that `dinah memory import` can read back."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from dinah.core.record_kinds import RecordKinds, own_partition
from dinah.core.store import Store, parts_of
from dinah.memory.account import audiences_of
from dinah.memory.archive.archive import Archive
from dinah.memory.archive.lines import Line
from dinah.memory.audience import Audience
from dinah.memory.history import History


def export_lines(store: Store, archive: Archive, kinds: RecordKinds, user: str) -> Iterator[str]:
    entries = chain(_records(store, kinds, user), _conversations(store, archive, user))
    return (json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)


def _records(store: Store, kinds: RecordKinds, user: str) -> Iterator[dict[str, Any]]:
    for record, kind in kinds.of_person(store, user):
        is_own = record.partition == own_partition(user)
        # Elsewhere than in their own partition, a record goes by its whole place, less the person's id.
        place = [record.key] if is_own else [*parts_of(record.partition), *parts_of(record.key)]
        name = "#".join(part for part in place if is_own or part != user)
        if record.is_damaged:
            yield {"kind": "damaged", "name": name}
        elif kind and kind.export:
            yield from kind.export(record)
        elif not (kind and kind.is_cache):
            yield {"kind": "record", "name": name, "data": record.data}


def _conversations(store: Store, archive: Archive, user: str) -> Iterator[dict[str, Any]]:
    audiences = audiences_of(store, user)
    for audience in audiences:
        if audience.owner and (summary := audience.digest.read(store).data.get("summary")):
            yield {"kind": "summary", "persona": audience.persona, "text": summary}
    for persona in dict.fromkeys(each.persona for each in audiences):
        for line in _messages(store, archive, user, [each for each in audiences if each.persona == persona]):
            speaker = (line.speaker or persona) if line.is_reply else line.speaker
            where = {"at": line.at.isoformat(), "persona": persona, "place": line.scope}
            kind = "message" if line.text else "damaged"
            role = {"is_reply": True} if line.is_reply and line.speaker else {}  # another character's, imported
            yield {"kind": kind, "id": line.id, "speaker": speaker, "text": line.text} | where | role


def _messages(store: Store, archive: Archive, user: str, audiences: list[Audience]) -> Iterator[Line]:
    """The archive's, which has the imported ones, and then any that are not indexed."""
    indexed = set()
    for line in archive.lines(Audience.dm(audiences[0].persona, user).partition):
        indexed.add(line.id)
        yield line
    for audience in audiences:
        unindexed = audience.index_cursor.read(store).data.get("filed", 0)
        for exchange in History(store, audience.persona, audience.scope).everything(unindexed):
            if exchange.author == user:
                yield from (line for line in exchange.lines(audience.scope) if line.id not in indexed)
