import pytest

from dinah.core.turns import Turn
from tests.features.think.script import Script


@pytest.fixture
def script(models):
    models.default = Script()
    return models.default


@pytest.fixture
def think(make_chat, script):
    """Takes a deep turn and returns the Reply. Keywords are settings."""

    def take(text="Which is the better plan?", persona="alisa", **settings):
        return make_chat(persona, **settings).take(Turn(text=text, deep=True)).outgoing.reply

    return take
