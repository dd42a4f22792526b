from datetime import UTC, datetime, timedelta

import pytest

from dinah.core.prompt_folders import PromptFolders
from dinah.core.turns import Turn
from dinah.personas.library import Library
from tests.fakes.models import with_aside

AGATHA = Library(PromptFolders()).persona("agatha")


@pytest.mark.parametrize(
    ("times", "days"),
    [
        (["02T08:00", "02T22:00", "03T08:00", "20T08:00"], [1, 1, 2, 3]),
        (["02T23:40", "03T00:20", "03T01:10", "03T02:10"], [1, 1, 1, 2]),
        (["05T08:00", "02T08:00", "05T09:00"], [1, 1, 1]),
    ],
)
def test_a_day_is_a_date_on_which_the_person_writes(say, times, days):
    assert [say(at=f"2026-03-{time}-03:00").day for time in times] == days


def test_a_persona_may_count_calendar_days(make_chat, tmp_path):
    folder = tmp_path / "mine/personas/agatha"
    folder.mkdir(parents=True)
    (folder / "persona.toml").write_text('name = "Agatha"\ndays = "calendar"')
    chat = make_chat(DINAH_PROMPTS=str(tmp_path / "mine"))
    assert [chat.take(Turn(text="hi", at=f"2026-03-{day}T08:00Z")).outgoing.reply.day for day in (10, 15)] == [1, 6]


def test_the_prompt_knows_the_hour_and_the_silence(say, models):
    say(at="2026-03-02T08:00:00-03:00")
    assert "Monday 2026-03-02, 08:00, morning" in models.last_turn
    assert "good morning" in models.last_turn
    say(at="2026-03-02T08:05:00-03:00")
    assert "good morning" not in models.last_turn
    say(at="2026-03-04T19:00:00-03:00")
    assert "glad word about it having been 2 days" in models.last_turn


def test_with_no_zone_she_names_no_time_of_day(say, models):
    say()
    assert "name no time of day" in models.last_turn
    assert "For them it is" not in models.last_turn


def test_the_news_is_offered_until_it_has_been_told(say, models):
    models.say(with_aside("Hello.", news="no"), with_aside("Someone left a metronome on the 7.", news="yes"))
    for _ in range(3):
        say(at="2026-03-02T08:00Z")
    say(at="2026-03-03T08:00Z")
    assert ["already told" in chat["messages"][-1]["content"] for chat in models.chats] == [False, False, True, False]


def test_the_news_waits_while_the_person_is_upset(say, models):
    say("I feel so sad and alone, I can't stop crying")
    assert "not the moment" in models.last_turn


@pytest.mark.slow
def test_each_day_has_its_instruction_and_the_story_so_far_and_then_life_goes_on(say, models):
    for number in range(1, 33):
        reply = say(at=f"2026-{3 + number // 28:02}-{1 + number % 28:02}T08:00Z")
        opening = models.last_turn
        assert reply.day == number
        assert (AGATHA.story[number - 1].wording.full if number <= 30 else AGATHA.after) in opening
        assert [day.recap in opening for day in AGATHA.story] == [each < number for each in range(1, 31)]


def test_agatha_is_whole():
    assert 28_000 < len(AGATHA.profile.full) < 32_000
    assert len({day.wording.full for day in AGATHA.story}) == 30
    assert all(day.recap and day.cues and day.wording.short for day in AGATHA.story)


@pytest.mark.parametrize(("hours", "waits"), [(1, True), (20, False)])
def test_after_a_sad_evening_her_news_waits_for_hours_and_not_for_days(say, models, hours, waits):
    evening = datetime(2027, 1, 10, 20, tzinfo=UTC)
    say("I feel so sad and lonely.", at=evening)
    say("I made soup.", at=evening + timedelta(hours=hours))
    assert ("this is not the moment" in models.last_turn) is waits


@pytest.mark.parametrize("place", ["dm", "s/c"])
def test_a_day_does_not_pass_until_its_news_is_told(say, models, place):
    told = ["no", "no", "yes", "no", "no"]
    models.say(*(with_aside("I see.", news=each) for each in told))
    times = ["02T08", "03T08", "04T08", "04T20", "05T08"]
    assert [say(at=f"2026-03-{time}:00Z", place=place).day for time in times] == [1, 1, 1, 1, 2]


def test_nor_when_it_was_held_back_from_a_model_that_writes_no_aside(say):
    said = ["I feel so sad and alone, I can't stop crying", "hi", "hi"]
    assert [say(text, at=f"2026-03-0{day}T08:00Z").day for day, text in enumerate(said, 2)] == [1, 1, 2]


def test_no_day_holds_the_story_up_for_good(say, models):
    models.default = with_aside("I see.", news="no")
    assert [say(at=f"2026-03-0{day}T08:00Z").day for day in range(1, 7)] == [1, 1, 1, 1, 2, 2]
