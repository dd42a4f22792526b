import logging

import pytest

from dinah.core.settings import Settings
from tests.fakes.gateway import FakeGateway
from tests.relay.harness import FakeEvents, RunningRelay


@pytest.fixture
def gateway():
    with FakeGateway() as fake:
        yield fake
    assert fake.violations == []


@pytest.fixture
def events(clock):
    with FakeEvents(clock) as fake:
        yield fake


@pytest.fixture
def start(gateway, events, clock, tmp_path):
    relays = []

    def start(**values):
        usual = gateway.settings | {"DINAH_HOME": str(tmp_path / "home"), "DINAH_JOIN_SECONDS": "0"}
        relays.append(RunningRelay(Settings.parse(usual | values), events.url, clock))
        return relays[-1]

    yield start
    for relay in relays:
        relay.stop()


@pytest.fixture
def connect(start, gateway):
    def connect(**values):
        relay = start(**values)
        gateway.wait_until_connected()
        return relay

    return connect


@pytest.fixture
def relay(connect):
    return connect()


@pytest.fixture
def logged(caplog):
    """Everything that was logged at any level, fields included."""
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "dinah")
    return lambda: "\n".join(f"{record.getMessage()} {vars(record)}" for record in list(caplog.records))
