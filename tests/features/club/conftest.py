import pytest

from tests.fakes.vjudge import FakeVjudge
from tests.features.club.rig import Rig


@pytest.fixture
def vjudge(clock):
    with FakeVjudge(clock) as fake:
        yield fake


@pytest.fixture
def rig(vjudge, store, clock):
    """A deployment whose default group has three members, not yet fetched."""
    vjudge.add_group("club", {"ana": ["CodeForces-4A", "CSES-1068", "UVA-100"], "bia": ["CodeForces-4A"], "caio": []})
    return Rig(vjudge, store, clock)
