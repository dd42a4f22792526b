"""The kinds of record that memory keeps. Facts declare theirs in facts/fact.py."""

from datetime import datetime
from typing import Any

from dinah.core.record_kinds import OWN_PARTITION, Owner, RecordKind
from dinah.core.records import Document
from dinah.core.store import Record
from dinah.core.turns import DM, Scope

_EMPTIED = "It is emptied, and stays so that work in flight can't bring back what was erased."


def _recent_habits(record: Record, cutoff: datetime) -> dict[str, Any]:
    if (last_at := record.data.get("last_at")) and datetime.fromisoformat(last_at) < cutoff:
        return {}
    topics = [row for row in record.data.get("topics", []) if row[4] >= cutoff.timestamp()]
    return record.data | {"topics": topics} if "topics" in record.data else record.data


ACCOUNT = RecordKind(
    Owner.PERSON,
    OWN_PARTITION,
    "memory",
    outlives_erasing="It says whether memory is off, and keeps turns and followed channels from what was erased.",
)
RELATIONSHIP = RecordKind(Owner.PERSON, OWN_PARTITION, "relationship#{persona}")
HABITS = RecordKind(Owner.PERSON, OWN_PARTITION, "habits#{persona}#{scope}", trim=_recent_habits)
IMPORTED = RecordKind(Owner.PERSON, OWN_PARTITION, "imported#{persona}#{scope}")

HISTORY = RecordKind(Owner.CONVERSATION, "history#{persona}#{scope}", "{number}")
PASSING = RecordKind(Owner.CONVERSATION, "passing#{persona}#{scope}", "{number}")
HISTORY_LOOKUP = RecordKind(Owner.CONVERSATION, "lookup#{persona}#{scope}", "*", outlives_erasing=_EMPTIED)
ARCHIVE = RecordKind(Owner.CONVERSATION, "archive#{name}", "*")
ARCHIVE_HEAD = RecordKind(Owner.CONVERSATION, "archive#{name}", "head", outlives_erasing=_EMPTIED)
# In one partition, so that every conversation can be listed.
INDEX_CURSOR = RecordKind(Owner.CONVERSATION, "ledgers", "{persona}#{scope}", outlives_erasing=_EMPTIED)
DIGEST = RecordKind(Owner.CONVERSATION, "digest#{persona}#{scope}", "digest", outlives_erasing=_EMPTIED)
ERASURES = RecordKind(Owner.CONVERSATION, "digest#{persona}#{scope}", "erasures", outlives_erasing=_EMPTIED)
STORY = RecordKind(
    Owner.CONVERSATION,
    "digest#{persona}#{scope}",
    "story",
    outlives_erasing="It holds the day that a channel's story has reached, and names nobody.",
)
OUTBOX = RecordKind(
    Owner.CONVERSATION,
    "event#{event}",
    "outbox",
    outlives_erasing="It is emptied, and stays for a day so that a retried job does not answer its message anew.",
)
SWEEP = RecordKind(Owner.CONVERSATION, "sweeps", "{owner}#{name}")
RETENTION = RecordKind(Owner.DEPLOYMENT, "upkeep", "retention")

KINDS = (
    *(ACCOUNT, RELATIONSHIP, HABITS, IMPORTED),
    *(HISTORY, PASSING, ARCHIVE_HEAD, ARCHIVE, INDEX_CURSOR, DIGEST, ERASURES, STORY, OUTBOX, RETENTION),
    *(HISTORY_LOOKUP, SWEEP),
)


def account(user: str) -> Document:
    return ACCOUNT.document(user=user)


def relationship(user: str, persona: str) -> Document:
    """The counters of one persona with one person. Its version orders their turns."""
    return RELATIONSHIP.document(user=user, persona=persona)


def habits(user: str, persona: str, scope: Scope) -> Document:
    """What that audience may know of the person's ways."""
    return HABITS.document(user=user, persona=persona, scope=scope.key)


def imported(user: str, persona: str) -> Document:
    """Marks that past messages were imported, so that forgetting finds them."""
    return IMPORTED.document(user=user, persona=persona, scope=Scope.of(DM, user).key)


def outbox(event_id: str) -> tuple[str, str]:
    return OUTBOX.partition_of(event=event_id), OUTBOX.key
