from contextlib import ExitStack, closing

import pytest

from dinah.core.settings import Settings
from dinah.memory.indexes.factory import open_index
from tests.support.postgres import ask


@pytest.fixture(scope="session")
def vector_database(postgres):
    postgres.require_pgvector()
    return postgres.new_database()


@pytest.fixture(params=["faiss", "pgvector", "chroma", "pinecone"])
def index_settings(request, tmp_path):
    settings = {"DINAH_HOME": str(tmp_path / "hóme"), "DINAH_VECTOR_INDEX": request.param}
    if request.param == "pgvector":
        settings["DINAH_STORE"] = request.getfixturevalue("vector_database")
        ask(settings["DINAH_STORE"], "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    if request.param == "pinecone":
        settings |= request.getfixturevalue("pinecone").settings
    return settings


@pytest.fixture
def make_index():
    with ExitStack() as stack:
        yield lambda settings: stack.enter_context(closing(open_index(Settings.parse(settings))))


@pytest.fixture
def index(make_index, index_settings):
    return make_index(index_settings)
