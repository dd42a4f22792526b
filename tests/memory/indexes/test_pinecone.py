import threading
from types import SimpleNamespace

import pytest

from dinah.core.clock import Deadline
from dinah.core.errors import StoreError
from dinah.llm.retrieval import Embedding
from dinah.memory.archive.vector_index import GuardedVectorIndex
from dinah.memory.indexes.index import Space
from tests.fakes.pinecone import Index

SPACE, X = Space("dm:ana", "small", 2), [1.0, 0.0]


@pytest.fixture
def index(make_index, pinecone):
    return make_index(pinecone.settings)


def test_only_a_write_creates_the_index_and_it_waits_until_that_is_ready(index, pinecone):
    assert pinecone.requests == []
    assert index.nearest(SPACE, X, 1) == []
    assert pinecone.indexes == {}
    pinecone.looks_until_ready = 4
    index.put(SPACE, {"x": X})
    assert index.nearest(SPACE, X, 1) == [("x", 1.0)]
    assert not any(b"dm:ana" in request.body for request in pinecone.requests)


def test_another_dimension_gets_its_own_index_and_other_indexes_are_left_alone(index, pinecone):
    pinecone.indexes = {"dinah": Index(1536), "dinah-2": Index(2)}
    index.put(SPACE, {"x": X})
    index.remove(SPACE.partition, ["other"])
    assert [name for name, each in pinecone.indexes.items() if each.namespaces] == ["dinah-2d"]
    assert not any("/dinah-2/" in request.path for request in pinecone.requests)


def test_an_index_that_was_deleted_is_made_again(index, pinecone):
    index.put(SPACE, {"x": X})
    pinecone.indexes.clear()
    with pytest.raises(StoreError, match="404"):
        index.put(SPACE, {"y": X})
    index.put(SPACE, {"y": X})
    assert index.nearest(SPACE, X, 5) == [("y", 1.0)]


def test_failures_name_their_cause_and_not_the_key(make_index, index, pinecone):
    with pytest.raises(StoreError, match="Check PINECONE_API_KEY") as caught:
        make_index(pinecone.settings | {"PINECONE_API_KEY": "pcsk_wrong"}).nearest(SPACE, X, 1)
    assert "pcsk_wrong" not in str(caught.value)

    pinecone.indexes["dinah"] = Index(2, "euclidean")
    with pytest.raises(StoreError, match="cosine"):
        index.put(SPACE, {"x": X})

    pinecone.indexes.clear()
    pinecone.max_namespaces = 0
    with pytest.raises(StoreError, match="the plan's limits"):
        index.put(SPACE, {"x": X})


def test_a_silent_server_is_given_up_on(make_index, pinecone, monkeypatch):
    monkeypatch.setattr("dinah.memory.indexes.pinecone._REQUEST_SECONDS", 0.1)
    index = make_index(pinecone.settings)
    speak = threading.Event()
    pinecone.interfere = lambda request: speak.wait(5) and None
    try:
        with pytest.raises(StoreError, match="PineconeTimeoutError"):
            index.nearest(SPACE, X, 1)
    finally:
        speak.set()


def test_a_document_index_is_refused_by_name_and_does_not_stop_erasing(index, pinecone):
    pinecone.indexes["dinah"] = Index(2, field_name="embedding")
    with pytest.raises(StoreError, match="dinah is a document index"):
        index.put(SPACE, {"x": X})
    index.drop(SPACE.partition)
    assert list(pinecone.indexes) == ["dinah"]


def test_one_audience_past_the_namespace_quota_pauses_nobody_else(index, pinecone, clock):
    guarded, deadline = GuardedVectorIndex(index, clock), Deadline.after(60, clock)
    embedding = Embedding("small", X)

    def put(partition):
        records = SimpleNamespace(partition=partition, head=lambda: SimpleNamespace(edition=0))
        return guarded.put(records, records.head(), {1: embedding}, deadline)

    ana, bia = SimpleNamespace(name="dm:ana"), SimpleNamespace(name="dm:bia")
    pinecone.max_namespaces = 1

    assert [put(ana), put(bia), put(ana)] == [True, False, True]
    assert (guarded.takes_writes(ana), guarded.takes_writes(bia)) == (True, False)
    assert guarded.nearest(ana, embedding, 1, deadline) == {1: 1.0}
    pinecone.max_namespaces = 2
    clock.skip(31)
    assert put(bia)
