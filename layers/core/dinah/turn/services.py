"""What a turn works with. The wiring builds it once, for the life of the process."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING

from dinah.core.clock import Clock
from dinah.core.messages import Messages
from dinah.core.metrics import Measure
from dinah.core.prompt_folders import PromptFolders
from dinah.core.settings import Settings
from dinah.core.store import Store
from dinah.core.transport import Transport
from dinah.jobs.outbox import Outbox
from dinah.llm.caller import Caller
from dinah.llm.chat_models import ChatModels
from dinah.llm.tracing import Tracer
from dinah.media.reader import MediaReader
from dinah.memory.memory import Memory
from dinah.personas.library import Library
from dinah.policy.access import Access
from dinah.policy.budgets import Budgets
from dinah.turn.adaptation.style_chooser import StyleChooser
from dinah.turn.language.lexicon import Lexicon
from dinah.turn.prompt.composer import PromptComposer
from dinah.turn.safety import Safety
from dinah.turn.toolkit import Skills

if TYPE_CHECKING:
    from dinah.turn.hooks import Deliberator, Reference, ReplyRules


@dataclass(frozen=True, kw_only=True)
class Services:
    settings: Settings
    store: Store
    clock: Clock
    random: Random
    folders: PromptFolders
    messages: Messages
    measure: Measure
    tracer: Tracer

    access: Access
    budgets: Budgets
    caller: Caller
    models: Callable[[], ChatModels]
    media: MediaReader
    transport: Transport

    library: Library
    memory: Memory
    outbox: Outbox
    composer: PromptComposer
    lexicon: Lexicon
    styles: StyleChooser
    safety: Safety

    skills: Skills
    rules: "Sequence[ReplyRules]"
    reference: "Reference | None"
    deliberator: "Deliberator | None"
