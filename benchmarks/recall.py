"""Recall@10 beside BM25 and Mem0: DINAH_BENCH_LOCOMO=<file> DINAH_BENCH_PREFEVAL=<file> python -m benchmarks.recall"""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.measuring import print_target
from benchmarks.recall_data import (
    LIMIT,
    Conversation,
    in_short_lines,
    read_chats,
    read_languages,
    read_locomo,
    read_preferences,
    read_prefeval,
    stems,
)
from dinah.core.clock import Clock, Deadline
from dinah.core.prompt_folders import PromptFolders
from dinah.core.settings import Settings
from dinah.core.store import Put, Record, Store
from dinah.llm.caller import Caller
from dinah.llm.meter import Meter
from dinah.llm.spending import Spending
from dinah.memory.archive.archive import Archive
from dinah.memory.archive.lines import Line
from dinah.memory.archive.probe import RECALL_PROBE
from dinah.memory.audience import Audience
from dinah.memory.recall import Recaller, RecallQuery
from dinah.storage.sqlite import SqliteStore
from tests.support.served_models import ServedEmbeddings

AUDIENCE = Audience.dm("agatha", "context")
TARGETS = {"locomo": 0.82, "prefeval": 0.8}
MEM0_PYTHON = Path(__file__).parents[1] / ".venv/mem0/bin/python"

Answers = Iterator[tuple[Sequence[str], float]]  # for each question, the ids found and the seconds taken
_clock = Clock()
_probes: dict[str, Record] = {}  # a deployment fits its own once, and so does a run


def open_archive(store: Store, values: dict[str, str], *, as_on_lambda: bool = False) -> Archive:
    settings = Settings.parse({"DINAH_MODEL_CACHE": os.environ.get("DINAH_MODEL_CACHE", "")} | values)
    caller = Caller(Meter(Spending(settings, store, _clock)), _clock, settings.model_timeout)
    build = partial(Archive, settings, store, caller, PromptFolders(), _clock, None)
    if not as_on_lambda:
        return build()
    with patch("dinah.llm.retrieval.find_spec", return_value=None):  # the worker's layer has no CTranslate2
        return build()


@contextmanager
def fresh_store() -> Iterator[Store]:
    with tempfile.TemporaryDirectory() as home, closing(SqliteStore(Path(home, "dinah.db"), _clock)) as store:
        yield store


@contextmanager
def archive_of(
    conversation: Conversation, values: dict[str, str], *, as_on_lambda: bool = False
) -> Iterator[tuple[Store, Archive]]:
    lines = [Line(scope=AUDIENCE.scope.key, author="context", **vars(each)) for each in conversation.turns]
    with fresh_store() as store:
        archive, deadline = open_archive(store, values, as_on_lambda=as_on_lambda), Deadline.after(3600, _clock)
        archive.prepare()
        store.write(*(Put(replace(record, version=0)) for record in _probes.values()))
        archive.fit_probe(deadline)
        _probes.update({record.key: record for record in RECALL_PROBE.records(store)})
        archive.add([AUDIENCE.partition], lines, deadline)
        yield store, archive


def _ours(values: dict[str, str], conversation: Conversation, *, as_on_lambda: bool = False) -> Answers:
    """The lines that a turn would put in its prompt."""
    with archive_of(conversation, values, as_on_lambda=as_on_lambda) as (store, archive):
        for asked in conversation.questions:
            started = time.perf_counter()
            query = RecallQuery(audience=AUDIENCE, user="context", text=asked.text, at=_clock.now())
            lines = Recaller(store, archive).recall(query, Deadline.after(60, _clock)).lines
            yield [line.id for line in lines], time.perf_counter() - started


def _bm25(conversation: Conversation, k1: float = 1.2, b: float = 0.75) -> Answers:
    counts = {turn.id: Counter(stems(f"{turn.speaker}: {turn.text}")) for turn in conversation.turns}
    holders = Counter(stem for each in counts.values() for stem in each)
    usual = statistics.mean(each.total() for each in counts.values())

    def score(asked: set[str], name: str) -> float:
        has, damping = counts[name], k1 * (1 - b + b * counts[name].total() / usual)
        return sum(
            math.log(1 + (len(counts) - holders[stem] + 0.5) / (holders[stem] + 0.5))
            * has[stem]
            / (has[stem] + damping)
            for stem in asked
        )

    for asked in conversation.questions:
        started = time.perf_counter()
        best = sorted(counts, key=partial(score, set(stems(asked.text))), reverse=True)[:LIMIT]
        yield best, time.perf_counter() - started


