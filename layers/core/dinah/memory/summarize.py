"""Brings the facts and the summary up to date, from stored cursors. A model that is down only delays them."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, ModelFailure, SettingsError, loggable
from dinah.core.messages import fill
from dinah.core.prompt_folders import PromptFolders
from dinah.core.store import Check, Put, Record, Store
from dinah.llm.chat_models import SmallModel
from dinah.llm.prompt import Prompt
from dinah.memory.archive.archive import Archive
from dinah.memory.audience import Audience
from dinah.memory.facts.extract import Extraction, FactExtractor, is_readable, sentences_of, size_of
from dinah.memory.facts.fact import FACTS, Fact, Speaker, current, facts_document, facts_in, holding
from dinah.memory.facts.secrets import Secrets
from dinah.memory.history import CONVERSATION_ENDS_AFTER, WINDOW, Exchange, History
from dinah.memory.holds import is_held

log = logging.getLogger(__name__)

EXTRACT_EVERY = 4  # exchanges
MAX_SUMMARY_CHARACTERS = 1500
_LASTING = {
    ModelFailure.REFUSED,
    ModelFailure.CUT_SHORT,
    ModelFailure.BROKEN,
    ModelFailure.BAD_REQUEST,
    ModelFailure.TOO_LONG,
}
_MOST_EXTRACTED = 24
_MOST_EXTRACTED_CHARACTERS = 8000
_SUMMARY_BLOCK = 16  # as the prompt trims its history, so that the two change on the same turn
_MOST_SUMMARISED = 64  # in one call
_FARTHEST_BACK = 512  # a summary that is written anew starts there
_MAX_LINE_CHARACTERS, _MAX_SCENE_CHARACTERS = 400, 1200


class Summarizer:
    def __init__(
        self,
        store: Store,
        archive: Archive,
        folders: PromptFolders,
        model: SmallModel,
        secrets: Secrets,
        is_sensitive: Callable[[str], bool],
    ) -> None:
        self._store = store
        self._archive = archive
        self._folders = folders
        self._model = model
        self._secrets = secrets
        self._extractor = FactExtractor(folders, secrets, is_sensitive, archive.words.terms)

    def summarize(self, audience: Audience, persona: Speaker, deadline: Deadline, *, at_once: bool = False) -> bool:
        """Whether facts have been drawn from every exchange. Raises Conflict after a forget or a correction."""
        digest = audience.digest.read(self._store)  # before the exchanges, since forgetting changes it after them
        if is_held(digest, deadline.clock):
            return False
        history = History(self._store, audience.persona, audience.scope)
        fresh = history.since(digest.data.get("drawn", 0), _MOST_EXTRACTED)
        edited = [each for each in history.numbered(digest.data.get("redraw", [])) if each not in fresh]
        if not (fresh or edited):
            return True
        # A model that stays down must not keep the patterns from the newest words.
        newest = history.before(None, EXTRACT_EVERY) if len(fresh) == _MOST_EXTRACTED else []
        last = (newest or fresh or edited)[-1]
        has_paused = bool(fresh) and fresh[-1].at - fresh[0].at >= CONVERSATION_ENDS_AFTER
        is_due = at_once or bool(edited) or len(fresh) >= EXTRACT_EVERY or has_paused
        is_due = is_due or all(each.character for each in fresh)  # no model will be asked, so there is nothing to await
        try:
            batch = _one_request(fresh) if is_due or self._seems_to_state_a_fact(audience, fresh) else []
            self._extract_facts(audience, persona, digest, [*edited, *batch], [*edited, *fresh, *newest], deadline)
            while fresh and self._extend_summary(audience, persona.name, last.number + 1, deadline):
                pass
        except (ModelError, SettingsError) as error:
            log.warning("reflection put off", extra=loggable(error))
            return False
        return len(batch) == len(fresh) < _MOST_EXTRACTED

    def _seems_to_state_a_fact(self, audience: Audience, exchanges: list[Exchange]) -> bool:
        """Then a model that can judge it is asked at once: "I live in Paris" may be a line to translate."""
        return any(self._extractor.by_pattern(exchanges, audience.scope)) and not self._model.is_tiny()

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
        persona: Speaker,
        digest: Record,
        for_model: list[Exchange],
        for_patterns: list[Exchange],
        deadline: Deadline,
    ) -> None:
        changes: list[Put] = []
        failure = None
        for_patterns = [each for each in for_patterns if not each.character]  # fiction says nothing about its author
        for author in dict.fromkeys(each.author for each in for_patterns):
            record = facts_document(author, audience.persona, audience.scope).read(self._store)
            own = [each for each in for_patterns if each.author == author]
            judged: list[Fact] | None = None if failure else []
            if (due := [each for each in own if each in for_model]) and not failure:
                try:
                    judged = self._ask_for_facts(audience, persona, record, due, deadline)
                except (ModelError, SettingsError) as error:
                    judged, failure = None, error
            guessed = list(self._extractor.by_pattern(own, audience.scope))
            if guessed and judged is not None and not self._model.is_tiny():
                guessed = []
            changes += self._fact_changes(record, [*guessed, *(judged or ())], deadline)
        if for_model and not failure:
            extracted = max(digest.data.get("drawn", 0), for_model[-1].number + 1)
            data = {name: value for name, value in digest.data.items() if name != "redraw"} | {"drawn": extracted}
            self._store.write(*changes, Put(replace(digest, data=data)))
        elif changes:
            self._store.write(*changes, Check.of(digest))
        if failure:
            raise failure

    def _ask_for_facts(
        self, audience: Audience, persona: Speaker, record: Record, exchanges: list[Exchange], deadline: Deadline
    ) -> list[Fact] | None:
        """None if the model's answer can't be read."""
        is_tiny = self._model.is_tiny()
        if not (statements := self._extractor.statements(exchanges, persona, is_tiny=is_tiny)):
            return []
        # Only what this audience may see, or the model could copy a private fact into a channel's.
        visible = (
            FACTS.records(self._store, user=record.author, persona=audience.persona) if audience.owner else [record]
        )
        facts = (fact for each in visible for fact in facts_in(each) if not fact.is_own or each.key == record.key)
        asked = Extraction(
            persona=persona, scope=audience.scope, statements=statements, known=current(facts), is_tiny=is_tiny
        )
        answer = self._ask("facts", [self._extractor.prompt(asked)], deadline) or ""
        return list(self._extractor.from_answer(answer, asked)) if is_readable(answer) else None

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
        searched = [str(fact) for fact in new if not fact.is_own]
        vectors = dict(zip(searched, self._archive.quantized_vectors(searched, deadline), strict=True))
        return [Put(holding(record, [*had, *(replace(fact, sketch=vectors.get(str(fact))) for fact in new)]))]

    def _extend_summary(self, audience: Audience, name: str, count: int, deadline: Deadline) -> bool:
        """Takes the oldest exchanges that the summary lacks. Returns whether more are left."""
        left_window = -((WINDOW - count) // _SUMMARY_BLOCK) * _SUMMARY_BLOCK
        if left_window <= 0 or self._model.is_tiny():
            return False
        digest = audience.digest.read(self._store)
        start = max(digest.data.get("summarised", 0), left_window - _FARTHEST_BACK)
        if start >= left_window or is_held(digest, deadline.clock):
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
            # A summary is in every later prompt, so words that could steer an outside call must stay out of it.
            kept = replace(exchange, text=exchange.own_words, reply=[]) if exchange.holds_outside_words else exchange
            for line in kept.lines(audience.scope):
                # The end of the id tells apart two people with one name.
                person = f"{line.speaker} #{line.author[-4:]}" if line.speaker else words["summary.person"]
                who = (line.speaker or name) if line.is_reply else person
                most = _MAX_SCENE_CHARACTERS if exchange.character else _MAX_LINE_CHARACTERS
                text = self._secrets.hidden(line.text)[:most]
                lines.append(f"{line.at:%Y-%m-%d} {json.dumps([who, text], ensure_ascii=False)}")
        task = "summary.scene" if any(each.character for each in exchanges) else "summary.system"
        return Prompt(
            system=fill(words[task], name=name, limit=MAX_SUMMARY_CHARACTERS * 2 // 3),
            text=fill(words["summary.request"], summary=data.get("summary") or "-", said="\n".join(lines)),
        )

    def _kept_of(self, answer: str) -> str:
        """Past the limit the oldest sentences go."""
        kept = sentences_of(self._secrets.hidden(answer[-4 * MAX_SUMMARY_CHARACTERS :]))
        while len(" ".join(kept)) > MAX_SUMMARY_CHARACTERS:
            kept.pop(0)
        return " ".join(kept)


def _one_request(exchanges: list[Exchange]) -> list[Exchange]:
    """The first of them, and as many more as there is room for."""
    fitting = sum(size <= _MOST_EXTRACTED_CHARACTERS for size in accumulate(map(size_of, exchanges)))
    return exchanges[: max(fitting, 1)]
