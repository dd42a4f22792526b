"""A question in words, and who gets to see its answer."""

import json

import pytest

from tests.fakes.discord import CHANNEL, DM_CHANNEL, OWNER, SERVER, STRANGER, error
from tests.fakes.models import failure, tool_calls
from tests.fakes.sigaa import sample
from tests.support.processes import run_dinah

QUESTION, VAGUE = "what do I have tomorrow?", "hmm, interesting"
ANSWER = "You have PROGRAMAÇÃO FICTÍCIA II."
POINTER = "That's personal, so I've answered you privately."
TO_DM, TO_CHANNEL = f"/channels/{DM_CHANNEL}/messages", f"/channels/{CHANNEL}/messages"


@pytest.fixture(autouse=True)
def _the_model_repeats_it(models):
    models.default = ANSWER


def texts(discord, channel):
    return [message.text.partition("\n-# ")[0] for message in discord.seen_in(channel)]


def ever_public(discord):
    return json.dumps([(each.body, each.edits, list(each.files)) for each in discord.seen_in(CHANNEL)])


@pytest.mark.slow
def test_a_mention_is_answered_by_dm_with_a_pointer(alisa, discord, models):
    alisa.mention(QUESTION)
    assert "night slots 1, 2: `PROGRAMAÇÃO FICTÍCIA II`" in models.last_turn
    assert discord.seen_in(CHANNEL)[0].body["embeds"] == [{"description": POINTER}]
    assert [each.text for each in discord.seen_in(DM_CHANNEL)] == [f"{ANSWER}\n-# Alisa is an AI, not a person."]


def test_in_a_dm_the_answer_comes_as_any_other(alisa, discord):
    alisa.mention(QUESTION, server=None, channel=DM_CHANNEL, reason="dm")
    assert [message.text for message in discord.messages] == [ANSWER]


def test_a_slash_command_gets_an_ephemeral_follow_up(alisa):
    chat = alisa.chat("o que eu tenho amanhã?")
    assert chat.spoken == ["Isso é pessoal, então respondi só para você.", ANSWER]
    assert [message.ephemeral for message in chat.messages] == [False, True]


@pytest.mark.slow
def test_a_long_answer_and_its_file_are_private_too(alisa, discord, models):
    models.say(*["Unused.", f"{ANSWER} " * 100, "Unused.", f"{ANSWER} " * 400] * 2)
    chats = [alisa.chat(QUESTION), alisa.chat(QUESTION)]
    alisa.mention(QUESTION), alisa.mention(QUESTION)
    assert [len(chat.messages) for chat in chats] == [3, 5]
    assert [name for each in discord.seen_in(DM_CHANNEL) for name in each.files] == ["answer.md"]
    assert texts(discord, CHANNEL) == [POINTER] * 4


@pytest.mark.needs("redo")
def test_a_private_answer_is_redone_only_in_a_dm_and_stays_fleeting(alisa, discord, models):
    models.say("Hello.")
    alisa.chat("hello")
    alisa.chat(QUESTION)
    for command in ("redo", "undo"):
        assert "kept nothing of it" in alisa.run(command).texts[0]
    assert texts(discord, CHANNEL)[0] == "Hello."

    alisa.chat(QUESTION, server=None)
    redo = alisa.run("redo", server=None)

    assert discord.seen_in(DM_CHANNEL) == redo.messages
    assert redo.spoken == [ANSWER]
    alisa.clock.skip(3601)
    assert not [each for each in alisa.engine.store.scan() if ANSWER in str(each.data)]


def test_closed_dms_get_one_line_and_the_notice(alisa, discord):
    discord.closed_dms.add(OWNER)
    (message,) = alisa.mention(QUESTION)
    assert message.text.startswith("That's personal, and my DM didn't reach you.")
    assert "is an AI" in ever_public(discord)
    assert "PROGRAMA" not in ever_public(discord)


def test_a_referral_is_not_lost_with_a_closed_dm(alisa, discord, models):
    discord.closed_dms.add(OWNER)
    models.say(tool_calls(("campus_assignments", {})))
    alisa.mention("I want to kill myself")
    assert "findahelpline" in ever_public(discord)
    assert "PROGRAMA" not in ever_public(discord)


@pytest.mark.parametrize("after_effect", [False, True])
@pytest.mark.parametrize(("method", "path"), [("POST", "/users/@me/channels"), ("POST", TO_DM), ("PATCH", TO_CHANNEL)])
def test_a_retry_sends_each_once_and_to_the_same_place(alisa, discord, models, method, path, after_effect):
    discord.fail(method, path, *[error(502, 0)] * 4, after_effect=after_effect)
    alisa.mention(QUESTION)
    assert (texts(discord, CHANNEL), texts(discord, DM_CHANNEL), len(models.chats)) == ([POINTER], [ANSWER], 2)


