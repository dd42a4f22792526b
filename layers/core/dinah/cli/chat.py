"""`dinah chat`, for a person."""

import re
import sys
import uuid
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from datetime import tzinfo
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from dinah.cli.explain import explanation
from dinah.cli.startup import started
from dinah.cli.streams import MAX_LINE_CHARACTERS, input_lines
from dinah.core.errors import Refused
from dinah.core.incoming import Incoming
from dinah.core.jobs import Job, JobKind
from dinah.core.outgoing import Outgoing
from dinah.core.quoted_files import QUOTED_FILE
from dinah.core.settings import Settings
from dinah.core.text import printable, with_plain_mentions
from dinah.core.turns import DM, Scope
from dinah.core.zones import machine_zone
from dinah.jobs.scheduler import HOUR_SECONDS
from dinah.memory.audience import Audience
from dinah.memory.current import conversation_start, current_conversation
from dinah.memory.history import Exchange, History
from dinah.runtime.companion import LocalChat
from dinah.runtime.local import LocalEngine
from dinah.transports.terminal.buttons import choose, run_with_buttons
from dinah.transports.terminal.times import with_readable_times
from dinah.transports.terminal.transport import USER
from dinah.transports.terminal.typed_commands import guesses_in, read_line

_EXCHANGES_SHOWN = 3
_LEAVING = ("/quit", "/exit")
_SMALL_PRINT = re.compile(r"^-# ", re.MULTILINE)  # Discord's mark for it
_HERE = "terminal"  # the server and the channel that the terminal stands for, so that an admin's commands work too


