import pytest

from dinah.transports.discord.relay import previews
from dinah.transports.discord.relay.triggers import says_any
from dinah.transports.discord.relayed import Quoted, RelayedMessage, Triggers
from tests.fakes.discord import CHANNEL, DM_CHANNEL, OWNER, SERVER, STRANGER, TOKEN, Message, sample, snowflake
from tests.fakes.gateway import BOT, BOT_NAME, BOT_ROLE, CLUB_ROLE, THREAD, user
from tests.fakes.server import Response
from tests.relay.harness import until

PICTURE, OTHER_PICTURE = "http://127.0.0.1/a.png?hm=1", "http://127.0.0.1/b.png?hm=2"


def bot_says(gateway, body, interaction=None):
    message = Message(snowflake(), CHANNEL, body)
    gateway.messages.append(message)
    if interaction:
        interaction.messages.append(message)
    return message.id


def test_a_mention_arrives_with_who_and_where(gateway, events, connect):
    gateway.servers[SERVER]["preferred_locale"] = "pt-BR"
    connect()
    said = gateway.say("oi", mention=True, channel=THREAD, roles=[CLUB_ROLE], nick="Ana")
    assert events.message(said) == RelayedMessage(
        id=said,
        reason="mention",
        user=OWNER,
        name="Ana",
        server=SERVER,
        channel=THREAD,
        parent_channel=CHANNEL,
        roles=[CLUB_ROLE],
        locale="pt-BR",
        text="oi",
    )


def test_the_sample_payloads_are_read(gateway, events, relay):
    mention, voice = sample("gateway_mention")["d"], sample("gateway_voice_dm")["d"]
    gateway.dispatch("MESSAGE_CREATE", mention)
    gateway.dispatch("MESSAGE_CREATE", voice)
    assert events.message(mention["id"]).text == "any ideas for dinner?"
    assert events.message(voice["id"]) == RelayedMessage(
        id=voice["id"],
        reason="dm",
        user=OWNER,
        name="Example One",
        channel=DM_CHANNEL,
        attachments=[voice["attachments"][0]["url"]],
    )


def test_nothing_else_leaves_the_relay_and_no_text_is_logged(gateway, events, logged, relay):
    chatter = gateway.say("secret chatter")
    gateway.say("secret @everyone")
    gateway.say(f"secret <@&{CLUB_ROLE}> <@{STRANGER}>")
    gateway.say("secret reply", reply_to=chatter, by=STRANGER)
    gateway.say("secret https://example.com/alisa")
    gateway.say("secret bot", mention=True, author=user(STRANGER, bot=True))
    gateway.say("secret echo, alisa", by=BOT)
    gateway.say("secret webhook", mention=True, webhook_id="1")
    gateway.say("secret thread named alisa", type=18)
    gateway.say("secret pin", server=None, type=6)
    gateway.say("secret notice", server=None, author=user(STRANGER, system=True))
    gateway.say("secret but broken", mention=True, author={"id": "secret"})
    gateway.dispatch("MESSAGE_UPDATE", {"content": "secret edit, alisa"})
    events.message(gateway.say("private question", mention=True))
    relay.stop()

    assert events.texts == ["private question"]
    assert not any(b"secret" in request.body for request in events.requests)
    assert "could not be read" in logged()
    assert not [word for word in ("secret", "private question", TOKEN) if word in logged()]
    assert len(gateway.identifies) == 1


def test_markup_becomes_plain_words(gateway, events, relay):
    cases = {
        f"<@!{BOT}> hi": "hi",
        f"<@{BOT}>, hi": "hi",
        f"<@{BOT}> :)": ":)",
        f"hey <@{BOT}>what now? <@{BOT}>": "hey what now?",
        f"is <@{BOT}> a bot, and who made <@&{BOT_ROLE}>": f"is @{BOT_NAME} a bot, and who made @{BOT_NAME}",
        f"<@{BOT}>'s idea was good": f"@{BOT_NAME}'s idea was good",
        f"<@&{BOT_ROLE}> hi": "hi",
        f"<@{BOT}>": BOT_NAME,
        f"<@&{BOT_ROLE}>": BOT_NAME,
        f"<@{BOT}> is <@{STRANGER}> in <@&{CLUB_ROLE}> or <#{CHANNEL}>?": "is Person 12 in @club or #general?",
        f"<@{BOT}> <:wave:123> <a:party_cat:456>": ":wave: :party_cat:",
        f"<@{BOT}> fix:\n    if  x:\n        y": "fix:\n    if  x:\n        y",
    }
    arrived = {content: events.message(gateway.say(content)) for content in cases}
    assert {content: message.text for content, message in arrived.items()} == cases
    assert {message.reason for message in arrived.values()} == {"mention"}


