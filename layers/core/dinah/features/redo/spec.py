"""/redo, /undo and /new. They run in the channel's lane, in order with the turns that they change."""

from dinah.core.commands import Command, Option, Spec
from dinah.core.jobs import Lane

MAX_HINT_CHARACTERS = 500
MAX_REDOS = 200  # of one message, whose record notes each of them
_PRIVATE = Option("private", "boolean")
_HINT = Option("hint", max_length=MAX_HINT_CHARACTERS)

SPEC = Spec(
    [
        Command("redo", [_HINT, _PRIVATE], takes_turn=True, lane=Lane.CHANNEL, private=False),
        Command("undo", [_PRIVATE], lane=Lane.CHANNEL, private=False, erases=True),
        Command("new", [_PRIVATE], lane=Lane.CHANNEL, private=False),
    ]
)
