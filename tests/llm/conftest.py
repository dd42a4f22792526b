from contextlib import ExitStack

import pytest

from dinah.core.turns import Turn
from dinah.llm import providers


@pytest.fixture
def at(make_chat, monkeypatch):
    """Starts a provider's stand-in, and returns it with `ask` and `chat`. `known` makes loopback count as its host."""
    with ExitStack() as stack:

        def start(kind, persona=None, *, known=False, **settings):
            fake = stack.enter_context(kind())
            if known:
                monkeypatch.setitem(providers._BY_HOST, "127.0.0.1", providers._BY_HOST[fake.host])
            fake.chat = make_chat(persona, **fake.settings | settings)
            fake.ask = lambda text="hi", **fields: fake.chat.take(Turn(text=text, **fields)).outgoing.reply
            return fake

        yield start
