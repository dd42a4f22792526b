import shlex
from datetime import UTC, datetime

import pytest

from dinah.features.campus.failures import Site
from dinah.features.campus.logins import FileLogins, Login
from infra.chromium import installed
from tests.fakes.clock import SkippingClock
from tests.fakes.discord import OWNER
from tests.fakes.sigaa import PASSWORD, USERNAME, FakeSigaa

MONDAY = datetime(2026, 8, 10, 12, tzinfo=UTC)  # 09:00 at the campus


class SemesterClock(SkippingClock):
    """Starts on the samples' first Monday."""

    def __init__(self):
        super().__init__()
        self._shift = MONDAY - super().now()

    def now(self):
        return super().now() + self._shift


@pytest.fixture
def clock():
    return SemesterClock()


@pytest.fixture
def sigaa():
    with FakeSigaa() as fake:
        yield fake


@pytest.fixture
def give_login(tmp_path):
    def give(user=OWNER, username=USERNAME, password=PASSWORD, site=Site.SIGAA):
        FileLogins(tmp_path / "home/campus").save(user, site, Login(username, password))

    return give


@pytest.fixture
def make_alisa(make_bot, sigaa, give_login):
    """With a login for the owner."""
    give_login()
    return lambda **settings: make_bot(**{"DINAH_PERSONA": "alisa"} | sigaa.settings | settings)


@pytest.fixture
def alisa(make_alisa):
    return make_alisa()


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    """The real one, unable to look up any host: it calls home at every start."""
    if (path := installed()) is None:
        pytest.skip("needs Chromium: run `make tools`")
    wrapper = tmp_path_factory.mktemp("bin") / "chromium"
    rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.quote(path)} "{rules}" --no-proxy-server "$@"\n')
    wrapper.chmod(0o700)
    return str(wrapper)
