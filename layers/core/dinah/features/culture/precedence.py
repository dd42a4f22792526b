"""Whose files win when the store holds other rules. Each function is a `Claim` once its first arguments are given."""

from dataclasses import dataclass
from typing import Self

from dinah.features.culture.sync import Head


@dataclass(frozen=True)
class Release:
    """A version of the Lambda layer that holds the files. Its number only ever rises."""

    layer: str
    number: int

    @classmethod
    def of(cls, arn: str) -> Self:
        layer, _, number = arn.rpartition(":")
        return cls(layer, int(number))


def deploy(release: Release, head: Head) -> Head:
    """Always wins: CloudFormation runs one at a time, and a rollback is one too.

    The highest number is kept, so that a function of the release that was rolled back cannot bring it back.
    """
    return {"release": {"layer": release.layer, "number": max(release.number, _highest(release, head) or 0)}}


def function_start(release: Release, head: Head) -> Head | None:
    """Only catches up, where the deploy could not reach this store."""
    highest = _highest(release, head)
    is_behind = not head.get("release") or (highest is not None and highest < release.number)
    return deploy(release, head) if is_behind else None


def by_hand(folder: str, now: float, head: Head) -> Head:
    """Always wins, and holds until the next deploy or the next edit."""
    return head | {"folder": folder, "changed_at": now}


def local_start(folder: str, changed_at: float, started_at: float, head: Head) -> Head | None:
    """Of two copies of one folder the later saved wins; of two folders, the later started. A deployment beats both."""
    if head.get("release"):
        return None
    is_same_folder = head.get("folder") == folder
    is_newer = changed_at >= head["changed_at"] if is_same_folder else started_at >= head.get("synced_at", 0)
    return {"folder": folder, "changed_at": changed_at} if is_newer else None


def _highest(release: Release, head: Head) -> int | None:
    stored = head.get("release")
    return int(stored["number"]) if stored and stored["layer"] == release.layer else None
