"""The embedded reranker: a cross-encoder, which reads a question and a passage together."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dinah.core.clock import Deadline
from dinah.core.errors import SettingsError
from dinah.llm.embedded.bert import Bert
from dinah.llm.model import Usage

_SETTING = "DINAH_LOCAL_RERANK_MODEL"
_MAX_TOKENS = 160


class EmbeddedReranker:
    is_billed = False

    def __init__(self, name: str, cache: Path) -> None:
        self.name = name
        self._bert = Bert(name, _SETTING, cache, _MAX_TOKENS)
        if len(self._bert.head) != 4:
            raise SettingsError(f"{_SETTING}: {name} is not a cross-encoder.")

    def score(self, question: str, passages: Sequence[str], deadline: Deadline) -> tuple[list[float], Usage]:
        """How well each passage answers, as a logit. Raises ModelError."""
        states = self._bert.read([(question, passage) for passage in passages], deadline)
        pooler, pooler_bias, classifier, classifier_bias = self._bert.head
        # Not `@`, whose threads would go on spinning against CTranslate2's.
        pooled = np.tanh(np.einsum("ni,oi->no", np.stack([rows[0] for rows in states]), pooler) + pooler_bias)
        logits = (pooled * classifier[-1]).sum(axis=1) + classifier_bias[-1]
        return logits.tolist(), Usage(sum(map(len, states)))
