"""The models that search uses: an embedder and a reranker. Search must work without them, so neither ever raises."""

import hashlib
import logging
import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import ModelError, SettingsError, loggable
from dinah.core.settings import EMBEDDED, OFF, Settings
from dinah.core.waiting import is_crowded
from dinah.llm.caller import Caller
from dinah.llm.capabilities import Capability
from dinah.llm.chat_models import main_endpoint
from dinah.llm.model import Usage
from dinah.llm.providers import provider_at

if TYPE_CHECKING:
    from dinah.llm.embedded.embedder import MultilingualEmbedder
    from dinah.llm.embedded.reranker import EmbeddedReranker

log = logging.getLogger(__name__)
Loaded = TypeVar("Loaded")

_SECONDS = 3.0
_SECONDS_A_TEXT = 0.25
_LOADING_SECONDS = 600.0
_MAX_CHARACTERS = 2000
_SHORTEST_PAUSE, _LONGEST_PAUSE = 30.0, 900.0
_TEXTS_KEPT = 16


class Embedder(Protocol):
    name: str
    is_billed: bool

    def embed(self, texts: Sequence[str], deadline: Deadline) -> tuple[list[list[float]], Usage]:
        """One attempt, with no retry. Raises ModelError."""


@dataclass(frozen=True)
class Embedding:
    model: str
    vector: Sequence[float]
    """Of length 1."""


class CircuitBreaker:
    """Leaves what has failed alone for a while, and for twice as long each time that it fails again."""

    def __init__(self, what: str, clock: Clock) -> None:
        self._what = what
        self._clock = clock
        self._seconds = 0.0
        self._until = -math.inf

    @property
    def is_closed(self) -> bool:
        return self._clock.monotonic() >= self._until

    def failed(self, error: Exception) -> None:
        self._seconds = min(max(_SHORTEST_PAUSE, 2 * self._seconds), _LONGEST_PAUSE)
        self._until = self._clock.monotonic() + self._seconds
        log.warning(f"searching without the {self._what}", extra=loggable(error) | {"seconds": self._seconds})

    def worked(self) -> None:
        self._seconds = 0.0


class _Lazy(Generic[Loaded]):
    def __init__(self, what: str, load: Callable[[Deadline], Loaded] | None, clock: Clock) -> None:
        self.breaker = CircuitBreaker(what, clock)
        self._load = load
        self._loaded: Loaded | None = None
        self._lock = threading.Lock()

    def get(self, deadline: Deadline) -> Loaded | None:
        if not self._load or not deadline.remaining or not self._lock.acquire(timeout=deadline.remaining):
            return None
        try:
            if not self.breaker.is_closed:
                return None
            self._loaded = self._loaded or self._load(deadline)
        except Exception as error:  # a damaged file raises whatever its library likes
            self.breaker.failed(error)
        finally:
            self._lock.release()
        return self._loaded

    def unload(self) -> None:
        self._loaded = None


