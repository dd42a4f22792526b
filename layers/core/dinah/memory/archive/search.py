"""One search: candidates from words, meaning and dates; then the best of them read, weighed again and reranked."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import chain, repeat

from dinah.core.store import Record, Store
from dinah.llm.retrieval import RetrievalModels
from dinah.memory.archive import pages, ranking, selection
from dinah.memory.archive.candidates import PartitionCandidates, bucket_places
from dinah.memory.archive.lines import Line
from dinah.memory.archive.pages import PageEntry
from dinah.memory.archive.preferences import Preferences
from dinah.memory.archive.quantized_vectors import QueryVector
from dinah.memory.archive.question import Question
from dinah.memory.archive.ranking import Candidate, Scorer
from dinah.memory.archive.records import HEAD, LINE, IndexedLine, Records, indexed_line_of, numbered
from dinah.memory.archive.vector_index import GuardedVectorIndex
from dinah.memory.archive.views import View, Views, pages_of
from dinah.memory.archive.words import Words

_POOLS = (60, 600, 6000)  # from each source; a wider one only when `keep` has turned too many down
_READ, _READ_UNASKED = 30, 15
_PREFERENCE_POOL, _READ_FOR_PREFERENCES = 120, 45
_READ_FOR_MEANING = range(2, 26, 3)
# A speaker's name makes the score surer, and fewer places are then kept for the nearest in meaning.
_SHOWN_FOR_MEANING, _SHOWN_FOR_MEANING_IF_NAMED = (1, 3, 5, 7), (2, 6)
_MOST_BUCKETS = 12
_MOST_FROM_INDEX = 100
_SEARCHED_FOR_TIMES = 500  # characters
_NAME_WORTH = 0.2  # a speaker's name inside a line is mostly someone addressing them
_DATE_WORD_WORTH = 0.3
_SENTENCE_END = re.compile(r"(?<=[.!])\s+")


class Searcher:
    def __init__(
        self, store: Store, words: Words, models: RetrievalModels, views: Views, index: GuardedVectorIndex | None
    ) -> None:
        self._store = store
        self._words = words
        self._models = models
        self._views = views
        self._index = index

    def search(
        self,
        question: Question,
        partitions: Sequence[Records],
        limit: int,
        recent: Sequence[Line],
        keep: Callable[[Line], bool],
        said_by: str | None,
    ) -> list[Line]:
        if question.is_small_talk or limit < 1:
            return []
        sources = self._sources(partitions, [line for line in recent if keep(line)])
        for source in sources:
            source.find_dates(question)
        speakers = self._match_words(question, sources)
        need = selection.need_of(question, speakers, is_a_search=said_by is None)
        answers = self._answers(question, sources, speakers, need, limit, keep)
        preferences = (
            self._preferences(
                question, sources, lambda line: keep(line) and not line.is_reply and said_by in (None, line.author)
            )
            if need.preferences
            else []
        )
        return [each.indexed.line for each in selection.merged(answers, preferences, need, limit) if each.indexed]

    def _answers(
        self,
        question: Question,
        sources: Sequence[PartitionCandidates],
        speakers: Collection[str],
        need: selection.Need,
        limit: int,
        keep: Callable[[Line], bool],
    ) -> list[Candidate]:
        vector = question.vector_without(speakers) if question.words else None
        wanted = max(_READ, limit + limit // 2) if need.is_asked else _READ_UNASKED
        read: list[Candidate] = []
        for pool in _POOLS:
            candidates, scorer = self._candidates(question, vector, sources, speakers, max(pool, wanted))
            read, refused = self._read(candidates, wanted, limit, keep)
            if len(read) >= limit or not refused:
                break
        for candidate in read:
            self._look_closer(vector, candidate, scorer)
        read = selection.worth_showing(read, question, need, self._words)
        if need.is_asked:
            self._rerank(question, read)
        return ranking.best_first(read, _SHOWN_FOR_MEANING_IF_NAMED if speakers else _SHOWN_FOR_MEANING)

    def _preferences(
        self, question: Question, sources: Sequence[PartitionCandidates], keep: Callable[[Line], bool]
    ) -> list[Candidate]:
        if not (question.vector and question.probe):
            return []
        preferences = Preferences(question, question.vector, question.probe)
        places: dict[Candidate, int] = {}
        for source in sources:
            nearest = source.nearest(preferences.sought, _PREFERENCE_POOL)
            indexed = self._in_index(question, preferences.sought, source, _PREFERENCE_POOL)
            for numbers in (nearest, [number for number in indexed if number not in nearest]):
                found = (Candidate(source, number, source.entry(number)) for number in numbers)
                theirs = (each for each in found if not each.is_reply)
                places |= {each: place for place, each in enumerate(theirs)}
        read, _ = self._read(sorted(places, key=places.__getitem__), _READ_FOR_PREFERENCES, _READ, keep)
        return preferences.best_of(read)

    def _sources(self, partitions: Sequence[Records], recent: Sequence[Line]) -> list[PartitionCandidates]:
        heads = {
            each.partition: each for each in self._store.get_many([(each.store_partition, HEAD) for each in partitions])
        }
        views = [(each, self._views.of(each, each.head_in(heads.get(each.store_partition)))) for each in partitions]
        sources = [PartitionCandidates(records, view) for records, view in views if view.head.count]
        indexed = {each.line.id for source in sources for each in source.view.tail}
        if loose := [IndexedLine(number, line, None) for number, line in enumerate(recent) if line.id not in indexed]:
            sources.append(PartitionCandidates(None, View(tail=loose, open=pages_of(loose, self._words.of_line))))
        return sources

    def _match_words(self, question: Question, sources: Sequence[PartitionCandidates]) -> set[str]:
        """Notes in each source which lines hold which words. Returns the speakers that the question names."""
        buckets: dict[str, dict[str, Record]] = defaultdict(dict)
        for record in self._store.get_many(bucket_places(sources, question.all_words, _MOST_BUCKETS)):
            buckets[record.partition][record.key] = record
        names = {name: self._words.kept_terms(name) for name in {name for each in sources for name in each.speakers()}}
        size = sum(source.size for source in sources)
        plain = {word.text for word in question.words}
        speakers: set[str] = set()
        matches = []
        for word in question.all_words:
            named = {name for name, terms in names.items() if word.text in terms}
            speakers |= named
            found = [
                each.holding(word, buckets[each.records.store_partition] if each.records else {}) for each in sources
            ]
            lines = sum(count for _, count in found)
            rarity = math.log(1 + (max(size - lines, 0) + 0.5) / (lines + 0.5)) / math.log(2 + 2 * size)
            matches.append((rarity * (_NAME_WORTH if named else 1 if word.text in plain else _DATE_WORD_WORTH), found))
        # A long message matches much by chance, so each of its words counts for less.
        scale = math.sqrt(max(1.0, sum(weight for weight, _ in matches)))
        for position, (weight, found) in enumerate(matches):
            for source, (worths, _) in zip(sources, found, strict=True):
                for number, worth in worths.items():
                    source.words.setdefault(number, {})[position] = worth * weight / scale
        return speakers

    def _candidates(
        self,
        question: Question,
        vector: QueryVector | None,
        sources: Sequence[PartitionCandidates],
        speakers: Collection[str],
        pool: int,
    ) -> tuple[list[Candidate], Scorer]:
        candidates = []
        for source in sources:
            words = source.words
            by_words = heapq.nlargest(pool, words, key=lambda number: (sum(words[number].values()), number))
            by_meaning = self._nearest(question, vector, source, pool) if vector else []
            seeds = (*by_words[: pool // 2], *by_meaning[: pool // 4])
            beside = [other for number in seeds for other in source.around(number)]
            numbers = {*by_words, *by_meaning, *beside, *source.on_date(question, pool)}
            candidates += [Candidate(source, number, source.entry(number)) for number in numbers]
        cosines = sorted(cosine for each in candidates if (cosine := each.source.cosine(each.number)) is not None)
        scorer = Scorer(question, speakers, cosines[len(cosines) // 2] if cosines else 0.0)
        for candidate in candidates:
            scorer.score(candidate)
        return ranking.best_first(candidates, _READ_FOR_MEANING), scorer

    def _nearest(self, question: Question, vector: QueryVector, source: PartitionCandidates, pool: int) -> list[int]:
        source.compare_with(vector, question.scale)
        numbers = source.nearest(vector, pool)
        if found := self._in_index(question, vector, source, pool):
            source.cosines |= {number: question.scale(cosine) for number, cosine in found.items()}
            numbers = sorted({*numbers, *found}, key=lambda number: source.cosine(number) or 0.0, reverse=True)
        return numbers

    def _in_index(
        self, question: Question, vector: QueryVector, source: PartitionCandidates, pool: int
    ) -> dict[int, float]:
        if not (self._index and source.records):
            return {}
        most = min(pool, _MOST_FROM_INDEX)
        return self._index.nearest(source.records.partition, vector.embedding, most, question.deadline)

    def _read(
        self, candidates: Sequence[Candidate], wanted: int, limit: int, keep: Callable[[Line], bool]
    ) -> tuple[list[Candidate], int]:
        """The best that are still stored and are to be kept, each id once; and how many were turned down."""
        kept: dict[str, Candidate] = {}
        refused = done = 0
        while done < len(candidates) and len(kept) < limit:
            some = candidates[done : done + max(wanted, done // 2)]
            done += len(some)
            for candidate, indexed in zip(
                some, self._fetch([(each.source, each.number) for each in some]), strict=True
            ):
                if indexed and keep(indexed.line):
                    candidate.indexed = indexed
                    kept.setdefault(indexed.line.id, candidate)
                else:
                    refused += 1
        return list(kept.values())[:wanted], refused

    def _fetch(self, lines: Sequence[tuple[PartitionCandidates, int]]) -> list[IndexedLine | None]:
        places = {
            (source, number): (source.records.store_partition, numbered(LINE, number))
            for source, number in lines
            if source.records and number not in source.tail
        }
        found = {
            (each.partition, each.key): indexed_line_of(each) for each in self._store.get_many(list(places.values()))
        }
        return [found.get(places[line]) if line in places else line[0].tail.get(line[1]) for line in lines]

    def _look_closer(self, vector: QueryVector | None, candidate: Candidate, scorer: Scorer) -> None:
        if not candidate.indexed:
            return
        line, quantized = candidate.indexed.line, candidate.indexed.quantized
        if candidate.entry is None:
            length = self._words.of_line(line.text)[1]
            candidate.entry = PageEntry(
                int(line.at.timestamp()), length, line.speaker, line.is_reply, pages.asks(line.text)
            )
        if vector and (cosine := vector.cosine(quantized)) is not None:
            candidate.exact_cosine = scorer.question.scale(cosine)
        candidate.names_a_time = self._words.names_a_time(line.text[:_SEARCHED_FOR_TIMES])
        scorer.score(candidate)

    def _rerank(self, question: Question, read: Sequence[Candidate]) -> None:
        if len(read) < 2 or not (question.words and question.may_be_english):
            return
        if not self._models.can_rerank(question.deadline):
            return
        best = read[:_READ]
        answers = {
            each: (each.source, asking[-1])
            for each in best
            if (asking := each.source.questions_in(each.source.replied_to(each.number)))
        }
        asked = dict(zip(answers, self._fetch(list(answers.values())), strict=True))
        passages = [_passage(each.indexed.line, asked.get(each)) for each in best if each.indexed]
        if logits := self._models.rerank(question.text, passages, question.deadline):
            for candidate, logit in zip(read, chain(logits, repeat(min(logits))), strict=False):
                candidate.score += ranking.RERANK_WEIGHT * logit


def _passage(line: Line, asked: IndexedLine | None) -> str:
    """The line, after the question that it answers."""
    lead = _SENTENCE_END.split(asked.line.text)[-1][-200:] if asked else ""
    return f"{lead} {line.speaker}: {line.text}".strip() if line.speaker else f"{lead} {line.text}".strip()
