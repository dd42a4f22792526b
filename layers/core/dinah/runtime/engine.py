"""Wires the engine and the features together. A subclass adds its transport."""

import inspect
import threading
from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from dinah.core.clock import Clock, Deadline
from dinah.core.commands import Handler, TurnHandler
from dinah.core.errors import ModelError, ModelFailure
from dinah.core.feature import Feature, FeatureContext
from dinah.core.incoming import Asker, Incoming
from dinah.core.jobs import Job, JobHandler, JobKind, Queue, Timer
from dinah.core.messages import Messages
from dinah.core.metrics import Measure, unmeasured
from dinah.core.on_demand import LateDict, OneByOne
from dinah.core.outgoing import FileRecipe, Outgoing
from dinah.core.record_kinds import RecordKinds
from dinah.core.settings import Settings
from dinah.core.store import Store
from dinah.core.transport import Transport
from dinah.jobs.addressee import Addressee
from dinah.jobs.dispatch import Dispatcher
from dinah.jobs.outbox import Outbox
from dinah.jobs.outreach import Outreach
from dinah.jobs.reflection import Reflection
from dinah.jobs.scheduler import SLICE_SECONDS, Scheduler
from dinah.jobs.sender import Sender
from dinah.llm.chat_models import ChatModels, SmallModel, choose_chat_models
from dinah.llm.prompt import Prompt
from dinah.llm.spending import Payer, Spending, charging
from dinah.llm.tracing import Tracer
from dinah.personas.command_menu import CommandMenu
from dinah.personas.library import Library
from dinah.personas.selector import PersonaSelector
from dinah.policy.access import Access
from dinah.policy.alerts import Alerts
from dinah.policy.budgets import Budgets
from dinah.runtime import features
from dinah.turn.adaptation.style_chooser import StyleChooser
from dinah.turn.conversation import Conversation
from dinah.turn.crisis.detector import ByMeaning, Detector
from dinah.turn.language.lexicon import Lexicon
from dinah.turn.safety import Safety

if TYPE_CHECKING:
    from dinah.llm.caller import Caller
    from dinah.media.reader import MediaReader
    from dinah.memory.memory import Memory
    from dinah.turn.services import Services

AnyTransport = TypeVar("AnyTransport", bound=Transport)
AnyFeature = TypeVar("AnyFeature", bound=Feature)


