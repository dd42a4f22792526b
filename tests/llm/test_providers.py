"""A key and a model's name are enough, at a known host and at one that only answers like it."""

import json
import logging

import pytest

from dinah.llm.capabilities import TRIED_AGAIN_SECONDS
from dinah.operating import samples
from tests.fakes import providers
from tests.fakes.models import completion, failure
from tests.fakes.providers import HOSTED, SMALL, error, text_of

NEEDS_A_TOOL = "and the area under the seventh power?"  # which no reader takes for a sum
EVERYWHERE = [(kind, known) for kind in HOSTED for known in (True, False)] + [(kind, False) for kind in SMALL]

pytestmark = pytest.mark.slow


def spent(store, clock):
    return store.counters(f"usage#{clock.now().date()}")


@pytest.mark.parametrize(("kind", "known"), EVERYWHERE)
@pytest.mark.needs("maths")
def test_the_same_conversation_passes_and_every_token_is_counted(at, store, clock, kind, known):
    fake = at(kind, "alisa", known=known)

    replies = [fake.ask("hello"), fake.ask("look", image=samples.picture()), fake.ask(NEEDS_A_TOOL)]

    assert [reply.error for reply in replies] == [None] * 3
    assert replies[0].messages == ["The kettle is on, and the rain has not let up all day."]
    assert providers.SEEN in "".join(map(text_of, fake.chats[-1]["messages"]))
    assert "x^8/8" in replies[2].messages[0]
    assert replies[2].messages[0].endswith("That is the power rule.")
    fake.chat.settle()
    assert spent(store, clock)["tokens"] == sum(usage["total_tokens"] for usage in fake.billed)
    assert all("takes only" in alert for alert in fake.chat.alerts())


@pytest.mark.parametrize("kind", HOSTED)
def test_what_was_learnt_is_not_refused_twice(at, kind):
    fake = at(kind, "alisa")
    fake.ask(), fake.ask()
    fake.refused.clear()
    assert fake.ask(NEEDS_A_TOOL).error is None
    assert [chat for chat in fake.refused if chat not in fake.reflections and "tools" in chat] == []


@pytest.mark.needs("maths")
def test_the_responses_api_is_used_only_when_no_effort_is_refused_too(at):
    for kind, needs_it in ((providers.OpenAi, False), (providers.OpenAiThatAlwaysReasons, True)):
        fake = at(kind, "alisa", known=True)
        fake.ask()
        assert any(request.path == "/v1/responses" for request in fake.requests) == needs_it


@pytest.mark.parametrize("place", ["dm", "1/2"])
@pytest.mark.parametrize("kind", [providers.OpenAi, providers.OpenRouter])
def test_agatha_is_read_from_the_cache_from_the_second_turn_on(at, kind, place):
    fake = at(kind)
    shares = []
    for turn in range(12):
        fake.ask(f"Today I planted row {turn} of the beans, and it took much longer than I had hoped.", place=place)
        usage = max(fake.billed, key=lambda usage: usage["prompt_tokens"])  # the reply's, and not reflection's
        shares.append(usage["prompt_tokens_details"]["cached_tokens"] / usage["prompt_tokens"])
        fake.billed.clear()
    assert min(shares[1:]) > 0.8
    assert shares[-1] > shares[1] - 0.02  # the history is read from it too


def test_refused_cache_marks_are_dropped_told_and_tried_again(at, clock):
    fake = at(providers.OpenAi)
    fake.mark = None
    assert fake.ask().error is None
    assert "refused the marks" in fake.chat.alerts()[0]
    fake.mark = "prompt_cache_breakpoint"
    fake.ask()
    assert fake.mark not in json.dumps(fake.chats[-1])
    clock.skip(TRIED_AGAIN_SECONDS)
    fake.ask()
    assert fake.mark in json.dumps(fake.chats[-1])


