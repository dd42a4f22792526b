import signal
from types import SimpleNamespace

import pytest

from dinah.features.maths.engine import time_limit
from dinah.features.maths.engine.time_limit import TimeLimitReached, at_most, attempt


@pytest.fixture
def taking(monkeypatch):
    """Makes a method that works and waits for so many seconds, on clocks that nothing else moves."""
    now = SimpleNamespace(clock=0, processor=0)
    monkeypatch.setattr(
        time_limit, "time", SimpleNamespace(monotonic=lambda: now.clock, process_time=lambda: now.processor)
    )

    def method(working, waiting):
        now.clock += working + waiting
        now.processor += working
        signal.raise_signal(signal.SIGALRM)
        return "done"

    return lambda working, waiting: lambda: method(working, waiting)


@pytest.mark.parametrize(
    ("working", "waiting", "result"), [(2.9, 0, "done"), (3.1, 0, None), (1, 6.9, "done"), (1, 7.1, None)]
)
def test_a_share_counts_work_and_waiting_leaves_time_for_the_next_method(taking, working, waiting, result):
    with at_most(12):
        assert attempt(taking(working, waiting), 0.25) == result
        assert attempt(taking(0.5, 0.5), 0.25) == "done"


@pytest.mark.parametrize(("working", "waiting", "result"), [(0.7, 3, "done"), (0.8, 0, None)])
def test_a_share_of_a_share_counts_work_too(taking, working, waiting, result):
    with at_most(12):
        assert attempt(lambda: attempt(taking(working, waiting), 0.25), 0.25) == result


def test_the_whole_time_is_counted_on_the_clock(taking):
    with pytest.raises(TimeLimitReached), at_most(12):
        attempt(taking(0, 12))


def test_the_real_alarm_stops_a_method_that_never_ends():
    def endless():
        while True:
            pass

    assert attempt(endless, 0.001) is None
    assert signal.getitimer(signal.ITIMER_REAL)[0] == 0
