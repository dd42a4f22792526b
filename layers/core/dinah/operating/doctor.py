"""Runs the checks in checks.py, each after those that it needs."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import DinahError
from dinah.core.feature import Verdict
from dinah.core.messages import Messages
from dinah.core.settings import Settings
from dinah.core.store import Store
from dinah.llm.retrieval import Embedding, RetrievalModels
from dinah.media.reader import Perceived
from dinah.operating.deployment import Deployment
from dinah.operating.discord_app import DiscordApp
from dinah.operating.scratch import scratch_engine
from dinah.runtime import features
from dinah.runtime.local import LocalEngine
from dinah.storage.factory import open_store

_DOWNLOAD_SECONDS = 600  # an embedded model may have to be fetched first


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    text: str


class CheckContext(ExitStack):
    """A stack, or with no name this machine. Each part is opened when a check first asks for it."""

    def __init__(self, stack: str | None, here: Callable[[], Mapping[str, str]], clock: Clock) -> None:
        super().__init__()
        self.stack, self.clock, self._here = stack, clock, here
        self._messages = Messages(features.prompt_folders())  # the operator's may be what is broken

    @cached_property
    def here(self) -> Mapping[str, str]:
        return self._here()

    @cached_property
    def deployment(self) -> Deployment | None:
        return Deployment(self.stack, self.here) if self.stack is not None else None

    @cached_property
    def settings(self) -> Settings:
        if self.deployment:
            return self.deployment.settings(self.deployment.deployed_prompts())
        return Settings.parse(self.here)

    @cached_property
    def engine(self) -> LocalEngine:
        """On a scratch store, so that the models can be tried while the real one is down."""
        return self.enter_context(scratch_engine(self.settings))

    @cached_property
    def live_engine(self) -> LocalEngine:
        """On the real store."""
        return self.enter_context(closing(LocalEngine(self.settings, self.clock)))

    @cached_property
    def store(self) -> Store:
        store = open_store(self.settings, self.clock)
        self.callback(store.close)
        return store

    @cached_property
    def portal(self) -> DiscordApp:
        return DiscordApp(self.settings, self.clock)

    @cached_property
    def embedding(self) -> Embedding | None:
        models = RetrievalModels(self.settings, self.engine.caller, self.clock)
        models.prepare()
        found = models.embed(["."], Deadline.after(self.settings.model_timeout, self.clock))
        return found[0] if found else None

    def perceive(self, source: str) -> Perceived:
        deadline = Deadline.after(_DOWNLOAD_SECONDS, self.clock)
        return self.engine.media.perceive([source], allow_paths=False, deadline=deadline)

    def lacks(self) -> dict[str, str]:
        """By cause, what the owners would have been told since this was last asked."""
        untold = self.engine.alerts.untold()
        for alert in untold:
            self.engine.alerts.mark_told(alert)
        return {alert.cause: alert.text(self._messages) for alert in untold}

    def ok(self, key: str, /, **values: object) -> Finding:
        return self.found(Verdict.OK, key, **values)

    def note(self, key: str, /, **values: object) -> Finding:
        return self.found(Verdict.NOTE, key, **values)

    def fault(self, key: str, /, **values: object) -> Finding:
        return self.found(Verdict.FAULT, key, **values)

    def found(self, verdict: Verdict, key: str, /, **values: object) -> Finding:
        """`$stack` in a text is what a command needs added to mean this stack."""
        stack = f" --stack {self.stack}" if self.stack else ""
        return Finding(verdict, self._messages.text(f"operator.doctor.{key}", stack=stack, **values))


@dataclass(frozen=True)
class DoctorCheck:
    name: str
    run: Callable[[CheckContext], Finding | None]
    """None where it does not apply. A DinahError is a fault."""
    needs: tuple[str, ...] = ()


def run_checks(context: CheckContext, checks: list[DoctorCheck]) -> Iterator[tuple[str, Finding]]:
    unusable: dict[str, str] = {}  # each with the check that is the cause
    for check in checks:
        if cause := next((unusable[name] for name in check.needs if name in unusable), None):
            unusable[check.name] = cause
            yield check.name, context.found(Verdict.SKIPPED, "skipped", cause=cause)
            continue
        try:
            finding = check.run(context)
        except DinahError as error:
            unusable[check.name] = check.name
            finding = Finding(Verdict.FAULT, str(error))
        if finding:
            yield check.name, finding