def test_a_model_of_any_name_that_bills_cache_writes_gets_marks(say, models):
    usage = {"prompt_tokens": 9000, "completion_tokens": 5, "prompt_tokens_details": {"cache_write_tokens": 9000}}
    models.say(completion("Hello.", usage=usage))
    say(), say()
    assert ["prompt_cache_breakpoint" in json.dumps(chat) for chat in models.chats] == [False, True]


@pytest.mark.parametrize("kind", SMALL)
def test_a_small_context_gets_who_she_is_her_limits_and_the_last_message(at, kind):
    fake = at(kind)
    for turn in range(14):
        assert fake.ask(f"Message {turn}. " + "The beans are coming up nicely. " * 20).error is None
        prompt = fake.last_prompt
        assert providers.tokens(fake.chats[-1]["messages"]) + fake.chats[-1]["max_tokens"] <= 4096
        assert all(words in prompt for words in ("You are Agatha", "There is no romance", f"Message {turn}."))
    assert "Message 12." in prompt
    (alert,) = fake.chat.alerts()
    assert "4,096 tokens" in alert
    assert "OLLAMA_CONTEXT_LENGTH" in alert
    wasted = {providers.LlamaCpp: len(fake.refused), providers.OllamaBehindAProxy: getattr(fake, "cut", 0)}
    assert wasted.get(kind, 1) == 1
    assert kind is not providers.Ollama or fake.cut == 0


@pytest.mark.parametrize("kind", SMALL)
def test_a_context_that_has_been_raised_is_used(at, clock, kind):
    fake = at(kind)
    fake.ask()
    fake.context = 32_768
    clock.skip(TRIED_AGAIN_SECONDS)
    fake.ask(), fake.ask()
    assert providers.tokens(fake.chats[-1]["messages"]) > 7000


def test_history_that_ollama_drops_without_filling_its_context_is_noticed(at):
    fake = at(providers.OllamaBehindAProxy, "scholar")
    for _ in range(12):
        fake.ask("Tell me of the history of the mosque. " * 100)
    cut = fake.cut
    fake.ask("And then?")
    assert fake.cut == cut < 4


@pytest.mark.parametrize(
    ("refusal", "most"),
    [
        (error(400, "This model's maximum context length is 8192 tokens. However, you requested 13000 tokens."), 8192),
        (error(400, "prompt is too long: 9100 tokens > 6000 maximum"), 6000),
        (error(413, "Request too large for model on tokens per minute (TPM): Limit 8000, Requested 13001"), 8000),
        (error(400, "Please reduce the length of the messages or completion.", "context_length_exceeded"), 11_000),
    ],
)
def test_any_providers_word_for_too_long_makes_the_prompt_fit(say, models, refusal, most):
    models.say(refusal)
    assert say().error is None
    assert providers.tokens(models.chats[-1]["messages"]) + models.chats[-1]["max_tokens"] <= most


def test_a_tokenizer_that_needs_more_than_the_estimate_is_allowed_for(at, monkeypatch):
    monkeypatch.setattr(
        providers, "tokens", lambda messages, tools=(): sum(len(text_of(each)) for each in messages) // 2
    )
    fake = at(providers.LlamaCpp)
    assert [fake.ask("The beans are up. " * 40).error for _ in range(8)] == [None] * 8
    assert len(fake.refused) <= 2


def test_a_prompt_that_happens_to_have_a_round_size_is_not_taken_for_cut(say, models):
    models.say(completion("Hello.", usage={"prompt_tokens": 8192, "completion_tokens": 3}))
    say()
    assert len(models.chats) == 1


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "registry.ollama.ai/library/smol:latest does not support tools"),
        error(404, "No endpoints found that support tool use. Try disabling calculate.", 404),
        error(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set', 400),
        error(500, "tools param requires --jinja flag", 500),
        error(400, "`tool calling` is not supported with this model"),
    ],
)
@pytest.mark.needs("maths")
def test_lost_tools_are_logged_told_and_tried_again(at, clock, caplog, refusal):
    fake = at(providers.Provider, "alisa")
    fake.say(refusal)
    with caplog.at_level(logging.WARNING):
        assert fake.ask().error is None
    fake.ask()
    clock.skip(TRIED_AGAIN_SECONDS)
    fake.ask()

    assert ["tools" in chat for chat in fake.chats] == [True, False, False, True]
    assert [record.lost for record in caplog.records if record.msg == "capability lost"] == ["no_tools"]
    assert "big takes no tools" in fake.chat.alerts()[0]


