"""What the steps of a turn pass along.

`State` has every field, and a step returns those that it changes. A step takes one of the classes below it, which
has only what the steps before it have filled in.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Self, TypedDict

from dinah.core.clock import Deadline
from dinah.core.errors import Refused
from dinah.core.incoming import Incoming
from dinah.core.outgoing import Outgoing
from dinah.core.quoted_files import quotes_a_file
from dinah.core.settings import EMBEDDED
from dinah.core.transport import ChannelMessage, ShowProgress, no_progress
from dinah.llm.caller import Answer, Caller
from dinah.llm.model import Message
from dinah.llm.prompt import Prompt
from dinah.memory.recall import Recollection
from dinah.personas.persona import Persona
from dinah.turn.aside import Aside
from dinah.turn.attached_files import AttachedFiles
from dinah.turn.crisis.detector import Risk
from dinah.turn.pacing.shape import Shaped
from dinah.turn.prompt.plan import Consulted, Plan
from dinah.turn.services import Services
from dinah.turn.situation import Situation
from dinah.turn.toolkit import Toolkit, ToolResult

if TYPE_CHECKING:
    from dinah.turn.hooks import Deliberation


class State(TypedDict, total=False):
    said: str
    own_words: str
    language: str | None
    problems: Sequence[Refused]
    files: AttachedFiles
    situation: Situation
    followed: Sequence[ChannelMessage] | None
    consulted: Consulted | None
    plan: Plan
    recollection: Recollection
    window_from: int
    prompts: Sequence[Prompt]
    results: Sequence[ToolResult]
    was_read: bool
    steps: Sequence[Message]
    steps_by: str
    rounds: int
    answer: Answer
    aside: Aside
    shortened: str
    shaped: Shaped
    conflicts: int
    was_overtaken: bool
    outgoing: Outgoing


@dataclass(frozen=True, kw_only=True)
class AtStart:
    @classmethod
    def of(cls, state: State) -> Self:
        wanted = {each.name for each in fields(cls)}
        return cls(**{name: value for name, value in state.items() if name in wanted})


@dataclass(frozen=True, kw_only=True)
class AfterPerceive(AtStart):
    said: str
    """The message, with its pictures and sounds as text."""
    own_words: str
    """What the person typed or spoke."""
    language: str | None
    problems: Sequence[Refused]
    files: AttachedFiles = field(default_factory=AttachedFiles)
    followed: Sequence[ChannelMessage] | None = None
    """What else was said in a followed channel. None until that is read, and where she can't see it."""
    consulted: Consulted | None = None
    """What a library has for the message. None until `compose` has looked, and where there is no library."""

    @property
    def brings_outside_text(self) -> bool:
        """Whether this turn brings a file, a web page or a library's passage into the prompt."""
        return quotes_a_file(self.said) or bool(self.consulted and self.consulted.passages)

    @property
    def has_outside_text(self) -> bool:
        """Whether any is in the prompt, history and memories included, as far as the steps so far can tell."""
        return self.brings_outside_text


@dataclass(frozen=True, kw_only=True)
class AfterRecall(AfterPerceive):
    situation: Situation

    @property
    def has_outside_text(self) -> bool:
        earlier = (each.brought_outside_text or quotes_a_file(each.text) for each in self.situation.window)
        return super().has_outside_text or any(earlier)


@dataclass(frozen=True, kw_only=True)
class AfterCompose(AfterRecall):
    plan: Plan
    recollection: Recollection
    window_from: int
    """The first exchange in the prompt."""
    prompts: Sequence[Prompt]
    results: Sequence[ToolResult]
    was_read: bool
    """The person's words have been tried on the skills."""
    steps: Sequence[Message] = ()
    """The model's tool calls and their results."""
    steps_by: str = ""
    rounds: int = 0
    aside: Aside = field(default_factory=Aside)

    @property
    def has_private_result(self) -> bool:
        return any(each.private for each in self.results)

    @property
    def brings_outside_text(self) -> bool:
        return super().brings_outside_text or any(quotes_a_file(each.shown) for each in self.results)

    @property
    def has_outside_text(self) -> bool:
        return super().has_outside_text or any(quotes_a_file(line.text) for line in self.recollection.lines)


@dataclass(frozen=True, kw_only=True)
class AfterThink(AfterCompose):
    answer: Answer
    shortened: str | None = None
    conflicts: int = 0
    was_overtaken: bool = False
    """Something was erased here after the prompt was made, and the reply may repeat it."""


@dataclass(frozen=True, kw_only=True)
class AfterShape(AfterThink):
    shaped: Shaped


@dataclass
class RiskNote:
    """What is known of a risk to the person. It is kept outside the state, so that a failed turn still refers them."""

    risk: Risk | None
    is_guessed: bool = False
    """Only from the reply's naming the helplines."""


@dataclass
class LanguageNote:
    """The state's `language`, kept outside it too, so that a failed turn can say so in that language."""

    language: str | None = None


@dataclass(frozen=True, kw_only=True)
class Context:
    """Fixed for the turn, but for its notes. It is not in the state because traces show that, and it holds a token."""

    services: Services
    incoming: Incoming
    persona: Persona
    deadline: Deadline
    noted: RiskNote
    heard: LanguageNote = field(default_factory=LanguageNote)
    deliberation: "Deliberation | None" = None
    progress: ShowProgress = no_progress
    kept: dict[object, Any] = field(default_factory=dict)
    """What each hook has worked out earlier in this turn."""

    @property
    def risk(self) -> Risk | None:
        return self.noted.risk

    @property
    def referral(self) -> str | None:
        return self.services.messages.referral(self.risk.language if self.risk else None)

    @property
    def caller(self) -> Caller:
        return self.deliberation.caller if self.deliberation else self.services.caller

    def toolkit(self, state: AfterPerceive) -> Toolkit:
        incoming = self.incoming
        asker = replace(incoming.asker, locale=self.locale(state), at=incoming.at, deadline=self.deadline)
        is_quoting = any(each.kind not in ("own_reply", "sticker") for each in incoming.shared)
        shows_a_file = bool(incoming.attachments) and state.own_words == incoming.text  # else it was their voice
        shows_a_file = shows_a_file or bool(state.files.documents)
        if incoming.replacing:  # only its text is left to tell by
            is_quoting = state.said.strip() != state.own_words
        is_quoting = is_quoting or any(each.text for each in state.followed or ())
        asker = replace(asker, has_own_words=bool(state.own_words), brings_others_words=is_quoting or shows_a_file)
        asker = replace(asker, has_outside_text=state.has_outside_text, has_library=bool(state.consulted))
        if (settings := self.services.settings).has_endpoint and settings.model != EMBEDDED:  # which calls no tools
            asker = replace(asker, context_tokens=self.services.models().reply[0].context_tokens)
        toolkit = self.services.skills.toolkit(self.persona.file.skills, asker)
        # A tool acts in the asker's name and may show their private data, so nobody else can set one off.
        return toolkit if incoming.payer == incoming.user else replace(toolkit, toolsets=[])

    def locale(self, state: AfterPerceive) -> str | None:
        """The language that they wrote in, or else that of their app."""
        return state.language or self.incoming.locale
