from collections import Counter
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from dinah.memory.summarize import EXTRACT_EVERY
from tests.fakes.discord import OWNER, STRANGER, error
from tests.fakes.models import failure

ZONE = "Asia/Tokyo"
PLANS = ("interview", "marathon", "recital", "regatta")


@pytest.fixture
def subscribed(bot, models):
    bot.random.parts = 1
    models.facts = "\n".join(f"plan ({plan}): {plan} soon" for plan in PLANS)
    bot.run("timezone", zone=ZONE)
    bot.run("checkins", on=True)
    bot.chat(f"Busy month: {', '.join(PLANS)}.", server=None)
    return bot


def hours_pass(bot, hours):
    """The local times at which the bot wrote."""
    times = []
    for _ in range(hours):
        bot.clock.skip(3600)
        before = len(bot.discord.messages)
        bot.hourly()
        times += [bot.clock.now().astimezone(ZoneInfo(ZONE))] * (len(bot.discord.messages) - before)
    return times


def test_one_holds_up_no_message_and_is_dropped_if_they_write_meanwhile(subscribed, models, discord):
    def meanwhile(_chat):
        subscribed.accept(discord.command("chat", message="Hello!", server=None))
        subscribed.step()
        return "How did it go?"

    models.say(meanwhile, "Hello to you.")
    hours_pass(subscribed, 30)
    assert any(each.text.startswith("Hello to you.") for each in discord.messages)
    assert "How did it go?" not in str([*(each.text for each in discord.messages), *subscribed.engine.store.scan()])


def test_they_are_off_until_asked_for_and_need_a_zone(bot):
    for _ in range(EXTRACT_EVERY):
        bot.chat("I work as a potter.", server=None)
    assert "are off" in bot.run("checkins").texts[0]
    assert "/timezone" in bot.run("checkins", on=True).texts[0]
    bot.run("timezone", zone=ZONE)
    assert hours_pass(bot, 48) == []


@pytest.mark.slow
def test_one_a_day_outside_quiet_hours_and_none_after_two_unanswered(subscribed, models):
    subscribed.run("checkins", quiet_from=18, quiet_until=15)
    times = hours_pass(subscribed, 5 * 24)
    assert len(times) == 2
    assert max(Counter(each.date() for each in times).values()) == 1
    assert all(15 <= each.hour < 18 for each in times)
    subjects = [chat["messages"][-1]["content"].partition("once told you: ")[2] for chat in models.chats[-2:]]
    assert [sum(plan in each for plan in PLANS) for each in subjects] == [1, 1]
    assert subjects[0] != subjects[1]
    assert "is an AI" in subscribed.discord.messages[-1].text
    assert "day 1 " in subscribed.run("story").texts[0]

    subscribed.chat("Sorry, I was away.", server=None)
    assert len(hours_pass(subscribed, 40)) >= 1


@pytest.mark.slow
def test_they_follow_a_plans_date(bot, models):
    bot.random.parts = 1
    day = (bot.clock.now().astimezone(ZoneInfo(ZONE)) + timedelta(days=6)).date()
    models.facts = f"plan (interview): {day} 15:00 job interview\npet (Biscuit): greyhound"
    bot.run("timezone", zone=ZONE)
    bot.run("checkins", on=True)
    bot.chat("I have an interview soon, says Biscuit the greyhound.", server=None)
    before, after = hours_pass(bot, 10 * 24)
    assert (before.date(), after.date(), after.hour) == (day - timedelta(days=1), day, 18)
    assert "That is tomorrow." in models.chats[-2]["messages"][-1]["content"]
    assert "That was earlier today." in models.last_turn


@pytest.mark.parametrize("command", [("checkins", {"on": False}), ("memory off", {})])
def test_they_stop_when_told(subscribed, command):
    subscribed.run(command[0], **command[1])
    assert hours_pass(subscribed, 48) == []


def test_they_stop_with_access(subscribed, make_bot):
    assert hours_pass(make_bot(DINAH_OWNERS=STRANGER), 48) == []


def test_they_stop_when_the_bot_is_blocked(subscribed):
    subscribed.discord.fail("POST", r"/channels/\d+/messages", error(403, 50007))
    assert hours_pass(subscribed, 72) == []
    assert "are off" in subscribed.run("checkins").texts[0]


def test_a_failed_one_says_nothing_and_is_not_held_against_them(subscribed, models):
    models.default = failure(400)
    assert hours_pass(subscribed, 72) == []
    models.default = "How did it go?"
    assert len(hours_pass(subscribed, 30)) >= 1


def test_erasing_while_one_is_prepared_stops_it(subscribed, models):
    models.facts = lambda _: subscribed.engine.memory.forgetter.forget_everything(OWNER) or "none"
    assert hours_pass(subscribed, 40) == []
    assert list(subscribed.engine.store.scan("history")) == []


def test_with_nothing_to_ask_about_there_is_none(bot):
    bot.run("timezone", zone=ZONE)
    bot.run("checkins", on=True)
    bot.chat("ok", server=None)
    assert hours_pass(bot, 48) == []


@pytest.mark.parametrize("hours", [{"quiet_from": 24}, {"quiet_from": 10}, {"quiet_until": -1}])
def test_quiet_hours_must_be_hours(subscribed, hours):
    assert "0 to 23" in subscribed.run("checkins", **hours).texts[0]


def test_someone_who_has_talked_only_in_a_channel_gets_one_with_no_story_in_it(bot, models):
    models.facts = "plan (regatta): regatta soon"
    bot.run("timezone", zone=ZONE)
    bot.run("checkins", on=True)
    for _ in range(EXTRACT_EVERY):
        bot.chat("I have a regatta soon.")
    assert hours_pass(bot, 40)
    assert "Today is day" not in models.last_prompt
    assert "These things have happened" not in models.last_prompt
