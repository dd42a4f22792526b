"""Runs a command in the terminal, where its buttons become a question."""

import sys
from collections.abc import Callable
from dataclasses import replace

from dinah.domain.commands import Call, Handler


def run_choosing(handler: Handler, call: Call, show: Callable[[str], None]) -> None:
    """Anything but a listed number chooses the last button, which is the one that changes nothing."""
    outgoing = handler(replace(call, options={**call.options, "unattended": not sys.stdin.isatty()}))
    show(outgoing.reply.messages[0])
    if choices := {str(number): button for number, button in enumerate(outgoing.buttons, 1)}:
        show("\n".join(f"{number}. {button.label}" for number, button in choices.items()))
        try:
            typed = input("> ").strip()
        except EOFError:
            typed = ""
        chosen = choices.get(typed, outgoing.buttons[-1])
        show(handler(replace(call, options=chosen.options)).reply.messages[0])
