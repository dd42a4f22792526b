import math
from contextlib import ExitStack

import pytest

from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, ModelFailure
from dinah.llm.throttle import NoRoom, Throttle


@pytest.fixture
def throttle(clock):
    return Throttle(clock)


@pytest.fixture
def place(throttle, clock):
    return lambda seconds=0: throttle.place(clock.monotonic(), Deadline.after(seconds, clock))


def test_the_limit_falls_to_what_was_taken_rises_with_answers_and_is_forgotten(throttle, place, clock):
    with ExitStack() as running:
        for _ in range(3):
            running.enter_context(place())
        with pytest.raises(ModelError), place():
            raise ModelError(ModelFailure.BUSY, retry_after=2)
        assert throttle.limit == 3
        with pytest.raises(NoRoom), place(2.01):
            pass
    assert throttle.limit == 6
    with place(10):
        assert sum(clock.slept) == pytest.approx(2, abs=0.5)
    clock.skip(121)
    assert throttle.limit == math.inf


@pytest.mark.parametrize(("is_answering", "failure"), [(True, ModelFailure.BUSY), (False, ModelFailure.TIMEOUT)])
def test_a_crowd_that_times_out_is_too_many_only_if_others_were_answered(place, is_answering, failure):
    def time_out():
        with place():
            if is_answering:
                with place():
                    pass
            raise ModelError(ModelFailure.TIMEOUT)

    with ExitStack() as running:
        for _ in range(8):
            running.enter_context(place())
        with pytest.raises(ModelError) as raised:
            time_out()
    assert raised.value.failure is failure
