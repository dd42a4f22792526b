"""/sharing, and "Forget this message" in a message's menu."""

from dinah.core.commands import Command, Option, Spec

FORGET_MESSAGE = Command("Forget this message", on_message=True, for_moderators=True, erases=True)
SPEC = Spec([Command("sharing", [Option("on", "boolean")], admin=True), FORGET_MESSAGE])
