"""Shortens a persona's texts before any model, and so any tokenizer, is known."""

import math
import re
from itertools import accumulate

from dinah.llm.model import CHARACTERS_PER_TOKEN, estimate_tokens

_SENTENCE = re.compile(r".+?(?:[.!?…؟][\"”')*]*(?:\s+|\Z)|[。！？]|\n+|\Z)", re.DOTALL)


def excerpt(text: str, tokens: int) -> str:
    """The first sentences that fit. If not even one does, its first words."""
    start = text[: math.ceil(tokens * CHARACTERS_PER_TOKEN) + 1]
    for pieces in (_SENTENCE.findall(start), re.findall(r"\s*\S+", start), list(start)):
        sizes = map(estimate_tokens, accumulate(pieces))
        if count := sum(size <= tokens for size in sizes):
            return "".join(pieces[:count]).strip()
    return ""
