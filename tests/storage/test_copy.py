from itertools import permutations

import pytest

from dinah.core.errors import StoreError
from dinah.core.store import Delete, Put
from dinah.storage.store_copy import Copied, StoreCopy
from tests.storage.records import contents, record
from tests.support.processes import run_dinah
from tests.support.stores import KINDS


def fill(store):
    store.restore([record(str(number), data={"text": f"żółć\0{number}"}, version=number + 1) for number in range(100)])
    store.restore([record("a", "agent_culture", version=7), record("brief", version=2, expires_at=4_102_444_800)])
    store.add("usage", {"calls": 3, "cached": 0})
    return store


@pytest.fixture
def source(connect, tmp_path):
    return fill(connect(f"sqlite:///{tmp_path}/source.db"))


@pytest.fixture
def target(connect, tmp_path):
    return connect(f"sqlite:///{tmp_path}/target.db")


@pytest.mark.slow
@pytest.mark.parametrize("kinds", list(permutations(KINDS, 2)), ids=" to ".join)
def test_everything_moves_and_a_second_run_writes_nothing(kinds, new_store_address, connect, clock):
    source, target = (connect(new_store_address(kind)) for kind in kinds)
    copy = StoreCopy(fill(source), target, clock)
    assert copy.run() == Copied(records=102, written=102, removed=0, counter_sets=1)
    assert copy.run() == Copied(records=102, written=0, removed=0, counter_sets=1)
    assert contents(target) == contents(source)


def test_an_interrupted_copy_goes_on(source, target, clock):
    def interrupt(stage, count):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        StoreCopy(source, target, clock, interrupt).run()
    assert StoreCopy(source, target, clock).run().written == 2
    assert contents(target) == contents(source)


@pytest.mark.parametrize(
    "use",
    [
        lambda store: store.write(Put(record("theirs"))),
        lambda store: store.write(Put(record("0", data={"text": "theirs"}))),
        lambda store: store.add("usage", {"calls": 9}),
        lambda store: store.add("theirs", {"calls": 9}),
    ],
)
def test_other_data_is_replaced_only_when_asked(source, target, clock, use):
    use(target)
    before = contents(target)
    with pytest.raises(StoreError, match="Add --replace"):
        StoreCopy(source, target, clock).run()
    assert contents(target) == before

    StoreCopy(source, target, clock).run(replace=True)
    assert contents(target)[0] == contents(source)[0]
    assert (target.counters("usage"), any(target.counters("theirs").values())) == (source.counters("usage"), False)


def test_neither_an_empty_source_nor_the_store_itself_wipes_a_store(source, target, clock):
    before = contents(source)
    with pytest.raises(StoreError, match="source is empty"):
        StoreCopy(target, source, clock).run(replace=True)
    StoreCopy(source, source, clock).run(replace=True)
    assert contents(source) == before


@pytest.mark.parametrize("change", [Put(record("!late")), Delete("p", "0")])
def test_a_source_that_changes_meanwhile_fails_the_verification(source, target, clock, change):
    changes = [change]
    with pytest.raises(StoreError, match="differ after the copy"):
        StoreCopy(source, target, clock, lambda *_: changes and source.write(changes.pop())).run()


@pytest.mark.slow
def test_the_command(source, tmp_path):
    result = run_dinah("store", "copy", "sqlite:///source.db", "sqlite:///new.db")
    assert (result.returncode, "Copying" in result.stderr) == (0, True)
    assert "Records in each store: 102" in result.stdout

    result = run_dinah("store", "copy", "sqlite:///typo.db", "sqlite:///new.db", "--replace")
    assert (result.returncode, result.stderr) == (1, "dinah: SOURCE: there is no file typo.db.\n")
    assert not (tmp_path / "typo.db").exists()
