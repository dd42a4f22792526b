import pytest

from dinah.core.turns import Turn


@pytest.fixture
def chat(make_chat):
    return make_chat(parts=1)


@pytest.fixture
def tell(chat, models):
    """Takes a turn, lets reflection finish, and returns what the model was shown with the message."""

    def tell(text, user="ana", **fields):
        reply = chat.take(Turn(text=text, user=user, **fields)).outgoing.reply
        assert reply.error is None
        chat.settle()
        return models.last_turn

    return tell


@pytest.fixture
def chatter(tell):
    def chatter(count, **fields):
        for number in range(count):
            tell(f"Filler number {number}.", **fields)

    return chatter