def _mem0(endpoint: ServedEmbeddings, conversation: Conversation) -> Answers:
    task = {
        "embedder": {"model": endpoint.embedding_model, "openai_base_url": endpoint.url, "api_key": endpoint.key},
        "turns": {turn.id: f"{turn.speaker}: {turn.text}" for turn in conversation.turns},
        "questions": [asked.text for asked in conversation.questions],
        "limit": LIMIT,
    }
    command = [str(MEM0_PYTHON), str(Path(__file__).with_name("recall_mem0.py"))]
    done = subprocess.run(command, input=json.dumps(task), text=True, stdout=subprocess.PIPE, check=True)
    yield from json.loads(done.stdout)


def _report(name: str, answer: Callable[[Conversation], Answers], conversations: Sequence[Conversation]) -> float:
    rows = [
        (asked.evidence, set(found), seconds)
        for conversation in conversations
        for asked, (found, seconds) in zip(conversation.questions, answer(conversation), strict=True)
    ]
    recall = statistics.mean(len(evidence & found) / len(evidence) for evidence, found, _ in rows if evidence)
    others = statistics.mean(len(found - evidence) for evidence, found, _ in rows)
    median = statistics.median(seconds for *_, seconds in rows) * 1000
    print(f"  {name:<8}{recall:.3f}   with {others:.1f} other lines   median {median:.0f} ms", flush=True)
    return recall


def _sets() -> dict[str, list[Conversation]]:
    sets = {}
    if locomo := os.environ.get("DINAH_BENCH_LOCOMO"):
        sets["locomo"] = read_locomo(Path(locomo))
        sets["short-lines"] = list(map(in_short_lines, sets["locomo"]))
        sets["preferences"] = read_preferences(sets["locomo"])
        if prefeval := os.environ.get("DINAH_BENCH_PREFEVAL"):
            sets["prefeval"] = read_prefeval(Path(prefeval), sets["locomo"])
    if "prefeval" not in sets:
        print("For every set, give DINAH_BENCH_LOCOMO and DINAH_BENCH_PREFEVAL (see docs/reference/measurements.md).")
    return sets | {"friends": read_chats("friends"), "companion": read_chats("companion")} | read_languages()


def main() -> None:
    """Arguments, if any, name the systems and the sets to run."""
    sets, named = _sets(), set(sys.argv[1:])
    with ServedEmbeddings() as endpoint:
        systems: dict[str, Callable[[Conversation], Answers]] = {
            "laptop": partial(_ours, {}),
            "lambda": partial(_ours, endpoint.settings | {"DINAH_EMBEDDING_MODEL": ""}, as_on_lambda=True),
            "words": partial(_ours, {"DINAH_EMBEDDING_MODEL": "none"}),
            "bm25": _bm25,
            "mem0": partial(_mem0, endpoint),
        }
        if unknown := named - {*systems, *sets}:
            sys.exit(f"{min(unknown)} is not one of {', '.join([*systems, *sets])}.")
        for title in (each for each in sets if each in named or named.isdisjoint(sets)):
            print(f"Recall@{LIMIT} on {title}, {sum(len(each.questions) for each in sets[title])} questions")
            for name in (each for each in systems if each in named or named.isdisjoint(systems)):
                if name == "mem0" and title == "locomo" and not MEM0_PYTHON.exists():
                    print("  mem0 is not measured: `make bench` installs it.")
                elif title == "locomo" or name != "mem0":
                    recall = _report(name, systems[name], sets[title])
                    if (least := TARGETS.get(title)) and name in ("laptop", "lambda"):
                        print_target(f"{title}, {name}: at least {least}", f"{recall:.3f}", met=recall >= least)


if __name__ == "__main__":
    main()
