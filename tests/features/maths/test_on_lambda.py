import pytest

from dinah.features.maths.child import Children
from dinah.features.maths.limits import MAX_SECONDS, memory_cap
from tests.stack.test_template import memory_sizes, properties


@pytest.mark.parametrize("megabytes", memory_sizes("MathsFunction"))
def test_the_child_meets_its_caps_before_the_function_meets_lambdas(monkeypatch, megabytes):
    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", megabytes)
    assert properties("MathsFunction")["Timeout"] > MAX_SECONDS + 5
    assert int(megabytes) * 2**20 > 1.25 * memory_cap()


@pytest.mark.slow
def test_maths_and_plots_work_in_512_mb(monkeypatch):
    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "512")
    children = Children()
    for operation in ("integrate", "plot", "latex"):
        assert "solution" in children.ask({"operation": operation, "formula": "sin(x)"}, 60)
    children.close()
