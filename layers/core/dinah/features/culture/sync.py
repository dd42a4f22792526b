"""Copies the rules one way, from the files to the store.

Every write also rewrites one head record, on condition of its version, so syncs that race take turns.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from dinah.core.clock import Clock
from dinah.core.conflicts import again_on_conflict
from dinah.core.record_kinds import Owner, RecordKind
from dinah.core.store import DEPLOYMENT, Put, Record, Store, every_record, joined
from dinah.features.culture.rule import Rule

RULES = "agent_culture"
EARLIER = "culture_versions"
SYNCED_RULE = RecordKind(Owner.DEPLOYMENT, RULES, "*")
EARLIER_RULE = RecordKind(Owner.DEPLOYMENT, EARLIER, "*")
SYNC_HEAD = RecordKind(Owner.DEPLOYMENT, "culture", "head")
HEAD = SYNC_HEAD.document()
_BATCH = 40
_ATTEMPTS = 20

Head = dict[str, Any]
Claim = Callable[[Head], Head | None]
"""From the head as it is to the head after this sync, or to None if this sync must give way."""


@dataclass(frozen=True)
class Difference:
    action: Literal["added", "updated", "retired"]
    name: str
    stored: Record | None
    rule: Rule | None


def differences(store: Store, rules: Sequence[Rule]) -> list[Difference]:
    stored = {record.key: record for record in every_record(store, RULES)}
    wanted = {rule.key: rule for rule in rules}
    found = []
    for key in sorted({*stored, *wanted}):
        record, rule = stored.get(key), wanted.get(key)
        in_force = Rule.from_data(record.data) if record and not record.data["retired"] else None
        if rule and rule != in_force:
            found.append(Difference("updated" if in_force else "added", rule.name, record, rule))
        elif in_force and not rule:
            found.append(Difference("retired", in_force.name, record, None))
    return found


def sync(store: Store, clock: Clock, rules: Sequence[Rule], claim: Claim) -> list[Difference] | None:
    """What this call changed, or None if it gave way."""
    done: list[Difference] = []
    next_batch = partial(_write_batch, store, clock, rules, claim)
    # With pauses, because DynamoDB may fail both sides of a race.
    while (pending := again_on_conflict(next_batch, _ATTEMPTS, clock=clock, jitter=0.02)) is not None:
        done += pending[:_BATCH]
        if len(pending) <= _BATCH:
            return done
    return None


def _write_batch(store: Store, clock: Clock, rules: Sequence[Rule], claim: Claim) -> list[Difference] | None:
    """All that differed, of which it wrote the first batch. None if it gave way."""
    head = HEAD.read(store)  # first, so that a sync which lands during the next read is caught
    claimed, pending = claim(head.data), differences(store, rules)
    if claimed is None:
        return None if pending else []
    if not pending and head.version and claimed.get("release") == head.data.get("release"):
        return []
    now = clock.now()
    if len(pending) > _BATCH:  # not yet this release's: if it dies here, the next start must finish
        claimed = claimed | {"release": head.data.get("release")}
    puts = [put for each in pending[:_BATCH] for put in _puts(each, now.isoformat(timespec="seconds"))]
    store.write(Put(replace(head, data=claimed | {"synced_at": now.timestamp()})), *puts)
    return pending


def _puts(difference: Difference, now: str) -> list[Put]:
    stored, rule = difference.stored, difference.rule
    puts, data = [], dict[str, Any]()
    if stored:
        data = stored.data
        puts.append(Put(replace(stored, partition=EARLIER, key=joined(stored.key, f"{stored.version:06}"), version=0)))
    data = (rule.to_data() if rule else data) | {"retired": rule is None, "updated_at": now}
    if stored:
        puts.append(Put(replace(stored, data=data)))
    elif rule:
        puts.append(Put(Record(partition=RULES, key=rule.key, scope=DEPLOYMENT, author=DEPLOYMENT, data=data)))
    return puts
