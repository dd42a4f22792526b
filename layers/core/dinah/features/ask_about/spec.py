"""The command, which stands for a message that quotes another."""

from dataclasses import replace
from typing import TYPE_CHECKING

from dinah.core.commands import Command, Spec
from dinah.core.jobs import Lane

if TYPE_CHECKING:
    from dinah.core.incoming import Incoming


def _quoting(call: "Incoming") -> "Incoming":
    from dinah.core.incoming import Shared  # the webhook loads this file, and never needs it

    given = call.options
    asked_about = Shared(
        "asked_about", given.get("text", ""), given.get("author", ""), given.get("id"), brings_the_files=True
    )
    return replace(call, attachments=given.get("files", []), shared=[asked_about])


SPEC = Spec([Command("Ask about this", to_message=_quoting, lane=Lane.CHANNEL, private=False, on_message=True)])
