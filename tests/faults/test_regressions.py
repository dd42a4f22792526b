"""What the fault run found, one case each."""

import pytest

from dinah.core.errors import StoreError
from dinah.core.jobs import MAX_RECEIPTS
from tests.fakes.discord import CHANNEL, DM_CHANNEL, OWNER, error
from tests.faults.chaos import Crash

PARTS = ["Hello there.", "The kettle is on.", "It has been a slow day."]


def outage(discord, clock, seconds):
    serve, over_at = discord.handle, clock.monotonic() + seconds
    discord.handle = lambda request: (
        error(503, 0) if "webhooks" in request.path and clock.monotonic() < over_at else serve(request)
    )


def test_a_turn_that_dies_at_every_try_still_tells_the_person(bot, discord, models, monkeypatch):
    def crash(*_):
        raise Crash

    chat = bot.accept(discord.command("chat", message="hi"))
    with monkeypatch.context() as patch:
        patch.setattr(bot.engine.outbox, "find", crash)
        for _ in range(MAX_RECEIPTS):
            with pytest.raises(Crash):
                bot.step()
    bot.settle()
    (text,) = chat.texts
    assert "send it again" in text
    assert models.chats == []


@pytest.mark.parametrize("jobs_first", [0, 1])
def test_a_reply_outlasts_an_outage_that_is_longer_than_its_tries(bot, discord, clock, jobs_first):
    chat = bot.accept(discord.command("chat", message="hi"))
    for _ in range(jobs_first):
        bot.step()
    outage(discord, clock, 500)
    bot.settle()
    assert chat.spoken == PARTS


@pytest.mark.parametrize("took_effect", [False, True])
@pytest.mark.parametrize("write", range(4))
def test_one_failed_write_costs_no_second_call_and_no_doubled_part(bot, models, monkeypatch, write, took_effect):
    really_write, writes = bot.engine.store.write, iter(range(99))

    def failing(*changes):
        fails = "event#" in str(changes) and next(writes) == write
        if took_effect or not fails:
            really_write(*changes)
        if fails:
            raise StoreError("throttled")

    monkeypatch.setattr(bot.engine.store, "write", failing)
    assert (bot.chat().spoken, len(models.chats)) == (PARTS, 1)
    assert next(writes) > write


def test_with_the_store_down_a_late_message_gets_one_error_and_not_one_a_try(bot, discord, clock, monkeypatch):
    def down(*_, **__):
        raise StoreError("down")

    chat = bot.accept(discord.command("chat", message="hi"))
    clock.skip(601)
    monkeypatch.setattr(bot.engine.store, "get", down)
    bot.settle()
    assert len(chat.messages) == 1


@pytest.mark.parametrize(("private", "where"), [(False, CHANNEL), (True, DM_CHANNEL)])
def test_when_the_token_is_dead_the_bot_says_so_by_itself(bot, discord, private, where):
    chat = bot.accept(discord.command("chat", message="I want to kill myself", private=private))
    chat.expired = True
    bot.settle()
    (message,) = discord.messages
    assert message.channel == where
    assert message.text.startswith(f"<@{OWNER}> Discord closed your command")
    assert "findahelpline.com" in message.text
    assert "Hello there" not in message.text


def test_a_command_whose_placeholder_was_deleted_is_answered_in_follow_ups(bot, discord):
    discord.fail("PATCH", "@original", error(404, 10008))
    assert bot.chat().spoken == PARTS
    discord.violations.remove("a follow-up overtook the placeholder")


def test_with_a_dead_token_where_the_bot_may_not_post_it_says_so_by_dm(bot, discord):
    discord.fail("POST", f"/channels/{CHANNEL}/messages", error(403, 50001))
    bot.accept(discord.command("chat", message="hi")).expired = True
    bot.settle()
    (message,) = discord.messages
    assert message.channel == DM_CHANNEL
    assert "Discord closed your command" in message.text


def _crash_after_sending(bot, discord, clock, monkeypatch):
    """Part 1 has gone, unrecorded, and Discord has forgotten its nonce by the time that the job returns."""

    def crash(*_):
        raise Crash

    discord.now, discord.nonce_seconds = lambda: clock.now().timestamp(), 120
    bot.hear("hi")
    with monkeypatch.context() as patch:
        patch.setattr(bot.engine.outbox, "mark_sent", crash)
        with pytest.raises(Crash):
            bot.step()
    clock.skip(280)


def _spoken(discord):
    return [message.text.partition("\n-# ")[0] for message in discord.messages]


def test_a_part_is_not_doubled_after_its_nonce_has_lapsed(bot, discord, clock, monkeypatch):
    _crash_after_sending(bot, discord, clock, monkeypatch)
    bot.settle()
    assert _spoken(discord) == PARTS


def test_the_same_words_in_an_earlier_reply_do_not_pass_for_a_late_part(bot, discord, clock, monkeypatch):
    bot.mention("hi")
    clock.skip(10)
    _crash_after_sending(bot, discord, clock, monkeypatch)
    bot.settle()
    assert _spoken(discord) == PARTS * 2


def test_a_late_part_is_sent_where_the_bot_may_not_read_the_past(bot, discord, clock, monkeypatch):
    _crash_after_sending(bot, discord, clock, monkeypatch)
    discord.fail("GET", "/messages$", error(403, 50013))
    bot.settle()
    assert _spoken(discord) == [PARTS[0], *PARTS]


def test_a_reply_on_time_reads_no_channel(bot, discord):
    bot.mention("hi")
    assert _spoken(discord) == PARTS
    assert discord.calls("GET", "/messages") == []
