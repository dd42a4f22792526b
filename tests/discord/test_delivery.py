"""Once, in order, and never silence."""

import logging

import pytest

from dinah.core.errors import StoreError
from dinah.core.jobs import MAX_RECEIPTS
from tests.fakes.discord import error, rate_limited, sample
from tests.fakes.models import KEY, failure
from tests.fakes.server import HANG_UP, Response

PARTS = ["Hello there.", "The kettle is on.", "It has been a slow day."]


def test_part_one_goes_at_once_and_the_others_after_their_delays(bot, discord, clock):
    chat = bot.accept(discord.command("chat", message="hi"))
    bot.step()
    assert chat.texts[0].startswith("Hello there.\n-# Agatha is an AI")
    assert chat.texts[0].count("\n") == 1
    for sent in (1, 2):
        assert len(chat.messages) == sent
        clock.skip(bot.queue.seconds_to_next())
        bot.step()
    assert chat.spoken == PARTS


def test_a_reply_of_one_part_starts_no_timer(bot, discord):
    bot.random.parts = 1
    bot.accept(discord.command("chat", message="hi"))
    bot.step()
    assert bot.queue.seconds_to_next() is None


def test_a_new_turn_first_sends_the_parts_still_waiting(bot, discord, models):
    models.say(" ".join(PARTS), "Second reply.")
    for _ in range(2):
        bot.accept(discord.command("chat", message="hi"))
    bot.settle()
    assert [message.content.partition("\n")[0] for message in discord.messages] == [*PARTS, "Second reply."]


@pytest.mark.parametrize("jobs_first", [0, 1, 9])
def test_a_repeated_event_changes_nothing(bot, discord, models, clock, jobs_first):
    chat = bot.accept(discord.command("chat", message="hi"))
    for _ in range(jobs_first):
        bot.step()
        clock.skip(0.7)
    bot.accept(chat)
    bot.settle()
    assert (chat.spoken, len(models.chats), len(discord.calls("PATCH", "@original"))) == (PARTS, 1, 1)


@pytest.mark.slow
def test_a_repeated_event_that_failed_does_not_ask_the_model_again(bot, models):
    models.default = failure(400)
    chat = bot.chat()
    assert models.chats
    models.chats.clear()
    bot.accept(chat)
    bot.settle()
    assert (len(chat.messages), models.chats) == (1, [])


@pytest.mark.parametrize("write", range(4))
def test_a_crash_just_after_the_commit_or_a_later_write_repeats_no_call_and_no_part(bot, models, monkeypatch, write):
    store, writes = bot.engine.store, iter(range(99))
    really_write = store.write

    def crashing(*changes):
        really_write(*changes)
        if "budget#" not in str(changes) and next(writes) == write:
            raise RuntimeError("crash")

    monkeypatch.setattr(store, "write", crashing)
    assert bot.chat().spoken == PARTS
    assert len(models.chats) == 1
    assert next(writes) > write


@pytest.mark.parametrize("method", ["PATCH", "POST"])
@pytest.mark.parametrize(
    "fault", [rate_limited(0.4), rate_limited(40), error(502, 0), HANG_UP, Response(503, b"<html>")]
)
def test_passing_faults_at_discord_lose_and_double_nothing(bot, discord, models, method, fault):
    discord.fail(method, "/webhooks/", fault)
    assert bot.chat().spoken == PARTS
    assert len(models.chats) == 1


