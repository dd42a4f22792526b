"""Everything that is kept about a person, as JSON lines that `dinah memory import` can read back."""

import json
from collections.abc import Iterator
from typing import Any

from dinah.memory import places
from dinah.memory.account import audiences_of
from dinah.memory.archive.archive import Archive
from dinah.memory.archive.lines import Line
from dinah.memory.audience import Audience
from dinah.memory.facts.fact import facts_in
from dinah.memory.history import History
from dinah.storage.store import Store, every_record

EXPORT = "memory"  # the kind of its file recipe
MAX_UPLOAD_BYTES = 9_000_000  # under Discord's 10 MiB


def export_lines(store: Store, archive: Archive, user: str) -> Iterator[str]:
    return (json.dumps(entry, ensure_ascii=False) + "\n" for entry in _entries(store, archive, user))


def _records(store: Store, user: str) -> Iterator[dict[str, Any]]:
    check_ins = places.check_ins(user).read(store)
    if check_ins.data:
        yield {"kind": "record", "name": places.CHECK_INS, "data": check_ins.data}
    for record in every_record(store, places.person(user)):
        if record.is_damaged:
            yield {"kind": "damaged", "name": record.key}
        elif record.key.startswith("facts#"):
            for fact in (each for each in facts_in(record) if each.text):
                where = {"record": record.key, "at": fact.at.isoformat()}
                yield {"kind": "fact", "label": fact.label, "text": fact.text} | where
        elif not record.expires_at:  # those are caches, and may hold a login's cookies
            yield {"kind": "record", "name": record.key, "data": record.data}


def _entries(store: Store, archive: Archive, user: str) -> Iterator[dict[str, Any]]:
    yield from _records(store, user)
    audiences = audiences_of(store, user)
    for audience in audiences:
        if audience.owner and (summary := audience.digest.read(store).data.get("summary")):
            yield {"kind": "summary", "persona": audience.persona, "text": summary}
    for persona in dict.fromkeys(each.persona for each in audiences):
        for line in _messages(store, archive, user, [each for each in audiences if each.persona == persona]):
            speaker = persona if line.is_reply else line.speaker
            where = {"at": line.at.isoformat(), "persona": persona, "place": line.scope}
            kind = "message" if line.text else "damaged"
            yield {"kind": kind, "id": line.id, "speaker": speaker, "text": line.text} | where


def _messages(store: Store, archive: Archive, user: str, audiences: list[Audience]) -> Iterator[Line]:
    """The archive's, which has the imported ones, and then any that are not filed."""
    filed = set()
    for line in archive.lines(Audience.dm(audiences[0].persona, user).shelf):
        filed.add(line.id)
        yield line
    for audience in audiences:
        unfiled = audience.ledger.read(store).data.get("filed", 0)
        for exchange in History(store, audience.persona, audience.scope).everything(unfiled):
            if exchange.author == user:
                yield from (line for line in exchange.lines(audience.scope) if line.id not in filed)
