import gc
import os
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from dinah.core.settings import Settings
from dinah.core.turns import Turn
from dinah.features import NAMES
from dinah.runtime.companion import LocalChat
from dinah.runtime.local import LocalEngine
from dinah.storage.sqlite import SqliteStore
from tests.fakes.clock import SkippingClock
from tests.fakes.discord import FakeDiscord
from tests.fakes.models import FakeModels
from tests.support.bot import AlwaysParts, Bot
from tests.support.caching import share_parsing
from tests.support.emulator import running_emulator
from tests.support.isolation import NO_CODEFORCES, isolate_environment
from tests.support.records import check_records

pytest_plugins = ["tests.support.stores"]
# A feature that has been taken out takes its tests along, and any marked `needs("its name")`.
collect_ignore = [each for each in Path(__file__).with_name("features").glob("*/") if each.name not in NAMES]

_NEEDS_A_SERVICE = {"aws", "dynamodb", "postgres", "pgvector", "chroma"}  # as a fixture or as a parameter

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


def pytest_configure():
    isolate_environment()
    share_parsing()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """In parallel, a file stays in one process. So do the stack's tests, which share a build and go first."""
    left_out = [item for item in items if any(set(each.args) - set(NAMES) for each in item.iter_markers("needs"))]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]
    items.sort(key=lambda item: item.path.parent.name != "stack")
    for item in items:
        folder = item.path.parent.name
        given = map(str, item.callspec.params.values()) if hasattr(item, "callspec") else ()
        if folder == "stack" or _NEEDS_A_SERVICE & {*item.fixturenames, *given}:
            item.add_marker(pytest.mark.slow)
        item.add_marker(pytest.mark.xdist_group(folder if folder == "stack" else f"{folder}.{item.path.stem}"))


def pytest_collection_finish():
    """Otherwise the collector walks through every library and every collected test, again and again."""
    gc.collect()
    gc.freeze()


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nA skipped test fails CI.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True)
def _away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # and so from its .env
    monkeypatch.setenv("DINAH_HOME", str(tmp_path / "home"))


@pytest.fixture(autouse=True)
def _links_lead_only_to_loopback(monkeypatch):
    """A link in any test's message is opened, so no other name may be found."""

    def look_up(host):
        if host != "127.0.0.1":
            raise OSError("There is no such host in a test.")
        return [host]

    monkeypatch.setattr("dinah.media.download.look_up", look_up)


@pytest.fixture
def clock():
    return SkippingClock()


@pytest.fixture
def store(tmp_path, clock):
    store = SqliteStore(tmp_path / "home/dinah.db", clock)
    yield store
    store.close()


@pytest.fixture
def models():
    with FakeModels() as fake:
        yield fake


@pytest.fixture
def discord():
    with FakeDiscord() as fake:
        yield fake
    assert fake.violations == []


@pytest.fixture
def make_bot(tmp_path, discord, models, clock):
    """Each call starts a bot on the same home, as a restart would."""
    with ExitStack() as stack:

        def make(**settings):
            bot = stack.enter_context(closing(Bot(tmp_path / "home", discord, models, clock, **settings)))
            stack.callback(check_records, bot.engine)
            return bot

        yield make


@pytest.fixture
def bot(make_bot):
    return make_bot()


@pytest.fixture
def make_chat(tmp_path, models, clock):
    with ExitStack() as stack:

        def make(persona=None, *, parts=3, **settings):
            usual = {"DINAH_HOME": str(tmp_path / "home"), "DINAH_CODEFORCES_URL": NO_CODEFORCES}
            parsed = Settings.parse(usual | models.settings | settings)
            chat = stack.enter_context(closing(LocalChat(LocalEngine(parsed, clock, AlwaysParts(parts)), persona)))
            stack.callback(check_records, chat.engine)
            return chat

        yield make


@pytest.fixture
def say(make_chat):
    """Takes a turn with Agatha and returns the Reply."""
    chat = make_chat()
    return lambda text="hi", **fields: chat.take(Turn(text=text, **fields)).outgoing.reply


@pytest.fixture(scope="session")
def aws(tmp_path_factory):
    with running_emulator(tmp_path_factory.mktemp("emulator")) as endpoint:
        yield endpoint
