"""What a feature is, and what it is given. CONTRIBUTING.md shows how to write one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Any, ClassVar, Protocol
from zoneinfo import ZoneInfo

from dinah.core.clock import Clock, Deadline
from dinah.core.commands import Handler, TurnHandler
from dinah.core.errors import ModelError, ModelFailure, QueueError
from dinah.core.incoming import Asker, Incoming
from dinah.core.jobs import Job, JobHandler
from dinah.core.messages import Messages
from dinah.core.metrics import Measure, unmeasured
from dinah.core.outgoing import FileRecipe, Outgoing
from dinah.core.preferences import read_zone
from dinah.core.prompt_folders import PromptFolders
from dinah.core.record_kinds import RecordKind
from dinah.core.settings import Settings
from dinah.core.settings.values import Section
from dinah.core.store import Change, Check, Record, Store
from dinah.core.tools import Toolset
from dinah.core.turns import DM

if TYPE_CHECKING:
    from dinah.llm.prompt import Prompt

Renderer = Callable[[FileRecipe], bytes]


class Verdict(StrEnum):
    OK = "ok"
    NOTE = "note"
    FAULT = "fault"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Diagnosis:
    verdict: Verdict
    key: str
    """Under `[operator.doctor]` in the message files."""
    values: Mapping[str, object] = field(default_factory=dict)


class Scheduling(Protocol):
    def soon(self, job: Job) -> None: ...

    def at(self, moment: datetime, kind: str, name: str, user: str | None, body: Mapping[str, Any]) -> None: ...

    def within_an_hour_of(
        self, moment: datetime, kind: str, name: str, user: str, body: Mapping[str, Any], now: datetime, guard: Check
    ) -> None:
        """For a job that need not be on time. It takes no timer, and is not stored unless `guard` holds."""

    def cancel(self, kind: str, name: str, user: str | None) -> None: ...

    def waiting(self, kind: str, user: str) -> list[dict[str, Any]]:
        """The bodies of the person's jobs of that kind."""

    def adding(self, moment: datetime, kind: str, name: str, user: str, body: Mapping[str, Any]) -> Change:
        """`at`, as a change that the caller writes at once, with others."""

    def removing(self, kind: str, name: str, user: str) -> Change:
        """`cancel`, likewise."""

    def again(self, job: Job, moment: datetime, name: str, body: Mapping[str, Any]) -> None:
        """From within a timed job: runs it once more, unless it has been cancelled or erased meanwhile."""

    def go_through(
        self, job: Job, deadline: Deadline, records: Callable[[str], Iterable[Record]], visit: Callable[[Record], bool]
    ) -> None:
        """From within an hourly job: visits some of the records, and has the same kind of job go on with the rest.

        `records` gives those after a key, in order. `visit` says whether it has queued a job.
        """


class AskModel(Protocol):
    def __call__(self, asker: Asker, purpose: str, prompts: "Sequence[Prompt]", deadline: Deadline) -> str:
        """Asks the small model, within the asker's budget and on their account. Raises ModelError."""


class Notify(Protocol):
    def __call__(self, user: str, outgoing: Outgoing, event_id: str, place: str = DM) -> None:
        """Writes to the person, once for each `event_id`. In a job, give it `job.event_id`.

        In a channel it pings them and nobody else. If it can't be posted there, it goes to their DM.
        """


class Announce(Protocol):
    def __call__(self, place: str, outgoing: Outgoing, event_id: str, worth_seconds: float, role: str | None) -> None:
        """Posts in a channel, once for each `event_id`, pinging that role or nobody.

        What can't be posted there within `worth_seconds` is dropped.
        """


def _no_model(asker: Asker, purpose: str, prompts: "Sequence[Prompt]", deadline: Deadline) -> str:
    raise ModelError(ModelFailure.UNAVAILABLE)


def _no_transport(*_: object, **__: object) -> None:
    raise QueueError("A long job can't write to people.")


