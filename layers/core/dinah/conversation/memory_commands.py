"""/memory and /sharing. None needs a model, or access: what is kept about a person is theirs."""

from collections.abc import Iterator
from datetime import UTC

from dinah.conversation.forget_command import CONFIRM_SECONDS, ForgetCommand
from dinah.conversation.services import Services
from dinah.domain.clock import Deadline
from dinah.domain.commands import Call, Handler
from dinah.domain.errors import Refused, SettingsError
from dinah.domain.text import code_span, storable
from dinah.domain.turns import Button, FileRecipe, Outgoing, Reply, Scope
from dinah.llm.spending import Payer
from dinah.memory import places, sharing
from dinah.memory.account import Account
from dinah.memory.audience import Audience
from dinah.memory.declarations import MAX_WORDS_CHARACTERS
from dinah.memory.exporting import EXPORT

_SEARCH_SECONDS = 30
_MESSAGES_SHOWN = 5


class MemoryCommands:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._store = services.store
        self._memory = services.memory

    def handlers(self) -> dict[str, Handler]:
        return {
            "memory show": self._show,
            "memory correct": self._correct,
            "memory forget": self._forget,
            "memory erase": self._erase,
            "memory export": self._export,
            "memory off": lambda call: self._switch(call, on=False),
            "memory on": lambda call: self._switch(call, on=True),
            "sharing": self._sharing,
        }

    def _show(self, call: Call) -> Outgoing:
        about = _words(call, "search") if call.options.get("search") else ""
        sections = [
            "\n".join([self._text(call, "memory.heading", name=self._name(persona)), *rows])
            for persona in self._memory.personas_of(call.user)
            if (rows := list(self._found(call, persona, about) if about else self._known(call, persona)))
        ]
        is_off = Account.read(self._store, call.user).is_off
        empty = self._text(call, "memory.nothing_about" if about else "memory.nothing")
        hint = self._text(call, "memory.is_off" if is_off else "memory.hint")
        return Outgoing.saying("\n\n".join([*(sections or [empty]), hint]))

    def _known(self, call: Call, persona: str) -> Iterator[str]:
        audience = Audience.dm(persona, call.user)
        for fact in self._memory.facts(call.user, persona):
            yield self._text(call, "memory.fact", label=code_span(fact.label), text=code_span(fact.text))
        if summary := audience.digest.read(self._store).data.get("summary"):
            yield self._text(call, "memory.summary", text=code_span(summary, len(summary)))
        if count := self._memory.archive.count(audience.shelf):
            yield self._text(call, "memory.count", count=f"{count:,}")

    def _found(self, call: Call, persona: str, about: str) -> Iterator[str]:
        clock, recaller, terms = self._services.clock, self._memory.recaller, self._memory.archive.words.terms
        for fact in self._memory.facts(call.user, persona):
            if terms(about) & terms(str(fact)):
                yield self._text(call, "memory.fact", label=code_span(fact.label), text=code_span(fact.text))
        now = clock.now().astimezone(places.zone_of(self._store, call.user, self._services.settings.timezone) or UTC)
        cue = recaller.cue(Audience.dm(persona, call.user), call.user, about, now)
        # With no time for it no embedder is asked, and the search is by words.
        is_stopped = self._services.budgets.admit(Payer(call.user, call.server, now), str(call.received_at))
        for line in recaller.search(cue, _MESSAGES_SHOWN, Deadline.after(0 if is_stopped else _SEARCH_SECONDS, clock)):
            key = "memory.her_line" if line.is_reply else "memory.line"
            yield self._text(call, key, date=line.at.astimezone(now.tzinfo).date(), text=code_span(line.text))

    def _correct(self, call: Call) -> Outgoing:
        fact = self._memory.correct(call.user, call.persona, _words(call, "fact"), _words(call, "to"))
        return self._say(call, "memory.corrected", label=code_span(fact.label), text=code_span(fact.text))

    def _forget(self, call: Call) -> Outgoing:
        command = ForgetCommand(self._services)
        return command.answer(call) if "asked" in call.options else command.ask(call, _words(call, "what"))

    def _erase(self, call: Call) -> Outgoing:
        """The button carries the time, so that one pressed days later erases nothing."""
        now = int(self._services.clock.now().timestamp())
        if call.options.get("keep"):
            return self._say(call, "memory.kept")
        if now - call.options.get("asked_at", 0) <= CONFIRM_SECONDS:
            self._memory.forgetter.forget_everything(call.user)
            return Outgoing.saying(f"{self._text(call, 'memory.erased')}\n{self._text(call, 'memory.out_of_reach')}")
        buttons = [
            Button(self._text(call, "memory.erase_yes"), "memory erase", {"asked_at": now}),
            Button(self._text(call, "memory.erase_no"), "memory erase", {"keep": True}),
        ]
        return Outgoing(Reply(messages=[self._text(call, "memory.confirm")], delays=[0.0]), buttons=buttons)

    def _export(self, call: Call) -> Outgoing:
        name = self._memory.export_name(call.user)
        return Outgoing.saying(self._text(call, "memory.exported"), FileRecipe(name, EXPORT, {"user": call.user}))

    def _switch(self, call: Call, *, on: bool) -> Outgoing:
        self._memory.switch(call.user, on=on)
        return self._say(call, "memory.is_on" if on else "memory.is_off")

    def _sharing(self, call: Call) -> Outgoing:
        server = call.managed_server("sharing.admins_only")
        if (on := call.options.get("on")) is not None:
            scope = Scope.of(f"{server}/{call.channel}", call.user)
            since = self._services.clock.now() if on else None
            sharing.set_sharing(self._store, server, scope.key, since, by=call.user)
        listed = places.server_settings(server).read(self._store).data.get("sharing", {})
        channels = ", ".join(f"<#{scope.rpartition('/')[2]}>" for scope in listed)
        return self._say(call, "sharing.listed" if channels else "sharing.none", channels=channels)

    def _name(self, persona: str) -> str:
        try:
            return self._services.library.persona(persona).name
        except SettingsError:  # its memory outlives it
            return persona

    def _say(self, call: Call, key: str, /, **values: object) -> Outgoing:
        return Outgoing.saying(self._text(call, key, **values))

    def _text(self, call: Call, key: str, /, **values: object) -> str:
        return self._services.messages.text(key, call.locale, **values)


def _words(call: Call, option: str) -> str:
    words = " ".join(storable(str(call.options.get(option, ""))).split())
    if not 0 < len(words) <= MAX_WORDS_CHARACTERS:
        raise Refused("memory.bad_words", option=option, limit=MAX_WORDS_CHARACTERS)
    return words
