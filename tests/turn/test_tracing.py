import json
from contextlib import suppress

import pytest

from dinah.core.turns import Turn
from tests.fakes.server import FakeServer, Response


class FakeLangSmith(FakeServer):
    def __init__(self):
        super().__init__()
        self.settings = {"LANGSMITH_TRACING": "true", "LANGSMITH_API_KEY": "ls-key", "LANGSMITH_ENDPOINT": self.origin}
        self.runs, self.received = {}, b""

    def handle(self, request):
        if request.path == "/info":
            return Response(body={})
        if request.headers["x-api-key"] != "ls-key":
            return Response(401, {})
        self.received += request.body
        for name, (_, content) in request.form().items():
            if name.count(".") == 1:
                with suppress(KeyError):
                    run = json.loads(content)
                    self.runs[run["name"]] = run["run_type"]
        return Response(202, {})


@pytest.fixture
def langsmith():
    with FakeLangSmith() as fake:
        yield fake


def test_every_node_and_model_call_is_traced_without_any_token(make_bot, langsmith):
    bot = make_bot(**langsmith.settings)
    chat = bot.chat("traced words")
    bot.engine.tracer.flush()

    assert {"turn", "guard", "perceive", "recall", "compose", "think", "shape", "commit"} <= set(langsmith.runs)
    assert langsmith.runs["reply"] == "llm"
    assert b"traced words" in langsmith.received
    assert chat.payload["token"].encode() not in langsmith.received


def test_the_text_can_be_left_out(make_chat, langsmith):
    chat = make_chat(**langsmith.settings, LANGSMITH_HIDE_INPUTS="true", LANGSMITH_HIDE_OUTPUTS="true")
    chat.take(Turn(text="traced words"))
    chat.engine.tracer.flush()
    assert "reply" in langsmith.runs
    assert b"traced words" not in langsmith.received
    assert b"kettle is on" not in langsmith.received


def test_nothing_is_sent_unless_switched_on(make_chat, langsmith):
    chat = make_chat(**langsmith.settings | {"LANGSMITH_TRACING": ""})
    assert chat.take(Turn(text="hi")).outgoing.reply.messages
    chat.engine.tracer.flush()
    assert langsmith.requests == []
