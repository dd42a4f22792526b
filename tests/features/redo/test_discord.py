"""/redo, /undo and /new on Discord."""

import pytest

from dinah.core.errors import StoreError
from dinah.core.jobs import JobKind
from dinah.memory.revisions import Reviser
from tests.fakes.discord import CHANNEL, DM_CHANNEL, OWNER, SERVER, STRANGER, error
from tests.fakes.models import failure, with_aside
from tests.features.redo.kept import counters, dm_history, history, is_kept, screen
from tests.features.think.script import ANSWER, Script

OLD, NEW = ([f"{age} part {word}, {'on and ' * 30}on." for word in ("one", "two", "three")] for age in ("Old", "New"))
MODERATOR = {"by": "100000000000000013", "permissions": 1 << 13}
STAYS = "couldn't take the old reply off the screen"


@pytest.fixture
def bot(make_bot):
    return make_bot(DINAH_OWNERS=f"{OWNER},{STRANGER},{MODERATOR['by']}")


@pytest.fixture
def two_replies(models):
    models.say("\n\n".join(OLD), "\n\n".join(NEW))


def fail_once(monkeypatch, owner, name, *, after):
    real = getattr(owner, name)

    def failing(*given, **named):
        monkeypatch.setattr(owner, name, real)
        if after:
            real(*given, **named)
        raise StoreError("The store is away.")

    monkeypatch.setattr(owner, name, failing)


def deleted(bot, *ids):
    bot.relay({"type": "revised", "at": 1.0, "server": SERVER, "channel": CHANNEL, "deleted": ids, "is_hers": True})
    bot.settle()


@pytest.mark.parametrize("place", [{}, {"server": None}], ids=["channel", "dm"])
def test_a_redo_replaces_every_part_long_after_the_token_has_died(bot, discord, models, two_replies, place):
    bot.chat("Tell me of Zanzibar.", **place).expired = True
    bot.clock.skip(3600)

    redo = bot.run("redo", **place)

    assert [each.text.partition("\n-# ")[0] for each in discord.messages] == NEW
    assert "is an AI" in redo.texts[0]  # the notice went with the old reply
    assert STAYS not in redo.texts[0]
    assert (dm_history if place else history)(bot.engine) == [("Tell me of Zanzibar.", NEW)]
    assert "Old part" not in models.last_prompt
    assert models.last_prompt.count("Zanzibar") == 1
    assert not is_kept(bot.engine, "Old part")


def test_a_redo_while_parts_are_unsent_leaves_none_of_them(bot, discord, two_replies):
    bot.hear("hello")
    bot.step()
    assert screen(discord) == OLD[:1]

    bot.run("redo")

    assert screen(discord) == NEW


@pytest.mark.needs("think")
def test_parts_that_wait_in_another_lane_are_never_sent(bot, discord, models):
    script = models.default = Script()
    script.instead["reply"] = "\n\n".join(OLD)
    bot.accept(discord.command("think", message="Why?"))
    bot.step()
    assert screen(discord) == OLD[:1]

    bot.run("undo")

    assert [text[:6] for text in screen(discord)] == ["Undone"]
    assert not is_kept(bot.engine, "Thought (")


@pytest.mark.needs("think")
def test_a_deep_turn_is_deep_again(bot, discord, models):
    models.default = Script()
    bot.run("think", message="Why?")
    calls = len(models.chats)

    (answer,) = bot.run("redo").messages

    assert len(models.chats) == 2 * calls
    assert discord.messages == [answer]
    assert answer.text.startswith(ANSWER)
    assert answer.body["components"]


