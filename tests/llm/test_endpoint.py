import json
import time

import pytest

from dinah.core.errors import SettingsError
from dinah.core.turns import Turn
from dinah.features import NAMES
from tests.fakes.models import KEY, FakeModels, completion, failure
from tests.fakes.server import HANG_UP, Response


def ask(chat, text="hi"):
    return chat.take(Turn(text=text)).outgoing.reply


@pytest.fixture
def spare():
    with FakeModels(default="The spare answered.") as fake:
        fake.key = "sk-spare"
        fake.as_fallback = {
            "DINAH_FALLBACK_MODEL": "spare",
            "DINAH_FALLBACK_BASE_URL": fake.url,
            "DINAH_FALLBACK_API_KEY": fake.key,
        }
        yield fake


def test_the_default_request_has_one_cap_and_no_temperature(say, models):
    say()
    assert set(models.chats[0]) - {"tools"} == {"model", "messages", "max_tokens"}


def test_a_models_options_reach_its_request(make_chat, models):
    options = {"cap_field": "max_completion_tokens", "output_tokens": 99, "temperature": 0.3}
    options |= {"cache_breakpoints": True, "extra_body": {"reasoning_effort": "low"}}
    chat = make_chat(DINAH_MODEL_OPTIONS=json.dumps({"big": options}))
    ask(chat), ask(chat), ask(chat), ask(chat)

    request = models.chats[-1]
    assert (request["max_completion_tokens"], request["temperature"], request["reasoning_effort"]) == (99, 0.3, "low")
    marked = [index for index, each in enumerate(request["messages"]) if "prompt_cache_breakpoint" in str(each)]
    assert marked == [0, 3, 5]


def test_a_refused_cap_field_is_swapped_and_remembered(say, models):
    models.say(failure(400, "unsupported_parameter", param="max_tokens"))
    assert say().error is None
    say()
    assert ["max_completion_tokens" in chat for chat in models.chats] == [False, True, True]


@pytest.mark.parametrize(
    "written",
    [
        "<think>hm</think>Fine.",
        "<THINKING>a</THINKING>\n<reasoning>b</reasoning> Fine.",
        "Fine.<think>never closed",
        "left over</think>\nFine.",
        [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Fine."}],
    ],
)
def test_reasoning_is_neither_shown_nor_stored(say, models, written):
    models.say(completion(written))
    assert say().messages == ["Fine."]
    say()
    assert models.chats[-1]["messages"][-2]["content"] == "Fine."


@pytest.mark.parametrize(
    ("answer", "cause", "attempts"),
    [
        (failure(401), "rejected this bot's key", 1),
        (failure(402), "credit", 1),
        (failure(429, "insufficient_quota"), "credit", 1),
        (failure(404), "DINAH_MODEL", 1),
        (failure(400), "did not accept", 1 + ("reminders" in NAMES)),  # once more, without tools
        (failure(429), "too busy", 9),
        (failure(429, headers={"Retry-After": "120"}), "too busy", 1),
        (failure(503), "can't be reached", 3),
        (Response(200, {"error": {"code": 402, "message": KEY}}), "credit", 1),
        (Response(200, {"error": KEY}), "can't be reached", 3),
        (Response(200, {"choices": []}), "empty or unreadable", 1),
        (Response(200, b"<html>"), "empty or unreadable", 1),
        (HANG_UP, "can't be reached", 3),
        (completion("", reasoning="Only this."), "empty or unreadable", 1),
        (completion("<think>only this</think>"), "empty or unreadable", 1),
        (completion("Half a", finish_reason="length"), "ran out of room", 1),
        (completion("", finish_reason="content_filter"), "declined", 1),
        (completion(None, refusal=KEY), "declined", 1),
    ],
)
@pytest.mark.slow
def test_a_failure_names_its_cause_in_our_words_and_stores_nothing(say, models, answer, cause, attempts):
    models.default = answer
    reply = say("lost words")
    assert (reply.messages, len(models.chats)) == ([], attempts)
    assert cause in reply.error
    assert KEY not in reply.error

    models.default = "Back."
    say()
    assert "lost words" not in models.last_prompt


def test_a_passing_failure_is_retried_after_the_wait_that_was_asked_for(say, models, clock):
    models.say(failure(429, headers={"Retry-After": "4"}), failure(500))
    assert say().error is None
    assert clock.slept == [4.0, 2.0]


def test_a_server_that_trickles_blanks_still_times_out(make_chat, models):
    def blanks():
        for _ in range(200):
            time.sleep(0.02)
            yield b" "

    models.say(Response(body=blanks()))
    assert "too long" in ask(make_chat(DINAH_MODEL_TIMEOUT="0.3")).error


def test_the_fallback_answers_with_its_own_key_and_budget(make_chat, models, spare):
    models.default = failure(500)
    chat = make_chat(**spare.as_fallback, DINAH_MODEL_OPTIONS='{"spare": {"context_tokens": 2000}}')

    assert ask(chat).messages == ["The spare answered."]
    assert len(spare.last_prompt) < 7000 < len(models.last_prompt)


def test_the_main_key_never_goes_to_another_endpoint(make_chat, models, spare, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    models.default = failure(500)
    ask(make_chat(**spare.as_fallback | {"DINAH_FALLBACK_API_KEY": ""}))
    assert {request.headers["Authorization"] for request in spare.requests} == {"Bearer no-key"}


def test_a_refusal_is_not_taken_to_the_fallback(make_chat, models, spare):
    models.say(completion("", finish_reason="content_filter"))
    assert "declined" in ask(make_chat(**spare.as_fallback)).error
    assert spare.requests == []


def test_every_attempt_passes_the_meter(say, models, store, clock):
    usage = {"prompt_tokens": 70, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 64}}
    models.say(failure(500), completion("Yes.", usage=usage))
    say()
    totals = store.counters(f"usage#{clock.now().date()}")
    assert (totals["calls"], totals["input_tokens"], totals["output_tokens"], totals["cached_tokens"]) == (2, 70, 5, 64)


def test_the_embedded_model_is_refused_by_name_where_it_cannot_run(make_chat, monkeypatch):
    monkeypatch.setattr("dinah.llm.chat_models.find_spec", lambda name: None)
    with pytest.raises(SettingsError, match=r"SmolLM2.*does not run on Lambda"):
        make_chat(DINAH_FALLBACK_MODEL="local")
