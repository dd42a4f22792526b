"""The vector index on Pinecone: a namespace for each space.

An index there has one dimension for life, so vectors of another go to a second one, `<name>-<dimensions>d`.
Its ids and namespaces are short ASCII, so they are digests, and the real id travels as metadata.
"""

import re
import threading
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress

from pinecone import Pinecone, RetryConfig, ServerlessSpec
from pinecone.errors.exceptions import ApiError, ConflictError, NotFoundError, PineconeError
from pinecone.index import Index
from pinecone.models.indexes.index import IndexModel

from dinah.core.batches import batches
from dinah.core.errors import StoreError
from dinah.memory.indexes.common import check_vector, check_vectors, digest, name_in_partition
from dinah.memory.indexes.index import NoRoom, Space, Vector

_REQUEST_SECONDS = 5
_CREATION_SECONDS = 30
_POLL_SECONDS = 0.5
_MAX_BATCH = 1000
_MAX_TOP_K = 10_000
_REQUEST_BYTES = 2_000_000
_NUMBER_BYTES, _ID_BYTES = 25, 3200  # the most that each takes as JSON
_NAMESPACE_QUOTA = re.compile(r"(?:max|too many|limit|quota).*namespaces?|namespaces?.*(?:limit|quota)", re.IGNORECASE)
_REMEDIES = {
    401: "Check PINECONE_API_KEY.",
    403: "Check the key's permissions, and the plan's limits on indexes and namespaces.",
}


class PineconeIndex:
    def __init__(self, api_key: str, name: str, url: str) -> None:
        self._name = name
        self._client = Pinecone(
            api_key, host=url, timeout=_REQUEST_SECONDS, retry_config=RetryConfig(max_retries=1, max_wait=1)
        )
        self._lock = threading.Lock()
        self._by_host: dict[str, Index] = {}
        self._by_dimensions: dict[int, Index] = {}

    def put(self, space: Space, vectors: Mapping[str, Vector]) -> None:
        check_vectors(space, vectors)
        size = min(_MAX_BATCH, _REQUEST_BYTES // (space.dimensions * _NUMBER_BYTES + _ID_BYTES))
        with self._translating_errors():
            for ids in batches(vectors, size):
                index = self._find(space.dimensions) or self._create(space.dimensions)
                rows = [(digest(id_), [*map(float, vectors[id_])], {"id": id_}) for id_ in ids]
                try:
                    index.upsert(vectors=rows, namespace=_namespace(space))
                except ApiError as error:
                    if error.status_code in (400, 403, 429) and _NAMESPACE_QUOTA.search(str(error)):
                        raise NoRoom("Pinecone takes no more namespaces. Check the plan's limits.") from None
                    raise

    def nearest(self, space: Space, vector: Vector, limit: int) -> list[tuple[str, float]]:
        check_vector(space, vector)
        with self._translating_errors():
            if limit < 1 or not (index := self._find(space.dimensions)):
                return []
            found = index.query(
                top_k=min(limit, _MAX_TOP_K),
                vector=[*map(float, vector)],
                namespace=_namespace(space),
                include_metadata=True,
            )
        return [(str(match.metadata["id"]), match.score) for match in found.matches if match.metadata]

    def remove(self, partition: str, ids: Collection[str]) -> None:
        with self._translating_errors():
            for index, namespace in self._namespaces(partition):
                for batch in batches(map(digest, ids), _MAX_BATCH):
                    with suppress(NotFoundError):
                        index.delete(ids=batch, namespace=namespace)

    def drop(self, partition: str) -> None:
        with self._translating_errors():
            for index, namespace in self._namespaces(partition):
                with suppress(NotFoundError):
                    index.delete_namespace(name=namespace)

    def close(self) -> None:
        for index in list(self._by_host.values()):
            index.close()
        self._client.close()

    def _find(self, dimensions: int) -> Index | None:
        """The index for vectors of that size, if it is there and ready."""
        if known := self._by_dimensions.get(dimensions):
            return known
        named = (self._name, f"{self._name}-{dimensions}d")
        listed = list(self._client.indexes.list())
        fitting = [each for each in self._ours(listed) if each.dimension == dimensions]
        if not fitting and (
            other := next((each for each in listed if each.name in named and _holds_documents(each)), None)
        ):
            raise StoreError(
                f"The Pinecone index {other.name} is a document index, which takes no vectors. "
                "Set PINECONE_INDEX to a new name, and Dinah makes the index itself."
            )
        if not fitting or not (described := max(fitting, key=lambda each: each.name)).status.ready:
            return None
        if described.metric not in ("cosine", "dotproduct"):
            raise StoreError(f"The Pinecone index {described.name} must use the cosine metric. Change PINECONE_INDEX.")
        index = self._by_dimensions[dimensions] = self._connect(described)
        return index

    def _create(self, dimensions: int) -> Index:
        gives_up_at = time.monotonic() + _CREATION_SECONDS
        while time.monotonic() < gives_up_at:
            ours = self._ours()
            if any(each.dimension == dimensions for each in ours):
                time.sleep(_POLL_SECONDS)
            else:
                taken = any(each.name == self._name for each in ours)
                with suppress(ConflictError):  # another process is creating it
                    self._client.indexes.create(
                        name=f"{self._name}-{dimensions}d" if taken else self._name,
                        dimension=dimensions,
                        metric="cosine",
                        spec=ServerlessSpec(cloud="aws", region="us-east-1"),  # the one that every plan has
                        timeout=-1,
                    )
            if index := self._find(dimensions):
                return index
        raise StoreError(f"The Pinecone index {self._name} is not ready yet.")

    def _ours(self, listed: list[IndexModel] | None = None) -> list[IndexModel]:
        return [
            each
            for each in (self._client.indexes.list() if listed is None else listed)
            if not _holds_documents(each)
            and (dimensions := getattr(each, "dimension", None))
            and each.name in (self._name, f"{self._name}-{dimensions}d")
        ]

    def _namespaces(self, partition: str) -> list[tuple[Index, str]]:
        indexes = [self._connect(each) for each in self._ours() if each.status.state != "Initializing"]
        return [
            (index, namespace.name)
            for index in indexes
            for page in index.list_namespaces(prefix=f"{digest(partition)}-")
            for namespace in page.namespaces
        ]

    def _connect(self, described: IndexModel) -> Index:
        host = described.host or ""
        with self._lock:
            if host not in self._by_host:
                self._by_host[host] = self._client.index(host=host)
            return self._by_host[host]

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except PineconeError as error:
            self._by_dimensions.clear()  # the index may have been deleted or made anew
            status = error.status_code if isinstance(error, ApiError) else 0
            cause = f"HTTP {status}" if status else type(error).__name__
            remedy = _REMEDIES.get(status, "Check PINECONE_INDEX, PINECONE_URL and Pinecone's status.")
            raise StoreError(f"Pinecone cannot be used ({cause}). {remedy}") from None


def _holds_documents(index: IndexModel) -> bool:
    """A vector index has only fields of these reserved names."""
    return not {"_values", "_sparse_values"} & set(index.schema.fields)


def _namespace(space: Space) -> str:
    return f"{digest(space.partition)}-{name_in_partition(space)}"
