"""What a vector index is."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from dinah.core.errors import StoreError

Vector = Sequence[float]


class NoRoom(StoreError):
    """The index takes no new space. Those that it has still work."""


@dataclass(frozen=True)
class Space:
    """The vectors of one partition by one model. Those of two spaces never meet."""

    partition: str
    model: str
    dimensions: int


class VectorIndex(Protocol):
    """It holds ids and unit vectors, and never text. Every method may raise StoreError. Safe between threads."""

    def put(self, space: Space, vectors: Mapping[str, Vector]) -> None:
        """Adds, or replaces by id. Any number at once."""

    def nearest(self, space: Space, vector: Vector, limit: int) -> list[tuple[str, float]]:
        """Ids with their cosines, the nearest first. None in a space that was never written."""

    def remove(self, partition: str, ids: Collection[str]) -> None:
        """From every space of the partition, leaving no trace on this machine's disk."""

    def drop(self, partition: str) -> None:
        """Every space of the partition, likewise."""

    def close(self) -> None: ...
