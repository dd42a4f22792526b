"""/memory import: stores what fits in one job, and has timed jobs carry on with the rest.

Each of those downloads the file again, so that no job or record holds its text.
"""

import io
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, tzinfo
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from dinah.core.clock import Deadline
from dinah.core.errors import Conflict, Refused, SettingsError
from dinah.core.feature import FeatureContext
from dinah.core.incoming import Incoming
from dinah.core.jobs import Job
from dinah.core.outgoing import Outgoing
from dinah.features.memory.importing.limits import ATTACHED, MAX_MESSAGES, MAX_WAITING_IMPORTS
from dinah.features.memory.importing.packages import read_package
from dinah.features.memory.importing.past import Past
from dinah.features.memory.importing.storing import Progress, check_ids, counts, remarks, store_batches
from dinah.features.memory.spec import IMPORT_JOB
from dinah.jobs.scheduler import PERSONAL_JOB
from dinah.llm.spending import Payer, charging
from dinah.media.sources import MediaSources
from dinah.memory.account import Account
from dinah.memory.audience import Audience
from dinah.memory.memory import Memory
from dinah.personas.library import Library
from dinah.policy.access import Access
from dinah.policy.budgets import Budgets

# From the start of a job, which has 95 s: until the file is read, the last batch begins, and its embeddings are in.
_READING_SECONDS, _STORING_SECONDS, _ALL_SECONDS = 40, 60, 85
_READING_AGAIN_SECONDS = 65  # so that a file which was accepted is not refused on a slower machine
_LOCAL_SECONDS = 24 * 3600
_NAME_CHARACTERS = 100


@dataclass(frozen=True, kw_only=True)
class _Request:
    """What stays the same through all the jobs of one import."""

    name: str
    source: str
    server: str | None
    roles: list[str]
    locale: str | None
    zone: str | None
    began: str
    is_local: bool


class ImportCommand:
    def __init__(
        self, context: FeatureContext, memory: Memory, library: Library, budgets: Budgets, access: Access
    ) -> None:
        self.context = context
        self._memory = memory
        self._library = library
        self._budgets = budgets
        self._access = access

    def start(self, call: Incoming) -> Outgoing:
        context, zone = self.context, self.context.zone(call.user, call.server)
        deadline = Deadline.after(_LOCAL_SECONDS if call.is_local else _ALL_SECONDS, context.clock)
        progress = Progress.begin(context.store, call.user, call.persona, deadline)
        sent_at = datetime.fromtimestamp(call.received_at, UTC)
        if not (call.is_local or Account.read(context.store, call.user).may_be_followed(sent_at)):
            raise Refused("import.interrupted")  # by a later command, which did not wait in this one's lane
        request = _Request(
            name=call.event_id,
            source=str(call.options.get("file", "")),
            server=call.server,
            roles=list(call.roles),
            locale=call.locale,
            zone=zone.key if zone else None,
            began=call.at.isoformat(),
            is_local=call.is_local,
        )
        self._check_room(request, progress)
        waiting = PERSONAL_JOB.records(context.store, user=call.user, kind=IMPORT_JOB)
        if sum(not record.expires_at for record in waiting) >= MAX_WAITING_IMPORTS:
            raise Refused("import.too_many_waiting", limit=MAX_WAITING_IMPORTS)
        past = self._read(request, progress, deadline, call.zone)
        check_ids(self._memory, past, progress)
        say = context.messages.under("import", call.locale)
        ending = self._store(request, progress, past, deadline)
        ending = ending or say("going_on", count=f"{len(past.messages) - progress.done:,}")
        told = [counts(progress, say), ending] if past.messages else []
        return Outgoing.saying("\n".join([*told, *remarks(past, say, context.settings.retention_days)]))

    def carry_on(self, job: Job, deadline: Deadline) -> None:
        request, progress = _Request(**job.body["request"]), Progress(**job.body["progress"])
        messages, deadline = self.context.messages, deadline.within(_ALL_SECONDS)
        say, account = messages.under("import", request.locale), Account.read(self.context.store, progress.user)
        ending: str | None
        if account.is_off or account.epoch != progress.epoch:
            ending = say("interrupted")
        elif not self._access.admits(progress.user, request.server, request.roles):
            ending = self._access.refusal(request.locale)
        else:
            try:
                self._check_room(request, progress)
                ending = self._store(request, progress, self._read(request, progress, deadline), deadline)
            except Refused as refused:
                is_own = refused.message_key in ("import.over_budget", "import.full")
                ending = messages.refusal(refused, request.locale) if is_own else say("file_gone")
            except SettingsError:
                ending = say("persona_gone")
        if ending:
            self.context.notify(progress.user, Outgoing.saying(f"{counts(progress, say)}\n{ending}"), job.event_id)

    def _read(self, request: _Request, progress: Progress, deadline: Deadline, zone: tzinfo | None = None) -> Past:
        persona = self._library.persona(progress.persona)
        seconds = _READING_AGAIN_SECONDS if progress.done else _READING_SECONDS
        past = Past(
            author=progress.user,
            persona_names={persona.id, persona.name.casefold()},
            zone=ZoneInfo(request.zone) if request.zone else zone or UTC,
            now=datetime.fromisoformat(request.began),
            limits=ATTACHED,
            deadline=deadline if request.is_local else deadline.within(seconds),
        )
        sources = MediaSources(trusted=self.context.settings.discord_api)
        content = sources.read(request.source, allow_paths=request.is_local, deadline=past.deadline)
        name = unquote(request.source.partition("?")[0].rpartition("/")[2])[-_NAME_CHARACTERS:]
        read_package(io.BytesIO(content), name, past)
        return past

    def _store(self, request: _Request, progress: Progress, past: Past, deadline: Deadline) -> str | None:
        """How it ended. None if a later job carries on. Each job stores at least one batch."""
        context, say = self.context, self.context.messages.under("import", request.locale)
        try:
            with charging(Payer(progress.user, request.server, context.clock.now())):
                for _ in store_batches(self._memory, past, progress, deadline):
                    if progress.done == len(past.messages):
                        break
                    self._check_room(request, progress)
                    if deadline.remaining < _ALL_SECONDS - _STORING_SECONDS:
                        context.schedule(
                            IMPORT_JOB,
                            at=context.clock.now(),
                            name=request.name,
                            user=progress.user,
                            request=asdict(request),
                            progress=asdict(progress),
                        )
                        return None
        except Conflict:
            return say("interrupted")
        except Refused as refused:
            return context.messages.refusal(refused, request.locale)
        return say("finished", name=self._library.persona(progress.persona).name)

    def _check_room(self, request: _Request, progress: Progress) -> None:
        if stop := self._budgets.stop_for(Payer(progress.user, request.server, self.context.clock.now())):
            until = stop.until.astimezone(ZoneInfo(request.zone) if request.zone else UTC)
            raise Refused("import.over_budget", time=f"{until:%Y-%m-%d %H:%M %Z}")
        if self._memory.archive.count(Audience.dm(progress.persona, progress.user).partition) >= MAX_MESSAGES:
            raise Refused("import.full", limit=f"{MAX_MESSAGES:,}")
