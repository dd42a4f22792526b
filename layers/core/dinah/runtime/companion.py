"""Companion: the public way for a program to talk to a persona."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Self

from dinah.conversation.engine import Outcome, failed_turn, take_turn
from dinah.conversation.reflection import Reflection
from dinah.conversation.request import Origin
from dinah.conversation.services import Services
from dinah.domain.clock import Deadline
from dinah.domain.errors import StoreError
from dinah.domain.settings import Settings, local_values
from dinah.domain.turns import Outgoing, Reply, Scope, Turn
from dinah.llm.spending import Payer
from dinah.memory.audience import Audience
from dinah.runtime.local import BriefTasks, open_services, turn_seconds
from dinah.runtime.reflecting import Reflector


class Companion:
    """One persona on this machine's store. It is safe to share between threads.

    `settings` go on top of the environment and `.env`. Raises DinahError if a setting is wrong.
    """

    def __init__(self, persona: str | None = None, *, settings: Mapping[str, str] | None = None) -> None:
        given = {name: str(value) for name, value in (settings or {}).items()}
        self._chat = LocalChat(open_services(Settings.parse(local_values() | given)), persona)

    def reply(self, turn: Turn) -> Reply:
        """Bad input and failures do not raise: they come back as `Reply.error`.

        Every user counts as an owner, and `image` and `audio` may name files on this machine.
        """
        return self._chat.take(turn).outgoing.reply

    def close(self) -> None:
        self._chat.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class LocalChat:
    """Turns that come from this machine, for Companion, the terminal and simulations."""

    def __init__(self, services: Services, persona: str | None = None) -> None:
        self.services = services
        self.persona = services.library.persona(persona or services.settings.persona)
        services.models()  # any download happens now, and not against a turn's deadline
        services.memory.archive.prepare()
        self.reflector = Reflector(services, turn_seconds(services.settings))

    def take(self, turn: Turn) -> Outcome:
        outcome = self.answer(turn)
        self.reflect_on(turn, outcome)
        return outcome

    def reflect_on(self, turn: Turn, outcome: Outcome) -> None:
        """In the background."""
        if outcome.state and (situation := outcome.state.situation):
            audience = Audience(self.persona.id, Scope(situation.ledger.scope))
            payer = Payer(turn.user, audience.server, situation.at)
            self.reflector.after_reply(Reflection(self.services, audience, payer))

    def answer(self, turn: Turn) -> Outcome:
        self.reflector.wait_for_filing()
        deadline = Deadline.after(turn_seconds(self.services.settings), self.services.clock)
        try:
            outcome = take_turn(self.services, turn, Origin(persona=self.persona.id, is_local=True), deadline)
            return replace(outcome, outgoing=self.with_files_saved(outcome.outgoing, turn.event_id))
        except StoreError as error:
            return Outcome(failed_turn(self.services, str(error), turn.text))

    def alerts(self) -> list[str]:
        """What this process has found that its owner, who is at the terminal, has not been told."""
        alerts, told = self.services.alerts, []
        with suppress(StoreError):
            for alert in alerts.untold() if alerts.has_news else ():
                told.append(alert.text(self.services.messages))
                alerts.mark_told(alert)
        return told

    def with_files_saved(self, outgoing: Outgoing, event_id: str) -> Outgoing:
        paths = []
        for recipe in outgoing.files:
            path = (
                self.services.settings.home
                / "files"
                / f"{hashlib.sha256(event_id.encode()).hexdigest()[:12]}-{recipe.name}"
            )
            try:
                path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                path.write_bytes(self.services.render(recipe))
            except OSError as error:
                raise StoreError(f"{path} cannot be written ({error.strerror}). Check DINAH_HOME.") from error
            paths.append(str(path))
        return replace(outgoing, reply=replace(outgoing.reply, files=paths))

    def close(self) -> None:
        if isinstance(tasks := self.services.bench.start_task, BriefTasks):
            tasks.wait()
        self.reflector.close()
        self.services.tracer.flush()
        self.services.memory.archive.close()
        self.services.store.close()