@pytest.mark.needs("maths")
def test_a_request_that_fails_over_its_tools_costs_only_that_reply_them(at):
    fake = at(providers.Groq, "alisa")
    fake.bad_generations = 3
    assert fake.ask(NEEDS_A_TOOL).error is None
    assert "bad_tool_call (HTTP 400 tool_use_failed)" in fake.chat.alerts()[0]
    fake.say(error(400, "Invalid schema for the tool 'calculate'."))
    assert fake.ask().error is None
    assert "x^8/8" in fake.ask(NEEDS_A_TOOL).messages[0]


@pytest.mark.needs("maths")
def test_a_gateway_with_no_responses_api_loses_tools_and_is_no_missing_model(at):
    fake = at(providers.OpenAiThatAlwaysReasons, "alisa")
    usual = fake.handle
    fake.handle = lambda request: failure(404) if request.path == "/v1/responses" else usual(request)
    assert fake.ask().error is None
    (alert,) = fake.chat.alerts()
    assert "takes no tools" in alert


@pytest.mark.needs("maths")
def test_the_fallback_gets_another_models_tool_results_as_a_note(at):
    with providers.Gemini() as spare:
        fallback = {"DINAH_FALLBACK_BASE_URL": spare.url, "DINAH_FALLBACK_API_KEY": spare.key}
        fake = at(providers.Provider, "alisa", DINAH_FALLBACK_MODEL=spare.model, **fallback)
        fake.say(fake.call(), failure(402))
        assert "kettle" in fake.ask().messages[0]
        assert spare.refused == []
        assert "x^8/8" in spare.last_turn


@pytest.mark.parametrize(
    "refusal",
    [
        error(500, "image input is not supported - hint: you may need to provide the mmproj", 500),
        error(404, "No endpoints found that support image input", 404),
        error(400, "Failed to deserialize the JSON body: messages[0]: unknown variant `image_url`, expected `text`"),
        error(400, "messages[0].content must be a string"),
    ],
)
def test_a_model_that_cannot_see_says_so(at, refusal):
    fake = at(providers.Provider)
    fake.say(refusal)
    assert "can't see pictures" in fake.ask("", image=samples.picture()).error
    assert "DINAH_VISION_MODEL" in fake.chat.alerts()[0]
    assert len(fake.chats) == 1


def test_ollama_is_not_sent_a_picture_that_it_would_leave_out(at):
    fake = at(providers.Ollama)
    fake.capabilities.remove("vision")
    assert "can't see pictures" in fake.ask("", image=samples.picture()).error
    assert fake.chats == []


@pytest.mark.parametrize("known", [True, False])
@pytest.mark.parametrize("kind", [providers.OpenAi, providers.Groq])
def test_the_default_speech_model_is_one_that_is_served(at, monkeypatch, kind, known):
    monkeypatch.setattr("dinah.media.model_choice._installed", lambda _module: False)  # as on Lambda
    fake = at(kind, known=known)
    fake.ask("", audio=samples.recording())
    assert "See you on Friday." in fake.last_turn
    fake.requests.clear()
    fake.ask("", audio=samples.recording())
    assert sum("transcriptions" in request.path for request in fake.requests) == 1
    assert fake.chat.alerts() == []


def test_speech_that_fails_for_good_is_named_to_the_owner(at):
    fake = at(providers.OpenAi, DINAH_SPEECH_MODEL="whisper-1")
    assert "sets a speech model up" in fake.ask("", audio=samples.recording()).error
    assert "whisper-1: unknown_model (HTTP 404 model_not_found)" in fake.chat.alerts()[0]
