"""What a turn may remember. The scope is in which records are read, so the rest can't reach a prompt."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from dinah.core.clock import Deadline
from dinah.core.records import read_all
from dinah.core.store import Store
from dinah.core.turns import Scope
from dinah.memory import keys, sharing
from dinah.memory.archive.archive import Archive
from dinah.memory.archive.lines import Line
from dinah.memory.archive.question import Question
from dinah.memory.audience import Audience
from dinah.memory.facts.choice import ChosenFacts, choose_facts
from dinah.memory.facts.fact import FACTS, NOTES, Fact, facts_document, facts_in
from dinah.memory.history import WINDOW, Exchange, History
from dinah.memory.sweeps import hidden_until

RECALLED_LINES = 10
_SURELY_IN_PROMPT = 2  # exchanges
_MOST_UNINDEXED = 200


@dataclass(frozen=True)
class Recollection:
    summary: str = ""
    facts: ChosenFacts = field(default_factory=ChosenFacts)
    lines: Sequence[Line] = ()
    """The best first."""
    is_about_dates: bool = False


@dataclass(frozen=True, kw_only=True)
class RecallQuery:
    """A message, and who may hear the answer."""

    audience: Audience
    user: str
    text: str
    at: datetime
    window: Sequence[Exchange] = ()
    conversation_start: int = 0
    """The window's exchanges before this one are not in the prompt."""
    left_out: Sequence[Exchange] = ()
    indexed: int = 0
    sharing: dict[str, float] = field(default_factory=dict)


class Recaller:
    def __init__(self, store: Store, archive: Archive) -> None:
        self._store = store
        self._archive = archive

    def recall(self, query: RecallQuery, deadline: Deadline) -> Recollection:
        question = self._archive.question(query.text, query.at, deadline)
        shown = [each for each in query.window[-_SURELY_IN_PROMPT:] if each.number >= query.conversation_start]
        on_show = {line.id for each in (*shown, *query.left_out) for line in each.lines(query.audience.scope)}
        own_notes = [NOTES.document(user=query.user)] if query.audience.owner else []
        digest, *notes = read_all(self._store, query.audience.digest, *own_notes)
        return Recollection(
            summary=digest.data.get("summary", ""),
            facts=choose_facts(
                self._visible_facts(query),
                [note for record in notes for note in facts_in(record)],
                query.audience.scope,
                query.at,
                lambda fact: question.closeness(str(fact), fact.sketch),
            ),
            lines=self._lines(query, question, RECALLED_LINES, on_show, query.user),
            is_about_dates=bool(question.spans),
        )

    def search(self, query: RecallQuery, limit: int, deadline: Deadline) -> list[Line]:
        """Finds nothing while a sweep hides it."""
        if hidden_until(*read_all(self._store, keys.account(query.user), query.audience.index_cursor)):
            return []
        return self._lines(query, self._archive.question(query.text, query.at, deadline), limit, set())

    def query_for(self, audience: Audience, user: str, text: str, at: datetime) -> RecallQuery:
        """For a search outside a turn."""
        indexed = audience.index_cursor.read(self._store).data.get("filed", 0)
        window = History(self._store, audience.persona, audience.scope).window()
        return RecallQuery(audience=audience, user=user, text=text, at=at, window=window, indexed=indexed)

    def _lines(
        self, query: RecallQuery, question: Question, limit: int, on_show: set[str], said_by: str | None = None
    ) -> list[Line]:
        audience = query.audience

        def keep(line: Line) -> bool:
            # The shared partition still holds what was said in a channel that has since left the list.
            may_travel = (
                audience.owner
                or line.scope == audience.scope.key
                or sharing.is_shared(query.sharing, line.scope, line.at)
            )
            return bool(may_travel) and line.id not in on_show

        partitions = [audience.partition, *([audience.shared_partition(query.user)] if query.sharing else [])]
        recent = self._unindexed(query)
        return self._archive.search(question, partitions, limit=limit, recent=recent, keep=keep, said_by=said_by)

    def _unindexed(self, query: RecallQuery) -> list[Line]:
        """Indexing runs after the reply and may lag or fail. Nothing must drop out of reach meanwhile."""
        audience, exchanges = query.audience, list(query.window)
        if len(exchanges) == WINDOW and (behind := exchanges[0].number - query.indexed) > 0:
            history = History(self._store, audience.persona, audience.scope)
            exchanges[:0] = history.before(exchanges[0].number, min(behind, _MOST_UNINDEXED))
        return [line for each in exchanges if each.number >= query.indexed for line in each.lines(audience.scope)]

    def _visible_facts(self, query: RecallQuery) -> list[Fact]:
        audience = query.audience
        if audience.owner:
            return [
                fact
                for each in FACTS.records(self._store, user=query.user, persona=audience.persona)
                for fact in facts_in(each)
            ]
        scopes = map(Scope, {audience.scope.key, *query.sharing})
        return [
            fact
            for record in read_all(
                self._store, *(facts_document(query.user, audience.persona, each) for each in scopes)
            )
            for fact in facts_in(record)
            if fact.scope == audience.scope.key or sharing.is_shared(query.sharing, fact.scope, fact.at)
        ]
