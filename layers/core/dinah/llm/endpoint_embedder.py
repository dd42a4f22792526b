"""An embedding model at an OpenAI-compatible endpoint."""

import base64
import math
import re
import struct
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from dinah.domain.batching import batches
from dinah.domain.clock import Deadline
from dinah.domain.errors import ModelError, ModelFailure
from dinah.llm.endpoint import Endpoint
from dinah.llm.model import Usage

_USUAL = "text-embedding-3-small"
_AT_HOST = {"api.openai.com": _USUAL, "openrouter.ai": f"openai/{_USUAL}"}  # OpenRouter's /models lists none
_EMBEDS = re.compile(r"embed|minilm|mpnet|\b(?:bge|e5|gte)\b", re.IGNORECASE)
_BATCH = 24  # 4,096 numbers each, written out in full, still fit in one answer
_GUESSES = 3
_SURELY_SHORT = 240
NOT_OFFERED = {ModelFailure.UNKNOWN_MODEL, ModelFailure.BAD_REQUEST, ModelFailure.KEY_REJECTED, ModelFailure.BROKEN}


class EndpointEmbedder:
    is_billed = True

    def __init__(self, endpoint: Endpoint, name: str) -> None:
        self.name = name
        self._endpoint = endpoint

    def embed(self, texts: Sequence[str], deadline: Deadline) -> tuple[list[list[float]], Usage]:
        vectors: list[list[float]] = []
        tokens = 0
        for batch in batches(texts, _BATCH):
            body = self._request(batch, deadline)
            try:
                rows = sorted(body["data"], key=lambda row: row.get("index") or 0)
                vectors += [_vector(row["embedding"]) for row in rows]
                tokens += int((body.get("usage") or {}).get("prompt_tokens") or 0)
            except (AttributeError, LookupError, TypeError, ValueError, struct.error):
                raise ModelError(ModelFailure.BROKEN) from None
        if len(vectors) != len(texts) or len({len(vector) for vector in vectors}) > 1:
            raise ModelError(ModelFailure.BROKEN)
        return vectors, Usage(tokens)

    def _request(self, texts: list[str], deadline: Deadline) -> dict[str, Any]:
        try:
            return self._send(texts, deadline)
        except ModelError as error:
            if error.failure is not ModelFailure.BAD_REQUEST or max(map(len, texts)) <= _SURELY_SHORT:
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
    if known := _AT_HOST.get(urlsplit(endpoint.base_url).hostname or ""):
        return [EndpointEmbedder(endpoint, known)]
    try:
        listed = endpoint.request(lambda api: api.models.list(), deadline).get("data")
    except ModelError as error:
        if error.failure not in NOT_OFFERED:
            raise
        listed = None
    ids = [str(each.get("id")) for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    names = sorted(filter(_EMBEDS.search, ids), key=lambda name: (_USUAL not in name, "rerank" in name, name))
    return [EndpointEmbedder(endpoint, name) for name in dict.fromkeys([*names[:_GUESSES], _USUAL])]


def _vector(sent: str | list[float]) -> list[float]:
    if isinstance(sent, str):
        vector = [number for (number,) in struct.iter_unpack("<f", base64.b64decode(sent))]
    else:
        vector = [float(number) for number in sent]
    if not 0 < math.hypot(*vector) < math.inf:
        raise ValueError("not a direction")
    return vector
