import pytest

from dinah.features.maths.calculator import calculator_for
from dinah.features.maths.protocol import Problem


@pytest.fixture
def solve():
    """Through the real child process, which all the tests share."""
    return lambda operation, formula, **rest: calculator_for(None).solve(Problem(operation, formula, **rest))
