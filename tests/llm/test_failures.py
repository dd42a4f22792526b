"""Each failure has its right name for the person, the owner, the log and the fallback."""

import json
import logging

import pytest

from dinah.core.clock import Deadline
from dinah.core.settings import Settings
from dinah.llm.chat_models import main_endpoint
from dinah.llm.endpoint_embedder import EndpointEmbedder
from tests.fakes.models import KEY, FakeModels, completion
from tests.fakes.providers import Provider, error
from tests.fakes.server import Response


def from_google(status, message, name):
    return Response(status, [{"error": {"code": status, "message": message, "status": name}}])


WORDS = {
    "key_rejected": "rejected this bot's key",
    "no_credit": "credit",
    "unknown_model": "not found",
    "refused": "declined",
    "busy": "too busy",
    "too_long": "too long for the model",
}
CASES = [
    ("key_rejected", from_google(400, "API key not valid. Please pass a valid API key.", "INVALID_ARGUMENT")),
    ("key_rejected", from_google(400, "API key expired. Please renew the API key.", "INVALID_ARGUMENT")),
    ("key_rejected", error(401, f"Incorrect API key provided: {KEY}", "invalid_api_key")),
    ("key_rejected", Response(400, {"code": "Client specified an invalid argument", "error": "Incorrect API key"})),
    ("no_credit", error(400, "Your credit balance is too low to access the Anthropic API.")),
    ("no_credit", error(400, "You have reached your specified API usage limits.")),
    ("no_credit", error(402, "Insufficient Balance")),
    ("no_credit", error(402, "This request requires more credits, or fewer max_tokens. Context length is 9.", 402)),
    ("no_credit", error(403, "Key limit exceeded. Manage it in your settings.", 403)),
    ("no_credit", from_google(429, "Your prepayment credits are depleted.", "RESOURCE_EXHAUSTED")),
    ("unknown_model", error(404, "The model `gpt-4o` has been deprecated.", "model_not_found")),
    ("unknown_model", error(404, "model: claude-3-opus", "not_found_error")),
    ("unknown_model", error(400, "The model `llama3` has been decommissioned.", "model_decommissioned")),
    ("unknown_model", error(400, "Model Not Exist")),
    ("unknown_model", error(400, "big is not a valid model ID", 400)),
    ("unknown_model", error(403, "Project does not have access to model `big`", "model_not_found")),
    ("refused", error(403, 'big requires moderation on OpenAI. Your input was flagged for "harassment".', 403)),
    ("refused", error(400, "Your prompt was flagged as potentially violating our usage policy.", "invalid_prompt")),
    ("refused", error(400, "Content Exists Risk")),
    ("refused", completion("Well, the first thing you", finish_reason="content_filter: PROHIBITED_CONTENT")),
    ("refused", completion("Well,", finish_reason="refusal")),
    ("busy", from_google(429, "You exceeded your current quota, please check your plan.", "RESOURCE_EXHAUSTED")),
    ("busy", from_google(503, "The model is overloaded. Please try again later.", "UNAVAILABLE")),
    ("busy", error(529, "Overloaded", "overloaded_error")),
    ("busy", Response(200, {"choices": [{"error": {"code": 429, "message": "Slow down"}, "finish_reason": "error"}]})),
    ("too_long", error(400, "Your input exceeds the context window of this model.", "context_length_exceeded")),
]


@pytest.mark.parametrize(("name", "answer"), CASES, ids=[name for name, _ in CASES])
@pytest.mark.slow
def test_a_failure_has_one_name_everywhere(at, caplog, name, answer):
    fake = at(Provider)
    fake.default = answer
    fake.bill = lambda _chat, response: response
    with caplog.at_level(logging.WARNING):
        reply = fake.ask()

    assert (reply.messages, WORDS[name] in reply.error) == ([], True)
    told = " ".join(fake.chat.alerts())
    assert (f"the failure is {name}" in told) == (name in ("key_rejected", "no_credit", "unknown_model"))
    logged = next(record for record in caplog.records if record.msg == "model call")
    assert logged.failure == name
    assert answer.status == 200 or logged.status == answer.status
    assert KEY not in told + json.dumps([vars(record) for record in caplog.records], default=str)

    with FakeModels(default="The spare answered.") as spare:
        own = {"DINAH_FALLBACK_BASE_URL": spare.url, "DINAH_FALLBACK_API_KEY": KEY, "DINAH_FALLBACK_MODEL": "spare"}
        fake = at(Provider, **own)
        fake.default, fake.bill = answer, lambda _chat, response: response
        assert bool(fake.ask().messages) == bool(spare.chats) == (name != "refused")


def test_a_code_that_could_be_a_key_is_not_logged(at, caplog):
    fake = at(Provider)
    fake.say(error(401, "No.", KEY, type=KEY))
    fake.ask()
    assert [record.code for record in caplog.records if record.msg == "model call"] == [""]


def test_an_answer_that_cannot_be_used_is_counted_all_the_same(say, models, store, clock):
    usage = {"prompt_tokens": 758, "completion_tokens": 102, "total_tokens": 1725}
    models.say(Response(body={"choices": [], "usage": usage}))
    assert say().error
    assert store.counters(f"usage#{clock.now().date()}")["tokens"] == 1725


def test_a_batch_of_wide_embeddings_is_read(models, clock):
    rows = [{"index": index, "embedding": [-0.012345678901234567] * 4096} for index in range(24)]
    models.handle = lambda _request: Response(body=json.dumps({"data": rows}, indent=2).encode())
    embedder = EndpointEmbedder(main_endpoint(Settings.parse(models.settings)), "wide")
    assert len(embedder.embed(["a"] * 24, Deadline.after(30, clock))[0]) == 24
