"""The tree's labels and scores, kept for a day for the button that shows them."""

from collections.abc import Iterator
from typing import Any

from dinah.conversation.declarations import TREE
from dinah.conversation.deep.tree import Tree
from dinah.conversation.request import Request
from dinah.conversation.services import Services
from dinah.domain.clock import Clock
from dinah.domain.commands import Call, Handler
from dinah.domain.errors import Refused
from dinah.domain.messages import Messages
from dinah.domain.turns import DM, NO_SERVER, Button, Outgoing, Scope
from dinah.memory import places
from dinah.storage.store import Record, joined

_KEPT_SECONDS = 24 * 3600


def tree_button(request: Request, messages: Messages, language: str | None) -> Button:
    return Button(messages.text("deep.button", language), TREE.name, {"of": request.user, "id": request.event_id})


def tree_record(tree: Tree, request: Request, clock: Clock) -> Record:
    partition, key = _place(request.user, request.event_id)
    data = tree.to_data()
    return Record(
        partition=partition,
        key=key,
        scope=request.scope.key,
        author=request.user,
        data=data | {"branches": _without_thoughts(data["branches"])},
        expires_at=int(clock.now().timestamp()) + _KEPT_SECONDS,
    )


class TreeCommands:
    def __init__(self, services: Services) -> None:
        self._services = services

    def handlers(self) -> dict[str, Handler]:
        return {TREE.name: self._show}

    def _show(self, call: Call) -> Outgoing:
        record = self._services.store.get(*_place(str(call.options.get("of")), str(call.options.get("id"))))
        audiences = (Scope.of(place, call.user).key for place in (DM, f"{call.server or NO_SERVER}/{call.channel}"))
        if record is None or record.scope not in audiences:
            raise Refused("deep.gone")
        return Outgoing.saying(outline(record.data, self._services.messages, call.locale))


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


def _place(user: str, event_id: str) -> tuple[str, str]:
    return places.person(user), joined("tree", event_id)