def test_her_own_deletions_leave_the_new_reply_and_the_persons_takes_it(bot, discord, models):
    models.say("Zanzibar is hot.", "Zanzibar is far.", "Zanzibar is green.")
    message = bot.hear("I live in Zanzibar.")
    bot.settle()
    for _ in range(2):
        old_ids = [each.id for each in discord.messages]
        bot.run("redo")
        deleted(bot, *old_ids)
    assert history(bot.engine) == [("I live in Zanzibar.", ["Zanzibar is green."])]
    assert screen(discord) == ["Zanzibar is green."]
    assert [fact.text for fact in bot.engine.memory.facts(OWNER, "agatha")] == ["Zanzibar"]

    deleted(bot, message["id"])

    assert not is_kept(bot.engine, "Zanzibar")


def test_when_the_model_fails_the_old_reply_stays(bot, discord, models):
    models.say("\n\n".join(OLD))
    bot.chat("hello")
    before, models.default = counters(bot.engine), failure(503)

    redo = bot.run("redo")

    assert "can't be reached" in redo.texts[0]
    assert screen(discord)[:-1] == OLD
    assert (history(bot.engine), counters(bot.engine)) == ([("hello", OLD)], before)


def test_a_redo_that_stops_after_its_commit_is_finished_by_the_retry(bot, discord, models, two_replies, monkeypatch):
    bot.chat("hello")
    fail_once(monkeypatch, type(bot.engine.transport), "conversation_address", after=False)

    bot.run("redo")

    assert (screen(discord), history(bot.engine), len(models.chats)) == (NEW, [("hello", NEW)], 2)


@pytest.mark.parametrize("after", [False, True])
def test_a_retried_undo_removes_one_exchange(bot, discord, models, monkeypatch, after):
    models.say("One.", "Two.")
    bot.chat("first")
    before = counters(bot.engine)
    bot.chat("second")
    fail_once(monkeypatch, Reviser, "undo", after=after)

    undo = bot.run("undo")
    bot.accept(undo)
    bot.settle()

    assert (history(bot.engine), counters(bot.engine)) == ([("first", ["One."])], before)
    assert [text[:6] for text in screen(discord)] == ["One.", "Undone"]


@pytest.mark.parametrize("command", ["redo", "undo"])
@pytest.mark.parametrize("cause", ["ephemeral", "user install", "outage"])
def test_a_reply_that_stays_on_the_screen_is_owned_up_to(bot, discord, models, command, cause):
    models.say("The old one.", "The new one.")
    given = {"private": True} if cause == "ephemeral" else {}
    discord.out_of_reach |= {CHANNEL} if cause == "user install" else set()
    discord.fail("DELETE", "/messages/", *[error(502, 0)] * 4 * (cause == "outage"))
    (old,) = bot.chat("hello", **given).messages

    (answer,) = bot.run(command, **given).messages

    assert STAYS in answer.text
    assert answer.ephemeral == (cause == "ephemeral")
    assert old in discord.messages
    assert not is_kept(bot.engine, "The old one")


def test_a_public_exchange_is_not_taken_for_a_later_private_one(bot):
    bot.chat("in the open")
    bot.chat("in private", private=True)

    assert "Which reply" in bot.run("undo").texts[0]
    assert len(history(bot.engine)) == 1

    bot.run("undo", private=False)
    assert (history(bot.engine), len(dm_history(bot.engine))) == ([], 1)


@pytest.mark.parametrize("command", ["redo", "undo", "new"])
def test_a_bystander_may_not(bot, models, command):
    bot.chat("hello")
    before = history(bot.engine)

    assert "moderator" in bot.run(command, by=STRANGER).texts[0]

    assert (history(bot.engine), len(models.chats)) == (before, 1)
    bot.chat("and then")
    assert "hello" in models.chats[-1]["messages"][1]["content"]


def test_a_member_undoes_their_own_and_a_moderator_the_last(bot):
    for text, user in (("a1", OWNER), ("b1", STRANGER), ("a2", OWNER), ("b2", STRANGER)):
        bot.chat(text, by=user)

    bot.run("undo")
    assert "by a moderator" in bot.run("undo", **MODERATOR).texts[0]

    assert [text for text, _ in history(bot.engine)] == ["a1", "b1"]


