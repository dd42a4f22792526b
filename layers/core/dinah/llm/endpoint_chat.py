"""A chat model at an OpenAI-compatible endpoint."""

import json
from collections.abc import Sequence
from typing import Any

from dinah.domain.clock import Deadline
from dinah.domain.errors import ModelError, ModelFailure
from dinah.domain.settings import ModelOptions
from dinah.llm.endpoint import OPENAI_URL, Endpoint, UnsupportedParameter
from dinah.llm.model import Completion, Message, Steering, ToolCall, Usage, estimate_tokens

Json = dict[str, Any]

DEFAULT_CONTEXT_TOKENS = 32_000
_OTHER_CAP_FIELD = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


class EndpointChat:
    follows_notes = True

    def __init__(self, endpoint: Endpoint, name: str, options: ModelOptions) -> None:
        self.name = name
        self.context_tokens = options.context_tokens or DEFAULT_CONTEXT_TOKENS
        self.calls_tools = options.tools
        self._endpoint = endpoint
        self._options = options
        # Ollama silently ignores the newer field, and OpenAI's reasoning models refuse the older one.
        usual = "max_completion_tokens" if endpoint.base_url == OPENAI_URL else "max_tokens"
        self._cap_field: str = options.cap_field or usual

    def count_tokens(self, text: str) -> int:
        return estimate_tokens(text)

    def complete(self, messages: Sequence[Message], deadline: Deadline, steering: Steering) -> Completion:
        wire: list[Json] = [each.wire or {"role": each.role, "content": each.content} for each in messages]
        if self._options.cache_breakpoints:
            # After the system message and after the history: the last turn is never sent the same way twice.
            last_turn = max(index for index, each in enumerate(messages) if each.role == "user")
            for index in {0, max(last_turn - 1, 0)}:
                wire[index]["content"] = [
                    {
                        "type": "text",
                        "text": messages[index].content,
                        "prompt_cache_breakpoint": {"mode": "explicit"},
                    }
                ]
        try:
            return self.send(wire, deadline, steering.tools)
        except ModelError as error:
            if not (steering.tools and error.failure is ModelFailure.BAD_REQUEST and wire[-1]["role"] == "user"):
                raise
            self.calls_tools = getattr(error, "parameter", None) != "tools"
        return self.send(wire, deadline)

    def send(self, messages: list[Json], deadline: Deadline, tools: Sequence[Json] = ()) -> Completion:
        """One attempt, with messages in the API's own shape."""
        cap_field = self._cap_field
        try:
            return self._request(messages, tools, cap_field, deadline)
        except UnsupportedParameter as error:
            if error.parameter != cap_field:
                raise
        self._cap_field = _OTHER_CAP_FIELD[cap_field]
        return self._request(messages, tools, self._cap_field, deadline)

    def _request(self, messages: list[Json], tools: Sequence[Json], cap_field: str, deadline: Deadline) -> Completion:
        request: Json = {"messages": messages, cap_field: self._options.output_tokens}
        if tools:
            request["tools"] = tools
        if self._options.temperature is not None:
            request["temperature"] = self._options.temperature
        request |= self._options.extra_body
        # As `extra_body` it goes as it is. As arguments, the SDK would walk through every message's types.
        body = self._endpoint.request(
            lambda api: api.chat.completions.create(model=self.name, messages=(), extra_body=request), deadline
        )
        try:
            return _completion(body, with_tools=bool(tools))
        except (AttributeError, LookupError, TypeError, ValueError):
            raise ModelError(ModelFailure.BROKEN) from None


def _completion(body: Json, *, with_tools: bool) -> Completion:
    choice = body["choices"][0]
    message = choice.get("message") or {}
    content = message.get("content") or ""  # never the reasoning field, even when this is empty
    if not isinstance(content, str):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    finish_reason = "content_filter" if message.get("refusal") else str(choice.get("finish_reason"))
    calls = [_tool_call(call) for call in message.get("tool_calls") or []] if with_tools else []
    return Completion(content, _usage(body.get("usage") or {}), finish_reason, calls, message if calls else None)


def _tool_call(call: Json) -> ToolCall:
    arguments = call["function"].get("arguments") or ""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)  # some servers send an object
    return ToolCall(str(call.get("id", "")), str(call["function"]["name"]), text)


def _usage(usage: Json) -> Usage:
    details = usage.get("prompt_tokens_details") or {}
    return Usage(
        input_tokens=int(usage.get("prompt_tokens") or 0),
        output_tokens=int(usage.get("completion_tokens") or 0),
        cached_tokens=int(details.get("cached_tokens") or 0),
        cache_write_tokens=int(details.get("cache_write_tokens") or 0),
    )
