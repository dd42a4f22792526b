"""An embedding model at an OpenAI-compatible endpoint."""

import base64
import math
import re
import struct
from collections.abc import Sequence
from typing import Any

from dinah.core.batches import batches
from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, ModelFailure
from dinah.llm.chat_api import read_usage
from dinah.llm.endpoint import Endpoint
from dinah.llm.failures import EndpointError
from dinah.llm.model import Usage
from dinah.llm.providers import USUAL_EMBEDDER

_EMBEDS = re.compile(r"embed|minilm|mpnet|\b(?:bge|e5|gte)\b", re.IGNORECASE)
_BATCH = 24
_GUESSES = 3
_SURELY_SHORT = 240
NOT_OFFERED = {
    ModelFailure.UNKNOWN_MODEL,
    ModelFailure.BAD_REQUEST,
    ModelFailure.KEY_REJECTED,
    ModelFailure.BROKEN,
    ModelFailure.UNSUPPORTED,
}


class EndpointEmbedder:
    is_billed = True

    def __init__(self, endpoint: Endpoint, name: str) -> None:
        self.name = name
        self._endpoint = endpoint

    def embed(self, texts: Sequence[str], deadline: Deadline) -> tuple[list[list[float]], Usage]:
        vectors: list[list[float]] = []
        tokens = 0
        try:
            for batch in batches(texts, _BATCH):
                body = self._request(batch, deadline)
                tokens += read_usage(body).input_tokens
                rows = sorted(body["data"], key=lambda row: row.get("index") or 0)
                vectors += [_vector(row["embedding"]) for row in rows]
            if len(vectors) == len(texts) and len({len(vector) for vector in vectors}) <= 1:
                return vectors, Usage(tokens)
            failed = EndpointError(ModelFailure.BROKEN)
        except (AttributeError, LookupError, TypeError, ValueError, struct.error):
            failed = EndpointError(ModelFailure.BROKEN)
        except ModelError as error:
            failed = EndpointError(error.failure, status=error.status, code=error.code)
        failed.usage = Usage(tokens)  # the batches before it are billed
        raise failed

    def _request(self, texts: list[str], deadline: Deadline) -> dict[str, Any]:
        try:
            return self._send(texts, deadline)
        except ModelError as error:
            if (
                error.failure not in (ModelFailure.BAD_REQUEST, ModelFailure.TOO_LONG)
                or max(map(len, texts)) <= _SURELY_SHORT
            ):
                raise
        # Some servers refuse a long text rather than cut it, and that one line would hold up all the others.
        return self._send([text[:_SURELY_SHORT] for text in texts], deadline)

    def _send(self, texts: list[str], deadline: Deadline) -> dict[str, Any]:
        # Floats, because every server sends those and not all know base64.
        return self._endpoint.request(
            lambda api: api.embeddings.create(model=self.name, input=texts, encoding_format="float"), deadline
        )


def likely_embedders(endpoint: Endpoint, deadline: Deadline) -> list[EndpointEmbedder]:
    """Those worth a try, in an order that is the same in every process. Raises ModelError."""
    if known := endpoint.provider.embedder:
        return [EndpointEmbedder(endpoint, known)]
    try:
        listed = endpoint.request(lambda api: api.models.list(), deadline).get("data")
    except ModelError as error:
        if error.failure not in NOT_OFFERED:
            raise
        listed = None
    ids = [str(each.get("id")) for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    names = sorted(filter(_EMBEDS.search, ids), key=lambda name: (USUAL_EMBEDDER not in name, "rerank" in name, name))
    return [EndpointEmbedder(endpoint, name) for name in dict.fromkeys([*names[:_GUESSES], USUAL_EMBEDDER])]


def _vector(sent: str | list[float]) -> list[float]:
    if isinstance(sent, str):
        vector = [number for (number,) in struct.iter_unpack("<f", base64.b64decode(sent))]
    else:
        vector = [float(number) for number in sent]
    if not 0 < math.hypot(*vector) < math.inf:
        raise ValueError("not a direction")
    return vector
