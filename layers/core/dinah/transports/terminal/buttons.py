"""Runs a command in the terminal, where its buttons become a numbered question."""

import sys
from collections.abc import Callable
from dataclasses import replace

from dinah.core.commands import Handler
from dinah.core.incoming import Incoming
from dinah.core.outgoing import Outgoing


def run_with_buttons(
    run: Handler, call: Incoming, show: Callable[[Outgoing], None], ask: Callable[[], str] = lambda: input("> ")
) -> None:
    """Anything but a listed number chooses the last button, which is the one that changes nothing."""
    outgoing = run(replace(call, options={**call.options, "unattended": not sys.stdin.isatty()}))
    show(outgoing)
    if choices := {str(number): button for number, button in enumerate(outgoing.buttons, 1)}:
        show(Outgoing.saying("\n".join(f"{number}. {button.label}" for number, button in choices.items())))
        try:
            typed = ask().strip()
        except EOFError:
            typed = ""
        chosen = choices.get(typed, outgoing.buttons[-1])
        show(run(replace(call, command=chosen.command, options=chosen.options)))
