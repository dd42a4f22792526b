"""A fact, and the rule that the newest one for a slot wins."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from dinah.domain.folding import fold
from dinah.memory import places
from dinah.storage.store import Record, Store, damaged, joined

SINGLE_KINDS = ("name", "home", "work", "study", "birthday", "writing")
MANY_KINDS = ("person", "pet", "plan", "interest", "dislike", "other")
MAX_FACTS = 80  # for one persona in one place
MAX_FACT_CHARACTERS = 200
MAX_SUBJECT_CHARACTERS = 40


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

    @property
    def label(self) -> str:
        return f"{self.kind} ({self.subject})" if self.subject else self.kind

    @property
    def slot(self) -> str:
        return slot_named(self.label)

    def __str__(self) -> str:
        return f"{self.label}: {self.text}"


def slot_named(label: str) -> str:
    return " ".join(fold(label).translate(str.maketrans("():`", "    ")).split())


def newest(facts: Iterable[Fact]) -> list[Fact]:
    """One for each slot, oldest first. Of two from the same moment, the later one given wins."""
    by_slot = {fact.slot: fact for fact in sorted(facts, key=lambda fact: fact.at)}
    return sorted(by_slot.values(), key=lambda fact: fact.at)


def standing(facts: Iterable[Fact]) -> list[Fact]:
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
    """The record with these facts. Past the limit the oldest go, but never a name or a home."""
    kept = sorted(newest(facts), key=lambda fact: fact.kind in SINGLE_KINDS)[-MAX_FACTS:]
    return replace(record, data={"facts": [_row(fact) for fact in kept]})


def fact_records(store: Store, user: str, persona: str) -> list[Record]:
    """Those of every place."""
    return store.query(places.person(user), prefix=joined("facts", persona, ""))


def _row(fact: Fact) -> dict[str, Any]:
    return {name: value for name, value in asdict(fact).items() if name != "scope"} | {"at": fact.at.isoformat()}
