import sys

import pytest

from dinah.core.errors import SettingsError, StoreError
from dinah.core.settings import Settings
from dinah.memory.indexes.factory import open_index
from dinah.memory.indexes.index import Space
from tests.support.postgres import ask

PINECONE = {"PINECONE_API_KEY": "key", "PINECONE_URL": "http://127.0.0.1:9"}
POSTGRES = {"DINAH_STORE": "postgresql://127.0.0.1:9/none"}


def test_the_default_is_left_to_the_archive():
    assert open_index(Settings.parse({})) is None


@pytest.mark.parametrize(
    ("name", "settings", "on_lambda", "missing", "cause"),
    [
        ("faiss", {}, True, None, "faiss keeps files, so it does not run on Lambda"),
        ("chroma", {}, True, None, "chroma keeps files, so it does not run on Lambda"),
        ("faiss", {}, False, "faiss", "pip install 'faiss-cpu'"),
        ("chroma", {}, False, "chromadb", "pip install 'chromadb'"),
        ("pgvector", {}, False, None, "DINAH_STORE must be postgresql"),
        ("pgvector", POSTGRES, True, None, "over TLS"),
        ("pgvector", POSTGRES, True, "psycopg", "Deploy with Postgres=true"),
        ("pinecone", {}, False, None, "PINECONE_API_KEY is missing"),
        ("pinecone", PINECONE | {"PINECONE_INDEX": "My_Index"}, False, None, "PINECONE_INDEX takes"),
        ("pinecone", PINECONE, True, "pinecone", "Deploy with Pinecone=true"),
    ],
)
def test_an_index_that_cannot_work_is_refused_by_name(name, settings, on_lambda, missing, cause, monkeypatch):
    if on_lambda:
        monkeypatch.setenv("AWS_LAMBDA_FUNCTION_NAME", "worker")
    if missing:
        monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(SettingsError, match=cause):
        open_index(Settings.parse(settings | {"DINAH_VECTOR_INDEX": name}))


def test_pgvector_connects_late_and_recovers(postgres, make_index):
    postgres.require_pgvector()
    index = make_index({"DINAH_VECTOR_INDEX": "pgvector", "DINAH_STORE": postgres.address("made_later")})
    with pytest.raises(StoreError, match="does not exist"):
        index.nearest(Space("ana", "m", 1), [1.0], 1)
    ask(postgres.address(), "CREATE DATABASE made_later")
    assert index.nearest(Space("ana", "m", 1), [1.0], 1) == []
