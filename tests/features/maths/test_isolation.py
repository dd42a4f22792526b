import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from dinah.core.errors import Refused
from dinah.features.maths.calculator import Calculator
from dinah.features.maths.child import Children
from dinah.features.maths.protocol import Problem
from tests.support.processes import eventually

EASY = Problem("expand", "(x+1)^2")
ENDLESS = Problem("factor", "2^1277 - 1")

pytestmark = pytest.mark.slow


@pytest.fixture
def started(monkeypatch):
    """Each child process, with the environment that it was given."""
    processes, start = [], subprocess.Popen

    def recording(*arguments, **options):
        processes.append((start(*arguments, **options), options["env"]))
        return processes[-1][0]

    monkeypatch.setattr(subprocess, "Popen", recording)
    return processes


@pytest.fixture
def calculator(started):
    children = Children()
    yield Calculator(children)
    children.close()


@pytest.mark.parametrize(
    ("operation", "formula"),
    [("simplify", "9^9^9^9"), ("simplify", "100000000!"), ("expand", "(x+y+z)^5000"), ("simplify", "2^30000")],
)
def test_what_is_plainly_too_big_is_refused_without_trying(solve, operation, formula):
    with pytest.raises(Refused, match="too_big"):
        solve(operation, formula)


def test_the_child_is_kept_warm_has_no_secret_and_is_replaced_if_it_dies(calculator, started, monkeypatch):
    monkeypatch.setenv("DISCORD_TOKEN", "a secret")
    calculator.solve(EASY), calculator.solve(EASY)
    ((process, environment),) = started
    assert not [name for name in environment if name.startswith(("DISCORD", "AWS", "OPENAI", "DINAH"))]

    process.kill(), process.wait()
    assert calculator.solve(EASY).values == {"value": "x^2 + 2*x + 1"}


@pytest.mark.parametrize("is_deaf", [False, True])
def test_a_child_is_killed_at_its_time_and_the_next_request_works(calculator, started, is_deaf):
    calculator.solve(EASY)
    if is_deaf:  # to its own timer, as inside a long call into C
        started[0][0].send_signal(signal.SIGSTOP)
    with pytest.raises(Refused, match="too_hard"):
        calculator.solve(ENDLESS, seconds=1)

    assert started[0][0].poll() is not None
    assert calculator.solve(EASY).values == {"value": "x^2 + 2*x + 1"}


def test_the_child_runs_under_the_memory_cap(calculator, started):
    if not hasattr(resource, "prlimit"):
        pytest.skip("the memory cap needs Linux")
    calculator.solve(EASY)
    assert resource.prlimit(started[0][0].pid, resource.RLIMIT_AS) == (2**30, 2**30)


def test_a_slow_formula_holds_nobody_else_up(calculator, started):
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(calculator.solve, ENDLESS)
        eventually(lambda: started)
        assert calculator.solve(EASY).exact
        assert not slow.done()
        started[0][0].kill()
        with pytest.raises(Refused, match="unavailable"):
            slow.result()


def test_neither_the_worker_nor_the_function_loads_what_its_layer_lacks():
    def loaded_by(module):
        command = [sys.executable, "-c", f"import {module}, sys; print(*sys.modules)"]
        return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())

    assert not loaded_by("dinah.features.maths.feature") & {"sympy", "mpmath", "numpy", "matplotlib"}
    assert not loaded_by("dinah.features.maths.function, dinah.features.maths.engine.__main__") & {
        "pydantic",
        "boto3",
        "regex",
    }
