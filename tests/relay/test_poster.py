import threading

import pytest

from dinah.transports.discord.relayed import HEARTBEAT_SECONDS, Triggers
from tests.fakes.discord import error
from tests.fakes.server import HANG_UP, Response
from tests.relay.harness import until


def answer_first(events, kind, *responses):
    waiting = list(responses)
    events.interfere = lambda event: waiting.pop(0) if event.type == kind and waiting else None


def hold_up(events, text):
    """Leaves the post of that message unanswered until the event that is returned is set."""
    release = threading.Event()

    def interfere(event):
        if event.type == "message" and event.text == text:
            release.wait(30)

    events.interfere = interfere
    return release


@pytest.mark.parametrize("failure", [HANG_UP, Response(429), Response(503)])
def test_a_failed_post_is_tried_again_ahead_of_the_next(gateway, events, relay, failure):
    answer_first(events, "message", failure)
    first = gateway.say("first", mention=True)
    events.message(gateway.say("second", mention=True))
    assert (events.texts, events.attempts(first)) == (["first", "second"], 2)


def test_each_attempt_is_signed_afresh(gateway, events, relay, clock, logged):
    answer_first(events, "message", Response(429, headers={"Retry-After": "100"}))
    said = gateway.say("hi", server=None)
    until(lambda: "trying a post again" in logged())
    until(lambda: events.messages, lambda: clock.skip(5))
    first, second = (int(each.headers["x-dinah-timestamp"]) for each in events.requests if said.encode() in each.body)
    assert second - first >= 100


@pytest.mark.slow
def test_a_post_is_given_up_after_five_minutes_and_the_channel_goes_on(gateway, events, relay, clock, logged):
    events.interfere = lambda event: Response(500) if event.type == "message" and event.text == "doomed" else None
    doomed = gateway.say("doomed", server=None)
    until(lambda: events.attempts(doomed))
    clock.skip(240)
    until(lambda: events.attempts(doomed) >= 3)
    assert "message dropped" not in logged()
    clock.skip(60)
    until(lambda: "message dropped" in logged())
    assert events.message(gateway.say("next", server=None))


def test_a_401_is_explained_and_not_tried_again(gateway, events, relay, logged):
    events.token = "another.token"
    said = gateway.say("hi", server=None)
    until(lambda: "message dropped" in logged())
    assert "DISCORD_TOKEN differs" in logged()
    assert "clock" in logged()
    assert events.attempts(said) == 1


def test_a_slow_channel_holds_up_no_other_and_no_interaction(gateway, events, relay):
    release = hold_up(events, "slow")
    gateway.say("slow", mention=True)
    behind = gateway.say("behind", mention=True)
    interaction = gateway.send_interaction(gateway.command("ping"))
    events.message(gateway.say("elsewhere", mention=True, channel="5"))
    until(lambda: interaction.acknowledged)
    release.set()
    events.message(behind)
    assert events.texts == ["elsewhere", "slow", "behind"]
    assert [event.payload for event in events.interactions] == [interaction.payload]


def test_a_channels_backlog_is_bounded(gateway, events, relay, logged):
    release = hold_up(events, "0")
    said = [gateway.say(str(number), server=None) for number in range(101)]
    until(lambda: "too many are waiting" in logged())
    release.set()
    events.message(said[99])
    events.message(gateway.say("after", server=None))
    assert events.texts == [*map(str, range(100)), "after"]


@pytest.mark.slow
def test_a_shutdown_does_not_wait_for_ever(gateway, events, relay, logged):
    events.interfere = lambda event: Response(503)
    said = gateway.say("hi", server=None)
    until(lambda: events.attempts(said))
    relay.stop()
    assert "messages unsent" in logged()


def test_an_interaction_is_answered_once_through_a_failure(gateway, events, relay):
    answer_first(events, "interaction", Response(502))
    interaction = gateway.send_interaction(gateway.command("ping"))
    gateway.send_interaction(interaction)
    until(lambda: interaction.acknowledged)
    relay.stop()
    assert [call.json() for call in gateway.calls("POST", "/callback")] == [{"type": 5}]


def test_a_failed_callback_logs_no_token(gateway, relay, logged):
    gateway.fail("POST", "/callback", HANG_UP, error(404, 10062))
    interaction = gateway.send_interaction(gateway.command("ping"))
    until(lambda: "interaction not answered" in logged())
    assert interaction.payload["token"] not in logged()


def test_heartbeats_repeat_and_bring_new_trigger_words(gateway, events, relay, clock):
    until(lambda: events.heartbeats)
    events.triggers = Triggers(default=["agatha"])
    clock.skip(HEARTBEAT_SECONDS)
    until(lambda: events.messages, lambda: gateway.say("agatha?"))
    first, _second = events.heartbeats
    assert first.reads_content
    assert first.round_trip is not None


@pytest.mark.parametrize("failure", [Response(503), Response(body=b"<html>")])
@pytest.mark.slow
def test_the_first_heartbeat_is_tried_again(events, start, failure):
    answer_first(events, "heartbeat", failure)
    start()
    until(lambda: events.heartbeats)


def test_an_interaction_is_soon_followed_by_a_heartbeat(gateway, events, relay, clock):
    until(lambda: events.heartbeats)
    interaction = gateway.send_interaction(gateway.command("persona"))
    until(lambda: interaction.acknowledged)
    clock.skip(2)
    until(lambda: len(events.heartbeats) == 2)
