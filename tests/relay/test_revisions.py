import pytest

from tests.fakes.discord import OWNER
from tests.fakes.gateway import BOT
from tests.fakes.server import Response
from tests.relay.harness import until


def in_heartbeats(events):
    return [each for beat in events.heartbeats for revised in beat.revised for each in revised.deleted]


def test_what_happens_to_her_messages_is_passed_on_at_once(relay, gateway, events):
    first, second, other = gateway.say("one", mention=True), gateway.say("two", mention=True), gateway.say("chat")
    gateway.edit(first, f"<@{BOT}> one, edited")
    gateway.edit(first, f"<@{BOT}> a preview", edited_timestamp=None)
    gateway.delete(second, other)
    until(lambda: len(events.revised) == 2)

    assert [(each.id, each.text) for each in events.revised[0].edited] == [(first, "one, edited")]
    assert (events.revised[1].deleted, events.revised[1].is_hers) == ([second, other], True)


@pytest.mark.slow
def test_other_messages_cost_no_post_and_their_words_stay_in_the_relay(relay, gateway, events, clock):
    until(lambda: events.heartbeats)
    ids = [gateway.say(f"chat {number}") for number in range(30)]
    gateway.edit(ids[0], "a private edit")
    for each in ids[1:]:
        gateway.delete(each)
    events.message(gateway.say("elsewhere", mention=True, channel="5"))
    assert len(events.tried) == 2

    failures = [Response(503)]
    events.interfere = lambda _event: failures and failures.pop()
    until(lambda: in_heartbeats(events), lambda: clock.skip(5))
    assert (in_heartbeats(events), events.revised) == (ids, [])
    assert "private" not in str(events.tried)


@pytest.mark.slow
def test_after_a_restart_a_deletion_still_arrives_and_before_the_next_message(connect, gateway, events):
    relay = connect()
    first, second, third = (gateway.say(text, mention=True) for text in ("one", "two", "three"))
    direct = gateway.say("four", server=None)
    until(lambda: len(events.messages) == 4)
    relay.stop()
    until(lambda: not gateway.is_connected)
    relay, beats = connect(), len(events.heartbeats)
    until(lambda: len(events.heartbeats) > beats or beats > 1)

    gateway.delete(first)
    until(lambda: in_heartbeats(events) == [first])
    gateway.delete(second)
    assert events.message(gateway.say("next", mention=True)).revised[0].deleted == [second]
    gateway.delete(direct)
    gateway.delete(third)
    events.message(gateway.say("elsewhere", mention=True, channel="5"))
    relay.stop()
    assert sorted(each.deleted for each in events.revised) == [[third], [direct]]


def test_a_deletion_does_not_overtake_a_dm_that_waits_to_be_joined(connect, gateway, events):
    connect(DINAH_JOIN_SECONDS="5")
    first, second = gateway.say("one", server=None), gateway.say("two", server=None)
    gateway.delete(first)
    until(lambda: events.revised)

    message, revised = (each for each in events.tried if each.type != "heartbeat")
    assert [(each.id, each.text) for each in message.pieces] == [(first, "one"), (second, "two")]
    assert (revised.deleted, revised.user) == ([first], OWNER)


def test_a_deleted_post_of_hers_is_named_by_its_nonce(relay, gateway, events):
    post, waiting, filled = (gateway.say("hi", by=BOT, nonce=nonce) for nonce in ("71-1", "72-p", "73-p"))
    gateway.edit(filled, "The answer.")
    gateway.delete(post, waiting, filled, gateway.say("mine", mention=True, nonce="74-0"))
    until(lambda: events.revised)

    assert events.revised[0].nonces == {"71-1": post, "72-p": waiting, "73-0": filled}
