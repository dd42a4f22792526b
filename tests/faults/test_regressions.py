"""What the fault run found, one case each."""

import itertools
from datetime import timedelta
from unittest.mock import DEFAULT, Mock

import pytest

from dinah.core.clock import Deadline
from dinah.core.errors import OutOfTime, QueueError, StoreError
from dinah.core.jobs import MAX_RECEIPTS, Job
from dinah.core.store import Delete
from dinah.llm.spending import Payer
from dinah.memory import forget
from dinah.memory.audience import Audience
from dinah.memory.history import History
from dinah.memory.revisions import Revision
from tests.fakes.discord import CHANNEL, DM_CHANNEL, OWNER, SERVER, error, rate_limited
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


@pytest.mark.parametrize(("hours", "errors"), [(2, 1), (25, 0)])
@pytest.mark.parametrize("way", ["mention", "command"])
def test_a_message_that_waited_for_hours_still_gets_its_error(
    bot, discord, clock, models, monkeypatch, way, hours, errors
):
    with monkeypatch.context() as patch:
        patch.setattr(bot, "settle", lambda: None)
        bot.mention("hi") if way == "mention" else bot.chat("hi")
    clock.skip(hours * 3600)

    bot.settle()

    assert (sum("again" in each.text for each in discord.seen_in(CHANNEL)), models.chats) == (errors, [])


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


def store_outage(bot, clock, monkeypatch, seconds):
    store, over_at = bot.engine.store, clock.monotonic() + seconds

    def failing(read):
        def attempt(*arguments, **options):
            if clock.monotonic() < over_at:
                raise StoreError("down")
            return read(*arguments, **options)

        return attempt

    for name in ("get", "query"):
        monkeypatch.setattr(store, name, failing(getattr(store, name)))


def crash_once(bot, monkeypatch, owner, name):
    """The next job dies as it comes to that method."""
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, Mock(side_effect=Crash))
        with pytest.raises(Crash):
            bot.step()


def stored(bot):
    return str([each.data for each in bot.engine.store.scan()])


def revise(bot, **change):
    bot.relay({"type": "revised", "server": SERVER, "channel": CHANNEL, "is_hers": True} | change)


def test_a_deletion_outlasts_an_outage_that_is_longer_than_its_tries(bot, clock, monkeypatch):
    said = bot.hear("My cat is called Quillon")
    bot.settle()
    revise(bot, deleted=[said["id"]])
    store_outage(bot, clock, monkeypatch, 400)
    bot.settle()
    assert "Quillon" not in stored(bot)


def test_an_edit_that_took_its_last_try_is_kept(bot, clock, monkeypatch):
    said = bot.hear("My cat is called Quillon")
    bot.settle()
    revise(bot, edited=[{"id": said["id"], "text": "My cat is called Zorblat"}])
    store_outage(bot, clock, monkeypatch, 200)
    bot.settle()
    assert ("Quillon" in stored(bot), "Zorblat" in stored(bot)) == (False, True)


def test_an_edit_that_an_outage_has_put_behind_a_later_one_brings_no_words_back(bot, clock, monkeypatch):
    said = bot.hear("My cat is called Quillon")
    bot.settle()
    for at, text in enumerate(["My cat is called Zorblat", "Never mind"]):
        revise(bot, edited=[{"id": said["id"], "text": text}], at=at)
    store_outage(bot, clock, monkeypatch, 330)
    bot.settle()
    assert "Quillon" not in stored(bot)
    assert "Zorblat" not in stored(bot)


@pytest.mark.needs("reminders")
def test_a_reminder_comes_soon_after_an_outage_that_is_longer_than_its_tries(bot, discord, clock, monkeypatch):
    bot.accept(discord.command("remind set", when="in 1 minute", what="tea"))
    bot.step()
    store_outage(bot, clock, monkeypatch, 500)
    bot.settle()
    assert sum("Reminder: `tea`" in each.text for each in discord.messages) == 1


