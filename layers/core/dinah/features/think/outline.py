"""The tree's labels and scores: as a list to read, and as a record that lasts as long as its reply's outbox."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from dinah.core.incoming import Incoming
from dinah.core.messages import Messages
from dinah.core.record_kinds import OWN_PARTITION, Owner, RecordKind
from dinah.core.store import Record
from dinah.features.think.tree import Tree

KEPT_TREE = RecordKind(Owner.PERSON, OWN_PARTITION, "tree#{event}", is_cache=True)


def tree_record(tree: Tree, incoming: Incoming) -> Record:
    record, data = (
        KEPT_TREE.document(user=incoming.user, event=incoming.event_id, scope=incoming.scope.key).empty,
        tree.to_data(),
    )
    return replace(record, data=data | {"branches": _without_thoughts(data["branches"])})


def outline(tree: dict[str, Any], messages: Messages, locale: str | None = None, *, thoughts: bool = False) -> str:
    """A tree, as it is in a reply's data, as a nested list."""
    lines, branches = [messages.text("deep.outline.title", locale)], list(_flattened(tree["branches"]))
    for branch in branches:
        indent = "  " * branch["id"].count(".")
        star = "★ " if branch["id"] in tree["best"] else ""
        lines.append(f"{indent}- {star}{branch['label']}: {_scores(branch, messages, locale)}")
        if thoughts and branch["thought"]:
            lines.append(f"{indent}  {' '.join(branch['thought'].split())}")
    if any(branch["scored_by"] == "estimate" for branch in branches):
        lines.append(messages.text("deep.outline.estimates", locale))
    spent = {"calls": tree["calls"], "seconds": round(tree["seconds"])}
    return "\n".join([*lines, messages.text("deep.outline.spent", locale, **spent)])


def _scores(branch: dict[str, Any], messages: Messages, locale: str | None) -> str:
    if branch["failure"]:
        at_a_cap = branch["failure"] in ("time", "calls", "tokens")
        return messages.text("deep.outline.capped" if at_a_cap else "deep.outline.failed", locale)
    rough = "≈" if branch["scored_by"] == "estimate" else ""
    chance, potential = f"{rough}{branch['chance']:.0%}", f"{rough}{branch['potential'] * 100:+.0f}"
    tools = "".join(f", `{tool}`" for tool in branch["tools"])
    return messages.text("deep.outline.scores", locale, chance=chance, potential=potential) + tools


def _flattened(branches: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for branch in branches:
        yield branch
        yield from _flattened(branch["branches"])


def _without_thoughts(branches: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Thoughts pass none of the checks that an answer does, so Discord is never shown them."""
    return [each | {"thought": "", "branches": _without_thoughts(each["branches"])} for each in branches]
