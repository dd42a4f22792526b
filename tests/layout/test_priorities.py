"""Who goes first, and rounds that go a slice at a time."""

import math
import sqlite3
import threading
from contextlib import closing
from datetime import timedelta

import pytest

from dinah.core.jobs import Job, JobKind, Priority
from dinah.core.record_kinds import RecordKinds
from dinah.core.waiting import is_crowded
from dinah.jobs.admission import Admission, Running
from dinah.jobs.local_queue import LocalQueue
from dinah.jobs.runner import JobRunner
from dinah.jobs.scheduler import PERSONAL_JOB
from dinah.llm.endpoint_chat import EndpointChat
from tests.fakes.discord import OWNER, snowflake
from tests.fakes.models import failure


def jobs_run(bot, monkeypatch):
    ran, handle = [], bot.worker.handle
    monkeypatch.setattr(bot.worker, "handle", lambda job, *rest: ran.append(job) or handle(job, *rest))
    return ran


@pytest.mark.needs("check_ins", "think", "library")
def test_only_what_people_wait_for_is_in_their_queue_and_no_lane_is_in_both(bot, models, clock, monkeypatch):
    ran = jobs_run(bot, monkeypatch)
    bot.run("timezone", zone="UTC")
    bot.run("checkins", on=True, quiet_from=(clock.now().hour + 3) % 24, quiet_until=(clock.now().hour + 4) % 24)
    models.facts = "plan (regatta): regatta soon"
    bot.chat("There is a regatta soon.", server=None)
    bot.run("memory import", file=b"{}")
    bot.run("library add", file=b"Tea is a drink.")
    bot.run("think", message="Why?")
    clock.skip(24 * 3600)
    bot.hourly()

    def names(*, background):
        return {each.body.get("command", each.kind) for each in ran if each.is_for_background_queue == background}

    assert names(background=False) == {"timezone", "checkins", "chat", "send", "round", "send_check_in"}
    assert names(background=True) >= {"reflect", "rounds", "due", "check_in", "think", "memory import", "library add"}
    assert len({(each.lane, each.is_for_background_queue) for each in ran}) == len({each.lane for each in ran})


@pytest.mark.slow
def test_a_crowd_waits_for_the_model_together_behind_no_background_job(make_bot, discord, models, monkeypatch):
    people = [snowflake() for _ in range(12)]
    bot, released = make_bot(DINAH_OWNERS=",".join([OWNER, *people])), threading.Event()
    everyone = threading.Barrier(len(people), timeout=60)
    models.default = lambda _chat: (everyone.wait(), "Hello.")[1]
    monkeypatch.setitem(bot.worker._handlers, "chore", lambda *_: released.wait(60))
    crowded, complete = [], EndpointChat.complete
    monkeypatch.setattr(
        EndpointChat, "complete", lambda *given: (crowded.append(is_crowded.get()()), complete(*given))[1]
    )
    for number in range(20):
        bot.queue.put(Job.new("chore", f"chore-{number}"))
    chats = [bot.accept(discord.command("chat", message="hi", by=each, channel=each)) for each in people]
    runner = JobRunner(bot.queue, bot.worker, bot.engine.catalogue, bot.clock, 60)
    runner.start()
    try:
        discord.wait_for(lambda: all(each.spoken == ["Hello."] for each in chats), 60)
    finally:
        released.set()
        runner.stop(30)
    assert (crowded[0], crowded[len(people) - 1]) == (False, True)


def turns(count, **state):
    return [Running(Priority.TURN, **state) for _ in range(count)]


LONG_AGO = -math.inf


@pytest.mark.parametrize(
    ("running", "calls_at_once", "held_back"),
    [
        (lambda: turns(200, waits=1, since=LONG_AGO), math.inf, set()),
        (lambda: turns(256, waits=1, since=LONG_AGO), math.inf, {"turn"}),
        (lambda: turns(1), math.inf, {"timed", "background"}),
        (lambda: turns(2), math.inf, {"turn", "timed", "background"}),
        (lambda: turns(8, since=LONG_AGO), math.inf, {"turn"}),
        (lambda: turns(8, waits=1, since=LONG_AGO), 1, {"turn", "background"}),
        (lambda: turns(20, waits=1, since=LONG_AGO), 20, {"turn"}),
        (lambda: [Running(each) for each in (Priority.SLOW, Priority.BACKGROUND)] * 4, 99, {"slow", "background"}),
    ],
)
def test_what_a_laptop_holds_back(running, calls_at_once, held_back):
    admission = Admission(lambda: calls_at_once)
    for priority in Priority:
        admission.started(priority)
    assert set(Priority) - set(admission.allowed(running())) == held_back


def test_turns_leave_the_processor_to_the_acknowledgements_of_a_burst():
    allowed = Admission(lambda: math.inf).allowed
    assert [Priority.TURN in allowed(turns(count), last_asked_at=math.inf) for count in (0, 1)] == [True, False]