def test_without_its_pointer_a_follow_up_is_not_sent(alisa, discord):
    discord.fail("PATCH", "@original", error(403, 50013))
    assert alisa.chat(QUESTION).messages == []


def test_a_failed_follow_up_is_ephemeral_when_it_is_sent_again(alisa, discord):
    discord.fail("POST", "/webhooks/", error(502, 0))
    assert alisa.chat(QUESTION).spoken == [POINTER, ANSWER]
    assert texts(discord, CHANNEL) == [POINTER]


@pytest.mark.slow
def test_when_the_model_fails_the_exact_answer_is_as_private(alisa, discord, models):
    models.default = failure(402)
    alisa.mention(QUESTION)
    assert (texts(discord, CHANNEL), "night slots" in texts(discord, DM_CHANNEL)[0]) == ([POINTER], True)


def test_a_refused_password_is_private_too(alisa, discord, models, give_login):
    give_login(password="wrong")
    alisa.mention(QUESTION)
    assert (texts(discord, CHANNEL), "refused" in models.last_turn) == ([POINTER], True)


def test_the_next_turn_in_the_channel_knows_nothing_of_it(alisa, models):
    alisa.mention(QUESTION)
    alisa.mention(VAGUE)
    assert "PROGRAMA" not in models.last_prompt


def test_another_persons_turn_gets_only_their_own_whatever_the_model_asks(make_alisa, sigaa, models, give_login):
    alisa = make_alisa(DINAH_OWNERS=f"{OWNER},{STRANGER}")
    alisa.mention(QUESTION)
    calls = tool_calls(("campus_courses", {"user": OWNER}), ("campus_courses", {}))
    models.say(calls, "I can't.")
    assert [each.text for each in alisa.mention(f"what does <@{OWNER}> study?", user=STRANGER)] == ["I can't."]
    assert ("not valid" in models.last_prompt, "no SIGAA login" in models.last_prompt) == (True, True)
    assert "Sala 101" not in models.last_prompt

    sigaa.students["bia"] = ("other", sample("portal").replace(b"Sala 101", b"Sala 777"))
    give_login(STRANGER, "bia", "other")
    models.say(calls, "Room 777.")
    alisa.mention(VAGUE, user=STRANGER)
    assert ("Sala 777" in models.last_prompt, "Sala 101" in models.last_prompt) == (True, False)
    assert texts(alisa.discord, alisa.discord.dm_channels[STRANGER]) == ["Room 777."]


def test_the_menu_is_answered_in_the_channel(alisa, discord, models):
    models.default = "Picadinho."
    assert [each.text for each in alisa.mention("what's for lunch on 04/09?")] == ["Picadinho."]
    assert "Ensopado de soja" in models.last_turn


@pytest.mark.slow
def test_json_chat_has_the_data_in_a_dm_and_nothing_in_a_channel(sigaa, models, give_login):
    give_login("ana")
    asked = {"text": QUESTION, "user": "ana", "at": "2026-08-10T23:30:00-03:00"}
    lines = "".join(json.dumps(asked | {"place": place}) + "\n" for place in ("dm", f"{SERVER}/{CHANNEL}"))
    result = run_dinah(
        "chat", "--json", "--persona", "alisa", settings=sigaa.settings | models.settings, stdin=lines.encode()
    )
    private, public = map(json.loads, result.stdout.splitlines())
    assert private["data"]["campus_timetable"]["classes"] == [
        {
            "date": "2026-08-11",
            "course": "PROGRAMAÇÃO FICTÍCIA II",
            "room": "Bloco B – Laboratório 2",
            "shift": "N",
            "slots": [1, 2],
            "times": None,
        }
    ]
    assert public["messages"] == ["That's personal, so I won't answer it in a channel. Ask me in a DM."]
    assert (public["data"], public["files"], "PROGRAMA" in str(public)) == (None, [], False)


IN_DM = {"server": None, "channel": DM_CHANNEL, "reason": "dm"}


def kept_for_good(alisa):
    return str([record.data for record in alisa.engine.store.scan() if record.expires_at is None])


def test_replying_to_a_private_answer_does_not_file_it(alisa):
    alisa.mention(QUESTION)
    alisa.mention("thanks", replied_to={"name": "Alisa", "text": ANSWER, "is_own": True}, **IN_DM)
    assert "FICTÍCIA" not in kept_for_good(alisa)


def test_talk_about_a_private_answer_goes_when_that_does(alisa, models):
    alisa.mention(QUESTION, **IN_DM)
    for seconds in (3000, 1200):
        alisa.clock.skip(seconds)
        alisa.mention(VAGUE, **IN_DM)
    assert "FICTÍCIA" not in models.last_prompt