@pytest.mark.needs("maths")
def test_a_moderator_pays_for_a_redo_and_runs_no_tool_in_the_askers_name(make_bot, models):
    bot = make_bot(DINAH_OWNERS=f"{OWNER},{MODERATOR['by']}", DINAH_PERSONA="alisa", DINAH_RATE_LIMIT="1")
    bot.chat("hello")
    assert models.chats[-1]["tools"]
    models.say("Another.")

    assert bot.run("redo", hint="be kind", **MODERATOR).spoken == ["Another."]

    assert "tools" not in models.chats[-1]
    assert "A moderator asked" in models.last_turn
    assert [each.author for each in bot.engine.store.scan("history#")] == [OWNER]
    assert "seconds" in bot.run("redo", **MODERATOR).texts[0]


def test_a_moderator_without_access_cannot_spend_the_askers(make_bot, models):
    bot = make_bot()
    bot.chat("hello")
    bot.run("redo", **MODERATOR)
    assert len(models.chats) == 1


@pytest.mark.needs("check_ins")
def test_a_check_in_is_written_anew(bot, discord, models):
    models.facts = "plan (regatta): regatta soon"
    bot.run("timezone", zone="UTC")
    bot.run("checkins", on=True, quiet_from=3, quiet_until=4)
    models.say("Good luck.", "How was the regatta.", "I hope the wind held.")
    bot.chat("I have a regatta.", server=None)
    bot.clock.set(bot.clock.now().replace(hour=12))
    bot.clock.skip(2 * 86400)
    bot.hourly()

    bot.run("redo", server=None)

    assert screen(discord, DM_CHANNEL) == ["Good luck.", "I hope the wind held."]
    assert "check in on me" in models.last_turn
    assert counters(bot.engine)["day"] == 1
    assert not [line for line in bot.engine.memory.export(OWNER) if "check in on me" in line]


def test_a_referral_is_shown_again_though_only_the_model_saw_the_risk(bot, models):
    models.say(with_aside("I am here.", risk="yes"), with_aside("Tell me more.", risk="no"))
    referral = bot.engine.messages.referral("en")
    assert referral in bot.chat("It is a quiet evening.").texts[0]

    assert referral in bot.run("redo").texts[0]
    assert referral in bot.run("undo").texts[0]

    assert bot.engine.store.counters(f"referrals#{bot.clock.now().year}") == {"count": 2}


def test_a_hint_that_speaks_of_suicide_is_referred_even_with_nothing_to_redo(bot):
    assert bot.engine.messages.referral("en") in bot.run("redo", hint="I want to kill myself").texts


def test_new_empties_the_window_and_keeps_the_rest(bot, models):
    bot.chat("I live in Porto.")
    bot.chat("My bicycle is called Rocinante.")
    before = counters(bot.engine)

    assert "fresh conversation" in bot.run("new").texts[0]

    assert counters(bot.engine) == before
    assert "no exchange" in bot.run("undo").texts[0]
    bot.chat("What is my bicycle called?")
    assert [each["role"] for each in models.chats[-1]["messages"]] == ["system", "user"]
    assert "Rocinante" in models.last_turn
    assert "home: Porto" in models.last_turn
    bot.chat("Thanks.")
    assert len(models.chats[-1]["messages"]) == 4


def test_new_in_a_shared_channel_needs_a_moderator(bot, models):
    bot.chat("one")
    bot.chat("two", by=STRANGER)
    assert "only a moderator" in bot.run("new").texts[0]

    bot.run("new", **MODERATOR)

    bot.chat("three")
    assert len(models.chats[-1]["messages"]) == 2


@pytest.mark.parametrize(("command", "kind"), [("redo", JobKind.TURN), ("undo", "command"), ("new", "command")])
def test_they_run_in_the_conversations_lane(bot, discord, command, kind):
    bot.accept(discord.command(command))
    job = bot.queue.claim()
    assert (job.kind, job.lane) == (kind, f"channel-{CHANNEL}")