def test_a_mentioned_person_goes_by_their_nickname(gateway, events, relay):
    mentions = [user(BOT), user(STRANGER, member={"nick": "Bea"})]
    assert events.message(gateway.say(f"ask <@{STRANGER}>", mention=True, mentions=mentions)).text == "ask Bea"


def test_a_reply_to_the_bot_quotes_its_content_or_its_embeds(gateway, events, relay):
    plain = bot_says(gateway, {"content": "Hello."})
    embeds = {"embeds": [{"description": "One."}, {"title": "No words"}, {"description": "Two."}]}
    slash_answer = bot_says(gateway, embeds, gateway.command("chat"))

    first = events.message(gateway.say("why?", reply_to=plain))
    second = events.message(gateway.say("how?", reply_to=slash_answer, ping=False))
    assert (first.reason, first.replied_to) == ("reply", Quoted(id=plain, name=BOT_NAME, text="Hello.", is_own=True))
    assert (second.reason, second.replied_to) == (
        "reply",
        Quoted(id=slash_answer, name=BOT_NAME, text="One.\nTwo.", is_own=True),
    )


def test_a_reply_borrows_attachments_only_when_it_has_none(gateway, events, relay):
    picture = gateway.say("look", by=STRANGER, attachments=[PICTURE])
    borrowing = events.message(gateway.say("what is it?", mention=True, reply_to=picture))
    owning = events.message(gateway.say("", mention=True, reply_to=picture, attachments=[OTHER_PICTURE]))
    assert (borrowing.attachments, borrowing.replied_to) == (
        [PICTURE],
        Quoted(id=picture, name="Person 12", text="look"),
    )
    assert (owning.attachments, owning.text) == ([OTHER_PICTURE], "")


def test_only_a_persons_own_long_message_is_passed_on_as_theirs(gateway, events, relay):
    url = "https://cdn.example/1/message.txt?ex=1"
    theirs = gateway.say("", by=STRANGER, attachments=[url])
    assert events.message(gateway.say("so?", mention=True, reply_to=theirs)).attachments == [f"{url}#shared"]
    assert events.message(gateway.say("", mention=True, attachments=[url])).attachments == [url]


def test_a_reply_to_a_deleted_message_quotes_nothing(gateway, events, relay):
    assert events.message(gateway.say("hm", mention=True, type=19, referenced_message=None)).replied_to is None


def test_forwards_and_stickers_are_carried(gateway, events, relay):
    snapshot = {"content": "old <:news:1>", "attachments": [{"url": PICTURE}], "embeds": []}
    forward = events.message(gateway.say("", server=None, message_snapshots=[{"message": snapshot}]))
    sticker = events.message(gateway.say("", server=None, sticker_items=[{"id": "1", "name": "Wave"}]))
    assert (forward.text, forward.forwarded, forward.attachments) == ("", "old :news:", [PICTURE])
    assert (sticker.text, sticker.stickers) == ("", ["Wave"])


def test_a_repeat_is_dropped(gateway, events, relay):
    gateway.say("once", mention=True, id=gateway.say("once", mention=True))
    events.message(gateway.say("next", mention=True))
    assert events.texts == ["once", "next"]


@pytest.mark.parametrize(
    ("places", "expected"),
    [
        ({}, ["default"]),
        ({"servers": {SERVER: ["server"], "1": ["parent"]}}, ["server"]),
        ({"servers": {SERVER: ["server"]}, "channels": {CHANNEL: ["parent"]}}, ["parent"]),
        ({"channels": {CHANNEL: ["parent"], THREAD: ["thread"]}}, ["thread"]),
        ({"channels": {CHANNEL: []}}, []),
    ],
)
def test_the_nearest_place_decides_the_trigger_words(gateway, events, connect, places, expected):
    events.triggers = Triggers(default=["default"], **places)
    connect()
    for word in ("default", "server", "parent", "thread"):
        gateway.say(word, channel=THREAD)
    events.message(gateway.say("end", mention=True, channel=THREAD))
    assert [message.text for message in events.messages if message.reason == "trigger"] == expected