class RetrievalModels:
    def __init__(self, settings: Settings, caller: Caller, clock: Clock) -> None:
        self._settings = settings
        self._caller = caller
        self._clock = clock
        runs_here = not settings.of_a_stack and find_spec("ctranslate2") is not None
        self._name = _embedding_model(settings, runs_here=runs_here)
        # That a guess at a name is not served is no missing capability.
        self._providers_own, self._has_embedded = provider_at(settings.openai_base_url).embedder, False
        reranks = runs_here and OFF not in (self._name, settings.local_rerank_model.lower())
        self._embedder = _Lazy("embedder", None if self._name == OFF else self._load_embedder, clock)
        self._reranker = _Lazy("reranker", self._load_reranker if reranks else None, clock)
        self._multilingual: MultilingualEmbedder | None = None
        self._languages = CircuitBreaker("embedder for other languages", clock)
        self._recent: dict[tuple[str, bytes], Embedding] = {}

    def prepare(self) -> None:
        deadline = Deadline.after(_LOADING_SECONDS, self._clock)
        if self._name == EMBEDDED:
            self._embedder.get(deadline)
        self._reranker.get(deadline)

    def prepare_languages(self) -> None:
        """For a server: loading what other languages need stops every thread for seconds."""
        if self._multilingual:
            try:
                self._multilingual.load_all()
            except Exception as error:  # as in _Lazy
                self._languages.failed(error)

    def prepare_for(self, texts: Sequence[str], in_english: Callable[[], Sequence[str]], deadline: Deadline) -> None:
        """Downloads the model for other languages when the first text in one is to be indexed. No turn waits for it."""
        if self.can_embed(deadline) and self._multilingual and self._languages.is_closed:
            try:
                if self._multilingual.fetch_for(texts, in_english, Deadline.after(_LOADING_SECONDS, self._clock)):
                    self._recent = {}
            except Exception as error:  # as in _Lazy
                self._languages.failed(error)

    @property
    def has_fetched_languages(self) -> bool:
        """Once it has, the vectors that were made before are worth making again."""
        return self._multilingual is not None and self._multilingual.is_fetched

    def can_embed(self, deadline: Deadline) -> bool:
        return self._embedder.get(deadline.within(_SECONDS)) is not None

    def embedder_name(self, deadline: Deadline) -> str | None:
        model = self._embedder.get(deadline.within(_SECONDS))
        return model.name if model else None

    def embed(self, texts: Sequence[str], deadline: Deadline) -> list[Embedding] | None:
        """A lone text is kept for a while, since recall and the crisis check ask for the same message."""
        if not texts:
            return []
        model = self._embedder.get(deadline.within(_SECONDS))
        if model is None or not deadline.remaining:
            return None
        if len(texts) > 1:
            return self._try_embed(model, texts, deadline)
        key = model.name, hashlib.sha256(texts[0][:_MAX_CHARACTERS].strip().encode(errors="replace")).digest()
        if known := self._recent.get(key):
            return [known]
        if found := self._try_embed(model, texts, deadline):
            # Replaced and never changed, so that threads need no lock.
            self._recent = dict([*self._recent.items(), (key, found[0])][-_TEXTS_KEPT:])
        return found

    def _try_embed(self, model: Embedder, texts: Sequence[str], deadline: Deadline) -> list[Embedding] | None:
        if self._multilingual and self._languages.is_closed:
            try:
                self._multilingual.load_for(texts)
            except Exception as error:
                self._languages.failed(error)
        try:
            vectors = self._embed(model, texts, deadline.within(_SECONDS + _SECONDS_A_TEXT * (len(texts) - 1)))
        except ModelError as error:
            self._embedder.breaker.failed(error)
            if error.failure.is_lasting and (self._name or self._has_embedded or model.name == self._providers_own):
                self._caller.missing_capabilities.note(Capability.EMBEDDINGS, model.name, error.summary)
            if self._name is None:  # it was a guess, and the endpoint may offer another by then
                self._embedder.unload()
            return None
        self._embedder.breaker.worked()
        self._has_embedded = True
        return [Embedding(model.name, unit(vector)) for vector in vectors]

    def can_rerank(self, deadline: Deadline) -> bool:
        """Not in a crowd, since it takes several times the processor that the rest of a turn does."""
        return not is_crowded.get()() and self._reranker.get(deadline.within(_SECONDS)) is not None

    def rerank(self, question: str, passages: Sequence[str], deadline: Deadline) -> list[float] | None:
        model = self._reranker.get(deadline.within(_SECONDS))
        if model is None or not passages:
            return None
        question, passages = question[:_MAX_CHARACTERS], [passage[:_MAX_CHARACTERS] for passage in passages]
        try:
            scores = self._caller.compute(
                "rerank", model, lambda within: model.score(question, passages, within), deadline.within(_SECONDS)
            )
        except ModelError as error:
            self._reranker.breaker.failed(error)
            return None
        self._reranker.breaker.worked()
        return scores

    def _embed(self, model: Embedder, texts: Sequence[str], deadline: Deadline) -> list[list[float]]:
        cut = [text.strip()[:_MAX_CHARACTERS] or "." for text in texts]  # endpoints refuse an empty text
        return self._caller.compute("embed", model, lambda within: model.embed(cut, within), deadline)

    def _load_embedder(self, deadline: Deadline) -> Embedder:
        if self._name == EMBEDDED:
            return self._load_embedded()
        from dinah.llm.endpoint_embedder import NOT_OFFERED, EndpointEmbedder, likely_embedders

        endpoint = main_endpoint(self._settings)
        if self._name:
            return EndpointEmbedder(endpoint, self._name)
        deadline = Deadline.after(_SECONDS, self._clock)  # afresh: a cold start spends seconds on the import above
        *guesses, last = likely_embedders(endpoint, deadline)
        for guess in guesses:
            try:
                self._embed(guess, ["."], deadline)
            except ModelError as error:
                if error.failure not in NOT_OFFERED:
                    raise
            else:
                return guess
        return last

    def _load_embedded(self) -> Embedder:
        from dinah.llm.embedded.embedder import EmbeddedEmbedder, MultilingualEmbedder

        name, other = self._settings.local_embedding_model, self._settings.local_multilingual_model
        if other.lower() == OFF or name != Settings.model_fields["local_embedding_model"].default:
            return EmbeddedEmbedder(name, self._settings.model_cache)
        self._multilingual = MultilingualEmbedder(name, other, self._settings.model_cache)
        return self._multilingual

    def _load_reranker(self, _: Deadline) -> "EmbeddedReranker":
        from dinah.llm.embedded.reranker import EmbeddedReranker

        return EmbeddedReranker(self._settings.local_rerank_model, self._settings.model_cache)


def unit(vector: Sequence[float]) -> list[float]:
    length = math.hypot(*vector) or 1.0
    return [number / length for number in vector]


def _embedding_model(settings: Settings, *, runs_here: bool) -> str | None:
    """A name at the endpoint, EMBEDDED or OFF; None for whichever the endpoint offers."""
    name = settings.embedding_model
    if name is None:
        return EMBEDDED if runs_here else None if settings.has_endpoint else OFF
    if name == EMBEDDED and not runs_here:
        raise SettingsError(
            f"DINAH_EMBEDDING_MODEL: the embedded model ({settings.local_embedding_model}) does not run on Lambda. "
            f"Name a model at the endpoint, or {OFF}."
        )
    if name not in (EMBEDDED, OFF) and not settings.has_endpoint:
        raise SettingsError("DINAH_EMBEDDING_MODEL has no endpoint: set OPENAI_BASE_URL or OPENAI_API_KEY.")
    return name
