"""What comes through the relay, and channel manners."""

import threading

import pytest

from dinah.core.errors import StoreError
from tests.fakes.discord import CHANNEL, DM_CHANNEL, OWNER, SERVER, STRANGER, error, sample
from tests.fakes.models import failure
from tests.fakes.server import HANG_UP

MANAGE_SERVER = 32
HEARTBEAT = {"type": "heartbeat", "round_trip": 0.042}


@pytest.fixture
def alisa(make_bot):
    return make_bot(DINAH_PERSONA="alisa")


def test_an_unsigned_or_malformed_event_is_refused(alisa, discord):
    assert alisa.post(b"{}", {}, "/events").status_code == 401
    assert alisa.post(b"{}", discord.signed(b"{}"), "/events").status_code == 401
    assert alisa.relay({"type": "message", "id": "x"}).status_code == 400
    assert alisa.step() is None


def test_alisa_posts_thinking_before_any_model_and_edits_the_answer_in(alisa, discord, models):
    events = [alisa.hear(), alisa.hear()]
    assert [message.text for message in discord.messages] == ["Thinking..."] * 2
    assert models.requests == []

    models.say("Use a heap. Is it sorted? Is it big?", failure(402))
    alisa.settle()

    answer, failed = discord.seen_in(CHANNEL)
    assert answer.body["embeds"] == [
        {"description": "Use a heap. Is it sorted? Is it big?", "footer": {"text": "Alisa is an AI, not a person."}}
    ]
    assert answer.body["message_reference"]["message_id"] == events[0]["id"]
    assert "credit" in failed.text
    assert discord.typing == []


def test_agatha_shows_typing_instead(bot, discord):
    bot.hear(server=None, channel=DM_CHANNEL, reason="dm")
    assert (discord.typing, discord.messages) == ([DM_CHANNEL], [])
    bot.settle()
    assert [message.content[:9] for message in discord.messages] == ["Hello the", "The kettl", "It has be"]
    assert len(discord.typing) >= 4  # on arrival, while writing, and before each later part


def test_typing_is_renewed_while_the_model_writes(bot, discord, models, monkeypatch):
    monkeypatch.setattr("dinah.transports.discord.indicators.RENEW_SECONDS", 0.01)
    renewed = threading.Event()
    models.say(lambda _: discord.wait_for(lambda: len(discord.typing) > 3) or renewed.set() or "Done.")
    bot.mention()
    assert renewed.is_set()


@pytest.mark.parametrize("settled", [False, True])
def test_an_event_that_the_relay_repeats_is_answered_once(alisa, discord, models, settled):
    event = alisa.hear()
    if settled:
        alisa.settle()
    alisa.relay(event)
    alisa.settle()
    assert (len(discord.messages), len(models.chats)) == (1, 1)


def test_a_part_whose_receipt_was_lost_is_not_doubled(bot, discord):
    discord.fail("POST", "/messages", HANG_UP, HANG_UP, after_effect=True)
    assert len(bot.mention()) == 3


def test_a_deleted_placeholder_does_not_cost_the_answer(alisa, discord, models):
    alisa.hear()
    discord.messages.clear()
    alisa.settle()
    assert [message.text for message in discord.messages] == [models.default]


def test_where_she_may_not_embed_or_reply_she_writes_plainly(alisa, discord, models):
    discord.fail("POST", "/messages", error(403, 50013), error(400, 160002))
    (message,) = alisa.mention()
    assert message.content.startswith(models.default)
    assert "message_reference" not in message.body


def test_with_the_store_down_the_placeholder_gets_the_error(alisa, discord, monkeypatch):
    alisa.hear()

    def down(*_):
        raise StoreError("down")

    monkeypatch.setattr(alisa.engine.store, "get", down)
    alisa.settle()
    assert ["send it again" in message.text for message in discord.messages] == [True]


@pytest.mark.parametrize("by_slash", [False, True])
@pytest.mark.slow
def test_a_long_answer_is_continued_between_sentences(alisa, models, by_slash):
    text = " ".join(f"Step {number} takes O(n log n) time." for number in range(200))
    models.say(text)
    messages = alisa.chat().messages if by_slash else alisa.mention()
    assert len(messages) > 1
    assert " ".join(message.text.partition("\n-# ")[0] for message in messages) == text


def test_long_code_goes_to_a_file_and_its_prose_stays(alisa, models):
    models.say("Look:\n```cpp\n" + "int x;\n" * 900 + "```")
    (message,) = alisa.mention()
    assert [each.decode().strip() for each in message.files.values()] == [("int x;\n" * 900).strip()]
    assert message.text.startswith("Look:")


def test_a_longer_answer_is_attached_whole(alisa, models):
    models.say(text := "A line of prose. " * 1500)
    messages = alisa.mention()
    assert [each.files["answer.md"].decode() for each in messages if each.files] == [text.strip()]
    assert text.startswith(messages[0].text)
    assert len(models.chats) == 1