@pytest.mark.slow
def test_a_trigger_word_said_before_the_words_are_known_is_kept_in_its_place(gateway, events, connect):
    events.interfere = lambda event: Response(503) if event.type == "heartbeat" else None
    connect()
    gateway.say("alisa, first")
    last = gateway.say("second", mention=True)
    events.message(gateway.say("a DM need not wait", server=None))
    until(lambda: any(event.type == "heartbeat" for event in events.tried))
    events.interfere = lambda event: None
    events.message(last)
    assert events.texts == ["a DM need not wait", "alisa, first", "second"]


@pytest.mark.parametrize(
    ("word", "content", "expected"),
    [
        ("alisa", "ALISA!", True),
        ("Alisa", "is that alisa's?", True),
        ("alisa", "_alisa_", True),
        ("alisa", "❤️alisa❤️", True),
        ("alisa", "analisa, alisa", True),
        ("alisa", "[alisa](https://example.com)", True),
        ("алиса", "Привет, АЛИСА", True),
        ("zoé", "oi zoe\u0301", True),
        ("アリサ", "ねえアリサさん", True),
        ("mad hatter", "the Mad\nHatter", True),
        ("c++", "I like c++", True),
        ("alisa", "analisa", False),
        ("alisa", "alisação", False),
        ("alisa", "e\u0301alisa", False),
        ("alisa", "alisa_bot alisa2", False),
        ("राम", "रामू", False),
        ("علی", "علی\u200cرضا", False),
        ("alisa", "see HTTPS://example.com/?q=alisa", False),
        ("alisa", "www.alisa.example vjudge.net/user/alisa", False),
        ("alisa", "<:alisa:123> </alisa:456>", False),
        ("", "anything at all", False),
    ],
)
def test_a_trigger_is_a_whole_word(word, content, expected):
    assert says_any([word], content) is expected


def test_a_reply_to_her_own_file_marks_it_as_not_the_persons(gateway, events, relay):
    gateway.messages.append(hers := Message(snowflake(), CHANNEL, {"content": "Here."}, files={"plot.png": b"x"}))
    (file,) = events.message(gateway.say("thanks", reply_to=hers.id)).attachments
    assert file.endswith("/plot.png?ex=1&hm=signed#shared")


def test_a_reply_to_another_bot_quotes_all_of_its_embed(gateway, events, relay):
    embed = {"title": "Round 9", "fields": [{"name": "Host", "value": f"<#{CHANNEL}>"}], "image": {"url": PICTURE}}
    notice = gateway.say("Soon!", author=user(STRANGER, bot=True), embeds=[embed])
    asked = events.message(gateway.say("where?", mention=True, reply_to=notice))
    assert (asked.replied_to.text, asked.attachments) == ("Soon!\nRound 9\nHost: #general", [PICTURE])


def test_a_links_preview_is_carried_but_a_linked_picture_is_not_sent_twice(gateway, events, relay):
    article = {"type": "article", "title": "Trams", "description": "A history.", "thumbnail": {"url": OTHER_PICTURE}}
    picture = {"type": "image", "url": PICTURE, "thumbnail": {"url": PICTURE}}
    said = events.message(gateway.say(f"see {PICTURE}", mention=True, embeds=[article, picture]))
    assert (said.embedded, said.attachments) == ("Trams\nA history.", [])


def test_a_gif_from_the_picker_is_carried_whenever_its_preview_comes(gateway, events, relay):
    page = "https://tenor.com/view/ball-gif-1"
    preview = {"type": "gifv", "url": page, "thumbnail": {"url": PICTURE}, "video": {"url": f"{page}.mp4"}}
    gateway.say(page, mention=True, embeds=[preview])
    late, after = gateway.say(page, mention=True), gateway.say("ha", mention=True)
    gateway.unfurl(late, preview)
    events.message(after)
    assert [each.attachments for each in events.messages] == [[PICTURE], [PICTURE], []]


def test_a_gif_whose_preview_never_comes_is_still_answered(gateway, events, relay, monkeypatch):
    monkeypatch.setattr(previews, "_WAIT_SECONDS", 0.05)
    pages = [f"https://klipy.com/gifs/{name}" for name in ("ball", "cat")]
    events.message([gateway.say(page, server=None) for page in pages][-1])
    assert events.texts == pages
