import pytest

from tests.memory.archive.rig import Rig
from tests.support.served_models import ServedEmbeddings


@pytest.fixture
def make_rig(store, clock):
    """Each call is another process on the same store. It searches by words alone unless told otherwise."""
    return lambda on=store, index=None, **settings: Rig(on, clock, index, {"DINAH_EMBEDDING_MODEL": "none"} | settings)


@pytest.fixture
def rig(make_rig):
    return make_rig()


@pytest.fixture
def endpoint():
    with ServedEmbeddings() as served:
        yield served


@pytest.fixture
def on_lambda(make_rig, endpoint, monkeypatch):
    """Makes rigs with the deployed stack's defaults: no CTranslate2, and DynamoDB's reach."""
    monkeypatch.setattr("dinah.llm.retrieval.find_spec", lambda _: None)
    usual = endpoint.settings | {"DINAH_EMBEDDING_MODEL": "", "DINAH_STORE": "dynamodb://table"}
    return lambda **settings: make_rig(**usual | settings)


@pytest.fixture
def short_reach(monkeypatch):
    """Lines leave the view, and enter the postings, after 128 rather than 4,096."""
    monkeypatch.setattr("dinah.memory.archive.indexing.NEWEST", 128)
    monkeypatch.setattr("dinah.memory.archive.archive.NEWEST", 128)
    monkeypatch.setattr("dinah.memory.archive.archive._REACH", 128)