@pytest.mark.needs("reminders")
def test_a_command_that_is_tried_again_after_its_reminder_has_come_brings_no_second(bot, discord, clock, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(bot.queue, "put", put := Mock())
        command = bot.accept(discord.command("remind set", when="in 1 minute", what="tea"))
    (job,) = put.call_args.args
    with monkeypatch.context() as patch:
        patch.setattr(bot.engine.outbox, "commit", Mock(side_effect=Crash))
        with pytest.raises(Crash):
            bot.worker.handle(job, 1, Deadline.after(60, clock))
    bot.settle()
    assert len(discord.messages) == 1
    clock.skip(220)
    bot.worker.handle(job, 2, Deadline.after(60, clock))
    bot.settle()
    assert "Reminder set" in command.texts[0]
    assert sum("Reminder: `tea`" in each.text for each in discord.messages) == 1


@pytest.mark.needs("redo")
@pytest.mark.parametrize(("may_delete", "is_erased"), [(True, False), (False, False), (True, True)])
def test_a_redo_whose_tries_run_out_after_its_commit_is_finished(
    bot, discord, models, clock, monkeypatch, may_delete, is_erased
):
    models.say("The first answer.", "The second answer.")
    said = bot.chat()
    bot.accept(discord.command("redo"))
    crash_once(bot, monkeypatch, bot.engine.transport, "delete")
    discord.fail("DELETE", "/messages/", *([] if may_delete else [error(403, 50013)] * 2))
    clock.skip(601)
    bot.settle()
    if is_erased:
        revise(bot, deleted=[said.id])
    clock.skip(3600)
    bot.hourly()
    shown = " ".join(each.text for each in discord.messages)
    assert "The second answer." in shown
    assert ("The first answer." in shown, "off the screen" in shown) == (not may_delete, not may_delete)
    assert "The first answer." not in stored(bot)


@pytest.mark.needs("redo")
def test_a_crash_as_a_reply_ends_leaves_no_part_that_an_undo_cannot_find(bot, discord, monkeypatch):
    write = bot.engine.store.write

    def crash_at_the_end(*changes):
        write(*changes)
        if "'address': None" in str(changes):
            monkeypatch.setattr(bot.engine.store, "write", write)
            raise Crash

    monkeypatch.setattr(bot.engine.store, "write", crash_at_the_end)
    with pytest.raises(Crash):
        bot.chat()
    bot.settle()
    undo = bot.run("undo")
    assert discord.messages == undo.messages


def test_a_rate_limit_is_no_reason_to_give_an_earlier_reply_up(bot, discord, clock):
    bot.hear("hi")
    bot.step()
    late = bot.accept(discord.command("chat", message="and this"))
    discord.fail("POST", f"/channels/{CHANNEL}/messages", rate_limited(30))
    clock.skip(601)
    bot.settle()
    assert [each for each in _spoken(discord) if each not in late.spoken] == PARTS


def test_a_timer_that_is_refused_once_is_started_all_the_same(bot, clock, monkeypatch):
    put_later = Mock(wraps=bot.queue.put_later, side_effect=[QueueError("busy"), DEFAULT])
    monkeypatch.setattr(bot.queue, "put_later", put_later)
    bot.engine.scheduler.after(60, "kettle", "", OWNER, {})
    assert 0 < bot.queue.seconds_to_next() <= 60


def test_a_job_that_is_set_again_for_the_same_time_keeps_its_timer(bot, clock, monkeypatch):
    scheduler, moment, run = bot.engine.scheduler, clock.now() + timedelta(minutes=1), Mock()
    scheduler.at(moment, "kettle", "", OWNER, {})
    monkeypatch.setattr(bot.queue, "put_later", Mock(side_effect=QueueError("down")))
    scheduler.at(moment, "kettle", "", OWNER, {})
    clock.skip(61)
    scheduler.run_due(bot.queue.claim(), run)
    assert run.call_args.args[0].kind == "kettle"


def test_a_round_gets_past_failures_that_would_each_have_it_start_over(bot, clock):
    visit = Mock(side_effect=[StoreError("throttled"), False, QueueError("busy"), False])
    bot.engine.scheduler.go_through(Job.new("rounds"), Deadline.after(60, clock), lambda _after: "ab", visit)
    assert [each.args[0] for each in visit.call_args_list] == [*"aabb"]


@pytest.mark.needs("reminders")
@pytest.mark.parametrize("everything", [True, False])
def test_no_reminder_waits_while_its_words_are_erased_in_the_background(bot, monkeypatch, everything):
    bot.run("remind set", when="in 3 hours", what="feed Quillon")
    forgetter = bot.engine.memory.forgetter
    monkeypatch.setattr(forgetter._eraser, "carry_out", Mock(side_effect=OutOfTime("More is left.")))
    forgetter.forget_everything(OWNER, waits=False) if everything else forgetter.forget(OWNER, "Quillon", waits=False)
    assert bot.engine.scheduler.waiting("reminder", OWNER) == []


def test_a_forget_gets_past_a_failure_in_each_of_a_persons_places(bot, monkeypatch):
    for channel in ("71", "72", "73"):
        bot.chat("My cat is called Quillon", channel=channel)
    cancel = Mock(wraps=forget.cancel_reflection, side_effect=itertools.cycle([StoreError("throttled"), DEFAULT]))
    monkeypatch.setattr(forget, "cancel_reflection", cancel)
    assert bot.engine.memory.forgetter.forget(OWNER, "Quillon").messages
    assert "Quillon" not in stored(bot)


@pytest.mark.parametrize("way", ["undo", "deletion", "forget"])
def test_a_reflection_during_an_erasure_that_dies_leaves_nothing_behind(bot, clock, monkeypatch, way):
    """It comes at the last moment, and the erasure dies as soon as the exchange has gone."""
    engine, audience = bot.engine, Audience.dm("agatha", OWNER)
    history, write = History(engine.store, audience.persona, audience.scope), engine.store.write
    with monkeypatch.context() as patch:
        patch.setattr(type(engine.reflection), "after", Mock())
        bot.mention("Hello, Zorblat. My cat is called Quillon", server=None, channel=DM_CHANNEL, reason="dm")
    (exchange,) = history.window()

    def reflect():
        payer, deadline = Payer(OWNER, None, clock.now()), Deadline.after(60, clock)
        indexed = engine.reflection.index(audience, payer, deadline)
        return indexed, engine.reflection.summarize(audience, payer, deadline, at_once=True)

    def dying(*changes):
        if not any(isinstance(each, Delete) and each.partition.startswith("history#") for each in changes):
            return write(*changes)
        reflect()
        write(*changes)
        monkeypatch.setattr(engine.store, "write", Mock(side_effect=Crash))
        raise Crash

    erase = {
        "undo": lambda: engine.memory.reviser.undo(audience, exchange),
        "deletion": lambda: engine.memory.reviser.apply(Revision(audience.scope, 0, [exchange.event_id])),
        "forget": lambda: engine.memory.forgetter.forget(OWNER, "Zorblat"),
    }
    monkeypatch.setattr(engine.store, "write", dying)
    with pytest.raises(Crash):
        erase[way]()
    monkeypatch.setattr(engine.store, "write", write)

    assert "Quillon" not in stored(bot) + "".join(engine.memory.export(OWNER))
    clock.skip(280)
    engine.memory.forgetter.run(OWNER)
    assert reflect() == (True, True)


@pytest.mark.parametrize("part", [0, 1, 2])
def test_a_part_that_is_deleted_before_it_was_recorded_stays_gone(bot, discord, clock, monkeypatch, part):
    discord.now, discord.nonce_seconds = lambda: clock.now().timestamp(), 120
    write = bot.engine.store.write

    def dying(*changes):
        if len(discord.messages) > part:
            raise Crash
        write(*changes)

    bot.hear("hi")
    with monkeypatch.context() as patch:
        patch.setattr(bot.engine.store, "write", dying)
        with pytest.raises(Crash):
            bot.settle()
    deleted = discord.messages.pop()
    revise(bot, deleted=[deleted.id], nonces={deleted.body["nonce"]: deleted.id})
    clock.skip(280)
    bot.settle()

    assert _spoken(discord) == [each for each in PARTS if each != PARTS[part]]
    assert "kettle" not in stored(bot)


@pytest.mark.parametrize("way", ["mention", "command"])
@pytest.mark.parametrize("sent", [0, 1])
def test_a_reply_that_is_erased_before_it_has_gone_leaves_nobody_waiting(bot, discord, models, monkeypatch, way, sent):
    bot.mention("My cat is called Quillon")
    discord.messages.clear()
    models.say("Hello there. Quillon is a cat. Quillon is asleep.")
    words = "I want to kill myself"
    bot.hear(words) if way == "mention" else bot.accept(discord.command("chat", message=words))
    crash_once(bot, monkeypatch, *((bot.engine.scheduler, "pace") if sent else (bot.engine.sender, "begin")))

    bot.engine.memory.forgetter.forget(OWNER, "Quillon")
    bot.settle()

    shown = [each.text for each in discord.messages]
    assert shown[sent] == bot.engine.messages.text("failure.withdrawn")
    assert sum("findahelpline.com" in each for each in shown) == 1
    assert "Quillon" not in stored(bot) + str(shown[sent:])


def test_a_stored_reply_that_is_too_late_to_send_becomes_an_error(bot, discord, clock, monkeypatch):
    bot.hear("hi")
    crash_once(bot, monkeypatch, bot.engine.sender, "begin")
    clock.skip(2 * 3600)
    bot.settle()
    assert _spoken(discord) == [bot.engine.messages.text("failure.gave_up")]
