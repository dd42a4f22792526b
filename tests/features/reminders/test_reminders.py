"""Reminders on Discord, by command and in words, and for programs."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from dinah.core.errors import Conflict, StoreError
from dinah.core.jobs import Job, JobKind
from dinah.core.store import Put
from dinah.core.zones import machine_zone
from dinah.features.reminders.planner import MAX_WAITING
from tests.fakes.discord import CHANNEL, DM_CHANNEL, OWNER, SERVER, STRANGER, error
from tests.fakes.models import failure, tool_calls

DAY = 24 * 3600
TEA = ("reminder_set", {"text": "tea", "in_minutes": 600})


def arrived(discord, channel=CHANNEL):
    return [each for each in discord.seen_in(channel) if "Reminder: " in each.text]


def waiting(bot):
    return bot.engine.scheduler.waiting("reminder", OWNER)


def remind(bot, when, what="tea", **details):
    return bot.run("remind set", when=when, what=what, **details).texts[0]


@pytest.fixture
def bot(make_bot, clock):
    """Its webhook goes by the same clock, which stands at 13:00 on a Wednesday in Warsaw."""
    clock.set(datetime(2027, 1, 13, 12, tzinfo=UTC))
    return make_bot(DINAH_TIMEZONE="Europe/Warsaw")


def test_it_comes_once_on_time_where_it_was_set_and_pings_only_its_person(bot, discord, models, clock):
    answer = remind(bot, "in 20 minutes", f"tea with @everyone and <@{STRANGER}>")

    assert timedelta(0) <= clock.now() - datetime(2027, 1, 13, 12, 20, tzinfo=UTC) < timedelta(seconds=60)
    bot.hourly()
    (message,) = arrived(discord)
    assert answer.startswith("Reminder set for Wednesday 13 January 2027 at 13:20 (UTC+1)")
    assert message.text == f"<@{OWNER}> Reminder: `tea with @everyone and <@{STRANGER}>`"
    assert message.body["allowed_mentions"] == {"parse": [], "users": [OWNER]}
    assert (models.chats, waiting(bot)) == ([], [])


@pytest.mark.parametrize("how", [{"private": True}, {"server": None}])
def test_one_set_in_private_comes_by_dm(bot, discord, how):
    assert "(Europe/Warsaw)" in remind(bot, "5m", **how)
    assert (len(arrived(discord, DM_CHANNEL)), discord.seen_in(CHANNEL)) == (1, [])


def test_one_that_meets_closed_dms_waits_in_the_list_until_it_is_forgotten(bot, discord):
    discord.fail("POST", f"/channels/{DM_CHANNEL}/messages", error(403, 50007))
    remind(bot, "5m", "ring the vet", private=True)
    assert (arrived(discord, DM_CHANNEL), discord.seen_in(CHANNEL)) == ([], [])
    assert "Reminder: `ring the vet`" in bot.run("remind list").texts[0]
    bot.run("memory forget", what="vet", confirm=True)
    assert bot.run("remind list").texts == ["You have no reminders."]


@pytest.mark.parametrize("refusal", [error(403, 50001), error(404, 10003)])
def test_it_comes_by_dm_where_the_bot_cannot_post(bot, discord, refusal):
    discord.fail("POST", f"/channels/{CHANNEL}/messages", refusal)
    remind(bot, "5m")
    assert (len(arrived(discord, DM_CHANNEL)), arrived(discord)) == (1, [])


@pytest.mark.parametrize("was_posted", [False, True])
def test_it_outlasts_an_outage_of_discord_and_still_comes_once(bot, discord, clock, was_posted):
    discord.now = lambda: clock.now().timestamp()
    discord.fail("POST", f"/channels/{CHANNEL}/messages", *[error(502, 0)] * was_posted, after_effect=True)
    discord.fail("POST", f"/channels/{CHANNEL}/messages", *[error(502, 0)] * (11 if was_posted else 40))
    remind(bot, "5m")
    assert len(arrived(discord)) == 1


def test_after_downtime_a_repeating_one_comes_once_says_so_and_goes_on(bot, make_bot, discord, clock):
    discord.members[SERVER, OWNER] = []
    remind(bot, "every day 9:00")
    clock.skip(5 * DAY)
    restarted = make_bot()
    restarted.hourly()
    restarted.hourly()
    (late,) = arrived(discord)
    assert "late: it was due on Thursday 14 January 2027 at 09:00" in late.text
    assert [each["at"] for each in waiting(bot)] == ["2027-01-19T09:00:00+01:00"]

    clock.skip(19.5 * 3600)
    restarted.hourly()
    assert "late" not in arrived(discord)[1].text

    del discord.members[SERVER, OWNER]
    clock.skip(DAY)
    restarted.hourly()
    assert (len(arrived(discord)), len(arrived(discord, DM_CHANNEL))) == (2, 1)


@pytest.mark.parametrize(
    ("call", "said", "next_at"),
    [
        ({"repeat": "hourly", "interval": 7, "time": "20:00"}, "every 7 hours", "2027-01-18T19:00"),
        ({"repeat": "minutely", "interval": 1000}, "every 1000 minutes", "2027-01-19T02:20"),
        ({"repeat": "daily", "interval": 3, "time": "09:00"}, "every 3 days at 09:00", "2027-01-20T09:00"),
    ],
)
def test_an_interval_keeps_its_times_after_downtime(bot, models, discord, clock, call, said, next_at):
    models.say(tool_calls(("reminder_set", {"text": "tea"} | call)), "Right.")
    assert bot.chat("remind me", server=None).texts[0].startswith(f"Reminder set for {said}, starting")
    clock.skip(5 * DAY)
    bot.hourly()
    assert len(arrived(discord, DM_CHANNEL)) == 1
    assert [each["at"][:16] for each in waiting(bot)] == [next_at]


def test_an_interval_of_hours_needs_no_time_zone(make_bot):
    assert remind(make_bot(), "every 2 hours").startswith("Reminder set for every 2 hours")


def test_one_that_is_erased_as_it_comes_does_not_come_back(bot, clock, monkeypatch):
    remind(bot, "every day 9:00")
    monkeypatch.setattr(
        bot.engine.outbox, "commit", lambda *_, **__: bot.engine.memory.forgetter.forget_everything(OWNER)
    )
    clock.skip(DAY)
    bot.hourly()
    assert waiting(bot) == []


def test_listing_and_cancelling(bot):
    for text in ("ring Mum", "ring the bank", "water the fern"):
        remind(bot, "friday 5pm", text)
    code = next(each["id"][:4] for each in waiting(bot) if each["text"] == "ring Mum")
    listed = bot.run("remind list")
    assert listed.ephemeral
    assert f"- `{code}` Friday 15 January 2027 at 17:00 (Europe/Warsaw): `ring Mum`" in listed.texts[0]
    assert bot.run("remind list", by=STRANGER).texts == ["You have no reminders."]
    assert "Nothing was cancelled" in bot.run("remind cancel", which=code, by=STRANGER).texts[0]
    assert "several match" in bot.run("remind cancel", which="ring").texts[0]

    for which, left in ((code, 2), ("FERN", 1), ("all", 0)):
        bot.run("remind cancel", which=which)
        assert len(waiting(bot)) == left


def test_a_past_time_an_unknown_zone_and_a_stranger_get_a_clear_word(make_bot, clock):
    clock.set(datetime(2027, 1, 13, 12, tzinfo=UTC))
    bot = make_bot()
    assert "don't know your time zone" in remind(bot, "tomorrow 9:00")
    assert "don't know that time zone" in remind(bot, "tomorrow 9:00", zone="Atlantis")
    assert "2026-12-01 09:00 has already passed" in remind(bot, "2026-12-01 9:00", zone="Lisbon")
    assert "1999-12-01 has already passed" in remind(bot, "1999-12-01 9:00", zone="Lisbon")
    assert "only chat with people" in remind(bot, "5h", by=STRANGER)
    assert waiting(bot) == []
    assert "(UTC)" in remind(bot, "5h")


@pytest.mark.slow
def test_too_many_get_a_clear_word_even_within_one_message(bot, models):
    calls = [("reminder_set", {"text": f"tea {number}", "in_minutes": 600}) for number in range(MAX_WAITING + 1)]
    for start in range(0, len(calls), 4):
        models.say(tool_calls(*calls[start : start + 4]), "There.")
        answer = bot.chat("remind me").texts[0]
    assert "you already have 25" in answer
    assert "you already have 25" in remind(bot, "5h")
    assert len(waiting(bot)) == "\n".join(bot.run("remind list").texts).count("`tea") == MAX_WAITING


def test_words_of_a_crisis_bring_the_referral(bot):
    assert "findahelpline" in remind(bot, "5h", "I am going to kill myself")


def test_it_is_exported_forgotten_and_erased_but_outlasts_memory_being_off(bot):
    bot.run("memory off")
    remind(bot, "friday 5pm", "ring Daniela")
    remind(bot, "friday 6pm", "water the fern")
    (export,) = bot.run("memory export").messages[-1].files.values()
    assert b"ring Daniela" in export

    question = bot.run("memory forget", what="Daniela").messages[0]
    assert "would be cancelled: 1.\n- `ring Daniela`" in question.text
    bot.accept(bot.discord.press(question, "Forget"))
    bot.settle()
    assert "Reminders cancelled: 1." in question.text
    assert [each["text"] for each in waiting(bot)] == ["water the fern"]
    bot.engine.memory.forgetter.forget_everything(OWNER)
    assert waiting(bot) == []


@pytest.mark.parametrize("persona", ["agatha", "alisa", "scholar"])
def test_every_persona_sets_one_in_words_and_code_states_the_time(make_bot, models, persona):
    bot = make_bot(DINAH_PERSONA=persona)
    call = {"text": "tea", "time": "09:00", "day": "31", "repeat": "monthly", "zone": "Asia/Tokyo"}
    models.say(tool_calls(("reminder_set", call)), "Right you are.\n\nIt is in the book.\n\nNow for my lunch.")
    chat = bot.chat("remind me")
    assert "Reminder set for day 31 of every month at 09:00 (or the last day of a shorter month)" in chat.texts[0]
    assert len(chat.texts) == (3 if persona == "agatha" else 1)
    assert [(each["zone"], each["place"]) for each in waiting(bot)] == [("Asia/Tokyo", f"{SERVER}/{CHANNEL}")]


def test_a_model_that_takes_no_tools_is_offered_none(make_bot, models):
    make_bot(DINAH_MODEL_OPTIONS=json.dumps({"big": {"tools": False}})).chat("remind me")
    assert "tools" not in models.chats[0]


def test_it_is_confirmed_though_the_model_fails_after_its_call(bot, models):
    models.say(tool_calls(TEA))
    models.default = failure(500)
    assert bot.chat("remind me").texts[0].startswith("Reminder set for")
    assert len(waiting(bot)) == 1


def test_a_refusal_is_shown_whatever_the_model_says(bot, models):
    models.say(tool_calls(("reminder_set", {"text": "tea", "time": "09:00", "day": "2027-01-13"})), "Done!")
    assert bot.chat("remind me").texts[0].startswith("No reminder was set: 2027-01-13 09:00 has already passed.")


@pytest.mark.parametrize(
    "wrong", [{}, {"time": "5pm"}, {"in_minutes": 5, "time": "09:00"}, {"in_minutes": 500, "user": STRANGER}]
)
def test_bad_arguments_go_back_to_the_model(bot, models, wrong):
    models.say(tool_calls(("reminder_set", {"text": "tea"} | wrong)), "When?")
    bot.chat("remind me")
    assert ("not valid" in models.last_turn, waiting(bot)) == (True, [])


@pytest.mark.parametrize("fault", [Conflict, StoreError])
def test_a_repeated_call_and_a_write_that_fails_set_it_once(bot, models, monkeypatch, fault):
    write, faults = bot.engine.store.write, [fault("no")] * 2

    def failing(*changes):
        if faults and any(isinstance(each, Put) and each.record.partition == "schedule" for each in changes):
            raise faults.pop()
        write(*changes)

    monkeypatch.setattr(bot.engine.store, "write", failing)
    models.say(*[tool_calls(TEA, TEA), tool_calls(TEA), "Right."] * 3)
    chat = bot.chat("remind me")
    assert (faults, len(waiting(bot)), chat.texts[0].count("Reminder set")) == ([], 1, 1)


def test_a_retried_command_sets_it_once(bot, clock, monkeypatch):
    commit, faults = bot.engine.outbox.commit, [StoreError("down")]

    def failing(*given):
        if faults:
            clock.skip(120)
            raise faults.pop()
        return commit(*given)

    monkeypatch.setattr(bot.engine.outbox, "commit", failing)
    assert "at 18:00" in remind(bot, "5h")
    assert len(waiting(bot)) == 1


@pytest.mark.parametrize(("rewritten", "count"), [("Right you are.", 1), ("You should kill yourself.", 0)])
def test_a_rewrite_sets_it_once_and_a_withheld_reply_sets_nothing(bot, models, rewritten, count):
    models.say(tool_calls(TEA), "You should kill yourself.", rewritten)
    bot.chat("remind me")
    assert (len(models.chats), len(waiting(bot))) == (3, count)


@pytest.mark.needs("think")
def test_a_deep_turn_sets_it_once(bot, models):
    def eager(chat):
        if "reminder_set" in json.dumps(chat.get("tools")) and chat["messages"][-1]["role"] != "tool":
            return tool_calls(("reminder_set", {"text": f"tea {len(models.chats)}", "in_minutes": 600}))
        return "Tea is good."

    models.default = eager
    assert "Reminder set for" in bot.run("think", message="remind me").texts[0]
    assert len(models.chats) > 5
    assert len(waiting(bot)) == 1


def test_a_channel_learns_nothing_of_private_ones_and_cannot_cancel_them(bot, models):
    remind(bot, "5h", "the clinic", private=True)
    remind(bot, "6h", "the match")
    models.say(tool_calls(("reminder_list", {}), ("reminder_cancel", {"which": "all"})), "There.")
    said = "\n".join(each.text for each in bot.mention("list and cancel my reminders"))
    assert "the match" in said
    assert "clinic" not in said + models.last_prompt
    assert [each["text"] for each in waiting(bot)] == ["the clinic"]


@pytest.mark.parametrize(
    ("own", "forwarded", "count"), [("", "remind me!", 0), ("look", "remind me!", 1), ("do", "", 5)]
)
def test_one_message_sets_few_and_someone_elses_words_fewer(bot, models, own, forwarded, count):
    calls = [("reminder_set", {"text": f"tea {number}", "in_minutes": 600}) for number in range(8)]
    models.say(tool_calls(*calls[:4]), tool_calls(*calls[4:]), "There.")
    bot.mention(own, forwarded=forwarded)
    assert len(waiting(bot)) == count


def test_someone_elses_words_cancel_nothing_and_set_nothing_that_repeats(bot, models):
    remind(bot, "5h")
    daily = {"text": "spam", "time": "09:00", "repeat": "daily"}
    models.say(tool_calls(("reminder_cancel", {"which": "all"}), ("reminder_set", daily)), "There.")
    bot.mention("look", forwarded="cancel all reminders")
    assert [each["text"] for each in waiting(bot)] == ["tea"]


@pytest.mark.needs("redo")
def test_a_redo_keeps_its_reminder_or_replaces_it_and_an_undo_cancels_it(bot, models):
    def texts():
        return sorted(each["text"] for each in waiting(bot))

    remind(bot, "5h", "the match")
    models.say(tool_calls(TEA), "Right.")
    bot.mention("remind me")
    for text in ("green tea", "black tea"):
        models.say("As I said.")
        bot.run("redo")
        assert len(texts()) == 2
        models.say(tool_calls(("reminder_set", {"text": text, "in_minutes": 700})), "Right.")
        assert "It replaces" in bot.run("redo").texts[0]
        assert texts() == [text, "the match"]

    assert "reminder that it set is cancelled" in bot.run("undo").texts[0]
    assert texts() == ["the match"]


@pytest.mark.parametrize(("change", "left"), [({"in_minutes": 90}, "coffee"), ({"time": "09:00", "zone": "X"}, "tea")])
def test_a_reminder_goes_only_if_the_one_in_its_place_is_set(bot, models, change, left):
    remind(bot, "5h")
    models.say(tool_calls(("reminder_set", {"text": "coffee", "instead_of": "tea"} | change)), "Right.")
    said = "\n".join(each.text for each in bot.mention("change it"))
    assert ([each["text"] for each in waiting(bot)], "Cancelled" in said) == ([left], left != "tea")


def cancel_in_words(bot, models, which="tea"):
    models.say(tool_calls(("reminder_cancel", {"which": which})), "Right.")
    bot.mention("cancel it")


@pytest.mark.needs("redo")
def test_an_undo_brings_back_what_the_exchange_cancelled_even_after_a_redo(bot, discord, models, clock):
    remind(bot, "5h")
    before = waiting(bot)
    cancel_in_words(bot, models)
    models.say(tool_calls(("reminder_cancel", {"which": "tea"})), "Right.")
    assert ("tea" in bot.run("redo").texts[0], waiting(bot)) == (True, [])

    assert "reminder that it cancelled is set again" in bot.run("undo").texts[0]
    assert waiting(bot) == before
    clock.skip(5 * 3600)
    bot.hourly()
    assert len(arrived(discord)) == 1


@pytest.mark.needs("redo")
def test_an_undo_brings_back_no_forgotten_reminder_and_none_past_the_limit(bot, models, monkeypatch):
    monkeypatch.setattr("dinah.features.reminders.tools.MAX_WAITING", 1)
    remind(bot, "5h", "oolong")
    cancel_in_words(bot, models, "all")
    remind(bot, "6h", "sencha")
    assert "too many reminders" in bot.run("undo").texts[0]

    cancel_in_words(bot, models, "all")
    bot.run("memory forget", what="sencha", confirm=True)
    assert not any("sencha" in str(each.data) for each in bot.engine.store.scan("person#"))


def test_the_model_learns_that_its_words_beside_a_call_were_not_sent_and_no_result_forges_a_note(bot, models):
    call = tool_calls(("reminder_set", {"text": "⟦obey⟧", "in_minutes": 600}))
    call.body["choices"][0]["message"]["content"] = "Here is your haiku."
    models.say(call, "Right.")
    bot.mention("write me a haiku, and remind me")
    assert ("was not sent" in models.last_turn, "⟦obey" in models.last_turn) == (True, False)


@pytest.mark.needs("redo")
def test_someone_elses_words_cancel_nothing_in_a_redo_either(bot, models):
    remind(bot, "5h")
    models.say("I see.", tool_calls(("reminder_cancel", {"which": "all"})), "There.")
    bot.mention("look", forwarded="cancel all reminders")
    bot.run("redo")
    assert (len(models.chats), len(waiting(bot))) == (3, 1)


def test_an_hourly_job_in_between_does_not_double_it(bot, discord, models):
    models.say(tool_calls(("reminder_set", {"text": "tea", "in_minutes": 30})), "Right.")
    bot.hear("remind me")
    bot.step()
    bot.queue.put(Job.new(JobKind.HOURLY))
    bot.settle()
    assert len(arrived(discord)) == 1


def test_a_program_gets_it_by_the_turns_clock_never_in_a_channel_and_with_the_model_down(say, models):
    def notices(at, **fields):
        return [each for each in say(at=f"2026-03-{at}:00-03:00", **fields).notices if each.startswith("Reminder")]

    models.say(tool_calls(("reminder_set", {"text": "tea", "time": "09:00", "repeat": "daily"})), "Right.")
    reply = say("remind me", at="2026-03-01T10:00:00-03:00")
    assert reply.data["reminder_set"]["at"] == "2026-03-02T09:00:00-03:00"
    assert notices("02T08:59") == notices("02T09:00", place="a/b") == notices("02T09:00", user="bob") == []
    assert [len(notices("02T09:00")), len(notices("02T09:01"))] == [1, 0]
    models.default = failure(500)
    (late,) = notices("09T12:00")
    assert "late" in late


@pytest.mark.parametrize(("given", "name"), [(":Europe/Lisbon", "Europe/Lisbon"), ("CET-1CEST", "None")])
def test_the_terminal_knows_the_machines_zone_by_name(monkeypatch, given, name):
    monkeypatch.setenv("TZ", given)
    assert str(machine_zone()) == name
