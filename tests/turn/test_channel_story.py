"""A channel has one day, one piece of news and one greeting, and none of them comes from a DM."""

import pytest

from dinah.core.turns import Scope, Turn
from dinah.memory import keys
from dinah.memory.audience import Audience
from dinah.turn.relationship import Relationship
from tests.fakes.discord import OWNER, STRANGER
from tests.fakes.models import with_aside

HERE = "club/general"
MANAGE_MESSAGES = 1 << 13
DAY = 24 * 3600


@pytest.fixture
def chat(make_chat):
    return make_chat(parts=1)


@pytest.fixture
def talk(chat):
    def talk(user, at, place=HERE, **fields):
        turn = Turn(**{"text": "hi"} | fields, user=user, place=place, at=f"2026-03-{at}")
        return chat.take(turn).outgoing.reply

    return talk


def on_day_26(chat, user):
    story = Relationship(day=26, day_date="2026-03-02", last_at="2026-03-02T07:00:00+00:00", news_told=True)
    keys.relationship(user, "agatha").merge(chat.engine.store, **story.to_dict())


def test_someone_on_day_26_gives_nothing_away_and_keeps_their_own_day(chat, talk, models):
    on_day_26(chat, "ana")
    models.default = with_aside("A metronome!", news="yes")
    assert [talk("ana", "02T08:00Z").day, talk("bia", "02T08:02Z").day, talk("ana", "03T08:00Z").day] == [1, 1, 2]
    assert not any("spirit level" in str(each["messages"][1:]) for each in models.chats)
    assert talk("ana", "03T09:00Z", "dm").day == 27
    assert "not told them today's news" in models.last_turn
    assert talk("bia", "04T09:00Z", "dm").day == 1


def test_three_speakers_get_one_greeting_the_news_once_and_a_notice_each(talk, models):
    models.default = with_aside("A metronome!", news="yes")
    replies = [talk(user, f"02T08:0{minute}Z") for minute, user in enumerate(["ana", "bia", "caio", "ana"])]
    notes = [each["messages"][-1]["content"] for each in models.chats]
    assert ["good morning" in each for each in notes] == [True, False, False, False]
    assert ["not told them today's news" in each for each in notes] == [True, False, False, False]
    assert [bool(each.notices) for each in replies] == [True, True, True, False]


def test_nobody_is_missed_in_a_channel_that_has_kept_talking(talk, models):
    for user, at in (("ana", "02T08:00Z"), ("bia", "09T08:00Z"), ("ana", "09T08:30Z")):
        talk(user, at)
    assert ["glad word" in each["messages"][-1]["content"] for each in models.chats] == [False, True, False]


def test_each_channel_has_its_own_day(talk):
    talk("ana", "02T08:00Z")
    assert [talk("ana", "03T08:00Z", place).day for place in (HERE, "club/other")] == [2, 1]


def test_a_speakers_zone_changes_neither_the_day_nor_the_cached_prompt(talk, models):
    talk("ana", "02T09:00-03:00")
    talk("ana", "02T11:00-03:00")
    assert talk("kenji", "03T02:00+09:00").day == 1
    assert models.chats[-1]["messages"][:3] == models.chats[-2]["messages"][:3]


def test_talk_that_runs_past_midnight_stays_in_its_day_whoever_keeps_it_going(talk):
    times = {"ana": "02T23:00Z", "bia": "02T23:50Z", "caio": "03T00:40Z", "duda": "03T01:30Z", "eva": "03T02:40Z"}
    assert [talk(user, at).day for user, at in times.items()] == [1, 1, 1, 1, 2]


def test_the_story_is_written_only_when_it_moves(chat, talk, models):
    models.default = with_aside("A metronome!", news="yes")
    for minute in range(4):
        talk("ana", f"02T08:0{minute}Z")
    assert Audience("agatha", Scope.of(HERE, "")).story.read(chat.engine.store).version == 1


def test_a_channel_with_talk_and_no_story_goes_on_from_its_own_days(chat, talk, models):
    on_day_26(chat, "ana")
    for at in ("02T08:00Z", "02T20:00Z", "05T08:00Z", "09T08:00Z"):
        talk("ana", at)
    Audience("agatha", Scope.of(HERE, "")).story.delete(chat.engine.store)
    assert talk("ana", "09T10:00Z").day == 3
    assert "If today's news is in the conversation above" in models.last_turn
    assert talk("ana", "10T10:00Z").day == 4


def test_one_persons_erasing_leaves_the_channel_its_day(chat, talk):
    talk("ana", "02T08:00Z")
    talk("ana", "03T08:00Z")
    chat.engine.memory.forgetter.forget_everything("ana")
    assert talk("bia", "03T09:00Z").day == 2


@pytest.mark.needs("redo")
def test_an_undo_takes_back_the_channels_day_and_news(talk, models):
    talk("ana", "02T08:00Z")
    models.say(with_aside("The vet!", news="yes"))
    talk("bia", "03T08:00Z")
    talk("bia", "03T08:01Z", text=None, undo=True)
    assert talk("ana", "05T08:00Z").day == 2
    assert "not told them today's news" in models.last_turn


def test_the_command_is_about_the_place_and_a_shared_story_takes_a_moderator_to_restart(make_bot, clock):
    bot = make_bot(DINAH_OWNERS=f"{OWNER},{STRANGER}")
    bot.chat(server=None)
    for user in (OWNER, STRANGER):
        bot.chat(by=user)
        clock.skip(DAY)
    assert "This channel is on day 2 " in bot.run("story").texts[0]
    assert "You are on day 1 " in bot.run("story", private=True).texts[0]
    assert "takes a moderator" in bot.run("story", restart=True).texts[0]
    assert "starts again" in bot.run("story", restart=True, permissions=MANAGE_MESSAGES).texts[0]
    bot.chat()
    assert "This channel is on day 1 " in bot.run("story").texts[0]