def test_background_jobs_give_way_but_do_not_starve():
    assert Priority.BACKGROUND in Admission(lambda: 1).allowed(turns(2))


@pytest.mark.usefixtures("tea")
def test_a_round_queues_a_slice_at_a_time_and_reads_no_record_twice(bot, clock, monkeypatch):
    done, store = [], bot.engine.store
    monkeypatch.setitem(bot.worker._handlers, "tea_ready", lambda job, _: done.append((job.body["user"], clock.now())))
    for user in range(60):
        bot.engine.context.schedule("tea_ready", at=clock.now() + timedelta(days=1), user=str(user))
    for record in list(PERSONAL_JOB.records(store)):
        PERSONAL_JOB.document(key=record.key, user=record.author).merge(store, is_hourly=True)
    clock.skip(24 * 3600)
    ran = jobs_run(bot, monkeypatch)

    bot.hourly()

    assert sorted(int(user) for user, _ in done) == list(range(60))
    assert (done[25][1] - done[24][1]).total_seconds() > 10
    cursors = [each.body["after"].split("#")[1] for each in ran if each.kind == JobKind.QUEUE_UNTIMED]
    assert cursors == [done[24][0], done[49][0]]


@pytest.mark.usefixtures("tea")
def test_a_slow_store_keeps_no_timer_from_starting(bot, clock, monkeypatch):
    started = []
    for user in ("1", "2", "3", None):
        bot.engine.context.schedule("tea_ready", at=clock.now() + timedelta(hours=2), user=user)
    clock.skip(3600)
    monkeypatch.setattr(bot.queue, "put_later", lambda job, _: started.append(job.body["key"]) or clock.skip(11))
    ran = jobs_run(bot, monkeypatch)
    bot.hourly()
    assert len(started) == len(set(started)) == 4
    assert sum(each.kind == JobKind.START_TIMERS for each in ran) == 3


def test_retention_goes_on_by_itself_and_reads_a_person_twice_at_most(make_bot, clock, monkeypatch):
    bot, read, of_person = make_bot(DINAH_RETENTION_DAYS="30"), [], RecordKinds.of_person

    def talk_and_age(channels):
        for channel in channels:
            bot.chat("zanzibar", channel=channel)
        clock.skip(31 * 86400)

    monkeypatch.setattr(RecordKinds, "of_person", lambda *given: read.append(given[-1]) or of_person(*given))
    talk_and_age("123")
    bot.hourly()
    assert read == [OWNER] * 2

    clock.skip(-31 * 86400)  # the fake Discord goes by the real time
    talk_and_age("45")
    clock.skip(86400)
    monkeypatch.setattr(
        bot.engine.memory.archive, "expire", lambda *_, run=bot.engine.memory.archive.expire: (run(*_), clock.skip(4))
    )
    ran = jobs_run(bot, monkeypatch)
    bot.hourly()
    assert any(each.kind == JobKind.RETENTION for each in ran)
    assert "zanzibar" not in str(list(bot.engine.store.scan()))


def test_a_queue_file_of_the_last_release_keeps_its_jobs(tmp_path, clock):
    jobs = [Job.new(JobKind.REFLECT), Job.new(JobKind.TURN, "channel-1"), Job.new(JobKind.COMMAND, "commands-1")]
    with closing(sqlite3.connect(tmp_path / "queue.db")) as old, old:
        old.execute(
            "CREATE TABLE jobs (id TEXT PRIMARY KEY, lane TEXT NOT NULL, kind TEXT NOT NULL, job TEXT NOT NULL, "
            "due_at REAL NOT NULL, ready_at REAL NOT NULL, receipts INTEGER NOT NULL DEFAULT 0, dead_at REAL)"
        )
        old.execute("PRAGMA user_version = 1")
        rows = [(each.id, each.lane, each.kind, each.to_json()) for each in jobs]
        old.executemany("INSERT INTO jobs VALUES (?, ?, ?, ?, 0, 0, 0, NULL)", rows)
    with closing(LocalQueue(tmp_path / "queue.db", clock)) as queue:
        assert [queue.claim(priorities=[each.priority]) for each in jobs] == jobs


def test_a_rate_limit_of_a_minute_and_a_half_only_delays_the_reply(bot, models, clock):
    opens_at = clock.monotonic() + 90
    models.default = lambda _chat: failure(429) if clock.monotonic() < opens_at else "Here I am."
    assert bot.chat().spoken == ["Here I am."]
    assert len(models.chats) < 25


@pytest.mark.parametrize(
    ("message", "headers", "most_seconds"),
    [("hi", {}, 180), ("hi", {"Retry-After": "3600"}, 0), ("I want to kill myself", {}, 5)],
)
def test_a_provider_that_stays_busy_is_named_and_never_delays_a_referral(
    bot, models, clock, message, headers, most_seconds
):
    models.default = failure(429, headers=headers)
    assert "too busy" in bot.chat(message).texts[0]
    assert sum(clock.slept) <= most_seconds
