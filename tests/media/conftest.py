import pytest

from dinah.core.clock import Deadline
from dinah.core.prompt_folders import PromptFolders
from dinah.core.settings import Settings
from dinah.llm.caller import Caller
from dinah.llm.meter import Meter
from dinah.llm.spending import Spending
from dinah.media.reader import MediaReader


@pytest.fixture
def deadline(clock):
    return Deadline.after(600, clock)  # long enough to download a model


@pytest.fixture
def reader_with(store, clock):
    def build(values):
        return MediaReader(
            Settings.parse(values),
            Caller(Meter(Spending(Settings.parse({}), store, clock)), clock, 300),
            PromptFolders(),
        )

    return build