class TerminalChat:
    def __init__(self, settings: Settings, persona: str | None, *, explain: bool, name: str | None = None) -> None:
        self._console = Console(highlight=False)
        self._engine = started(LocalEngine(settings, show=self._show_unasked))
        self._chosen = self._choice()
        self._chat = LocalChat(self._engine, persona or self._chosen)
        self._persona = self._chat.persona
        self._say = self._engine.messages.under("terminal")
        self._explain, self._name = explain, name
        self._lines = self._typed_lines()

    def run(self) -> None:
        with closing(self._chat), suppress(KeyboardInterrupt):
            self._welcome()
            self._engine.scheduler.repeat(lambda: [Job.new(JobKind.HOURLY)], HOUR_SECONDS)
            with suppress(EOFError):
                for line in self._lines:
                    while line and line not in _LEAVING:
                        line = self._respond(line)
                    if line:
                        break
            self._chat.end_conversations()
        self._console.print()

    def _welcome(self) -> None:
        if not self._engine.settings.has_endpoint:
            self._print(self._say("tiny_model"), "dim")
        self._print(self._say("welcome", name=self._persona.name), "dim")
        start = conversation_start(Audience.dm(self._persona.id, USER).index_cursor.read(self._engine.store))
        for exchange in current_conversation(self._window(), start)[-_EXCHANGES_SHOWN:]:
            files = [self._say("file")] * len(QUOTED_FILE.findall(exchange.text))
            if not exchange.unprompted:  # its text, like a picture's or a link's, is a note to the model
                said = " ".join([*files, exchange.own_words]).strip() or self._say("file")
                self._print(f"{self._say('you')}: {said}", "dim")
            for message in exchange.reply:
                self._print(f"{self._persona.name}: {message}", "dim")

    def _typed_lines(self) -> Iterator[str]:
        prompt = f"{self._say('you')}: "
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401  (gives input() line editing)
            while True:
                self._console.print()
                yield input(prompt).strip()
        for line in input_lines():
            if line is None:
                self._print(self._engine.messages.text("input.line_too_long", limit=f"{MAX_LINE_CHARACTERS:,}"), "red")
            else:
                self._print(f"\n{prompt}{line.strip()}")  # nobody's keyboard echoed it
                yield line.strip()

    def _respond(self, line: str) -> str:
        """Returns a line that was typed in place of an answer to its question."""
        try:
            incoming = read_line(line, self._person(), self._engine.catalogue, self._last_message)
        except Refused as refused:
            self._print(self._engine.messages.refusal(refused), "red")
            return ""
        if not incoming.command or self._engine.dispatcher.takes_turn(incoming):
            return self._converse_while_asked(incoming)

        def show(outgoing: Outgoing) -> None:
            self._show(outgoing)
            if outgoing.reply.error and (guesses := guesses_in(line, self._engine.catalogue)):
                self._print(self._say("read_as", **guesses), "dim")

        instead = run_with_buttons(
            lambda call: self._chat.respond(call).outgoing,
            incoming,
            self._engine.messages,
            show,
            lambda: next(self._lines, ""),
        )
        if (chosen := self._choice()) != self._chosen:
            self._chosen, self._persona = chosen, self._engine.library.persona(chosen or self._engine.settings.persona)
        return instead

    def _converse_while_asked(self, incoming: Incoming) -> str:
        """A reply may end in a question with buttons, and so may the reply to a press."""
        outgoing = self._converse(incoming)
        while outgoing.buttons:
            pressed, instead = choose(
                outgoing.buttons, self._engine.messages, self._show, lambda: next(self._lines, "")
            )
            if pressed is None:
                return instead
            call = replace(self._person(), command=pressed.command, options=pressed.options)
            if not self._engine.dispatcher.takes_turn(call):
                self._show(self._chat.respond(call).outgoing)
                return instead
            outgoing = self._converse(call)
        return ""

    def _converse(self, incoming: Incoming) -> Outgoing:
        with self._typing() as live:
            explained = self._chat.respond(incoming, lambda text: live.update(_spinner(text)))
        self._chat.reflect_on(explained, USER)
        if self._explain:
            self._print(explanation(explained, self._engine.messages), "dim")
        elif outline := explained.deliberation and explained.deliberation.outline(thoughts=False):
            self._print(outline, "dim")
        self._show(explained.outgoing, speaker=f"{self._persona.name}: ")
        for alert in self._chat.alerts():
            self._print(alert, "yellow")
        return explained.outgoing

    def _person(self) -> Incoming:
        """In this machine's time zone, unless they or the settings name one."""
        now = self._engine.clock.now().astimezone()
        return Incoming(
            event_id=uuid.uuid4().hex,
            at=now,
            zone=None if self._engine.context.zone(USER, _HERE) else machine_zone() or now.tzinfo,
            user=USER,
            name=self._name,
            manages_server=True,
            moderates=True,
            is_admitted=True,
            is_local=True,
            server=_HERE,
            channel=_HERE,
            persona=self._persona.id,
        )

    def _zone(self) -> tzinfo | None:
        return self._engine.context.zone(USER, _HERE) or machine_zone()

    def _choice(self) -> str | None:
        """Whom /persona has chosen for the terminal, as a server or as a DM."""
        selector = self._engine.selector
        chosen = selector.choice_for(USER, _HERE, _HERE) or selector.choice_for(USER, None, "")
        return chosen.id if chosen else None

    def _last_message(self) -> dict[str, Any]:
        if not (window := self._window()):
            raise Refused("terminal.no_message")
        last = window[-1]
        return {"id": last.event_id, "place": DM, "sent_at": last.stored_at, "author": USER, "text": last.own_words}

    def _window(self) -> list[Exchange]:
        return History(self._engine.store, self._persona.id, Scope.of(DM, USER)).window()

    def _show(self, outgoing: Outgoing, speaker: str = "") -> None:
        reply = outgoing.reply
        for message, delay in zip(reply.messages, reply.delays, strict=True):
            if delay:
                with self._typing():
                    self._engine.clock.sleep(delay)
            message = self._readable(message)
            self._console.print(
                Text.assemble((speaker, "bold magenta"), printable(_SMALL_PRINT.sub("", message))),
                soft_wrap=not speaker,
            )
        if reply.error:
            self._print(self._readable(reply.error), "red")
        for notice in reply.notices:
            shown = notice if notice == outgoing.question else self._readable(notice)
            self._print(shown, "bold yellow" if notice in (outgoing.referral, outgoing.question) else "dim")
        for path in reply.files:
            self._print(path, "dim")

    def _readable(self, text: str) -> str:
        return with_readable_times(with_plain_mentions(text), self._engine.clock.now(), self._zone, self._say)

    def _show_unasked(self, text: str) -> None:
        self._console.print()
        self._show(Outgoing.saying(text), speaker=f"{self._persona.name}: ")

    def _typing(self) -> Live:
        text = self._say("typing", name=self._persona.name)
        # Standard error is left alone, so that a download's progress bar can redraw itself.
        return Live(_spinner(text), console=self._console, transient=True, redirect_stderr=False)

    def _print(self, text: str, style: str = "") -> None:
        self._console.print(Text(printable(text), style), soft_wrap=True)


def _spinner(text: str) -> Spinner:
    return Spinner("dots", Text(text, "dim"))
