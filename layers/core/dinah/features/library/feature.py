"""A library for a server or a persona."""

from collections.abc import Mapping, Sequence

from dinah.core.clock import Deadline
from dinah.core.commands import Handler
from dinah.core.errors import Refused, SettingsError
from dinah.core.feature import Feature, FeatureContext
from dinah.core.incoming import Incoming
from dinah.core.jobs import Job, JobHandler
from dinah.core.outgoing import Outgoing
from dinah.core.preferences import SERVER_SETTINGS
from dinah.core.records import Document
from dinah.core.text import code_span
from dinah.core.tools import Toolset
from dinah.features.library.consulting import HAS_LIBRARY, LibraryReference, LibraryTools, LibraryWords
from dinah.features.library.folders import unread
from dinah.features.library.libraries import SYNC_JOB, Libraries
from dinah.features.library.reading import MAX_PASSAGES, MAX_READING_SECONDS, citable, read
from dinah.features.library.reply_rules import CitationRules
from dinah.features.library.shelf import (
    MAX_DOCUMENTS,
    PERSONA_LIBRARY,
    SERVER_LIBRARY,
    Entry,
    Shelf,
    named,
)
from dinah.features.library.spec import MAX_NAME_CHARACTERS, VECTORS_JOB
from dinah.llm.spending import Payer, charging
from dinah.media.sources import MediaSources, name_of
from dinah.memory.memory import Memory
from dinah.personas.library import Library as Personas

_ADD_SECONDS = 80  # within a job's 95
_START_SECONDS = 3600


class LibraryFeature(Feature):
    records = (SERVER_LIBRARY, PERSONA_LIBRARY)

    def __init__(self, context: FeatureContext, memory: Memory, personas: Personas) -> None:
        super().__init__(context)
        self.libraries = Libraries(context, memory.archive)
        self._archive = memory.archive
        self._personas = personas

    def handlers(self) -> Mapping[str, Handler]:
        return {"library add": self._add, "library list": self._list, "library remove": self._remove}

    def hooks(self) -> Sequence[object]:
        words = LibraryWords(self.context)
        return [LibraryReference(self.libraries, words), CitationRules(words)]

    def toolset(self) -> Toolset:
        return LibraryTools(self.context, self.libraries)

    def jobs(self) -> Mapping[str, JobHandler]:
        return {SYNC_JOB: self._sync, VECTORS_JOB: self._finish_vectors}

    def start(self) -> str | None:
        faults = []
        for persona in filter(self.libraries.files, self._personas.persona_ids()):
            files, shelf = self.libraries.files(persona), self.libraries.of_persona(persona)
            if unread(files, shelf.entries()):
                self._archive.prepare()
            self.libraries.sync(persona, Deadline.after(_START_SECONDS, self.context.clock))
            faults += [
                f"personas/{persona}/library/{each.name}: {each.fault}" for each in shelf.entries() if each.fault
            ]
        return "\n".join(faults) or None

    def check_files(self) -> None:
        faults = []
        for persona in self._personas.persona_ids():
            passages = 0
            for file in self.libraries.files(persona):
                try:
                    passages += len(file.read(Deadline.after(MAX_READING_SECONDS, self.context.clock)).passages)
                except Refused as refused:
                    faults.append(f"{file.path}: {self.context.messages.refusal(refused)}")
            if passages > MAX_PASSAGES:
                faults.append(
                    f"The library of {persona} has {passages:,} passages, and the limit is {MAX_PASSAGES:,}. "
                    "Remove some of its files."
                )
        if faults:
            raise SettingsError("\n".join(faults))

    def _sync(self, job: Job, deadline: Deadline) -> None:
        if not self.libraries.sync(job.body["persona"], deadline):
            self.context.scheduler.soon(Job.new(SYNC_JOB, persona=job.body["persona"]))

    def _finish_vectors(self, job: Job, deadline: Deadline) -> None:
        Shelf(self.context, self._archive, Document(**job.body["record"])).finish_vectors(deadline)

    def _add(self, call: Incoming) -> Outgoing:
        shelf, source = self._shelf(call), str(call.options.get("file", ""))
        deadline = Deadline.after(_ADD_SECONDS, self.context.clock)
        sources = MediaSources(trusted=self.context.settings.discord_api)
        data = sources.read(source, allow_paths=call.is_local, deadline=deadline)
        file_name = name_of(source, allow_paths=call.is_local)
        if not (name := citable(call.text_option("name", MAX_NAME_CHARACTERS) or file_name)):
            raise Refused("library.needs_name")
        reading = read(data, name, file_name, deadline)
        with charging(Payer.of(call)):
            has_replaced = shelf.add(reading, deadline)
        self._note_in_settings(call, shelf)
        entry = Entry(name=name, passages=len(reading.passages), pages=reading.pages)
        lines = [
            self.context.text(call, "library.replaced" if has_replaced else "library.added", row=self._row(call, entry))
        ]
        if reading.blank_pages:
            lines.append(self.context.text(call, "library.blank_pages", count=reading.blank_pages))
        return Outgoing.saying("\n".join(lines))

    def _list(self, call: Incoming) -> Outgoing:
        if not (entries := self._shelf(call).entries()):
            return self.context.say(call, "library.empty")
        return self.context.say(
            call,
            "library.listed",
            rows="\n".join(f"- {self._row(call, each)}" for each in entries),
            count=len(entries),
            most=MAX_DOCUMENTS,
            passages=f"{sum(each.passages for each in entries):,}",
            limit=f"{MAX_PASSAGES:,}",
        )

    def _remove(self, call: Incoming) -> Outgoing:
        shelf, name = self._shelf(call), citable(call.text_option("name", MAX_NAME_CHARACTERS))
        if len(found := named(name, shelf.entries())) != 1:
            raise Refused("library.no_such", name=code_span(name))
        shelf.remove(found)
        self._note_in_settings(call, shelf)
        return self.context.say(call, "library.removed", name=code_span(found[0].name))

    def _shelf(self, call: Incoming) -> Shelf:
        return self.libraries.of_server(call.managed_server("library.admins_only"), by=call.user)

    def _note_in_settings(self, call: Incoming, shelf: Shelf) -> None:
        settings = SERVER_SETTINGS.document(server=str(call.server), by=call.user)
        settings.update(self.context.store, lambda data: data | {HAS_LIBRARY: bool(shelf.entries())})

    def _row(self, call: Incoming, entry: Entry) -> str:
        key = "library.pdf_row" if entry.pages else "library.row"
        return self.context.text(call, key, name=code_span(entry.name), pages=entry.pages, passages=entry.passages)


FEATURE = LibraryFeature
