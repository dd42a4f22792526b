"""All that differs by provider, as data. docs/operators/models.md says what Dinah does with it."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Any
from urllib.parse import urlsplit

from dinah.core.errors import ModelFailure

OPENAI_URL = "https://api.openai.com/v1"
USUAL_EMBEDDER = "text-embedding-3-small"


@dataclass(frozen=True, kw_only=True)
class Provider:
    is_hosted: bool = True
    """If not, the operator may have started it with a small context, or with a model that ignores tools."""
    cap_field: str = "max_tokens"  # Ollama silently ignores the newer field
    takes_cache_marks: bool = True
    wants_reasoning_back: bool = False
    """With tools, every earlier reply must have a `reasoning_content`."""
    embedder: str | None = None
    """None: look for one in its list of models."""
    transcriber: str | None = None


OPENAI = Provider(cap_field="max_completion_tokens", embedder=USUAL_EMBEDDER, transcriber="gpt-transcribe")
_BY_HOST = {
    "api.openai.com": OPENAI,
    "openrouter.ai": Provider(embedder=f"openai/{USUAL_EMBEDDER}"),
    "generativelanguage.googleapis.com": Provider(),
    "api.anthropic.com": Provider(takes_cache_marks=False),  # only its own API has a cache
    "api.groq.com": Provider(transcriber="whisper-large-v3-turbo"),
    "api.deepseek.com": Provider(wants_reasoning_back=True),
    "api.mistral.ai": Provider(transcriber="voxtral-mini-transcribe-latest"),
    "api.x.ai": Provider(),
}
_ANY_OTHER = Provider(is_hosted=False)
# Where the provider names none. The last has ended at OpenAI, but is what self-hosted Whisper servers answer to.
TRANSCRIBERS_TO_TRY = (*filter(None, (each.transcriber for each in _BY_HOST.values())), "whisper-1")
TRANSCRIBES_WITHOUT_SEGMENTS = re.compile("transcribe")

OLLAMA_FINGERPRINT = "fp_ollama"

BREAKPOINT: dict[str, Any] = {"prompt_cache_breakpoint": {"mode": "explicit"}}
# By the model's name, because a gateway passes the mark on. Other models cache with no mark, or not at all.
_CACHE_MARKS = (
    (re.compile(r"gpt-(?:5\.(?:[6-9]|\d\d)|[6-9]|[12]\d)(?!\d)", re.IGNORECASE), BREAKPOINT),
    (re.compile("claude", re.IGNORECASE), {"cache_control": {"type": "ephemeral"}}),
)


def provider_at(base_url: str | None) -> Provider:
    return _BY_HOST.get(urlsplit(base_url or OPENAI_URL).hostname or "", _ANY_OTHER)


def cache_mark(model: str) -> dict[str, Any] | None:
    return next((mark for names, mark in _CACHE_MARKS if names.search(model)), None)


class RejectedPart(StrEnum):
    """The part of a request that an endpoint would not take."""

    CAP_FIELD = "cap_field"
    EFFORT = "effort"
    CHAT_API = "chat_api"
    CACHE_MARK = "cache_mark"
    MISSING_REASONING = "missing_reasoning"
    TOOLS = "tools"
    PICTURES = "pictures"


# An error's `code`, `type`, `param` and `message` are searched as one lower-case text. The first sign found counts.
_NOT = r"(?:not support|n't support|unsupported|not (?:enabled|available|allowed)|only supported)"
SIGNS: tuple[tuple[ModelFailure | RejectedPart, str], ...] = (
    (ModelFailure.BAD_TOOL_CALL, r"tool_use_failed|output_parse_failed|(?:error parsing|failed to parse) tool call"),
    (
        ModelFailure.NO_CREDIT,
        r"insufficient[_ ](?:quota|balance|credit|funds)|credit balance|credits are depleted|billing_(?:hard|not|error)"
        r"|available credits|spend(?:ing)? (?:limit|cap)|api usage limits|key limit exceeded|blocked_api_access",
    ),
    (
        ModelFailure.KEY_REJECTED,
        r"(?:invalid|incorrect|valid|expired)[_ ](?:x-)?api[_ -]key|api[_ ]key[_ ](?:not valid|invalid|expired)",
    ),
    (
        ModelFailure.REFUSED,
        r"content[_ ](?:filter|policy|management policy|exists risk)|flagged|moderation|prohibited_content",
    ),
    (
        ModelFailure.TOO_LONG,
        r"context[_ ](?:length|size|window|limit)|(?:prompt|input) (?:is )?too long|maximum prompt length"
        r"|maximum number of tokens allowed|reduce the length of the messages|request too large",
    ),
    (RejectedPart.CAP_FIELD, r"unsupported_parameter.*max_(?:completion_)?tokens"),
    (RejectedPart.MISSING_REASONING, r"reasoning_content.*passed back|missing.*reasoning_content"),
    (RejectedPart.EFFORT, r"reasoning_effort"),
    (RejectedPart.CHAT_API, r"v1/responses|responses api"),
    (RejectedPart.CACHE_MARK, r"prompt_cache_breakpoint|cache_control"),
    (
        RejectedPart.PICTURES,
        rf"(?:image|vision|multi-?modal).*{_NOT}|{_NOT}.*(?:image|vision)|(?:support|required for) image input"
        r"|unknown variant .image_url|not a multimodal model",
    ),
    (
        RejectedPart.TOOLS,
        rf"{_NOT} (?:tools|(?:tool|function)[ -](?:use|call))"
        rf"|\b(?:tools|(?:tool|function)[ -](?:use|call\w*))\W+(?:is |are )?{_NOT}"
        r"|support tool use|enable-auto-tool-choice|tools param requires|unsupported_parameter.*\btools\b",
    ),
    (
        ModelFailure.UNKNOWN_MODEL,
        r"model_not_found|decommissioned|model not exist|not a valid model|invalid[_ ]model|supported api model names"
        r"|model.* (?:not found|does not exist)",
    ),
    (ModelFailure.BUSY, r"overloaded|high demand|over capacity"),
)
BY_STATUS = {
    401: ModelFailure.KEY_REJECTED,
    402: ModelFailure.NO_CREDIT,
    403: ModelFailure.KEY_REJECTED,
    404: ModelFailure.UNKNOWN_MODEL,
    408: ModelFailure.UNAVAILABLE,
    409: ModelFailure.UNAVAILABLE,
    410: ModelFailure.UNKNOWN_MODEL,
    413: ModelFailure.TOO_LONG,
    429: ModelFailure.BUSY,
    498: ModelFailure.BUSY,  # Groq
    501: ModelFailure.UNSUPPORTED,  # llama.cpp, of embeddings and sound
    529: ModelFailure.BUSY,  # Anthropic
}
CONTEXT_IN_ERROR = re.compile(
    r"(?:maximum (?:context|prompt) length is|context (?:size|length|window) (?:of |is )?\(?|tokens allowed \(?"
    r"|limit (?:of |is )?|tokens > )\s*(\d{3,7})\b"
)
# By the first word of a `finish_reason`. Gemini writes "content_filter: PROHIBITED_CONTENT".
FAILED_FINISHES = {
    **dict.fromkeys(
        ("content_filter", "refusal", "safety", "prohibited_content", "recitation", "blocklist"), ModelFailure.REFUSED
    ),
    **dict.fromkeys(("length", "model_length", "max_tokens", "max_output_tokens"), ModelFailure.CUT_SHORT),
    **dict.fromkeys(("function_call_filter", "malformed_function_call"), ModelFailure.BAD_TOOL_CALL),
    "insufficient_system_resource": ModelFailure.BUSY,
    "error": ModelFailure.UNAVAILABLE,
}
