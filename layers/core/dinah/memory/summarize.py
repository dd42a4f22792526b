"""Brings the facts and the summary up to date, from stored cursors. A model that is down only delays them."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, ModelFailure, SettingsError, loggable
from dinah.core.messages import fill
from dinah.core.prompt_folders import PromptFolders
from dinah.core.store import Check, Put, Record, Store
from dinah.llm.prompt import Prompt
from dinah.memory.archive.archive import Archive
from dinah.memory.audience import Audience
from dinah.memory.facts.extract import FactExtractor, Statement, sentences_of
from dinah.memory.facts.fact import FACTS, Fact, facts_document, facts_in, holding, standing
from dinah.memory.history import WINDOW, Exchange, History

log = logging.getLogger(__name__)

EXTRACT_EVERY = 4  # exchanges
MAX_SUMMARY_CHARACTERS = 1500
_SITTING_GAP = timedelta(minutes=30)
_LASTING = {
    ModelFailure.REFUSED,
    ModelFailure.CUT_SHORT,
    ModelFailure.BROKEN,
    ModelFailure.BAD_REQUEST,
    ModelFailure.TOO_LONG,
}
_MOST_EXTRACTED = 24
_SUMMARY_BLOCK = 16  # as the prompt trims its history, so that the two change on the same turn
_MOST_SUMMARISED = 64  # in one call
_FARTHEST_BACK = 512  # a summary that is written anew starts there
_MAX_LINE_CHARACTERS = 400


@dataclass(frozen=True)
class SmallModel:
    ask: Callable[[str, Sequence[Prompt], Deadline], str]
    is_tiny: Callable[[], bool]


class Summarizer:
    def __init__(
        self,
        store: Store,
        archive: Archive,
        folders: PromptFolders,
        model: SmallModel,
        is_sensitive: Callable[[str], bool],
    ) -> None:
        self._store = store
        self._archive = archive
        self._folders = folders
        self._model = model
        self._is_sensitive = is_sensitive
        self._extractor = FactExtractor(folders, is_sensitive, archive.words.terms)

    def summarize(self, audience: Audience, name: str, deadline: Deadline, *, at_once: bool = False) -> None:
        """`name` is the persona's. Raises Conflict if something was forgotten or corrected meanwhile."""
        digest = audience.digest.read(self._store)  # before the exchanges, since forgetting changes it after them
        history = History(self._store, audience.persona, audience.scope)
        fresh = history.since(digest.data.get("drawn", 0), _MOST_EXTRACTED)
        edited = [each for each in history.numbered(digest.data.get("redraw", [])) if each not in fresh]
        if not (fresh or edited):
            return
        is_due = at_once or bool(edited) or len(fresh) >= EXTRACT_EVERY or fresh[-1].at - fresh[0].at >= _SITTING_GAP
        # A model that stays down must not keep the patterns from the newest words.
        newest = history.before(None, EXTRACT_EVERY) if len(fresh) == _MOST_EXTRACTED else []
        try:
            self._extract_facts(
                audience, digest, [*edited, *fresh] if is_due else [], [*edited, *fresh, *newest], deadline
            )
            while fresh and self._extend_summary(audience, name, (newest or fresh)[-1].number + 1, deadline):
                pass
        except (ModelError, SettingsError) as error:
            log.warning("reflection put off", extra=loggable(error))

    def _ask(self, purpose: str, prompts: Sequence[Prompt], deadline: Deadline) -> str | None:
        """None if these messages will never get an answer, so that they aren't paid for after every turn."""
        try:
            return self._model.ask(purpose, prompts, deadline)
        except ModelError as error:
            if error.failure not in _LASTING:
                raise
            log.warning("reflection passed over", extra=loggable(error))
            return None

    def _extract_facts(
        self,
        audience: Audience,
        digest: Record,
        for_model: list[Exchange],
        for_patterns: list[Exchange],
        deadline: Deadline,
    ) -> None:
        changes: list[Put] = []
        failure = None
        for author in dict.fromkeys(each.author for each in for_patterns):
            record = facts_document(author, audience.persona, audience.scope).read(self._store)
            plain = self._extractor.statements([each for each in for_patterns if each.author == author])
            found = list(self._extractor.by_pattern(plain, audience.scope))
            statements = [each for each in plain if each.exchange in for_model]
            if statements and not failure:
                try:
                    found = [*self._ask_for_facts(audience, record, statements, deadline), *found]
                except (ModelError, SettingsError) as error:
                    failure = error
            changes += self._fact_changes(record, found, deadline)
        if for_model and not failure:
            extracted = max(digest.data.get("drawn", 0), for_model[-1].number + 1)
            data = {name: value for name, value in digest.data.items() if name != "redraw"} | {"drawn": extracted}
            self._store.write(*changes, Put(replace(digest, data=data)))
        elif changes:
            self._store.write(*changes, Check.of(digest))
        if failure:
            raise failure

    def _ask_for_facts(
        self, audience: Audience, record: Record, statements: list[Statement], deadline: Deadline
    ) -> list[Fact]:
        # Only what this audience may see, or the model could copy a private fact into a channel's.
        visible = (
            FACTS.records(self._store, user=record.author, persona=audience.persona) if audience.owner else [record]
        )
        known = standing(fact for each in visible for fact in facts_in(each))
        answer = self._ask("facts", self._extractor.prompts(statements, known), deadline) or ""
        return list(
            self._extractor.from_answer(answer, statements, known, audience.scope, is_tiny=self._model.is_tiny())
        )

    def _fact_changes(self, record: Record, found: list[Fact], deadline: Deadline) -> list[Put]:
        had = facts_in(record)
        by_slot = {fact.slot: fact for fact in had}
        new = [
            fact
            for fact in found
            if not (old := by_slot.get(fact.slot)) or (fact.at >= old.at and (fact.at, fact.text) != (old.at, old.text))
        ]
        if not new:
            return []
        quantized_vectors = self._archive.quantized_vectors([str(fact) for fact in new], deadline)
        with_vectors = (replace(fact, sketch=vector) for fact, vector in zip(new, quantized_vectors, strict=True))
        return [Put(holding(record, [*had, *with_vectors]))]

    def _extend_summary(self, audience: Audience, name: str, count: int, deadline: Deadline) -> bool:
        """Takes the oldest exchanges that the summary lacks. Returns whether more are left."""
        left_window = -((WINDOW - count) // _SUMMARY_BLOCK) * _SUMMARY_BLOCK
        if left_window <= 0 or self._model.is_tiny():
            return False
        digest = audience.digest.read(self._store)
        start = max(digest.data.get("summarised", 0), left_window - _FARTHEST_BACK)
        if start >= left_window:
            return False
        stop = min(start + _MOST_SUMMARISED, left_window)
        earlier = History(self._store, audience.persona, audience.scope).since(start, stop - start)
        data = digest.data | {"summarised": stop}
        if exchanges := [each for each in earlier if each.number < stop and each.lines(audience.scope)]:
            answer = self._ask("summary", [self._summary_prompt(audience, name, data, exchanges)], deadline)
            answer = answer or str(data.get("summary", ""))
            data = {"summary_from": exchanges[0].at.timestamp()} | data | {"summary": self._kept_of(answer)}
        self._store.write(Put(replace(digest, data=data)))
        return stop < left_window

    def _summary_prompt(self, audience: Audience, name: str, data: dict[str, Any], exchanges: list[Exchange]) -> Prompt:
        words = self._folders.table("tasks", "memory.toml")
        lines = []
        for exchange in exchanges:
            for line in exchange.lines(audience.scope):
                # The end of the id tells apart two people with one name.
                person = f"{line.speaker} #{line.author[-4:]}" if line.speaker else words["summary.person"]
                who, text = name if line.is_reply else person, line.text[:_MAX_LINE_CHARACTERS]
                lines.append(f"{line.at:%Y-%m-%d} {json.dumps([who, text], ensure_ascii=False)}")
        return Prompt(
            system=fill(words["summary.system"], name=name, limit=MAX_SUMMARY_CHARACTERS * 2 // 3),
            text=fill(words["summary.request"], summary=data.get("summary") or "-", said="\n".join(lines)),
        )

    def _kept_of(self, answer: str) -> str:
        """Past the limit the oldest sentences go."""
        kept = [each for each in sentences_of(answer[-4 * MAX_SUMMARY_CHARACTERS :]) if not self._is_sensitive(each)]
        while len(" ".join(kept)) > MAX_SUMMARY_CHARACTERS:
            kept.pop(0)
        return " ".join(kept)
