"""Requests to /chat/completions, and their answers."""

import json
from collections.abc import Sequence
from typing import Any

from dinah.llm.failures import raise_if_failed
from dinah.llm.model import Completion, Message, ToolCall, Usage

Json = dict[str, Any]

OUTPUT_ITEMS = "responses_output"  # on a message that came from the Responses API: what must go back there


def wire_messages(messages: Sequence[Message]) -> list[Json]:
    return [each.wire or {"role": each.role, "content": each.content} for each in messages]


def with_cache_marks(messages: Sequence[Json], mark: Json) -> list[Json]:
    """On the system message and on the history's last two user turns: one is read now, and the other next time.

    The last turn is never sent the same way twice, and OpenAI takes no mark on a reply.
    """
    *history, _ = (index for index, each in enumerate(messages) if each["role"] == "user")
    marked = {0, *history[-2:]} if messages[0]["role"] == "system" else set()
    return [
        each | {"content": [{"type": "text", "text": each["content"], **mark}]} if index in marked else each
        for index, each in enumerate(messages)
    ]


def with_reasoning_field(messages: Sequence[Json]) -> list[Json]:
    """Reasoning is never stored, and a blank is accepted in its place."""
    return [
        each | {"reasoning_content": each.get("reasoning_content") or " "} if each["role"] == "assistant" else each
        for each in messages
    ]


def read_completion(body: Json) -> Completion:
    choice = body["choices"][0]
    raise_if_failed(choice)
    message = choice.get("message") or {}
    content = message.get("content") or ""  # never the reasoning field, even when this is empty
    if not isinstance(content, str):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    finish_reason = "content_filter" if message.get("refusal") else str(choice.get("finish_reason"))
    calls = [_tool_call(call) for call in message.get("tool_calls") or []]
    return Completion(content, read_usage(body), finish_reason, calls, message if calls else None)


def _tool_call(call: Json) -> ToolCall:
    arguments = call["function"].get("arguments") or ""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)  # some servers send an object
    return ToolCall(str(call.get("id", "")), str(call["function"]["name"]), text)


def read_usage(body: Json) -> Usage:
    """Of any of the APIs. Gemini and xAI count reasoning in the total alone."""
    usage = body.get("usage") or {}
    counts = usage | (usage.get("prompt_tokens_details") or usage.get("input_tokens_details") or {})

    def count(*names: str) -> int:
        return next((int(counts[name]) for name in names if counts.get(name)), 0)

    written, total = count("completion_tokens", "output_tokens"), count("total_tokens")
    read = count("prompt_tokens", "input_tokens") or max(total - written, 0)
    return Usage(
        input_tokens=read,
        output_tokens=max(written, total - read),
        cached_tokens=count("cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens"),
        cache_write_tokens=count("cache_write_tokens", "cache_creation_input_tokens"),
    )
