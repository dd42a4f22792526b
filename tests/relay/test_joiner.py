from tests.fakes.discord import STRANGER
from tests.relay.harness import until

LONG_GAP = {"DINAH_JOIN_SECONDS": "30"}


def read_by_now(gateway, events):
    """A server's message is never joined, and is read after whatever was said before it."""
    events.messages.remove(events.message(gateway.say("marker", mention=True)))


def pictures(first, last):
    return [f"http://127.0.0.1/{number}.png" for number in range(first, last)]


def test_quick_dms_become_one_event_which_a_shutdown_does_not_lose(gateway, events, connect):
    relay = connect(**LONG_GAP)
    gateway.say("hey", server=None)
    gateway.say("someone else", server=None, by=STRANGER, channel="5")
    gateway.say("", server=None, attachments=pictures(0, 1), sticker_items=[{"name": "Wave"}])
    last = gateway.say("what is it?", server=None)
    read_by_now(gateway, events)
    assert events.messages == []

    relay.stop()
    joined = events.message(last)
    assert (joined.text, joined.attachments, joined.stickers) == ("hey\nwhat is it?", pictures(0, 1), ["Wave"])
    assert sorted(events.texts) == ["hey\nwhat is it?", "someone else"]


def test_a_pause_ends_the_run(gateway, events, connect):
    connect(DINAH_JOIN_SECONDS="0.05")
    events.message(gateway.say("one", server=None))
    events.message(gateway.say("two", server=None))
    assert events.texts == ["one", "two"]


def test_someone_who_never_pauses_is_still_answered(gateway, events, connect, clock):
    connect(**LONG_GAP)
    gateway.say("on", server=None)
    read_by_now(gateway, events)
    clock.skip(150)
    assert events.message(gateway.say("and on", server=None)).text == "on\nand on"


def test_joining_never_passes_4000_characters(gateway, events, connect):
    relay = connect(**LONG_GAP)
    for text in ("a" * 2000, "b" * 1999, "c"):
        gateway.say(text, server=None)
    read_by_now(gateway, events)
    relay.stop()
    assert events.texts == ["a" * 2000 + "\n" + "b" * 1999, "c"]


def test_joining_never_passes_10_attachments(gateway, events, connect):
    relay = connect(**LONG_GAP)
    for attachments in (pictures(0, 6), pictures(6, 10), pictures(10, 11)):
        gateway.say("", server=None, attachments=attachments)
    read_by_now(gateway, events)
    relay.stop()
    assert [message.attachments for message in events.messages] == [pictures(0, 10), pictures(10, 11)]


def test_replies_to_different_messages_stay_apart(gateway, events, connect):
    relay = connect(**LONG_GAP)
    tea, cake = gateway.say("tea", server=None), gateway.say("cake", server=None)
    gateway.say("green", server=None, reply_to=tea)
    gateway.say("please", server=None)
    gateway.say("lemon", server=None, reply_to=cake)
    until(lambda: events.messages)
    relay.stop()
    quotes = [(message.text, message.replied_to.text) for message in events.messages]
    assert quotes == [("tea\ncake\ngreen\nplease", "tea"), ("lemon", "cake")]
