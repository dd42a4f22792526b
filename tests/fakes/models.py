"""An OpenAI-compatible endpoint, as strict as the strictest real one."""

import json
import re
from collections import deque

from tests.fakes.server import FakeServer, Response

KEY = "sk-test-key"
_FACTS_TASK = ("You keep short notes", "You write down facts")
_SUMMARY_TASK = "You keep the running summary"
_ADDRESSEE_TASK = "You choose who answers"


def completion(content, *, finish_reason="stop", usage=None, **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **message}}
    return Response(
        body={
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "choices": [choice | {"finish_reason": finish_reason}],
            "usage": usage or {"prompt_tokens": 100, "completion_tokens": 10},
        }
    )


def with_aside(text, **said):
    """An answer that ends as the note asks, with the turn's own key."""
    fields = {"risk": "no", "mood": "plain", "reply": "answer", "question": "own" if "?" in text else "none"} | said

    def answer(chat):
        key = re.findall(r"⟦(k\w+) risk=…", json.dumps(chat["messages"], ensure_ascii=False))[-1]
        return f"{text}\n⟦{key} {' '.join(f'{name}={value}' for name, value in fields.items())}⟧"

    return answer


def tool_calls(*calls, **message):
    """Each call is a tool's name and its arguments, as data or as the raw text."""
    listed = [
        {"id": f"call-{index}", "type": "function", "function": {"name": name, "arguments": _as_text(arguments)}}
        for index, (name, arguments) in enumerate(calls)
    ]
    return completion(None, finish_reason="tool_calls", tool_calls=listed, **message)


def _as_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def failure(status, code=None, *, headers=None, **details):
    """Like a real provider's, its text quotes the key."""
    error = {"message": f"Provider says no to {KEY}", "type": "error", "code": code, **details}
    return Response(status, {"error": error}, headers or {})


class FakeModels(FakeServer):
    """Answers with what `say` queued, then with `default`.

    An answer is a text, a Response, or a function from the request's JSON to either. Reflection, which runs when it
    will, is kept apart: it is answered with `facts` and `summary`. So is the choice of an `addressee`.
    """

    def __init__(self, default="Hello there. The kettle is on. It has been a slow day."):
        super().__init__()
        self.url = f"{self.origin}/v1"
        self.key = KEY
        self.default = default
        self.chats = []
        self.reflections = []
        self.facts = "I see."  # unreadable, so the patterns stand in
        self.summary = "They talked."
        self.choices = []
        self.addressee = "1"
        self._script = deque()

    @property
    def settings(self):
        return {
            "OPENAI_BASE_URL": self.url,
            "OPENAI_API_KEY": KEY,
            "DINAH_MODEL": "big",
            "DINAH_EMBEDDING_MODEL": "none",
            "DINAH_RATE_LIMIT": "none",
        }

    @property
    def last_prompt(self):
        return "\n".join(str(message.get("content")) for message in self.chats[-1]["messages"])

    @property
    def last_turn(self):
        return self.chats[-1]["messages"][-1]["content"]

    def say(self, *answers):
        self._script.extend(answers)

    def handle(self, request):
        if request.headers["Authorization"] != f"Bearer {self.key}":
            return failure(401, "invalid_api_key")
        if request.path == "/v1/audio/transcriptions":
            return Response(body={"text": ""})
        if (request.method, request.path) != ("POST", "/v1/chat/completions"):
            return failure(404)
        chat = request.json()
        if not _is_well_formed(chat):
            return failure(400, "invalid_request")
        task = chat["messages"][0]["content"]
        if isinstance(task, str) and task.startswith((*_FACTS_TASK, _SUMMARY_TASK)):
            self.reflections.append(chat)
            answer = self.facts if task.startswith(_FACTS_TASK) else self.summary
        elif isinstance(task, str) and task.startswith(_ADDRESSEE_TASK):
            self.choices.append(chat)
            answer = self.addressee
        else:
            self.chats.append(chat)
            answer = self._script.popleft() if self._script else self.default
        answer = answer(chat) if callable(answer) else answer
        return answer if isinstance(answer, Response) else completion(answer)


def _is_well_formed(chat):
    exchange = [each for each in chat["messages"] if each["role"] == "tool" or each.get("tool_calls")]
    called = [call["id"] for each in exchange for call in each.get("tool_calls", [])]
    answered = [each["tool_call_id"] for each in exchange if each["role"] == "tool"]
    talk = chat["messages"][: len(chat["messages"]) - len(exchange)]
    roles = [message["role"] for message in talk]
    turns = roles[1:] if roles[0] == "system" else roles
    return (
        turns == ["user", "assistant"] * (len(turns) // 2) + ["user"]
        and all(message["content"] and "name" not in message for message in talk)
        and called == answered
        and (not exchange or "tools" in chat)
        and not {"max_tokens", "max_completion_tokens"} <= set(chat)
    )
