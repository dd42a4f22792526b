"""`dinah chat`, for a person."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from dinah.cli.choosing import run_choosing
from dinah.cli.explaining import explanation
from dinah.cli.streams import MAX_LINE_CHARACTERS, input_lines
from dinah.cli.typed_commands import deep_turn, media_turn, read_call
from dinah.conversation.commands import ConversationCommands
from dinah.conversation.deep.keeping import outline
from dinah.conversation.deep.progress import watching
from dinah.conversation.memory_commands import MemoryCommands
from dinah.domain.errors import Refused
from dinah.domain.text import printable
from dinah.domain.turns import DM, Outgoing, Scope, Turn
from dinah.memory import places
from dinah.memory.history import History
from dinah.runtime.companion import LocalChat

_USER = Turn().user
_EXCHANGES_SHOWN = 3


class Terminal:
    def __init__(self, chat: LocalChat, *, explain: bool) -> None:
        self._chat = chat
        self._services = chat.services
        self._messages = chat.services.messages
        self._explain = explain
        self._console = Console(highlight=False)
        self._handlers = ConversationCommands(chat.services).handlers() | MemoryCommands(chat.services).handlers()

    def run(self) -> None:
        self._welcome()
        with suppress(EOFError, KeyboardInterrupt):
            for line in self._lines():
                if line in ("/quit", "/exit"):
                    break
                if line:
                    self._respond(line)
        self._console.print()

    def _welcome(self) -> None:
        if not self._services.settings.has_endpoint:
            self._aside(self._messages.text("terminal.tiny_model"))
        self._aside(self._messages.text("terminal.welcome", name=self._chat.persona.name))
        window = History(self._services.store, self._chat.persona.id, Scope.of(DM, _USER)).window()
        for exchange in window[-_EXCHANGES_SHOWN:]:
            self._aside(f"{self._messages.text('terminal.you')}: {exchange.text}")
            for message in exchange.reply:
                self._aside(f"{self._chat.persona.name}: {message}")

    def _lines(self) -> Iterator[str]:
        prompt = f"{self._messages.text('terminal.you')}: "
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401  (gives input() line editing)
            while True:
                self._console.print()
                yield input(prompt).strip()
        for line in input_lines():
            if line is None:
                self._print(self._messages.text("input.line_too_long", limit=f"{MAX_LINE_CHARACTERS:,}"), "red")
            else:
                self._print(f"\n{prompt}{line.strip()}")  # nobody's keyboard echoed it
                yield line.strip()

    def _respond(self, line: str) -> None:
        try:
            if line == "/help":
                self._aside(self._messages.text("terminal.help"))
            elif turn := media_turn(line, self._now()) or deep_turn(line, self._now()):
                self._converse(turn)
            elif call := read_call(line, _USER, self._chat.persona.id):
                self._chat.reflector.wait_for_filing()
                run_choosing(self._handlers[call.name], call, self._print)
            else:
                self._converse(Turn(text=line, at=self._now()))
        except Refused as refused:
            self._print(self._messages.refusal(refused), "red")

    def _converse(self, turn: Turn) -> None:
        with self._typing() as live, watching(lambda progress: live.update(_spinner(progress.text(self._messages)))):
            outcome = self._chat.take(turn)
        if self._explain:
            self._aside(explanation(outcome, self._messages))
        elif outcome.state and outcome.state.tree:
            self._aside(outline(outcome.state.tree.to_data(), self._messages))
        self._show(outcome.outgoing)
        for alert in self._chat.alerts():
            self._print(alert, "yellow")

    def _show(self, outgoing: Outgoing) -> None:
        reply = outgoing.reply
        for message, delay in zip(reply.messages, reply.delays, strict=True):
            if delay:
                with self._typing():
                    self._services.clock.sleep(delay)
            name = (f"{self._chat.persona.name}: ", "bold magenta")
            self._console.print(Text.assemble(name, printable(message)))
        if reply.error:
            self._print(reply.error, "red")
        for notice in reply.notices:
            self._print(notice, "bold yellow" if notice == outgoing.referral else "dim")
        for path in reply.files:
            self._aside(path)

    def _now(self) -> datetime | None:
        """This machine's time and zone, unless the person or the settings name a zone."""
        chosen = places.preferences(_USER).read(self._services.store).data.get("timezone")
        return None if chosen or self._services.settings.timezone else self._services.clock.now().astimezone()

    def _typing(self) -> Live:
        text = self._messages.text("terminal.typing", name=self._chat.persona.name)
        # Standard error is left alone, so that a download's progress bar can redraw itself.
        return Live(_spinner(text), console=self._console, transient=True, redirect_stderr=False)

    def _aside(self, text: str) -> None:
        self._print(text, "dim")

    def _print(self, text: str, style: str = "") -> None:
        self._console.print(Text(printable(text), style), soft_wrap=True)


def _spinner(text: str) -> Spinner:
    return Spinner("dots", Text(text, "dim"))
