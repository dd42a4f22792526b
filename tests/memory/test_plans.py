"""Plans go by their dates, and a conversation is digested when it ends."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from dinah import Companion, Turn
from dinah.memory.facts.fact import Fact
from dinah.memory.facts.plans import Stage, stage_of
from tests.fakes.discord import OWNER
from tests.fakes.models import failure

INTERVIEW = "plan (interview): 2027-02-12 15:00 job interview"


def at(text):
    return datetime.fromisoformat(f"2027-{text}").replace(tzinfo=ZoneInfo("America/Sao_Paulo"))


@pytest.mark.parametrize(
    ("text", "now", "stage"),
    [
        ("2027-02-12, interview", "02-07 10:00", Stage.AHEAD),
        ("2027-02-12, interview", "02-10 00:00", Stage.SOON),
        ("2027-02-12, interview", "02-12 23:30", Stage.SOON),
        ("2027-02-12, interview", "02-13 00:00", Stage.JUST_OVER),
        ("2027-02-12 9:00 interview", "02-12 12:00", Stage.JUST_OVER),
        ("2027-02-12, interview", "04-01 10:00", Stage.PAST),
        ("Rome, 2027-02-12 to 2027-02-19", "02-19 10:00", Stage.SOON),
        ("2027-06, moving house", "06-30 10:00", Stage.AHEAD),
        ("2027-06, moving house", "07-01 10:00", Stage.PAST),
        ("2027-02-01, told when it was over", "02-06 10:00", Stage.PAST),
        ("leaving do in February", "02-20 10:00", Stage.AHEAD),
        ("leaving do in February", "04-01 10:00", Stage.PAST),
        ("2027-02-30 no such day", "02-20 10:00", Stage.AHEAD),
        ("9999-12-31 never", "04-01 10:00", Stage.PAST),
    ],
)
def test_a_plans_stage(text, now, stage):
    assert stage_of(Fact(kind="plan", text=text, at=at("02-05 18:00"), scope="dm:ana"), at(now)) is stage


def test_a_plan_is_brought_up_before_asked_about_after_and_then_is_past(tell, models, facts):
    models.facts = INTERVIEW
    tell("I have an interview on the 12th at three.", at=at("02-05 18:00"))
    prompt = tell("hello", at=at("02-07 18:00"))
    assert "That is in 5 days." in prompt
    assert "bring" not in prompt.lower()
    assert "That is tomorrow.\nBring up a plan" in tell("hello", at=at("02-11 23:00"))
    assert "That ended yesterday.\nIf the conversation doesn't show" in tell("hello", at=at("02-13 09:00"))
    tell("It was fine, they liked me.", at=at("02-13 09:01"))
    models.facts = "past (interview): 2027-02-12 they were liked // they liked me"
    prompt = tell("How was my week?", at=at("02-14 09:00"))
    assert facts() == ["past (interview): 2027-02-12 they were liked"]
    assert "That is in the past." in prompt
    assert "how a plan went" not in prompt


def test_someone_who_is_hurting_is_not_asked_about_a_plan(tell, models):
    models.facts = INTERVIEW
    tell("I have an interview on the 12th at three.", at=at("02-05 18:00"))
    prompt = tell("I feel so sad and lonely today.", at=at("02-13 09:00"))
    assert "That ended yesterday." in prompt
    assert "how a plan went" not in prompt


def test_the_model_is_given_the_persons_own_day(tell, models):
    tell("Dentist tomorrow.", at=at("02-05 23:30"))
    tell("hello", at=at("02-07 18:00"))
    asked = models.reflections[0]["messages"][-1]["content"]
    assert 'Friday 2027-02-05 23:30 ["The person", "Dentist tomorrow."]' in asked


def test_a_programs_next_conversation_starts_with_the_last_one_digested(extract, tell, models, clock):
    clock.set(at("02-01 18:00"))
    extract("I have an interview on the 12th.", INTERVIEW)
    tell("The interview moved to the 19th.", at=at("02-05 18:00"))
    tell("Bye.", at=at("02-05 18:01"))
    models.facts = INTERVIEW.replace("02-12", "02-19")
    assert "2027-02-19 15:00" in tell("hello", at=at("02-07 18:00"))


def test_closing_a_companion_digests_its_conversations(models, make_chat):
    models.facts = INTERVIEW
    with Companion(settings=models.settings) as companion:
        companion.reply(Turn(text="I have an interview on the 12th.", user="ana"))
    assert list(map(str, make_chat().engine.memory.facts("ana", "agatha"))) == [INTERVIEW]


def test_on_discord_the_hourly_job_digests_what_has_ended_and_outlasts_an_outage(bot, models, clock):
    bot.chat("I have an interview on the 12th.", server=None)
    bot.hourly()
    assert models.reflections == []
    models.facts = failure(402)
    clock.skip(3600)
    bot.hourly()
    models.facts = INTERVIEW
    for _ in range(3):
        clock.skip(3600)
        bot.hourly()
    assert list(map(str, bot.engine.memory.facts(OWNER, "agatha"))) == [INTERVIEW]
    assert len(models.reflections) == 2
    assert list(bot.engine.store.query("schedule")) == []


@pytest.mark.needs("redo")
def test_a_new_conversation_ends_the_last(bot, models):
    bot.chat("I have an interview on the 12th.", server=None)
    models.facts = INTERVIEW
    bot.run("new", server=None)
    assert list(map(str, bot.engine.memory.facts(OWNER, "agatha"))) == [INTERVIEW]
