from contextlib import ExitStack, closing

import pytest

from dinah.core.settings import Settings
from dinah.storage.factory import open_store


@pytest.fixture
def connect(clock):
    with ExitStack() as stack:
        yield lambda address: stack.enter_context(closing(open_store(Settings.parse({"DINAH_STORE": address}), clock)))