@dataclass(frozen=True, kw_only=True)
class FeatureContext:
    settings: Settings
    store: Store
    clock: Clock
    folders: PromptFolders
    messages: Messages
    scheduler: Scheduling
    ask_model: AskModel = _no_model
    notify: Notify = _no_transport
    announce: Announce = _no_transport
    reaches: Callable[[str], bool] = lambda _user: False
    """Whether the person is of this process's transport. A terminal may share its store with a bot."""
    measure: Measure = unmeasured
    release: str | None = None
    """On Lambda, the ARN of the layer that holds this code and its prompts."""

    def text(self, asker: Incoming | Asker, key: str, /, **values: object) -> str:
        """A text from the message files, in the asker's language."""
        return self.messages.text(key, asker.locale, **values)

    def say(self, asker: Incoming | Asker, key: str, /, **values: object) -> Outgoing:
        """That text as a whole answer."""
        return Outgoing.saying(self.text(asker, key, **values))

    def zone(self, user: str | None = None, server: str | None = None) -> ZoneInfo | None:
        """The person's time zone, or else the server's, or else the deployment's. None if none is set."""
        return read_zone(self.store, user, server, self.settings.timezone)

    def schedule(self, kind: str, *, at: datetime, name: str = "", user: str | None = None, **body: object) -> None:
        """Runs a job at that time, however far ahead. It replaces one of the same kind, name and user.

        It runs on time, unless its JobType says that it `is_background`.
        Its body is `body`, which must be JSON, with `user` added. A person's job is exported and erased with them.
        Three names in it have a meaning. `text` is the person's words, and forgetting those cancels the job.
        `message_id` is the message that asked for it, and undoing that cancels it too. `place` is where it will
        write, if that is not their DM.
        """
        self.scheduler.at(at, kind, name, user, body)

    def cancel(self, kind: str, *, name: str = "", user: str | None = None) -> None:
        self.scheduler.cancel(kind, name, user)


class Feature:
    """Override what the feature has. Its feature.py names the class `FEATURE`.

    A feature that needs a part of the engine, such as `Memory`, takes it in its constructor, and the wiring supplies
    it by its type. A constructor does no slow work, since nearly every process builds every feature.
    """

    settings: ClassVar[type[Section] | None] = None
    """Read it with `context.settings.section(...)`."""
    records: ClassVar[Sequence[RecordKind]] = ()
    if_left_out: ClassVar[str | None] = None
    """The key of a message that tells the operator how to get its commands registered."""

    def __init__(self, context: FeatureContext) -> None:
        self.context = context

    def handlers(self) -> Mapping[str, Handler]:
        """By the command's full name."""
        return {}

    def turn_handlers(self) -> Mapping[str, TurnHandler]:
        """For the commands that declare `takes_turn`."""
        return {}

    def toolset(self) -> Toolset | None:
        """With one, the feature is a skill, which personas list in persona.toml."""
        return None

    def jobs(self) -> Mapping[str, JobHandler]:
        """By kind."""
        return {}

    def renderers(self) -> Mapping[str, Renderer]:
        """By a recipe's kind, which is stored. One must not raise, or the reply's words would go down with the file."""
        return {}

    def hooks(self) -> Sequence[object]:
        """Its parts in a turn. turn/hooks.py has their types."""
        return ()

    def lane_for(self, message: Incoming) -> str | None:
        """A lane of its own for a channel's message that this skill will be slow to answer."""
        return None

    def start(self) -> str | None:
        """Called when a chat or a bot starts on a laptop. It may return a warning for the operator."""
        return None

    def check_files(self) -> None:
        """Reads its part of the operator's prompts, for the doctor and before a deploy. Raises SettingsError."""

    @classmethod
    def deploy(cls, folders: PromptFolders, open_context: Callable[[], FeatureContext]) -> None:
        """Called during a deploy, which a SettingsError stops. The context has the store, but no model or transport."""

    def diagnose(self) -> Diagnosis | None:
        """Its line in `dinah doctor`."""
        return None
