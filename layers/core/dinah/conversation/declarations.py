"""The commands of a conversation, as data. The webhook imports this, so it stays light."""

from dinah.domain.commands import Command, Option
from dinah.domain.limits import MAX_MESSAGE_CHARACTERS, MAX_NAME_CHARACTERS
from dinah.domain.zones import suggest_zones

AUTOMATIC = "auto"
STRATEGIES = ("caring", "reserved", "mysterious", "playful", "jealous")
MANNERS = (AUTOMATIC, *STRATEGIES)

CHAT = Command(
    "chat",
    options=[
        Option("message", required=True, max_length=MAX_MESSAGE_CHARACTERS),
        Option("file", "attachment"),
        Option("private", "boolean"),
    ],
    uses_model=True,
    private=False,
)
THINK = Command("think", options=CHAT.options, uses_model=True, private=False)
TREE = Command("tree", opens_message=True)
ASK_ABOUT = Command("Ask about this", uses_model=True, private=False, on_message=True)
STORY = Command("story", options=[Option("restart", "boolean")], feature="story")
STYLE = Command(
    "style", options=[Option("manner", choices=MANNERS), Option("jealousy", "boolean")], feature="companion"
)
TIMEZONE = Command(
    "timezone",
    options=[Option("zone", max_length=MAX_NAME_CHARACTERS, suggest=suggest_zones), Option("server", "boolean")],
)
