"""/think, and the button that shows its tree."""

from dataclasses import replace

from dinah.core.commands import MESSAGE_OPTIONS, Command, Spec, as_message
from dinah.core.jobs import Lane

TREE = Command("tree", on_button=True)
_THINK = Command(
    "think",
    MESSAGE_OPTIONS,
    to_message=lambda call: replace(as_message(call), deep=True),
    lane=Lane.SLOW,
    private=False,
)
SPEC = Spec([_THINK, TREE])
