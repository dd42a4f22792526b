"""Every stored record has a declared kind. Erasing, export and retention go by these declarations."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from itertools import takewhile
from typing import Any

from dinah.core.records import Document
from dinah.core.store import DEPLOYMENT, Record, Store, every_record, joined, parts_of
from dinah.core.turns import DM, Scope

OWN_PARTITION = "person#{user}"
NAMES_AN_ADMIN = "It belongs to the server or the deployment, and names only who last changed it."
_USER, _ANY = "{user}", "*"


class Owner(StrEnum):
    PERSON = "person"  # exported and erased with them
    CONVERSATION = "conversation"  # memory takes a person's words out of it, exchange by exchange
    SERVER = "server"
    DEPLOYMENT = "deployment"


@dataclass(frozen=True)
class RecordKind:
    """`partition` and `key` are parts joined by `#`. `{name}` stands for one part, and a last `*` for any rest."""

    owner: Owner
    partition: str
    key: str
    is_cache: bool = False
    """It can be made again, so it is left out of an export, and any forget deletes it."""
    outlives_erasing: str = ""
    """Why it stays, or may still name a person, after they have erased everything."""
    export: Callable[[Record], Iterable[dict[str, Any]]] | None = None
    """Its lines in an export, where its plain data would not be readable."""
    trim: Callable[[Record, datetime], dict[str, Any]] | None = None
    """For retention: its data without what was said before that time. A choice has none, and stays."""
    words: Callable[[Record], str] | None = None
    """The person's own words in it. Forgetting any of them deletes the record."""

    def __post_init__(self) -> None:
        if self.owner is Owner.PERSON and not _is_found_by_user(self.partition, self.key):
            raise ValueError(f"{self.partition} {self.key}: a person's record must be found from {{user}} alone.")

    def document(self, *, by: str = "", key: str = "", **parts: str) -> Document:
        """`by` is who changes it, if that is not its owner. `key` is the whole key, for a pattern that ends in `*`."""
        if not (scope := parts.get("scope")):
            scope = f"server:{parts['server']}" if "server" in parts else DEPLOYMENT
            scope = Scope.of(DM, parts["user"]).key if self.owner is Owner.PERSON else scope
        author = by or parts.get("user", DEPLOYMENT)
        return Document(self.partition_of(**parts), key or _filled(self.key, parts), scope, author)

    def partition_of(self, **parts: str) -> str:
        return _filled(self.partition, parts)

    def parts_in(self, record: Record) -> dict[str, str] | None:
        """The named parts of its partition and key. None if the record is of another kind."""
        in_partition, in_key = _matched(self.partition, record.partition), _matched(self.key, record.key)
        return None if in_partition is None or in_key is None else in_partition | in_key

    def records(self, store: Store, *, after: str = "", **parts: str) -> Iterator[Record]:
        """All of this kind in one partition, narrowed by any leading parts of the key that are given.

        They come in the order of their keys, from the first one that is past `after`.
        """
        pattern = self.key.split("#")
        known = list(takewhile(lambda part: part != _ANY and _name(part) in (None, *parts), pattern))
        prefix = _filled("#".join(known), parts) + "#" * (0 < len(known) < len(pattern))
        if after > prefix and not after.startswith(prefix):
            return
        after = after if after.startswith(prefix) else ""
        for record in every_record(store, self.partition_of(**parts), prefix=prefix, after=after):
            if (found := self.parts_in(record)) is not None and parts.items() <= found.items():
                yield record


class RecordKinds:
    """All the kinds that the engine and the features declare."""

    def __init__(self, kinds: Sequence[RecordKind]) -> None:
        self.all = kinds

    def kind_of(self, record: Record) -> RecordKind | None:
        return next((kind for kind in self.all if kind.parts_in(record) is not None), None)

    def of_person(self, store: Store, user: str) -> Iterator[tuple[Record, RecordKind | None]]:
        """Their own partition comes last, and whole: what no kind declares is theirs too."""
        for kind in self.all:
            if kind.owner is Owner.PERSON and kind.partition != OWN_PARTITION:
                yield from ((record, kind) for record in kind.records(store, user=user))
        yield from ((record, self.kind_of(record)) for record in every_record(store, own_partition(user)))


def own_partition(user: str) -> str:
    return _filled(OWN_PARTITION, {"user": user})


def _name(part: str) -> str | None:
    return part[1:-1] if part.startswith("{") else None


def _filled(pattern: str, parts: dict[str, str]) -> str:
    return joined(*(parts[name] if (name := _name(part)) else part for part in pattern.split("#")))


def _matched(pattern: str, stored: str) -> dict[str, str] | None:
    wanted, found = pattern.split("#"), parts_of(stored)
    if wanted[-1] == _ANY:
        wanted, found = wanted[:-1], found[: len(wanted) - 1]
    if len(wanted) != len(found):
        return None
    pairs = list(zip(wanted, found, strict=True))
    is_alike = all(_name(part) or part == value for part, value in pairs)
    return {name: value for part, value in pairs if (name := _name(part))} if is_alike else None


def _is_found_by_user(partition: str, key: str) -> bool:
    in_partition, in_key = ([part for part in each.split("#") if _name(part)] for each in (partition, key))
    return (in_partition or in_key[:1]) == [_USER]
