"""/memory. Only adding and importing need access: what is kept about a person is theirs."""

import gzip
from collections.abc import Iterable, Iterator
from datetime import UTC

from dinah.core.clock import Deadline
from dinah.core.commands import Handler
from dinah.core.errors import Refused, SettingsError
from dinah.core.feature import Feature, FeatureContext, Renderer
from dinah.core.incoming import Incoming
from dinah.core.jobs import JobHandler
from dinah.core.outgoing import Button, FileRecipe, Outgoing
from dinah.core.text import code_span, storable
from dinah.features.memory.forget_command import CONFIRM_SECONDS, FORGET_QUESTION, ForgetCommand
from dinah.features.memory.import_command import ImportCommand
from dinah.features.memory.spec import IMPORT_JOB, MAX_NOTE_CHARACTERS, MAX_WORDS_CHARACTERS
from dinah.llm.spending import Payer
from dinah.memory.account import Account
from dinah.memory.audience import Audience
from dinah.memory.facts.fact import Fact
from dinah.memory.facts.notes import notes_of
from dinah.memory.memory import Memory
from dinah.personas.library import Library
from dinah.policy.access import Access
from dinah.policy.budgets import Budgets

MAX_UPLOAD_BYTES = 9_000_000  # under Discord's 10 MiB
_EXPORT = "memory"  # the kind of its file recipe
_SEARCH_SECONDS = 30
_MESSAGES_SHOWN = 5


