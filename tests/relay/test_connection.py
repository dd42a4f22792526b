import itertools

import pytest

from dinah.core.errors import SettingsError
from dinah.transports.discord.relay.client import usual_gateway
from dinah.transports.discord.relay.identifies import IdentifyHistory, StartLimit
from dinah.transports.discord.relay.main import HISTORY_FILE
from tests.fakes.discord import error
from tests.fakes.gateway import BOT_ROLE
from tests.fakes.server import HANG_UP, Response
from tests.relay.harness import until

WITH_CONTENT, WITHOUT_CONTENT = 37377, 4609
DAY = 86_400


def reason_for_stopping(relay):
    failure = relay.failure()
    assert isinstance(failure, SettingsError)
    return str(failure)


def test_it_asks_for_four_intents_and_ends_its_session_when_cancelled(gateway, events, relay):
    until(lambda: events.heartbeats)
    relay.stop()
    until(lambda: gateway.close_codes)
    assert (gateway.identifies, gateway.close_codes) == ([WITH_CONTENT], [1000])


@pytest.mark.parametrize(("token", "cause"), [("", "is missing"), ("wrong.token", "rejected")])
def test_a_bad_token_costs_no_identify(gateway, start, token, cause):
    assert cause in reason_for_stopping(start(DISCORD_TOKEN=token))
    assert gateway.identifies == []


def test_a_wrong_api_address_is_named(gateway, start):
    assert "DINAH_DISCORD_API" in reason_for_stopping(start(DINAH_DISCORD_API=f"{gateway.origin}/elsewhere"))


def test_a_token_that_the_gateway_refuses_is_fatal(gateway, start):
    gateway.gateway_token = "another.token"
    assert "rejected DISCORD_TOKEN" in reason_for_stopping(start())
    assert len(gateway.identifies) == 1


@pytest.mark.parametrize("code", [4010, 4011, 4012, 4013])
def test_the_other_fatal_closes_stop_it(gateway, relay, code):
    gateway.disconnect(code)
    assert str(code) in reason_for_stopping(relay)


def test_a_refused_intent_is_explained_and_done_without(gateway, events, start, clock, logged):
    gateway.allows_content = False
    start()
    until(lambda: gateway.is_connected, lambda: clock.skip(0.5))
    gateway.say("alisa?")
    gateway.say(f"<@&{BOT_ROLE}> hello?")
    events.message(gateway.say("hi", mention=True))
    assert events.texts == ["hi"]
    assert gateway.identifies == [WITH_CONTENT, WITHOUT_CONTENT]
    assert not events.heartbeats[0].reads_content
    assert "switch on Message Content Intent" in logged()


@pytest.mark.parametrize(("flags", "intents"), [(0, WITHOUT_CONTENT), (1 << 18, WITH_CONTENT), (None, WITH_CONTENT)])
def test_the_applications_flags_spare_an_identify(gateway, connect, logged, flags, intents):
    gateway.application["flags"] = flags
    connect()
    assert gateway.identifies == [intents]
    assert ("Message Content Intent" in logged()) == (intents == WITHOUT_CONTENT)


@pytest.mark.parametrize("interruption", ["disconnect", "ask_to_reconnect"])
def test_an_interrupted_session_is_resumed_and_misses_nothing(gateway, events, relay, interruption):
    events.message(gateway.say("before", mention=True))
    getattr(gateway, interruption)()
    events.message(gateway.say("meanwhile", mention=True))
    assert (events.texts, len(gateway.identifies), gateway.resumes) == (["before", "meanwhile"], 1, 1)


@pytest.mark.slow
def test_it_outlasts_an_api_that_is_down_at_the_start(gateway, connect):
    gateway.fail("GET", "/users/@me", HANG_UP, HANG_UP, Response(503))
    connect()
    assert len(gateway.identifies) == 1


