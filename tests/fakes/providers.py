"""Stand-ins for the providers, each with the ways in which it differs. The errors are worded as theirs are.

All of them play one model: it calls `calculate` for a sum, describes a picture, and otherwise says `default`.
"""

import json

from tests.fakes.models import FakeModels, completion, tool_calls
from tests.fakes.server import Response

SUM = {"operation": "integrate", "formula": "x^7", "variable": None}
SEEN = "A red square."


def error(status, message, code=None, **fields):
    return Response(status, {"error": {"message": message, "type": "invalid_request_error", "code": code, **fields}})


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def tokens(messages, tools=()):
    return sum(len(text_of(each)) // 4 + 4 for each in messages) + (len(json.dumps(tools)) // 4 if tools else 0)


def parts_of(message):
    return message["content"] if isinstance(message.get("content"), list) else []


def has_picture(chat):
    return any(part["type"] == "image_url" for message in chat["messages"] for part in parts_of(message))


class Provider(FakeModels):
    host, model, mark, transcriber = None, "big", None, None

    def __init__(self):
        super().__init__(default=self._answer)
        self.billed = []
        self.refused = []
        self._cache = set()

    @property
    def settings(self):
        return super().settings | {"DINAH_MODEL": self.model}

    def handle(self, request):
        if request.path == "/v1/audio/transcriptions" and self.transcriber:
            form = request.form()
            if form["model"][1].decode() != self.transcriber:
                return error(404, "The model does not exist.", "model_not_found")
            if "whisper" not in self.transcriber and form["response_format"][1] != b"json":
                return error(400, "response_format is not compatible with this model.", "unsupported_value")
            return Response(body={"text": "See you on Friday."})
        if request.path != "/v1/chat/completions":
            return super().handle(request)
        chat = request.json()
        if refusal := self.refusal(chat):
            self.refused.append(chat)
            return refusal
        return self.bill(chat, super().handle(request))

    def refusal(self, chat):
        if any(
            set(part) - {"type", "text", "image_url", self.mark} for each in chat["messages"] for part in parts_of(each)
        ):
            return error(400, "Unknown parameter in a content part.")
        return None

    def bill(self, chat, response):
        if response.status == 200:
            response.body["usage"] = usage = self.usage(chat)
            self.billed.append(usage)
        return response

    def usage(self, chat):
        read = tokens(chat["messages"], chat.get("tools"))
        details = {"cached_tokens": self.cached(chat)}
        return {
            "prompt_tokens": read,
            "completion_tokens": 10,
            "total_tokens": read + 10,
            "prompt_tokens_details": details,
        }

    def cached(self, chat):
        """A prefix is read only where this request has a mark and an earlier one had one. None counts on a reply."""
        messages, tools = chat["messages"], chat.get("tools")
        ends = [
            index + 1
            for index, each in enumerate(messages)
            if each["role"] != "assistant" and any(self.mark in part for part in parts_of(each))
        ]
        prefixes = {json.dumps([tools, *map(text_of, messages[:end])]): end for end in [*ends, len(messages)]}
        found = max((end for prefix, end in prefixes.items() if prefix in self._cache), default=0)
        self._cache.update(list(prefixes)[-4:])
        return size if (size := tokens(messages[:found], tools)) >= 1024 and found else 0

    def _answer(self, chat):
        last = chat["messages"][-1]
        if has_picture(chat):
            return SEEN
        if last["role"] == "tool":
            return "That is the power rule."
        if chat.get("tools") and text_of(last).endswith("and the area under the seventh power?"):
            return self.call()
        return self.say_("The kettle is on, and the rain has not let up all day.")

    def call(self):
        return tool_calls(("maths_calculate", SUM))

    def say_(self, text):
        return text


class OpenAi(Provider):
    host, model, mark, transcriber = "api.openai.com", "gpt-5.6-luna", "prompt_cache_breakpoint", "gpt-transcribe"

    def refusal(self, chat):
        if "max_tokens" in chat:
            message = "Unsupported parameter: 'max_tokens' is not supported with this model."
            return error(400, message, "unsupported_parameter", param="max_tokens")
        if chat.get("tools") and chat.get("reasoning_effort") != "none":
            message = (
                f"Function tools with reasoning_effort are not supported for {self.model} in /v1/chat/completions. "
                "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
            )
            return error(400, message, param="reasoning_effort")
        return super().refusal(chat)


class OpenAiThatAlwaysReasons(OpenAi):
    model = "gpt-6-astra"

    def refusal(self, chat):
        if chat.get("reasoning_effort") == "none":
            message = "Unsupported value: 'reasoning_effort' does not support 'none' with this model."
            return error(400, message, "unsupported_value", param="reasoning_effort")
        return super().refusal(chat)

    def handle(self, request):
        if request.path != "/v1/responses":
            return super().handle(request)
        asked = request.json()
        items = asked["input"]
        kinds = [item.get("type") for item in items]
        assert set(asked) <= {"model", "input", "tools", "max_output_tokens", "store", "include", "reasoning"}
        assert asked["store"] is False
        assert all(tool["strict"] is False and "name" in tool for tool in asked["tools"])
        assert all(part["type"] == "input_text" for item in items if "role" in item for part in parts_of(item))
        if "function_call" in kinds and kinds[kinds.index("function_call") - 1] != "reasoning":
            return error(400, "Item of type 'function_call' was provided without its required 'reasoning' item.")
        results = [{"role": "tool", "content": item["output"]} for item in items if "output" in item]
        chat = {"messages": [*(item for item in items if "role" in item), *results], "tools": asked["tools"]}
        self.chats.append(chat)
        if isinstance(answer := self._answer(chat), str):
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": answer}]}
        else:
            item = {"type": "function_call", "call_id": "c1", "name": "maths_calculate", "arguments": json.dumps(SUM)}
        self.billed.append(used := self.usage(chat))
        usage = {"input_tokens": used["prompt_tokens"], "output_tokens": 10, "total_tokens": used["total_tokens"]}
        usage["input_tokens_details"] = used["prompt_tokens_details"]
        reasoning = {"type": "reasoning", "id": "r1", "summary": [], "encrypted_content": "sealed"}
        return Response(body={"status": "completed", "error": None, "output": [reasoning, item], "usage": usage})


class OpenRouter(Provider):
    host, model, mark = "openrouter.ai", "anthropic/claude-sonnet-5", "cache_control"


class Anthropic(Provider):
    host, model = "api.anthropic.com", "claude-sonnet-5"

    def refusal(self, chat):
        return None  # it ignores what it does not know


class Gemini(Provider):
    host, model = "generativelanguage.googleapis.com", "gemini-3.5-flash"

    def refusal(self, chat):
        calls = [call for each in chat["messages"] for call in each.get("tool_calls", [])]
        if any("extra_content" not in call for call in calls):
            return Response(400, [error(400, "Function call is missing a thought_signature.", 400).body])
        return super().refusal(chat)

    def call(self):
        response = super().call()
        response.body["choices"][0]["message"]["tool_calls"][0]["extra_content"] = {
            "google": {"thought_signature": "s"}
        }
        return response

    def say_(self, text):
        return f"<thought>They want small talk.</thought>{text}"

    def usage(self, chat):
        usage = super().usage(chat)
        return usage | {"total_tokens": usage["total_tokens"] + 865}


class Groq(Provider):
    host, model, transcriber = "api.groq.com", "qwen/qwen3.8-27b", "whisper-large-v3-turbo"
    bad_generations = 1

    def call(self):
        self.bad_generations -= 1
        if self.bad_generations < 0:
            return super().call()
        message = "tool call validation failed: parameters for tool calculate did not match schema"
        return error(400, message, "tool_use_failed", failed_generation=json.dumps(SUM))


class DeepSeek(Provider):
    host, model = "api.deepseek.com", "deepseek-flash"

    def refusal(self, chat):
        replies = [each for each in chat["messages"] if each["role"] == "assistant"]
        if chat.get("tools") and not all(each.get("reasoning_content") for each in replies):
            return error(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
        return super().refusal(chat)

    def call(self):
        return tool_calls(("maths_calculate", SUM), reasoning_content="A sum.")

    def say_(self, text):
        return completion(text, reasoning_content="Small talk.")


class LlamaCpp(Provider):
    """Behind a proxy that passes on only /v1, so its refusal is all that shows the context."""

    context = 4096

    def refusal(self, chat):
        if (size := tokens(chat["messages"], chat.get("tools"))) < self.context:
            return None
        message = (
            f"request ({size} tokens) exceeds the available context size ({self.context} tokens), try increasing it"
        )
        return error(400, message, 400, type="exceed_context_size_error", n_prompt_tokens=size, n_ctx=self.context)

    def call(self):
        return f"<tool_call>\n{json.dumps({'name': 'maths_calculate', 'arguments': SUM})}\n</tool_call>"


class Ollama(Provider):
    """It drops the oldest messages that don't fit, then cuts what is left, and answers 200."""

    model, context, has_own_api = "qwen3:8b", 4096, True

    def __init__(self):
        super().__init__()
        self.capabilities = ["completion", "tools", "vision"]
        self.cut = 0
        self._loaded = []

    def handle(self, request):
        if request.path == "/api/generate":
            self._loaded = [{"name": self.model, "context_length": self.context}]
        own = {"/api/version": {"version": "0.24.0"}, "/api/show": {"capabilities": self.capabilities}}
        own |= {"/api/generate": {"done_reason": "load"}, "/api/ps": {"models": self._loaded}}
        return Response(body=own[request.path]) if self.has_own_api and request.path in own else super().handle(request)

    def refusal(self, chat):
        if chat.get("tools") and "tools" not in self.capabilities:
            return error(400, f"registry.ollama.ai/library/{self.model} does not support tools")
        return None

    def bill(self, chat, response):
        response.body["system_fingerprint"] = "fp_ollama"
        return super().bill(chat, response)

    def usage(self, chat):
        messages, tools = list(chat["messages"]), chat.get("tools")
        self.cut += tokens(messages, tools) > self.context
        while len(messages) > 2 and tokens(messages, tools) > self.context:
            del messages[1]
        read = min(tokens(messages, tools), self.context)
        return {"prompt_tokens": read, "completion_tokens": 10, "total_tokens": read + 10}


class OllamaBehindAProxy(Ollama):
    has_own_api = False


HOSTED = [OpenAi, OpenAiThatAlwaysReasons, OpenRouter, Anthropic, Gemini, Groq, DeepSeek]
SMALL = [LlamaCpp, Ollama, OllamaBehindAProxy]