class MemoryCommands(Feature):
    records = (FORGET_QUESTION,)

    def __init__(
        self, context: FeatureContext, memory: Memory, library: Library, budgets: Budgets, access: Access
    ) -> None:
        super().__init__(context)
        self._memory = memory
        self._library = library
        self._budgets = budgets
        self._import = ImportCommand(context, memory, library, budgets, access)

    def handlers(self) -> dict[str, Handler]:
        return {
            "memory show": self._show,
            "memory add": self._add,
            "memory correct": self._correct,
            "memory forget": self._forget,
            "memory erase": self._erase,
            "memory export": self._export,
            "memory import": self._import.start,
            "memory off": lambda call: self._switch(call, on=False),
            "memory on": lambda call: self._switch(call, on=True),
        }

    def jobs(self) -> dict[str, JobHandler]:
        return {IMPORT_JOB: self._import.carry_on}

    def renderers(self) -> dict[str, Renderer]:
        return {_EXPORT: self._render_export}

    def _show(self, call: Incoming) -> Outgoing:
        self._await_sweeps(call)
        about = _words(call, "search") if call.options.get("search") else ""
        sections = [
            "\n".join([self.context.text(call, "memory.heading", name=self._name(persona)), *rows])
            for persona in self._memory.personas_of(call.user)
            if (rows := list(self._found(call, persona, about) if about else self._known(call, persona)))
        ]
        if notes := self._rows(call, notes_of(self.context.store, call.user), about):
            sections.insert(0, "\n".join([self.context.text(call, "memory.notes_heading"), *notes]))
        is_off = Account.read(self.context.store, call.user).is_off
        empty = self.context.text(
            call, "memory.nothing_about_words" if about else "memory.nothing", words=code_span(about)
        )
        hint = self.context.text(call, "memory.is_off" if is_off else "memory.hint")
        return Outgoing.saying("\n\n".join([*(sections or [empty]), hint]))

    def _known(self, call: Incoming, persona: str) -> Iterator[str]:
        audience = Audience.dm(persona, call.user)
        yield from self._rows(call, self._memory.facts(call.user, persona))
        if summary := audience.digest.read(self.context.store).data.get("summary"):
            yield self.context.text(call, "memory.summary", text=code_span(summary, len(summary)))
        if count := self._memory.archive.count(audience.partition):
            yield self.context.text(call, "memory.count", count=f"{count:,}")

    def _found(self, call: Incoming, persona: str, about: str) -> Iterator[str]:
        clock, recaller = self.context.clock, self._memory.recaller
        yield from self._rows(call, self._memory.facts(call.user, persona), about)
        now = clock.now().astimezone(self.context.zone(call.user, call.server) or UTC)
        query = recaller.query_for(Audience.dm(persona, call.user), call.user, about, now)
        # With no time for it no embedder is asked, and the search is by words.
        is_stopped = self._budgets.admit(Payer(call.user, call.server, now), call.event_id)
        for line in recaller.search(
            query, _MESSAGES_SHOWN, Deadline.after(0 if is_stopped else _SEARCH_SECONDS, clock)
        ):
            key = "memory.her_line" if line.is_reply else "memory.line"
            yield self.context.text(call, key, date=line.at.astimezone(now.tzinfo).date(), text=code_span(line.text))

    def _rows(self, call: Incoming, facts: Iterable[Fact], about: str = "") -> list[str]:
        terms = self._memory.archive.words.terms
        return [
            self.context.text(call, "memory.fact", **_shown(fact))
            for fact in facts
            if not about or terms(about) & terms(str(fact))
        ]

    def _add(self, call: Incoming) -> Outgoing:
        note = self._memory.add_note(call.user, call.persona, _words(call, "text", MAX_NOTE_CHARACTERS))
        return self.context.say(call, "memory.added", **_shown(note))

    def _correct(self, call: Incoming) -> Outgoing:
        fact = self._memory.correct(call.user, call.persona, _words(call, "fact"), _words(call, "to"))
        return self.context.say(call, "memory.corrected", **_shown(fact))

    def _forget(self, call: Incoming) -> Outgoing:
        command = ForgetCommand(self.context, self._memory.forgetter)
        return command.answer(call) if "asked" in call.options else command.ask(call, _words(call, "what"))

    def _erase(self, call: Incoming) -> Outgoing:
        """The button carries the time, so that one pressed days later erases nothing."""
        now = int(self.context.clock.now().timestamp())
        if call.options.get("keep"):
            return self.context.say(call, "memory.kept")
        if now - call.options.get("asked_at", 0) <= CONFIRM_SECONDS:
            goes_on = self._memory.forgetter.forget_everything(call.user, waits=call.is_local)
            told = ("memory.erasing" if goes_on else "memory.erased", "memory.out_of_reach")
            return Outgoing.saying("\n".join(self.context.text(call, key) for key in told))
        buttons = [
            Button(self.context.text(call, "memory.erase_yes"), "memory erase", {"asked_at": now}),
            Button(self.context.text(call, "memory.erase_no"), "memory erase", {"keep": True}),
        ]
        return Outgoing.saying(self.context.text(call, "memory.confirm"), buttons=buttons)

    def _export(self, call: Incoming) -> Outgoing:
        self._await_sweeps(call)
        plain, name = self._exported(call.user), "memory.jsonl"
        if len(plain) > MAX_UPLOAD_BYTES and not call.is_local:
            name += ".gz"
            if len(gzip.compress(plain)) > MAX_UPLOAD_BYTES:
                raise Refused("memory.export_too_big")
        return Outgoing.saying(
            self.context.text(call, "memory.exported"), FileRecipe(name, _EXPORT, {"user": call.user})
        )

    def _render_export(self, recipe: FileRecipe) -> bytes:
        plain = self._exported(recipe.source["user"])
        return gzip.compress(plain) if recipe.name.endswith(".gz") else plain

    def _exported(self, user: str) -> bytes:
        return "".join(self._memory.export(user)).encode()

    def _switch(self, call: Incoming, *, on: bool) -> Outgoing:
        self._memory.switch(call.user, on=on)
        return self.context.say(call, "memory.is_on" if on else "memory.is_off")

    def _await_sweeps(self, call: Incoming) -> None:
        """Until they end, the store still holds what was forgotten."""
        if not self._memory.forgetter.run(call.user, waits=call.is_local):
            raise Refused("memory.still_erasing")

    def _name(self, persona: str) -> str:
        try:
            return self._library.persona(persona).name
        except SettingsError:  # its memory outlives it
            return persona


def _shown(fact: Fact) -> dict[str, str]:
    return {"label": code_span(fact.label), "text": code_span(fact.text, len(fact.text))}


def _words(call: Incoming, option: str, limit: int = MAX_WORDS_CHARACTERS) -> str:
    words = " ".join(storable(str(call.options.get(option, ""))).split())
    if not 0 < len(words) <= limit:
        raise Refused("memory.bad_words", option=option, limit=limit)
    return words


FEATURE = MemoryCommands
