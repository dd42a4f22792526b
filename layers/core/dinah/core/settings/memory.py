"""The settings of long-term memory."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from dinah.core.settings.values import HttpAddress, ModelName, Secret, Section

IndexName = Literal["store", "faiss", "pgvector", "chroma", "pinecone"]


class MemorySettings(Section):
    embedding_model: ModelName | None = None
    local_embedding_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    local_rerank_model: ModelName = "cross-encoder/ms-marco-MiniLM-L6-v2"
    retention_days: int | None = Field(default=None, ge=1, le=36_500)

    vector_index: Annotated[IndexName, BeforeValidator(str.lower)] = "store"
    pinecone_api_key: Secret | None = None
    pinecone_index: str = "dinah"
    pinecone_url: HttpAddress = "https://api.pinecone.io"
