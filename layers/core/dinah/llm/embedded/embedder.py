"""The embedded embedding models: sentence-transformers BERTs with mean pooling.

The multilingual one is worse at English, so it reads only the other languages. Its vectors are mapped into the English
one's space, so that any two texts can be compared.
"""

import hashlib
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock

from dinah.core.clock import Deadline
from dinah.llm.embedded.bert import Bert
from dinah.llm.embedded.english import is_foreign, load_word_lists
from dinah.llm.embedded.weights import Tensor
from dinah.llm.model import Usage

_MAX_TOKENS = 256
_STIFFNESS, _LIKENESS = 1.0, 0.7  # how hard the map is held to a plain rotation, and how well that fits


class EmbeddedEmbedder:
    is_billed = False

    def __init__(self, name: str, cache: Path) -> None:
        self.name = name
        self._bert = Bert(name, "DINAH_LOCAL_EMBEDDING_MODEL", cache, _MAX_TOKENS)

    def embed(self, texts: Sequence[str], deadline: Deadline) -> tuple[list[list[float]], Usage]:
        vectors, tokens = _pooled(self._bert, texts, deadline)
        return [vector.tolist() for vector in vectors], Usage(tokens)


class MultilingualEmbedder(EmbeddedEmbedder):
    """Until `fetch_for` has met another language, it is the English one alone."""

    def __init__(self, name: str, other: str, cache: Path) -> None:
        super().__init__(name, cache)
        self._other_name = other
        self._cache = cache
        self._map_file = cache / f"map-{hashlib.sha256(f'{name} {other}'.encode()).hexdigest()[:8]}.npy"
        self._other: tuple[Bert, Tensor] | None = None
        self._lock = threading.Lock()

    @property
    def is_fetched(self) -> bool:
        return self._map_file.exists()

    def fetch_for(self, texts: Sequence[str], in_english: Callable[[], Sequence[str]], deadline: Deadline) -> bool:
        """Whether it had to. The map is fitted to what both models make of `in_english`."""
        if self.is_fetched or not any(is_foreign(text, clearly=True) for text in texts):
            return False
        with FileLock(f"{self._map_file}.lock"):
            if not self.is_fetched:
                other, samples = self._load(), in_english()
                source, target = (np.stack(_pooled(each, samples, deadline)[0]) for each in (other, self._bert))
                partial = self._map_file.with_suffix(".partial.npy")
                np.save(partial, _fit_map(source, target))
                partial.rename(self._map_file)
        return True

    def load_for(self, texts: Sequence[str]) -> None:
        """Apart from `embed`, because it takes a second or two of which no deadline has heard."""
        if self._other is None and self.is_fetched and any(map(is_foreign, texts)):
            self._load_other()

    def load_all(self) -> None:
        """Whatever some text might need, but for a download."""
        load_word_lists()
        if self.is_fetched:
            self._load_other()

    def _load_other(self) -> None:
        with self._lock:
            self._other = self._other or (self._load(), np.load(self._map_file))

    def embed(self, texts: Sequence[str], deadline: Deadline) -> tuple[list[list[float]], Usage]:
        if self._other is None:
            return super().embed(texts, deadline)
        foreign = {text: None for text in texts if is_foreign(text)}
        english = [text for text in texts if text not in foreign]
        vectors, usage = super().embed(english, deadline)
        others, tokens = _pooled(self._other[0], list(foreign), deadline)
        # Not `@`, whose threads would go on spinning against CTranslate2's.
        vectors += [np.einsum("i,io->o", vector, self._other[1]).tolist() for vector in others]
        by_text = dict(zip([*english, *foreign], vectors, strict=True))
        return [by_text[text] for text in texts], Usage(usage.input_tokens + tokens)

    def _load(self) -> Bert:
        return Bert(self._other_name, "DINAH_LOCAL_MULTILINGUAL_MODEL", self._cache, _MAX_TOKENS)


def _pooled(bert: Bert, texts: Sequence[str], deadline: Deadline) -> tuple[list[Tensor], int]:
    states = bert.read(texts, deadline)
    return [rows.mean(axis=0) for rows in states], sum(map(len, states))


def _fit_map(source: Tensor, target: Tensor) -> Tensor:
    """Least squares, held near the best rotation so that what the samples don't speak of keeps its shape."""
    source, target = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (source, target))
    left, _, right = np.linalg.svd(source.T @ target, full_matrices=False)
    spread = source.T @ source + _STIFFNESS * np.eye(source.shape[1])
    return np.linalg.solve(spread, source.T @ target + _STIFFNESS * _LIKENESS * left @ right).astype(np.float32)
