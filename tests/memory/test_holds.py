"""Reflection stays away from a place while it is held."""

from unittest.mock import Mock

import pytest

from dinah.core.errors import Conflict, StoreError
from dinah.core.store import Check
from dinah.memory.audience import Audience
from dinah.memory.holds import is_held, reflection_held

PLACE = Audience.dm("agatha", "ana")


def test_what_was_read_during_a_hold_that_ran_out_cannot_be_written_after_it(store, clock):
    with reflection_held(store, clock, [PLACE]):
        assert is_held(PLACE.digest.read(store), clock)
        clock.sleep(3600)
        read = [PLACE.digest.read(store), PLACE.index_cursor.read(store)]
        assert not any(is_held(each, clock) for each in read)

    for record in read:
        with pytest.raises(Conflict):
            store.write(Check.of(record))


def test_a_release_that_fails_is_reported(store, clock, monkeypatch):
    with pytest.raises(StoreError, match="throttled"), reflection_held(store, clock, [PLACE]):
        monkeypatch.setattr(store, "write", Mock(side_effect=StoreError("throttled")))


def test_work_that_fails_ends_its_hold(store, clock):
    with pytest.raises(KeyError), reflection_held(store, clock, [PLACE]):
        raise KeyError

    assert not is_held(PLACE.digest.read(store), clock)