def test_it_outlasts_a_gateway_that_is_down_at_the_start(gateway, connect):
    gateway.fail("GET", "/gateway/bot", Response(body={"url": gateway.origin.replace("http", "ws")}))
    connect()
    assert len(gateway.calls("GET", "^/$")) == 1


def test_without_a_gateway_address_it_tries_the_apis_own_host(gateway, connect):
    gateway.fail("GET", "/gateway/bot", error(404, 0))
    connect()
    assert [call.headers["Upgrade"] for call in gateway.calls("GET", "^/$")] == ["websocket"]


@pytest.mark.parametrize(
    ("api", "expected"),
    [
        ("https://discord.com/api/v10", "wss://gateway.discord.gg/"),
        ("https://notdiscord.com:8443/api/v10", "wss://notdiscord.com:8443/"),
    ],
)
def test_only_discords_own_api_implies_its_own_gateway(api, expected):
    assert str(usual_gateway(api)) == expected


def test_a_normal_restart_does_not_wait(gateway, connect, logged):
    for _ in range(3):
        connect().stop()
        until(lambda: not gateway.is_connected)
    assert len(gateway.identifies) == 3
    assert "s to connect" not in logged()


@pytest.mark.slow
def test_a_crash_loop_is_remembered_across_restarts(gateway, start, clock, logged, tmp_path):
    history = IdentifyHistory(tmp_path / "home" / HISTORY_FILE, clock)
    for _ in range(15):
        history.record()
    relay = start()
    until(lambda: "s to connect" in logged())
    assert gateway.identifies == []
    until(lambda: gateway.is_connected, lambda: clock.skip(5))
    relay.stop()
    assert IdentifyHistory(tmp_path / "home" / HISTORY_FILE, clock).pause > 300


@pytest.mark.slow
def test_the_last_identifies_of_the_day_are_never_used(gateway, start, clock):
    gateway.sessions_left = 50
    start()
    until(lambda: len(gateway.calls("GET", "/gateway/bot")) >= 3, lambda: clock.skip(DAY))
    assert gateway.identifies == []
    gateway.sessions_left = 1000
    until(lambda: gateway.is_connected, lambda: clock.skip(DAY))


@pytest.mark.slow
def test_a_new_session_waits_its_turn_too_and_sends_no_heartbeat_meanwhile(gateway, events, relay, clock, logged):
    until(lambda: events.heartbeats)
    gateway.sessions_left = 100
    gateway.end_session()
    until(lambda: "s to connect" in logged())
    steps = itertools.count()
    until(lambda: next(steps) == 50, lambda: clock.skip(30))
    assert (len(gateway.identifies), len(events.heartbeats)) == (1, 1)
    until(lambda: gateway.is_connected, lambda: clock.skip(30))
    events.message(gateway.say("back", mention=True))
    until(lambda: len(events.heartbeats) > 1)


def test_a_day_of_crashes_stays_far_below_the_limit_by_the_file_alone(clock, tmp_path):
    ends, identifies = clock.monotonic() + DAY, 0
    while clock.monotonic() < ends and identifies < 1000:
        history = IdentifyHistory(tmp_path / HISTORY_FILE, clock)
        clock.skip(history.pause + 1)
        history.record()
        identifies += 1
    assert identifies < 450


def test_a_day_of_crashes_stays_below_the_limit_with_no_disk():
    now, remaining = 0.0, 1000
    while (now := now + 1 + StartLimit(remaining=remaining, reset_after=(DAY - now) * 1000).pause) < DAY:
        remaining -= 1
    assert 50 <= remaining < 100


def test_a_broken_or_unwritable_history_stops_nothing(gateway, connect, logged, tmp_path):
    (tmp_path / HISTORY_FILE).write_text("{half")
    connect(DINAH_HOME=str(tmp_path)).stop()
    until(lambda: not gateway.is_connected)
    connect(DINAH_HOME=str(tmp_path / HISTORY_FILE))
    assert "cannot be written" in logged()
