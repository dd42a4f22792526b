"""Asking the operator, for `dinah init` and `dinah setup` alike."""

import sys
from collections.abc import Callable

import typer

from dinah.core.errors import SettingsError


def ask(question: str, default: str | None, check: Callable[[str], object], *, secret: bool) -> str:
    """Asks until `check` raises no SettingsError. No default: an answer is needed."""
    hidden = secret and sys.stdin.isatty()
    while True:
        answer = str(typer.prompt(question, default, hidden, show_default=bool(default))).strip()
        try:
            check(answer)
            return answer
        except SettingsError as error:
            typer.echo(str(error), err=True)
