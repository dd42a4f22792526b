"""A fact, and the rule that the newest one for a slot wins."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from dinah.core.folding import fold
from dinah.core.record_kinds import OWN_PARTITION, Owner, RecordKind
from dinah.core.records import Document
from dinah.core.store import Record, damaged
from dinah.core.turns import Scope

SINGLE_KINDS = ("name", "home", "work", "study", "birthday", "writing")
PLAN, PAST, STORY, NOTE = "plan", "past", "story", "note"
MANY_KINDS = ("person", "pet", PLAN, PAST, "interest", "dislike", "other")
STANDING_KINDS = ("standing", "died")  # in every prompt
OWN_KINDS = ("persona", STORY)  # what the persona has told of itself: lasting details, and news
MAX_FACTS = 80  # for one persona in one place
MAX_OWN_FACTS = 150
MAX_FACT_CHARACTERS = 200
MAX_SUBJECT_CHARACTERS = 40


@dataclass(frozen=True)
class Speaker:
    """The persona, as far as reflection needs it."""

    name: str
    is_companion: bool
    """Only a companion has a life of its own to tell of."""


@dataclass(frozen=True, kw_only=True)
class Fact:
    kind: str
    subject: str = ""
    """Tells apart the facts of a kind that one can have many of."""
    text: str
    """Empty when it has stopped being true, so as to hide what another place still holds."""
    at: datetime
    scope: str
    source: int | None = None
    """The exchange that it came from. None for a correction."""
    sketch: str | None = None
    """Its quantized vector, under the name that is stored."""

    @property
    def label(self) -> str:
        return f"{self.kind} ({self.subject})" if self.subject else self.kind

    @property
    def slot(self) -> str:
        return slot_named(self.label)

    @property
    def is_own(self) -> bool:
        return self.kind in OWN_KINDS

    def __str__(self) -> str:
        return f"{self.label}: {self.text}"


def slot_named(label: str) -> str:
    return " ".join(fold(label).translate(str.maketrans("():`", "    ")).split())


def newest(facts: Iterable[Fact]) -> list[Fact]:
    """One for each slot, oldest first. Of two from the same moment, the later one given wins."""
    by_slot = {fact.slot: fact for fact in sorted(facts, key=lambda fact: fact.at)}
    return sorted(by_slot.values(), key=lambda fact: fact.at)


def current(facts: Iterable[Fact]) -> list[Fact]:
    return [fact for fact in newest(facts) if fact.text]


def facts_in(record: Record) -> list[Fact]:
    facts = []
    for row in record.data.get("facts", []):
        try:
            facts.append(Fact(**row | {"at": datetime.fromisoformat(row["at"]), "scope": record.scope}))
        except (KeyError, TypeError, ValueError):
            damaged(record)
    return facts


def holding(record: Record, facts: Iterable[Fact]) -> Record:
    """The record with these facts. Past a limit the least needed go, and of those the oldest."""
    ranked = sorted(newest(facts), key=_need)
    theirs, own = ([fact for fact in ranked if fact.is_own == is_own] for is_own in (False, True))
    return replace(record, data={"facts": [_row(fact) for fact in (*theirs[-MAX_FACTS:], *own[-MAX_OWN_FACTS:])]})


def _need(fact: Fact) -> tuple[bool, bool, bool]:
    return fact.kind in SINGLE_KINDS, fact.kind in STANDING_KINDS, fact.kind not in (PAST, STORY)


def _as_exported(record: Record) -> Iterator[dict[str, Any]]:
    for fact in (each for each in facts_in(record) if each.text):
        yield {"kind": "fact", "label": fact.label, "text": fact.text, "record": record.key, "at": fact.at.isoformat()}


def _recent(record: Record, cutoff: datetime) -> dict[str, Any]:
    facts = facts_in(record)
    recent = [fact for fact in facts if fact.at >= cutoff]
    return record.data if recent == facts else holding(record, recent).data


FACTS = RecordKind(Owner.PERSON, OWN_PARTITION, "facts#{persona}#{scope}", export=_as_exported, trim=_recent)
NOTES = RecordKind(Owner.PERSON, OWN_PARTITION, "notes", export=_as_exported, trim=_recent)


def facts_document(user: str, persona: str, scope: Scope) -> Document:
    """What that audience learnt about the person."""
    return FACTS.document(user=user, persona=persona, scope=scope.key)


def _row(fact: Fact) -> dict[str, Any]:
    row = {name: value for name, value in asdict(fact).items() if name != "scope" and value is not None}
    return row | {"at": fact.at.isoformat()}