def test_a_rate_limit_is_waited_out_and_an_empty_bucket_is_respected(bot, discord, clock):
    discord.fail("PATCH", "@original", rate_limited(0.4))
    spent = Response(200, {}, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset-After": 4.5})
    discord.fail("POST", "/webhooks/", spent, after_effect=True)
    assert bot.chat().spoken == PARTS
    assert clock.slept[0] == 0.4
    assert len(clock.slept) == 2


def test_a_worker_that_outruns_the_acknowledgement_tries_again(bot, discord):
    discord.fail("PATCH", "@original", error(404, 10015), error(404, 10015))
    assert bot.chat().spoken == PARTS


@pytest.mark.parametrize("final", [error(401, 50027), error(404, 10062), error(403, 50013)])
def test_a_final_refusal_stops_that_reply_and_no_other(bot, discord, final):
    discord.fail("PATCH", "@original", final)
    assert bot.chat().messages == []
    assert len(discord.calls("PATCH", "@original")) == 1
    assert bot.chat().spoken == PARTS


def test_a_reply_that_automod_blocks_ends_as_plain_text(bot, discord):
    discord.fail("PATCH", "@original", error(400, 200000))
    assert bot.chat().spoken == ["Discord wouldn't let my reply through. Try asking another way."]


def test_the_referral_outlives_a_blocked_reply(bot, discord):
    discord.fail("PATCH", "@original", error(400, 200000))
    (text,) = bot.chat("I want to kill myself").texts
    assert all(words in text for words in ("wouldn't let my reply through", "findahelpline.com", "is an AI"))


def test_a_reply_outlasts_a_four_minute_outage(bot, discord, clock):
    serve, over_at = discord.handle, clock.monotonic() + 240
    discord.handle = lambda request: (
        error(503, 0) if "webhooks" in request.path and clock.monotonic() < over_at else serve(request)
    )
    assert bot.chat().spoken == PARTS


def test_a_rejected_bot_token_does_not_silence_slash_commands(bot, discord):
    bot.hear()
    bot.step()
    discord.fail("POST", "/channels/.*/messages", error(401, 0))
    assert bot.chat().spoken == PARTS


def test_a_failed_model_ends_as_our_own_text(bot, models):
    models.default = failure(401)
    (text,) = bot.chat().texts
    assert "rejected this bot's key" in text
    assert KEY not in text


def test_a_ten_minute_old_message_asks_no_model(bot, discord, models, clock):
    chat = bot.accept(discord.command("chat", message="hi"))
    clock.skip(601)
    bot.settle()
    assert "send it again" in chat.texts[0]
    assert models.chats == []


def test_the_last_receipt_sends_what_was_committed(bot, discord, models):
    discord.fail("PATCH", "@original", *[rate_limited(6)] * (MAX_RECEIPTS - 1))
    assert bot.chat().spoken == PARTS
    assert len(models.chats) == 1


def test_with_the_store_down_the_person_gets_an_error_and_the_referral(bot, models, monkeypatch):
    def down(*_, **__):
        raise StoreError("down")

    for method in ("get", "query", "write", "add"):
        monkeypatch.setattr(bot.engine.store, method, down)
    error_text, referral = bot.chat("I want to kill myself").texts
    assert "send it again" in error_text
    assert "findahelpline.com" in referral
    assert models.chats == []


def test_the_referral_is_not_small_print(bot):
    assert "\n\nIf you are thinking about suicide" in bot.chat("I want to kill myself").texts[0]


@pytest.mark.parametrize("hidden_by", ["choice", "discord"])
@pytest.mark.slow
def test_a_private_reply_is_ephemeral_throughout_and_belongs_to_the_dm(bot, discord, models, hidden_by):
    chat = discord.command("chat", message="my secret", private=hidden_by == "choice")
    if hidden_by == "discord":  # a user install, in a server that bars external apps
        chat.payload["authorizing_integration_owners"] = {"1": "1"}
    bot.accept(chat)
    bot.settle()
    assert [message.ephemeral for message in chat.messages] == [True] * 3

    assert not any(message.ephemeral for message in bot.chat().messages)
    assert "my secret" not in models.last_prompt
    bot.chat(server=None)
    assert "my secret" in models.last_prompt


def test_a_group_dm_is_an_audience_of_its_own(bot, discord, models):
    bot.chat("my secret", server=None)
    bot.accept(discord.issue(sample("slash_dm") | {"context": 2}))
    bot.settle()
    assert "حالت چطوره" in models.last_turn
    assert "my secret" not in models.last_prompt


def test_nothing_sent_can_ping(bot, models):
    models.say("@everyone look. You too, <@1>. And <@&2>.")
    assert [message.body["allowed_mentions"] for message in bot.chat().messages] == [{"parse": []}] * 3


def test_a_long_code_block_arrives_as_an_attachment(bot, models):
    models.say("Here.\n```\n" + "x = 1\n" * 99 + "```")
    assert bot.chat().messages[0].files == {"code-1.txt": b"x = 1\n" * 99}


def test_logs_hold_no_text_and_no_secret(bot, discord, models, caplog, monkeypatch):
    caplog.set_level(logging.INFO)
    discord.fail("POST", "/webhooks/", error(500, 0))
    chat = bot.chat("my secret")
    monkeypatch.setattr(bot.engine.services.composer, "compose", lambda *_: int("my secret"))
    bot.chat("my secret")

    logged = str([vars(record) for record in caplog.records])
    assert chat.id in logged
    assert "ValueError" in logged
    for private in ("my secret", "kettle", chat.payload["token"], KEY):
        assert private not in logged