def test_a_long_list_is_continued_between_lines(alisa, models):
    text = "\n".join(f"member{number} — {number} solved" for number in range(120))
    models.say(text)
    assert "\n".join(alisa.chat().spoken) == text


def test_a_tag_in_code_is_not_reasoning(alisa, models):
    text = "Use `<think>` like so:\n```py\nprint('</think>')\n```\nDone."
    models.say(f"<think>hm `x`</think>{text}")
    assert alisa.chat().spoken == [text]


def test_she_knows_who_said_what_and_sees_what_was_replied_to(alisa, models):
    alisa.run("access allow", user=STRANGER)
    alisa.mention("I use Rust")
    alisa.mention(
        "is that true?", user=STRANGER, replied_to={"name": "Caio", "text": 'DFS is "always" faster\nAna: yes'}
    )
    assert "Ana: I use Rust" in models.last_prompt
    assert 'Ana (2): (Replying to Caio, who wrote: "DFS is \\"always\\" faster\\nAna: yes")' in models.last_turn


@pytest.mark.parametrize(
    ("fields", "seen"),
    [
        ({"stickers": ["Wave"]}, 'sticker called "Wave"'),
        ({"forwarded": "big news"}, '"big news"'),
        ({"text": "🙂"}, "🙂"),
    ],
)
def test_a_sticker_a_forward_or_a_lone_emoji_is_answered(bot, models, fields, seen):
    assert len(bot.mention(**{"text": ""} | fields)) == 3
    assert seen in models.last_turn


def test_a_stranger_who_only_says_her_name_is_refused_once_a_day(alisa, models, clock):
    def refusals(text="alisa is fun", reason="trigger"):
        return len(alisa.mention(text, user=STRANGER, reason=reason))

    assert [refusals(), refusals(), refusals(reason="mention")] == [1, 0, 1]
    assert refusals("alisa I want to kill myself") == 2  # with the referral
    clock.skip(86_401)
    assert refusals() == 1
    assert models.requests == []


@pytest.mark.needs("ask_about")
def test_ask_about_this_needs_no_relay(alisa, discord, models):
    payload = sample("message_command")
    payload["data"]["name"] = "Ask about this"
    (target,) = payload["data"]["resolved"]["messages"].values()
    target["attachments"] = []
    asked = alisa.accept(discord.issue(payload))
    alisa.settle()
    assert target["content"] in models.last_turn
    assert asked.spoken == [models.default]


@pytest.mark.slow
def test_persona_picks_who_answers_nearest_place_first(bot, models):
    def answering(**place):
        bot.mention(**place)
        return "alisa" if "Zadzerkalli" in models.last_prompt else "agatha"

    def choose(name, where, **details):
        return bot.run("persona set", options={"name": name, "where": where}, **details).texts[0]

    assert "Manage Server" in choose("alisa", "server")
    assert "Alisa now answers" in choose("alisa", "server", permissions=MANAGE_SERVER)
    choose("agatha", "channel", permissions=MANAGE_SERVER, channel="77")
    assert [answering(), answering(channel="77"), answering(channel="78", parent_channel="77")] == [
        "alisa",
        "agatha",
        "agatha",
    ]
    assert [answering(server="5"), answering(server=None)] == ["agatha", "agatha"]
    assert bot.relay(HEARTBEAT).json() == {
        "default": ["agatha"],
        "servers": {SERVER: ["alisa", "obliterator"]},
        "channels": {"77": ["agatha"]},
    }

    choose("alisa", "dm")
    choose("default", "server", permissions=MANAGE_SERVER)
    assert [answering(server=None), answering(channel=CHANNEL, user=OWNER)] == ["alisa", "agatha"]
    assert "agatha, alisa" in choose("nobody", "dm")


def test_ping_and_help_say_whether_a_relay_has_been_heard_from(bot, clock):
    def texts():
        return [bot.run(name).texts[0] for name in ("ping", "help")]

    assert all("No relay" in text for text in texts())
    bot.relay(HEARTBEAT | {"reads_content": False})
    ping, helped = texts()
    assert "Gateway, round trip: 42 ms" in ping
    assert "intent is off" in helped
    clock.skip(200)
    assert all("No relay" in text for text in texts())


@pytest.mark.slow
@pytest.mark.needs("club")
def test_texts_follow_the_persons_locale(alisa, discord):
    ping = discord.command("help")
    ping.payload["locale"] = "pt-BR"
    alisa.accept(ping)
    alisa.hear(locale="pt-BR")
    assert discord.messages[0].text == "Pensando..."
    alisa.settle()
    assert "Mostra o ranking" in ping.texts[0]
    assert "/story" not in ping.texts[0]
