import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from threading import Barrier

import pytest

from dinah.core.clock import Clock
from dinah.core.errors import SettingsError
from dinah.core.prompt_folders import PromptFolders
from dinah.core.settings import Settings
from dinah.features.culture import precedence
from dinah.features.culture.files import read_rules
from dinah.features.culture.in_force import RuleBook
from dinah.features.culture.precedence import Release
from dinah.features.culture.sync import EARLIER, HEAD, RULES, sync
from dinah.storage.factory import open_store


@pytest.fixture
def connect(store_address):
    with ExitStack() as stack:
        settings = Settings.parse({"DINAH_STORE": store_address})
        yield lambda: stack.enter_context(closing(open_store(settings, Clock())))


@pytest.fixture
def release(tmp_path, write_rule, mine):
    """The files of release `number`, whose one rule says that number."""

    def make(number):
        write_rule(content=str(number))
        return shutil.copytree(mine, tmp_path / f"release-{number}")

    return make


def process(store, folder, release=None):
    return RuleBook(PromptFolders(folder), store, Clock(), release and Release("core", release))


def deploy(store, folder, number):
    sync(store, Clock(), read_rules(PromptFolders(folder)), partial(precedence.deploy, Release("core", number)))


def contents(culture):
    return [rule.content for rule in culture.in_force("agatha", None).deployment]


def race(cultures):
    barrier = Barrier(len(cultures))
    with ThreadPoolExecutor(len(cultures)) as pool:
        list(pool.map(lambda culture: (barrier.wait(), culture.start()), cultures))


def test_a_rule_is_added_left_alone_updated_retired_and_brought_back(connect, write_rule, mine):
    store, path = connect(), write_rule(content="One.", fields="summary: S\ncategories: [c]\nnotes: [n]")
    running = process(store, mine)
    assert contents(running) == ["One."]
    written = store.query(RULES), HEAD.read(store)
    fields = {"name": "Ahoy", "summary": "S", "categories": ["c"], "notes": ["n"], "content": "One.", "retired": False}
    assert store.get(RULES, "ahoy").data.items() >= fields.items()

    path.write_text(path.read_text() + "\n\n")
    process(store, mine).start()
    assert (store.query(RULES), HEAD.read(store)) == written

    for content in ("Two.", None, "One."):
        write_rule(content=content) if content else path.unlink()
        process(store, mine).start()
        assert contents(running) == ([content] if content else [])

    earlier = [(each.data["content"], each.data["retired"]) for each in store.query(EARLIER)]
    assert earlier == [("One.", False), ("Two.", False), ("Two.", True)]
    assert [each.version for each in store.query(RULES)] == [1, 4, 1, 1]


def test_racing_starts_write_each_rule_once(connect, write_rule, mine):
    store = connect()
    for content, version in (("One.", 1), ("Two.", 2)):
        write_rule(content=content)
        race([process(connect(), mine) for _ in range(6)])

        assert [each.version for each in store.query(RULES)] == [1, version, 1, 1]
        assert len(store.query(EARLIER)) == version - 1


def test_of_racing_releases_the_newest_wins(connect, release):
    folders = {number: release(number) for number in (1, 2, 3)}

    race([process(connect(), folders[number], number) for number in (1, 3, 2, 1, 3, 2)])

    assert contents(process(connect(), folders[1], 1)) == ["3"]
    earlier = [each.data["content"] for each in connect().query(EARLIER)]
    assert earlier == sorted(set(earlier) - {"3"})


def test_more_rules_than_one_write_takes(connect, write_rule, mine):
    store = connect()
    for content in ("One.", "Two."):
        for number in range(55):
            write_rule(f"R{number}", content)
        assert contents(process(store, mine)) == [content] * 55


def test_a_rollback_holds_against_the_release_that_it_undid(store, release):
    old, new = release(1), release(2)
    deploy(store, old, 1)
    deploy(store, new, 2)
    assert contents(process(store, old, 1)) == ["2"]

    deploy(store, old, 1)

    assert contents(process(store, new, 2)) == ["1"]
    assert contents(process(store, release(3), 3)) == ["3"]


def test_a_laptop_changes_a_deployments_rules_only_when_told_to(store, release, write_rule, mine):
    deployed = release(1)
    deploy(store, deployed, 1)
    write_rule(content="Mine.")
    laptop = process(store, mine)

    assert "dinah culture diff" in laptop.start()
    assert contents(laptop) == ["1"]
    laptop.sync()
    assert contents(process(store, deployed, 1)) == ["Mine."]


def test_an_older_copy_of_the_folder_gives_way(store, write_rule, mine):
    path = write_rule(content="New.")
    process(store, mine).start()
    write_rule(content="Old.")
    for each in (path, path.parent, mine):
        os.utime(each, (time.time() - 3600,) * 2)

    assert contents(process(store, mine)) == ["New."]


def test_another_folder_wins_unless_its_process_started_before_the_last_sync(store, release):
    one, two = release(1), release(2)
    slow = process(store, one)
    assert contents(process(store, two)) == ["2"]
    assert contents(slow) == ["2"]
    assert contents(process(store, one)) == ["1"]
    assert contents(process(store, None)) == []


def test_a_broken_file_leaves_every_rule_as_it_was(store, write_rule, mine):
    broken = write_rule("Broken", "")
    with pytest.raises(SettingsError, match=r"broken\.md, line 4"):
        process(store, mine).start()
    broken.unlink()
    write_rule(content="One.")
    process(store, mine).start()

    write_rule(content="Two.")
    write_rule("Broken", "")
    culture = process(store, mine)

    assert "broken.md, line 4" in culture.start()
    assert contents(culture) == ["One."]
