"""Opens the index that DINAH_VECTOR_INDEX names."""

import re

from dinah.core.errors import SettingsError
from dinah.core.settings import Settings
from dinah.memory.indexes.index import VectorIndex
from dinah.storage.availability import is_postgres, require_package, require_psycopg


def open_index(settings: Settings) -> VectorIndex | None:
    """None for the default, which is the archive's own. Connects to nothing yet. Raises SettingsError."""
    asked_by = f"DINAH_VECTOR_INDEX={settings.vector_index}"
    match settings.vector_index:
        case "store":
            return None
        case "faiss":
            require_package("faiss", asked_by=asked_by, install="faiss-cpu")
            from dinah.memory.indexes.faiss import FaissIndex

            return FaissIndex(settings.home / "faiss")
        case "chroma":
            require_package("chromadb", asked_by=asked_by, install="chromadb")
            from dinah.memory.indexes.chroma import ChromaIndex

            return ChromaIndex(settings.home / "chroma")
        case "pgvector":
            return _open_pgvector(settings, asked_by)
        case "pinecone":
            return _open_pinecone(settings, asked_by)


def _open_pgvector(settings: Settings, asked_by: str) -> VectorIndex:
    address = settings.store.get_secret_value() if settings.store else ""
    if not is_postgres(address):
        raise SettingsError(f"{asked_by} lives in the store's database, so DINAH_STORE must be postgresql://….")
    require_psycopg(asked_by)
    from dinah.memory.indexes.pgvector import PgvectorIndex

    return PgvectorIndex(address)


def _open_pinecone(settings: Settings, asked_by: str) -> VectorIndex:
    if settings.pinecone_api_key is None:
        raise SettingsError(f"PINECONE_API_KEY is missing, and {asked_by} needs it.")
    if not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,36}[a-z0-9])?", settings.pinecone_index):  # 45, less a suffix
        raise SettingsError("PINECONE_INDEX takes at most 38 lower-case letters and digits, with hyphens inside.")
    require_package("pinecone", asked_by=asked_by, install="pinecone", parameter="Pinecone")
    from dinah.memory.indexes.pinecone import PineconeIndex

    return PineconeIndex(settings.pinecone_api_key.get_secret_value(), settings.pinecone_index, settings.pinecone_url)
