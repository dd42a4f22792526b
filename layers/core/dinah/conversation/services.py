"""What a turn works with. The wiring builds one and keeps it for the life of the process."""

import threading
from collections.abc import Callable, Sequence
from random import Random

from dinah.conversation.adaptation.adapter import Adapter
from dinah.conversation.crisis.detector import Detector
from dinah.conversation.crisis.meaning import Meaning
from dinah.conversation.language.lexicon import Lexicon
from dinah.conversation.outbox import Outbox
from dinah.conversation.prompting.composer import PromptComposer
from dinah.conversation.safety import Safety
from dinah.domain.clock import Clock, Deadline
from dinah.domain.errors import ModelError, ModelFailure
from dinah.domain.files import PromptFolders
from dinah.domain.messages import Messages
from dinah.domain.metrics import Measure, unmeasured
from dinah.domain.settings import Settings
from dinah.domain.turns import FileRecipe
from dinah.llm.caller import Caller
from dinah.llm.choosing import ChatModels, choose_chat_models
from dinah.llm.meter import Meter
from dinah.llm.prompt import Prompt
from dinah.llm.spending import Spending, current_payer
from dinah.llm.tracing import Tracer
from dinah.media.senses import Senses
from dinah.memory.digesting import SmallModel
from dinah.memory.exporting import EXPORT
from dinah.memory.memory import Memory
from dinah.personas.casting import Casting
from dinah.personas.culture.culture import Culture
from dinah.personas.library import Library
from dinah.policy.alerts import Alerts
from dinah.policy.budgets import Budgets
from dinah.skills.registry import Registry
from dinah.skills.skill import Workbench
from dinah.storage.store import Store


class Services:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        clock: Clock,
        random: Random,
        start_task: Callable[[str], None],
        measure: Measure = unmeasured,
    ) -> None:
        self.settings = settings
        self.store = store
        self.clock = clock
        self.random = random
        self.folders = PromptFolders(settings.prompts)
        self.messages = Messages(self.folders)
        self.library = Library(self.folders, store)
        self.culture = Culture(self.folders, store, clock)
        self.casting = Casting(settings, self.library, store)
        self.composer = PromptComposer(self.folders, self.library)
        self.lexicon = Lexicon(self.folders)
        self.adapter = Adapter(self.lexicon)
        self.outbox = Outbox(store, clock)
        self.tracer = Tracer(settings)
        self.measure = measure
        self.spending = Spending(settings, store, clock)
        self.alerts = Alerts(store, clock)
        self.budgets = Budgets(settings, self.spending, self.alerts)
        self.caller = Caller(Meter(self.spending, measure, self.alerts), clock, settings.model_timeout)
        self.senses = Senses(settings, self.caller, self.folders)
        small_model = SmallModel(self.ask_small_model, is_tiny=lambda: not self.models().small[0].follows_notes)
        self.memory = Memory(settings, store, clock, self.folders, self.caller, small_model, self._is_sensitive)
        meaning = Meaning(self.memory.archive.models, store, clock)
        self.safety = Safety(self.lexicon, Detector(self.lexicon, meaning))
        self.bench = Workbench(
            settings=settings,
            store=store,
            clock=clock,
            folders=self.folders,
            messages=self.messages,
            start_task=start_task,
            ask_small_model=self._ask_within_budget,
        )
        self.skills = Registry(self.bench)
        self._renderers = self.skills.renderers() | {EXPORT: self.memory.render_export, "text": _render_text}
        self._models: ChatModels | None = None
        self._loading = threading.Lock()

    def models(self) -> ChatModels:
        """Loaded on first use, so that commands and the crisis referral work while no model does."""
        with self._loading:
            self._models = self._models or choose_chat_models(self.settings, self.caller.losses)
            return self._models

    def ask_small_model(self, purpose: str, forms: Sequence[Prompt], deadline: Deadline) -> str:
        return self.caller.chat(purpose, self.models().small, forms, deadline).text

    def _ask_within_budget(self, purpose: str, forms: Sequence[Prompt], deadline: Deadline) -> str:
        """For skills, whose commands pass no guard."""
        if (payer := current_payer()) and self.budgets.stop_for(payer):
            raise ModelError(ModelFailure.NO_CREDIT)
        return self.ask_small_model(purpose, forms, deadline)

    def _is_sensitive(self, text: str) -> bool:
        """Memory is built before safety, which shares its embedder."""
        return self.safety.is_sensitive(text)

    def render(self, recipe: FileRecipe) -> bytes:
        return self._renderers[recipe.kind](recipe)


def _render_text(recipe: FileRecipe) -> bytes:
    return str(recipe.source["text"]).encode()
