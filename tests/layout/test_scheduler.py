"""Timed jobs, through the test feature that has one."""

from datetime import timedelta

import pytest

from dinah.core.errors import QueueError
from dinah.core.jobs import Job, JobKind
from dinah.jobs.scheduler import PERSONAL_JOB
from tests.fakes.discord import DM_CHANNEL, OWNER, error
from tests.support.bot import incoming

HOUR, DAY = 3600, 24 * 3600
pytestmark = pytest.mark.usefixtures("tea")


def told(discord):
    return [each.text for each in discord.seen_in(DM_CHANNEL)]


def waiting(bot):
    return list(PERSONAL_JOB.records(bot.engine.store))


def test_a_job_months_ahead_waits_in_no_queue_and_runs_once_on_time_after_a_restart(
    store_address, make_bot, discord, clock
):
    bot = make_bot(DINAH_STORE=store_address)
    due = clock.now() + timedelta(days=200, minutes=20)
    bot.engine.context.schedule("tea_ready", at=due, user=OWNER, tea="puerh")
    clock.skip(200 * DAY - HOUR)
    bot.hourly()
    assert (bot.queue.seconds_to_next(), told(discord)) == (None, [])

    clock.skip(HOUR)
    restarted = make_bot(DINAH_STORE=store_address)
    restarted.hourly()

    assert told(discord) == ["Your puerh is ready."]
    assert timedelta(0) <= clock.now() - due < timedelta(seconds=60)
    clock.skip(HOUR)
    restarted.hourly()
    assert (len(told(discord)), waiting(restarted)) == (1, [])
    restarted.engine.context.schedule("tea_ready", at=clock.now(), user=OWNER, tea="assam")
    restarted.settle()
    assert told(discord)[1:] == ["Your assam is ready."]


def test_two_hourly_jobs_that_both_start_its_timer_run_it_once(bot, discord, clock):
    bot.engine.context.schedule("tea_ready", at=clock.now() + timedelta(minutes=70), user=OWNER, tea="puerh")
    for _ in range(2):
        bot.queue.put(Job.new(JobKind.HOURLY))
        bot.step()
        bot.step()
        clock.skip(HOUR / 2)
    bot.settle()
    assert told(discord) == ["Your puerh is ready."]


def test_a_job_of_the_same_name_replaces_it_and_cancelling_stops_it(bot, discord, clock):
    context, soon = bot.engine.context, clock.now() + timedelta(minutes=5)
    for name, tea in (("a", "first"), ("a", "second"), ("b", "third")):
        context.schedule("tea_ready", at=soon, name=name, user=OWNER, tea=tea)
    context.cancel("tea_ready", name="b", user=OWNER)
    bot.settle()
    assert told(discord) == ["Your second is ready."]


def test_a_job_may_schedule_itself_anew(bot, clock, monkeypatch):
    runs, context = [], bot.engine.context

    def again(job, _deadline):
        runs.append(clock.now())
        if len(runs) < 3:
            context.schedule("tea_ready", at=clock.now() + timedelta(minutes=10))

    monkeypatch.setitem(bot.worker._handlers, "tea_ready", again)
    context.schedule("tea_ready", at=clock.now())
    bot.settle()
    assert [round((each - runs[0]).total_seconds() / 60) for each in runs] == [0, 10, 20]


def test_one_whose_timer_was_lost_or_whose_tries_all_failed_is_started_again(bot, discord, clock, monkeypatch):
    def refuse(*_):
        raise QueueError("down")

    with monkeypatch.context() as patch:
        patch.setattr(bot.queue, "put_later", refuse)
        bot.engine.context.schedule("tea_ready", at=clock.now(), user=OWNER, tea="puerh")
    discord.fail("POST", "/users/@me/channels", *[error(403, 0)] * 5)
    for expected in ([], ["Your puerh is ready."]):
        clock.skip(HOUR)
        bot.hourly()
        assert told(discord) == expected


def test_one_that_always_fails_is_given_up_after_a_day(bot, clock):
    bot.engine.context.schedule("no_such_kind", at=clock.now() - timedelta(hours=1), user=OWNER)
    for _ in range(30):
        bot.hourly()
    assert [each.data["restarts"] for each in waiting(bot)] == [24]


def test_the_queue_never_holds_a_jobs_words(bot, clock, tmp_path):
    bot.engine.context.schedule("tea_ready", at=clock.now() + timedelta(minutes=5), user=OWNER, tea="puerh")
    assert bot.queue.seconds_to_next()
    assert b"puerh" not in (tmp_path / "home/queue.db").read_bytes()


def test_a_job_made_in_the_terminal_is_left_to_it(make_chat, bot, discord, clock):
    make_chat().respond(incoming(command="tea", options={"kind": "puerh"}, at=clock.now()))
    clock.skip(HOUR)
    bot.hourly()
    assert (told(discord), len(waiting(bot))) == ([], 1)


def test_a_failing_hourly_job_does_not_keep_the_others_from_running(bot, discord, clock, monkeypatch):
    ran = []
    monkeypatch.setitem(bot.worker._handlers, JobKind.QUEUE_UNTIMED, lambda *_: 1 / 0)
    monkeypatch.setitem(bot.worker._handlers, JobKind.RETENTION, lambda *_: ran.append(True))
    bot.queue.put(Job.new(JobKind.ROUNDS))
    bot.step()
    assert ran == [True]
    assert bot.queue.seconds_to_next() is not None
