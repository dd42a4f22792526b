"""What a turn may remember. The scope is in which records are read, so the rest can't reach a prompt."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from dinah.core.clock import Deadline
from dinah.core.records import read_all
from dinah.core.store import Store
from dinah.core.turns import Scope
from dinah.memory import sharing
from dinah.memory.archive.archive import Archive
from dinah.memory.archive.lines import Line
from dinah.memory.archive.question import Question
from dinah.memory.audience import Audience
from dinah.memory.facts.fact import FACTS, SINGLE_KINDS, Fact, facts_document, facts_in, standing
from dinah.memory.history import WINDOW, Exchange, History

RECALLED_LINES = 10
_RECALLED_FACTS = 14
_SURELY_IN_PROMPT = 2  # exchanges
_MOST_UNFILED = 200


@dataclass(frozen=True)
class Recollection:
    summary: str = ""
    facts: Sequence[Fact] = ()
    """Who they are first, then the rest by how near they are to the message."""
    lines: Sequence[Line] = ()
    """The best first."""
    is_about_dates: bool = False


@dataclass(frozen=True, kw_only=True)
class Cue:
    """A message, and who may hear the answer."""

    audience: Audience
    user: str
    text: str
    at: datetime
    window: Sequence[Exchange] = ()
    filed: int = 0
    sharing: dict[str, float] = field(default_factory=dict)


class Recaller:
    def __init__(self, store: Store, archive: Archive) -> None:
        self._store = store
        self._archive = archive

    def recall(self, cue: Cue, deadline: Deadline) -> Recollection:
        question = self._archive.question(cue.text, cue.at, deadline)
        on_show = {line.id for each in cue.window[-_SURELY_IN_PROMPT:] for line in each.lines(cue.audience.scope)}
        return Recollection(
            summary=cue.audience.digest.read(self._store).data.get("summary", ""),
            facts=self._facts(cue, question),
            lines=self._lines(cue, question, RECALLED_LINES, on_show),
            is_about_dates=bool(question.spans),
        )

    def search(self, cue: Cue, limit: int, deadline: Deadline) -> list[Line]:
        return self._lines(cue, self._archive.question(cue.text, cue.at, deadline), limit, set())

    def cue(self, audience: Audience, user: str, text: str, at: datetime) -> Cue:
        """For a search outside a turn."""
        filed = audience.ledger.read(self._store).data.get("filed", 0)
        window = History(self._store, audience.persona, audience.scope).window()
        return Cue(audience=audience, user=user, text=text, at=at, window=window, filed=filed)

    def _lines(self, cue: Cue, question: Question, limit: int, on_show: set[str]) -> list[Line]:
        audience = cue.audience

        def keep(line: Line) -> bool:
            # The shared shelf still holds what was said in a channel that has since left the list.
            may_travel = (
                audience.owner
                or line.scope == audience.scope.key
                or sharing.is_shared(cue.sharing, line.scope, line.at)
            )
            return bool(may_travel) and line.id not in on_show

        shelves = [audience.shelf, *([audience.shared_shelf(cue.user)] if cue.sharing else [])]
        return self._archive.search(question, shelves, limit=limit, recent=self._unfiled(cue), keep=keep)

    def _unfiled(self, cue: Cue) -> list[Line]:
        """Filing runs after the reply and may lag or fail. Nothing must drop out of reach meanwhile."""
        audience, exchanges = cue.audience, list(cue.window)
        if len(exchanges) == WINDOW and (behind := exchanges[0].number - cue.filed) > 0:
            history = History(self._store, audience.persona, audience.scope)
            exchanges[:0] = history.before(exchanges[0].number, min(behind, _MOST_UNFILED))
        return [line for each in exchanges if each.number >= cue.filed for line in each.lines(audience.scope)]

    def _facts(self, cue: Cue, question: Question) -> list[Fact]:
        facts = standing(self._visible_facts(cue))
        core = [fact for fact in facts if fact.kind in SINGLE_KINDS]
        rest = [fact for fact in reversed(facts) if fact.kind not in SINGLE_KINDS]
        rest.sort(key=lambda fact: -question.closeness(str(fact), fact.sketch))
        return [*core, *rest][:_RECALLED_FACTS]

    def _visible_facts(self, cue: Cue) -> list[Fact]:
        audience = cue.audience
        if audience.owner:
            return [
                fact
                for each in FACTS.records(self._store, user=cue.user, persona=audience.persona)
                for fact in facts_in(each)
            ]
        scopes = map(Scope, {audience.scope.key, *cue.sharing})
        return [
            fact
            for record in read_all(self._store, *(facts_document(cue.user, audience.persona, each) for each in scopes))
            for fact in facts_in(record)
            if fact.scope == audience.scope.key or sharing.is_shared(cue.sharing, fact.scope, fact.at)
        ]
