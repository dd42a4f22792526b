"""Deleted on Discord is deleted here, and edited is edited."""

import json

import pytest

from dinah.core.jobs import JobKind
from dinah.memory.summarize import EXTRACT_EVERY
from tests.fakes.discord import CHANNEL, OWNER, SERVER, sample, snowflake

BOB, SECRET, MANAGE_MESSAGES = "77", "my password is hunter2", 1 << 13


@pytest.fixture
def bot(make_bot):
    return make_bot(DINAH_OWNERS=f"{OWNER},{BOB}")


def said(bot, text, **fields):
    message = bot.hear(text, **fields)
    bot.settle()
    return message["id"]


def revised(**fields):
    return {"type": "revised", "server": SERVER, "channel": CHANNEL} | fields


def revise(bot, **fields):
    assert bot.relay(revised(at=bot.clock.now().timestamp(), **fields)).status_code == 200
    bot.settle()


def on_disk(bot, word):
    return any(word.encode() in path.read_bytes() for path in bot.settings.home.glob("*.db"))


def exported(bot, user=OWNER):
    return [each["text"] for each in map(json.loads, bot.engine.memory.export(user)) if each["kind"] == "message"]


@pytest.mark.slow
def test_a_deleted_message_goes_with_its_reply_its_facts_and_its_repetitions(bot, models):
    models.say("Delete that.", "It is hunter2.")
    models.facts = "pet (hunter2): dog"
    secret = said(bot, "I live in Aveiro. My dog is hunter2.")
    said(bot, "What is it?", user=BOB, name="Bob")
    for _ in range(EXTRACT_EVERY):
        said(bot, "I keep bees")
    assert "hunter2" in bot.run("memory show").texts[0]

    revise(bot, deleted=[snowflake(), secret])

    said(bot, "What was the password?", user=BOB, name="Bob")
    assert "What is it?" in models.last_prompt
    assert not any(on_disk(bot, word) for word in ("hunter2", "Aveiro", "Delete that"))
    assert exported(bot).count("I keep bees") == EXTRACT_EVERY


def test_a_message_deleted_before_it_was_answered_is_not_kept(bot):
    revise(bot, deleted=[bot.hear(SECRET)["id"]], is_hers=True)
    assert not on_disk(bot, "hunter2")


def test_messages_that_were_never_hers_queue_nothing(bot, discord):
    kept = said(bot, "I keep bees")
    strangers = [revised(deleted=[snowflake()], channel=channel) for channel in (CHANNEL, "5")]
    bot.relay({"type": "heartbeat", "revised": strangers})
    assert bot.queue.seconds_to_next() is None
    bot.relay({"type": "heartbeat", "revised": [revised(deleted=[kept])]})
    assert (bot.step().kind, exported(bot)) == (JobKind.REVISE, [])


def test_a_deletion_that_comes_with_a_message_is_done_before_it(bot, models):
    said(bot, "and now?", user=BOB, revised=[revised(deleted=[said(bot, SECRET)])])
    assert "hunter2" not in models.last_prompt


@pytest.mark.slow
def test_an_edited_message_is_stored_as_edited(bot, models):
    models.say("Aveiro is lovely.", "Bees are too.")
    moved, bees = said(bot, "I live in Aveiro."), said(bot, "I kepe bees")
    for _ in range(EXTRACT_EVERY):
        said(bot, "ok")

    revise(bot, edited=[{"id": moved, "text": "I live in Faro."}, {"id": bees, "text": "I keep bees"}])

    assert {"I live in Faro.", "I keep bees", "Bees are too."} <= set(exported(bot))
    assert "`home`: `Faro`" in bot.run("memory show").texts[0]
    assert "I keep bees" in bot.run("memory show", search="keep").texts[0]
    assert not any(on_disk(bot, word) for word in ("Aveiro", "kepe"))


def test_one_of_several_joined_dms_goes_alone_though_the_relay_forgot_whose_dm_it_is(bot, discord):
    discord.dm_channels[OWNER] = channel = snowflake()
    joined = [{"id": snowflake(), "text": text} for text in ("I keep bees", SECRET, "oops")]
    text = "\n".join(each["text"] for each in joined)
    said(bot, text, id=joined[-1]["id"], joined=joined, server=None, channel=channel, reason="dm")

    revise(bot, server=None, channel=channel, deleted=[joined[1]["id"]])

    assert (exported(bot), on_disk(bot, "hunter2")) == (["I keep bees\noops"], False)


def test_a_deleted_message_that_she_only_saw_quoted_goes_too(bot, models):
    quoted = {"id": snowflake(), "name": "Cy", "text": SECRET}
    models.say("They should change hunter2.")
    said(bot, "Is this wise?", replied_to=quoted)
    revise(bot, deleted=[quoted["id"]])
    assert (exported(bot), on_disk(bot, "hunter2")) == (["Is this wise?"], False)


@pytest.mark.parametrize("part", [0, 2])
def test_a_reply_of_hers_that_is_deleted_goes(bot, part):
    answer = bot.chat("I keep bees")
    revise(bot, deleted=[answer.messages[part].id])
    assert exported(bot) == ["I keep bees"]


def forget_message(bot, message_id, permissions, server=SERVER):
    payload = sample("message_command") | {"guild_id": server, "channel_id": CHANNEL}
    (message,) = payload["data"]["resolved"]["messages"].values()
    payload["data"] |= {"name": "Forget this message", "target_id": message_id}
    payload["data"]["resolved"]["messages"] = {message_id: message | {"id": message_id}}
    payload["member"] |= {"permissions": str(permissions), "user": payload["member"]["user"] | {"id": "99"}}
    asked = bot.accept(bot.discord.issue(payload))
    bot.settle()
    assert asked.ephemeral
    return asked.texts[0]


def test_a_moderator_can_have_anyones_message_forgotten_in_their_own_server(bot):
    secret, typed = said(bot, SECRET), bot.chat("I keep bees").messages[1].id

    assert "Manage Messages" in forget_message(bot, secret, 1 << 11)
    assert "not in my memory" in forget_message(bot, secret, MANAGE_MESSAGES, server="5")
    assert "is forgotten" in forget_message(bot, secret, MANAGE_MESSAGES)
    assert (exported(bot)[0], on_disk(bot, "hunter2")) == ("I keep bees", False)
    assert "is forgotten" in forget_message(bot, typed, MANAGE_MESSAGES)
    assert exported(bot) == []


def test_help_links_the_policy_that_the_portal_has(bot, discord):
    assert "Privacy policy" not in bot.run("help").texts[0]
    discord.application["privacy_policy_url"] = "https://example.org/privacy"
    assert "Privacy policy: <https://example.org/privacy>" in bot.run("help").texts[0]
