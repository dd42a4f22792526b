"""What the nodes of the graph pass along."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from dinah.conversation.aside import Aside
from dinah.conversation.crisis.detector import Risk
from dinah.conversation.deep.tree import Tree
from dinah.conversation.prompting.plan import Plan
from dinah.conversation.request import Request
from dinah.conversation.services import Services
from dinah.conversation.shaping import Shaped
from dinah.conversation.situation import Situation
from dinah.domain.clock import Deadline
from dinah.domain.errors import Refused
from dinah.domain.turns import Outgoing
from dinah.llm.caller import Answer
from dinah.llm.model import Message
from dinah.llm.prompt import Prompt
from dinah.memory.recall import Recollection
from dinah.personas.persona import Persona
from dinah.skills.registry import Toolkit, ToolResult
from dinah.skills.skill import Asker

Update = dict[str, Any]
Value = TypeVar("Value")


@dataclass
class Context:
    """Fixed for the turn, and kept out of the state because traces show that: the request holds a token."""

    services: Services
    request: Request
    persona: Persona
    deadline: Deadline
    risk: Risk | None = None
    """Noted here, so that a turn that fails later still ends with the referral."""
    is_risk_guessed: bool = False
    """Only from the reply's naming the helplines."""

    @property
    def toolkit(self) -> Toolkit:
        return self.services.skills.toolkit(self.persona.file.skills)

    def asker(self, state: "State") -> Asker:
        request = self.request
        return Asker(
            user=request.user,
            server=request.server,
            language=state.language or request.origin.locale,
            at=request.at,
            deadline=self.deadline,
        )


@dataclass
class State:
    said: str = ""
    """The message, with its pictures and sounds as text."""
    own_words: str = ""
    """What the person typed or spoke."""
    language: str | None = None
    problems: list[Refused] = field(default_factory=list)
    situation: Situation | None = None
    plan: Plan | None = None
    recollection: Recollection = field(default_factory=Recollection)
    window_from: int = 0
    """The first exchange in the prompt."""
    was_overtaken: bool = False
    """Something was erased here after the prompt was made, and the reply may repeat it."""
    prompts: list[Prompt] = field(default_factory=list)
    results: list[ToolResult] = field(default_factory=list)
    steps: list[Message] = field(default_factory=list)
    was_read: bool = False
    """The person's words have been tried on the skills."""
    steps_by: str = ""
    rounds: int = 0
    tree: Tree | None = None
    answer: Answer | None = None
    aside: Aside = field(default_factory=Aside)
    shortened: str | None = None
    shaped: Shaped | None = None
    conflicts: int = 0
    outgoing: Outgoing | None = None


def ready(value: Value | None) -> Value:
    """A field of the state that an earlier node has filled."""
    if value is None:
        raise RuntimeError("The graph ran a node before the one that it depends on.")
    return value
