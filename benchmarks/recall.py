"""Evidence recall@10 on LoCoMo, beside BM25 and Mem0: DINAH_BENCH_LOCOMO=<file> python -m benchmarks.recall"""

import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import Stemmer

from benchmarks.recall_data import LIMIT, Conversation, read_locomo
from dinah.core.clock import Clock, Deadline
from dinah.core.prompt_folders import PromptFolders
from dinah.core.settings import Settings
from dinah.core.store import Store
from dinah.llm.caller import Caller
from dinah.llm.meter import Meter
from dinah.llm.spending import Spending
from dinah.memory.archive.archive import Archive
from dinah.memory.archive.lines import ArchivePartition, Line
from dinah.storage.sqlite import SqliteStore
from tests.support.served_models import ServedEmbeddings

TARGET = 0.78
MEM0_PYTHON = Path(__file__).parents[1] / ".venv/mem0/bin/python"

Answers = Iterator[tuple[Sequence[str], float]]  # for each question, the ids found and the seconds taken
_clock = Clock()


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


def _ours(values: dict[str, str], conversation: Conversation, *, as_on_lambda: bool = False) -> Answers:
    partition = ArchivePartition("context", "dm:context", "context")
    lines = [
        Line(scope=partition.scope, author=partition.author, is_reply=False, **vars(each))
        for each in conversation.turns
    ]
    with fresh_store() as store:
        archive = open_archive(store, values, as_on_lambda=as_on_lambda)
        archive.prepare()
        archive.add([partition], lines, Deadline.after(3600, _clock))
        for asked in conversation.questions:
            started = time.perf_counter()
            question = archive.question(asked.text, _clock.now(), Deadline.after(60, _clock))
            yield (
                [line.id for line in archive.search(question, [partition], limit=LIMIT)],
                time.perf_counter() - started,
            )


def _bm25(conversation: Conversation, k1: float = 1.2, b: float = 0.75) -> Answers:
    stemmer, stop = Stemmer.Stemmer("english"), set(PromptFolders().table("search", "en.toml")["words.stop"].split())

    def stems(text: str) -> list[str]:
        return list(stemmer.stemWords([word for word in re.findall(r"\w\w+", text.lower()) if word not in stop]))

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


def _report(name: str, answer: Callable[[Conversation], Answers], conversations: Sequence[Conversation]) -> None:
    rows = [
        (asked.category, len(asked.evidence & set(found)) / len(asked.evidence), seconds)
        for conversation in conversations
        for asked, (found, seconds) in zip(conversation.questions, answer(conversation), strict=True)
    ]
    kinds = sorted({row[0] for row in rows})
    by_kind = " ".join(f"{statistics.mean(row[1] for row in rows if row[0] == kind):.3f}" for kind in kinds)
    recall, seconds = statistics.mean(row[1] for row in rows), statistics.median(row[2] for row in rows)
    print(f"  {name:<16}{recall:.3f}   by category {by_kind}   median {seconds * 1000:.0f} ms", flush=True)


def main() -> None:
    """Arguments, if any, name the systems to run."""
    if not os.environ.get("DINAH_BENCH_LOCOMO"):
        print("Recall is not measured: set DINAH_BENCH_LOCOMO to a LoCoMo file (see docs/reference/measurements.md).")
        return
    conversations = read_locomo(Path(os.environ["DINAH_BENCH_LOCOMO"]))
    questions = sum(len(each.questions) for each in conversations)
    print(f"Evidence recall@{LIMIT}, {questions} questions (target for the laptop default: {TARGET})")
    with ServedEmbeddings() as endpoint:
        systems: dict[str, Callable[[Conversation], Answers]] = {
            "laptop": partial(_ours, {}),
            "lambda": partial(_ours, endpoint.settings | {"DINAH_EMBEDDING_MODEL": ""}, as_on_lambda=True),
            "words": partial(_ours, {"DINAH_EMBEDDING_MODEL": "none"}),
            "bm25": _bm25,
            "mem0": partial(_mem0, endpoint),
        }
        for name in sys.argv[1:] or systems:
            if name not in systems:
                sys.exit(f"{name} is not one of {', '.join(systems)}.")
            if name == "mem0" and not MEM0_PYTHON.exists():
                print("  mem0 is not measured: `make context` installs it.")
            else:
                _report(name, systems[name], conversations)


if __name__ == "__main__":
    main()