class Engine(ABC, Generic[AnyTransport]):
    """Built once, and not changed afterwards. Only runtime/ and what lies above it ever see the whole.

    The parts that are slow to import, and that most commands do without, are built at their first use.
    """

    def __init__(
        self,
        settings: Settings,
        store: Store,
        clock: Clock,
        random: Random,
        queue: Queue,
        timer: Timer | None,
        measure: Measure = unmeasured,
        release: str | None = None,
        *,
        on_demand: bool = False,
    ) -> None:
        """`on_demand` leaves `load` to the caller. A function may be started for one command, and needs little."""
        self.settings, self.store, self.clock, self.measure = settings, store, clock, measure
        self.catalogue = features.catalogue()
        self.folders = features.prompt_folders(settings.prompts)
        self.messages = Messages(self.folders)
        self._models: ChatModels | None = None
        self._loading = threading.Lock()
        self._random, self._on_demand = random, on_demand
        self.transport = self._open_transport()
        self._wire_policy()
        self._wire_personas()
        self._wire_jobs(queue, timer)
        self._wire_features(release)
        self.dispatcher = Dispatcher(
            catalogue=self.catalogue,
            handlers=self._handlers(),
            turn_handlers=self._turn_handlers(),
            turns=self.conversation,
            transport=self.transport,
            access=self.access,
            selector=self.selector,
            addressee=Addressee(self.library, self.budgets, self._small_model),
            budgets=self.budgets,
            messages=self.messages,
        )
        if not on_demand:
            self.load()

    @abstractmethod
    def _open_transport(self) -> AnyTransport: ...

    def load(self) -> None:
        """Builds every feature and reads the safety lists. Raises SettingsError for any fault in them."""
        list(self.features.values())
        list(self.load_for_a_turn().skills.toolsets.values())

    def load_for_a_turn(self) -> "Services":
        """As `load`, less the skills that a persona must name."""
        self.safety.load()
        _ = self._meaning
        return self.services

    @cached_property
    def kinds(self) -> RecordKinds:
        from dinah.runtime.record_kinds import record_kinds

        return record_kinds()

    @cached_property
    def caller(self) -> "Caller":
        from dinah.llm.caller import Caller
        from dinah.llm.meter import Meter

        return Caller(Meter(self.spending, self.measure, self.alerts), self.clock, self.settings.model_timeout)

    @cached_property
    def media(self) -> "MediaReader":
        from dinah.media.reader import MediaReader

        return MediaReader(self.settings, self.caller, self.folders)

    @cached_property
    def memory(self) -> "Memory":
        from dinah.memory.memory import Memory

        return Memory(
            self.settings,
            self.store,
            self.clock,
            self.folders,
            self.caller,
            self._small_model,
            self.safety.is_sensitive,
            self.kinds,
            self.scheduler.soon,
        )

    @cached_property
    def _meaning(self) -> ByMeaning:
        from dinah.turn.crisis.embedding_scorer import EmbeddingScorer

        return EmbeddingScorer(self.memory.archive.models, self.store, self.clock)

    @cached_property
    def services(self) -> "Services":
        from dinah.runtime.turn_services import wire_turn

        return wire_turn(self, self._random)

    def models(self) -> ChatModels:
        """Loaded on first use, so that commands and the crisis referral work while no model does."""
        with self._loading:
            self._models = self._models or choose_chat_models(self.settings, self.caller.missing_capabilities)
            return self._models

    def feature(self, kind: type[AnyFeature]) -> AnyFeature:
        return next(each for each in self.features.values() if isinstance(each, kind))

    def start_features(self) -> list[str]:
        """Their warnings."""
        return [warning for feature in self.features.values() if (warning := feature.start())]

    def render(self, recipe: FileRecipe) -> bytes:
        renderers = {kind: each for feature in self.features.values() for kind, each in feature.renderers().items()}
        return str(recipe.source["text"]).encode() if recipe.kind == "text" else renderers[recipe.kind](recipe)

    def job_handlers(self) -> ChainMap[str, JobHandler]:
        own: dict[str, JobHandler] = {
            JobKind.SEND: lambda job, _deadline: self.sender.send_part(job),
            JobKind.SEND_AGAIN: lambda job, _deadline: self.sender.send_again(job),
            JobKind.FIT_PROBE: lambda _job, deadline: self._fit_probes(deadline),
            JobKind.RETENTION: self._expire,
            JobKind.SWEEP: lambda job, deadline: self.memory.sweep(job, deadline),
        }
        of_features = LateDict(
            lambda: {kind: job for each in self.features.values() for kind, job in each.jobs().items()}
        )
        return ChainMap(own | self.reflection.jobs(), of_features)

    @property
    def hourly_kinds(self) -> list[str]:
        return [*(each.kind for each in self.catalogue.job_types if each.hourly), JobKind.QUEUE_UNTIMED]

    def close(self) -> None:
        self.scheduler.stop()
        self.tracer.flush()
        self.memory.archive.close()
        self.store.close()

    def _expire(self, job: Job, deadline: Deadline) -> None:
        if not self.memory.expire(deadline.within(SLICE_SECONDS)):
            self.scheduler.go_on(job)

    def _fit_probes(self, deadline: Deadline) -> None:
        self.safety.detector.prepare(deadline)
        self.memory.archive.fit_probe(deadline)

    def _wire_policy(self) -> None:
        self.tracer = Tracer(self.settings)
        self.spending = Spending(self.settings, self.store, self.clock)
        self.alerts = Alerts(self.store, self.clock)
        self.budgets = Budgets(self.settings, self.spending, self.alerts)
        self.access = Access(self.store, self.transport, self.settings, self.messages)

    def _wire_personas(self) -> None:
        self.library = Library(self.folders, self.store, skills=self.catalogue.specs, on_demand=self._on_demand)
        self.selector = PersonaSelector(self.settings, self.library, self.store)
        self.lexicon = Lexicon(self.folders)
        self.styles = StyleChooser(self.lexicon)
        self._small_model = SmallModel(
            self._ask_for_reflection, is_tiny=lambda: not self.models().small[0].follows_notes
        )
        self.safety = Safety(self.lexicon, Detector(self.lexicon, lambda: self._meaning))

    def _wire_jobs(self, queue: Queue, timer: Timer | None) -> None:
        self.outbox = Outbox(self.store, self.clock)
        self.scheduler = Scheduler(
            self.store, self.clock, queue, timer, self.transport.name, self.catalogue.background_kinds
        )
        self.sender = Sender(self.outbox, self.transport, self.scheduler, self.render, self.messages)
        self.reflection = Reflection(
            lambda: self.memory, self.library, self.budgets, self.scheduler, self.store, self.clock
        )
        self.conversation = Conversation(
            services=lambda: self.services,
            store=self.store,
            clock=self.clock,
            messages=self.messages,
            measure=self.measure,
            access=self.access,
            library=self.library,
            lexicon=self.lexicon,
            safety=self.safety,
        )

    def _wire_features(self, release: str | None) -> None:
        self.context = FeatureContext(
            settings=self.settings,
            store=self.store,
            clock=self.clock,
            folders=self.folders,
            messages=self.messages,
            scheduler=self.scheduler,
            ask_model=self._ask_within_budget,
            notify=self.sender.notify,
            announce=self.sender.announce,
            reaches=self.transport.reaches,
            measure=self.measure,
            release=release,
        )
        self.menu = CommandMenu(self.catalogue, self.settings, self.selector)
        outreach = Outreach(self.transport, self.conversation, self.outbox, self.sender, self.reflection)

        def parts() -> Iterator[object]:
            """What a feature's constructor may ask for. The last two are built only if it asks for one of them."""
            yield from (self.context, self.transport, self.menu, outreach, self.outbox, self.reflection, self.library)
            yield from (self.selector, self.styles, self.safety, self.access, self.budgets, self.spending)
            yield self.memory
            yield self.media

        def build(name: str) -> Feature:
            kind = features.feature_class(name)
            if kind.settings:
                self.settings.section(kind.settings)
            return _built(kind, parts)

        self.features: Mapping[str, Feature] = OneByOne(features.names_with("feature"), build)

    def _handlers(self) -> Mapping[str, Handler]:
        def find(command: str) -> Handler:
            feature = self.features[self.catalogue.owners[command]]
            handler = feature.handlers()[command]
            return self._within_retention(handler) if any(kind.trim for kind in feature.records) else handler

        return OneByOne(self.catalogue.owners, find)

    def _turn_handlers(self) -> Mapping[str, TurnHandler]:
        owners = self.catalogue.owners
        return OneByOne(owners, lambda command: self.features[owners[command]].turn_handlers()[command])

    def _within_retention(self, handler: Handler) -> Handler:
        def handle(call: Incoming) -> Outgoing:
            self.memory.include_in_retention(call.user, call.persona)
            return handler(call)

        return handle

    def _ask_for_reflection(self, purpose: str, prompts: Sequence[Prompt], deadline: Deadline) -> str:
        """It waits for a capable model that is down, since what a tiny one missed would never be read again."""
        first, *fallbacks = self.models().small
        capable = [each for each in fallbacks if each.follows_notes]
        return self.caller.chat(purpose, [first, *capable], prompts, deadline).text

    def _ask_within_budget(self, asker: Asker, purpose: str, prompts: Sequence[Prompt], deadline: Deadline) -> str:
        payer = Payer(asker.user, asker.server, asker.at or self.clock.now())
        if self.budgets.stop_for(payer):
            raise ModelError(ModelFailure.NO_CREDIT)
        with charging(payer):
            return self.caller.chat(purpose, self.models().small, prompts, deadline).text


def _built(kind: Callable[..., Feature], parts: Callable[[], Iterator[object]]) -> Feature:
    """Each parameter of a feature's constructor gets the part of its type."""
    given: dict[str, Any] = {}
    for name, parameter in inspect.signature(kind, eval_str=True).parameters.items():
        given[name] = next((part for part in parts() if isinstance(part, parameter.annotation)), None)
        if given[name] is None:
            offered = ", ".join(type(part).__name__ for part in parts())
            raise TypeError(f"{kind.__name__} asks for {name}, which is of no type that features get: {offered}.")
    return kind(**given)
