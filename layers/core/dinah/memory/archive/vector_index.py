"""The vector index outside the store, if one is set. It knows lines by number, and may be down or slow."""

from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

from dinah.core.background import in_background
from dinah.core.clock import Clock, Deadline
from dinah.llm.retrieval import CircuitBreaker, Embedding
from dinah.memory.archive.lines import ArchivePartition
from dinah.memory.archive.records import LINE, PartitionHead, Records, number_of, numbered
from dinah.memory.indexes.index import NoRoom, Space, VectorIndex

Result = TypeVar("Result")

_SECONDS = 3.0
_SECONDS_A_VECTOR = 0.1


class GuardedVectorIndex:
    def __init__(self, index: VectorIndex, clock: Clock) -> None:
        self._index = index
        self._clock = clock
        self._breaker = CircuitBreaker("vector index", clock)
        self._without_room: dict[str, CircuitBreaker] = {}

    def takes_writes(self, partition: ArchivePartition) -> bool:
        return self._breaker.is_closed and self._without_room.get(partition.name, self._breaker).is_closed

    def nearest(
        self, partition: ArchivePartition, embedding: Embedding, limit: int, deadline: Deadline
    ) -> dict[int, float]:
        def ask() -> dict[int, float]:
            found = self._index.nearest(_space(partition, embedding), embedding.vector, limit)
            return {int(name): cosine for name, cosine in found}

        return self._trying(ask, deadline.within(_SECONDS)) or {}

    def put(
        self, records: Records, head: PartitionHead, embeddings: Mapping[int, Embedding], deadline: Deadline
    ) -> bool:
        """Whether the index took them. `head` is one under which the lines were there."""

        def send() -> bool:
            space = _space(records.partition, next(iter(embeddings.values())))
            try:
                self._index.put(space, {str(number): each.vector for number, each in embeddings.items()})
            except NoRoom as error:  # no reason to pause it for everybody else
                breaker = self._without_room.setdefault(
                    space.partition, CircuitBreaker("vector index, for one audience", self._clock)
                )
                breaker.failed(error)
                return False
            finally:
                self._take_back_the_removed(records, head, embeddings)
            return True

        within = deadline.within(_SECONDS + _SECONDS_A_VECTOR * len(embeddings))
        return not embeddings or (self.takes_writes(records.partition) and bool(self._trying(send, within)))

    def remove(self, partition: ArchivePartition, numbers: Collection[int]) -> None:
        """Raises StoreError, as `drop` does: forgetting must not pass for done."""
        if numbers:
            self._index.remove(partition.name, [str(number) for number in numbers])

    def drop(self, partition: ArchivePartition) -> None:
        self._index.drop(partition.name)

    def close(self) -> None:
        self._index.close()

    def _take_back_the_removed(self, records: Records, head: PartitionHead, numbers: Collection[int]) -> None:
        # The index has no conditional write, so a removal may have overtaken the put.
        now = records.head()
        if now.edition != head.edition:
            kept = records.get(numbered(LINE, number) for number in numbers) if now.life == head.life else {}
            self.remove(records.partition, set(numbers) - {number_of(record) for record in kept.values()})

    def _trying(self, call: Callable[[], Result], deadline: Deadline) -> Result | None:
        if not self._breaker.is_closed or not deadline.remaining:
            return None
        try:
            result = in_background(call).result(deadline.remaining)  # not every index's client takes a timeout
        except Exception as error:
            self._breaker.failed(error)
            return None
        self._breaker.worked()
        return result


def _space(partition: ArchivePartition, embedding: Embedding) -> Space:
    return Space(partition.name, embedding.model, len(embedding.vector))
