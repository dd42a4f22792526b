"""The embedded embedding model: a sentence-transformers BERT with mean pooling."""

from collections.abc import Sequence
from pathlib import Path

from dinah.core.clock import Deadline
from dinah.llm.embedded.bert import Bert
from dinah.llm.model import Usage

_MAX_TOKENS = 256


class EmbeddedEmbedder:
    is_billed = False

    def __init__(self, name: str, cache: Path) -> None:
        self.name = name
        self._bert = Bert(name, "DINAH_LOCAL_EMBEDDING_MODEL", cache, _MAX_TOKENS)

    def embed(self, texts: Sequence[str], deadline: Deadline) -> tuple[list[list[float]], Usage]:
        states = self._bert.read(texts, deadline)
        return [rows.mean(axis=0).tolist() for rows in states], Usage(sum(map(len, states)))
