"""A turn's own time and DynamoDB's read units as the past grows, beside a stock LangGraph agent.

docs/reference/measurements.md says what is and is not included.
"""

import shutil
import statistics
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from itertools import islice, product
from multiprocessing import get_context
from pathlib import Path
from random import Random
from typing import Any, cast
from unittest.mock import patch

from benchmarks import talk
from benchmarks.hosted import EMBEDDER, Hosted, random_vector
from benchmarks.measuring import Span, print_table, print_target, timed
from benchmarks.past import (
    BETWEEN_EXCHANGES,
    LAMBDA,
    Past,
    embedded_word_vectors,
    embedding_in_bulk,
    kept_settings,
    scratch_store,
)
from benchmarks.stock_agent import StockAgent, at_endpoint, with_no_client
from benchmarks.units import CountedStore
from dinah.core.clock import Clock, Deadline
from dinah.core.incoming import Incoming
from dinah.core.settings import Settings
from dinah.core.store import Store
from dinah.core.turns import Turn
from dinah.jobs.local_queue import LocalQueue
from dinah.llm.embedded.embedder import EmbeddedEmbedder
from dinah.llm.embedded.reranker import EmbeddedReranker
from dinah.llm.spending import Payer
from dinah.memory.audience import Audience
from dinah.runtime.discord_bot import DiscordBot
from dinah.storage.sqlite import SqliteStore
from tests.support.isolation import isolate_environment

SIZES = (100, 1_000, 10_000, 100_000)
TURNS, STOCK_TURNS, WARM_UP = 20, 5, 2
ON_LAMBDA, ON_LAPTOP = "Lambda", "laptop"
_SETTINGS = {ON_LAMBDA: LAMBDA, ON_LAPTOP: {}}
_STOCK = {"Stock agent": at_endpoint, "Stock agent with no model client": with_no_client}
_USER = "100000000000000011"
_AUDIENCE = Audience.dm("agatha", _USER)
_START = datetime(2025, 1, 6, 8, tzinfo=UTC)


@dataclass
class Times:
    own: list[Span] = field(default_factory=list)
    whole: list[Span] = field(default_factory=list)
    """With the embedded embedder and reranker."""
    reflection: list[Span] = field(default_factory=list)
    tokens: list[int] = field(default_factory=list)
    recalled: int = 0


class Chat:
    """Turns on top of a past, each followed by its reflection."""

    def __init__(self, where: str, store: Store, size: int, hosted: Hosted, embedded: Span) -> None:
        self._open = partial(_engine, where, store, hosted.settings)
        self._at = _START + size // 2 * BETWEEN_EXCHANGES
        self._hosted, self._embedded = hosted, embedded
        self.engine = self._open()
        self.times = Times()

    def forget_caches(self) -> None:
        self.engine = self._open()

    def take(self, text: str) -> None:
        self._at += BETWEEN_EXCHANGES
        turn, busy = Turn(text=text, user=_USER, at=self._at), self._hosted.busy
        with timed(less=[busy]) as whole, timed(less=[busy, self._embedded]) as own:
            outcome = self.engine.conversation.explain(Incoming.from_turn(turn, "agatha", self._at), _deadline())
        if not (outcome.state and outcome.state.answer.fitted):
            raise RuntimeError(f"A turn failed: {outcome.outgoing.reply.error}")
        self.times.own.append(own)
        self.times.whole.append(whole)
        self.times.tokens.append(outcome.state.answer.fitted.tokens)
        self.times.recalled += self.engine.folders.table("tasks", "memory.toml")["recall.lines"] in (
            self._hosted.last_turn
        )

    def reflect(self) -> None:
        payer = Payer(_USER, None, self._at)
        with timed(less=[self._hosted.busy, self._embedded]) as span:
            self.engine.reflection.index(_AUDIENCE, payer, _deadline())
            self.engine.reflection.summarize(_AUDIENCE, payer, _deadline())
        self.times.reflection.append(span)


def _deadline() -> Deadline:
    return Deadline.after(120, Clock())


def _engine(where: str, store: Store, endpoint: dict[str, str]) -> DiscordBot:
    settings = Settings.parse(kept_settings() | endpoint | _SETTINGS[where])
    engine = DiscordBot(settings, store, Clock(), Random(0), LocalQueue(None, Clock()), None)
    engine.models()
    engine.memory.archive.prepare()
    return engine


def _build_pasts(where: str, folder: Path) -> None:
    growing = folder / f"{where}.db"
    with Hosted() as hosted, closing(scratch_store(growing)) as store:
        engine = _engine(where, store, hosted.settings)
        model = EMBEDDER if where == ON_LAMBDA else engine.settings.local_embedding_model
        past = Past(engine, _AUDIENCE, _USER, _START)
        with embedding_in_bulk(model, random_vector if where == ON_LAMBDA else embedded_word_vectors(engine.settings)):
            engine.memory.archive.fit_probe(_deadline())
            for size in SIZES:
                past.lengthen(size)
                shutil.copy(growing, folder / f"{where}-{size}.db")
    growing.unlink()


@contextmanager
def _timing_embedded_models() -> Iterator[Span]:
    span = Span()

    def timing(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: object) -> Any:
            with timed(span):
                return method(*arguments)

        return call

    with (
        patch.object(EmbeddedEmbedder, "embed", timing(EmbeddedEmbedder.embed)),
        patch.object(EmbeddedReranker, "score", timing(EmbeddedReranker.score)),
    ):
        yield span


def _time_turns(folder: Path, hosted: Hosted) -> dict[tuple[str, int], Times]:
    """All take each message in turn, so that a slow moment of the machine's falls on all alike."""
    with ExitStack() as stack:
        embedded = stack.enter_context(_timing_embedded_models())
        chats = {}
        for where, size in ((where, size) for where in _SETTINGS for size in SIZES):
            store = stack.enter_context(closing(SqliteStore(folder / f"{where}-{size}.db", Clock())))
            chats[where, size] = Chat(where, store, size, hosted, embedded)
        for number, text in enumerate(islice(talk.messages(), WARM_UP + TURNS)):
            hosted.chats.clear()
            for chat in chats.values():
                chat.times = Times() if number == WARM_UP else chat.times
                chat.take(text)
                chat.reflect()
    return {key: chat.times for key, chat in chats.items()}


def _time_stock(folder: Path, hosted: Hosted, system: str, name: str, size: int) -> list[Span]:
    """By itself, since its many objects would slow the garbage collector for everyone."""
    spans = []
    with closing(StockAgent(folder / f"{name}-{size}.db", _STOCK[name](hosted), system, size)) as agent:
        for text in islice(talk.messages(), 1 + STOCK_TURNS):
            with timed(less=[hosted.busy]) as span:
                agent.take(text)
            spans.append(span)
            hosted.chats.clear()
    return spans[1:]


def _count_units(folder: Path, hosted: Hosted, size: int) -> dict[str, float]:
    totals: Counter[str] = Counter()
    with closing(SqliteStore(folder / f"{ON_LAMBDA}-{size}.db", Clock())) as store:
        counted = CountedStore(store)
        chat = Chat(ON_LAMBDA, cast(Store, counted), size + 2 * (WARM_UP + TURNS), hosted, Span())
        for state in ("cold", "warm"):
            for text in islice(talk.messages(), WARM_UP + TURNS, WARM_UP + TURNS + 10):
                if state == "cold":
                    chat.forget_caches()
                counted.used.clear()
                chat.take(text)
                totals.update({state: counted.used["reads"], f"{state} trips": counted.used["trips"]})
                counted.used.clear()
                chat.reflect()
                totals.update(reflection=counted.used["reads"])
    return {name: total / (20 if name == "reflection" else 10) for name, total in totals.items()}


def _median(spans: list[Span]) -> float:
    return statistics.median(span.seconds for span in spans)


def _ms(spans: list[Span]) -> str:
    return f"{_median(spans) * 1000:.0f} ({statistics.median(span.cpu for span in spans) * 1000:.0f})"


def _report_times(times: dict[tuple[str, int], Times], stock: dict[str, dict[int, list[Span]]]) -> None:
    ours = {f"Dinah, {where} defaults": {size: times[where, size].own for size in SIZES} for where in _SETTINGS}
    ours["Dinah, laptop, with the embedder's and reranker's time"] = {
        size: times[ON_LAPTOP, size].whole for size in SIZES
    }
    after = {"Dinah's reflection, after the reply": {size: times[ON_LAMBDA, size].reflection for size in SIZES}}
    rows: list[list[object]] = [
        [name, *(_ms(spans[size]) if size in spans else "not run" for size in SIZES)]
        for name, spans in (ours | stock | after).items()
    ]
    by_size = [[times[where, size] for where in _SETTINGS] for size in SIZES]
    rows.append(["Dinah's longest prompt, tokens", *(f"{max(max(it.tokens) for it in each):,}" for each in by_size)])
    rows.append([f"Turns of {TURNS} that recalled messages", *(min(it.recalled for it in each) for each in by_size)])
    print_table("A turn's own time: median ms (ms of CPU)", ["Past messages", *(f"{size:,}" for size in SIZES)], rows)

    for who, spans in ours.items():
        growth = _median(spans[10_000]) / _median(spans[100])
        print_target(f"{who}: 10,000 at most twice 100", f"{growth:.1f} x", met=growth <= 2)
        for name, (size, least) in product(stock, ((1_000, 1), (10_000, 10))):
            lead = _median(stock[name][size]) / _median(spans[size])
            target = f"{who}: at {size:,}, at least {least} x as fast as the {name.lower()}"
            print_target(target, f"{lead:.1f} x", met=lead >= least)


def _report_units(units: dict[int, dict[str, float]]) -> None:
    names = {
        "cold": "Read units, cold",
        "warm": "Read units, warm",
        "reflection": "Read units of the reflection",
        "cold trips": "Round trips, cold",
        "warm trips": "Round trips, warm",
    }
    print_table(
        "DynamoDB, mean of a turn",
        ["Past messages", *(f"{size:,}" for size in SIZES)],
        ([name, *(f"{units[size][key]:.0f}" for size in SIZES)] for key, name in names.items()),
    )
    for state in ("cold", "warm"):
        growth = units[100_000][state] / units[10_000][state]
        print_target(f"{state} read units, 100,000 at most twice 10,000", f"{growth:.2f} x", met=growth <= 2)


def measure(folder: Path) -> None:
    missed_out = RuntimeError("The embedder or the reranker failed or timed out, so a turn did less than its work.")
    with Hosted() as hosted, patch("dinah.llm.retrieval.CircuitBreaker.failed", side_effect=missed_out):
        times = _time_turns(folder, hosted)
        units = {size: _count_units(folder, hosted, size) for size in SIZES}
        system = hosted.chats[0]["messages"][0]["content"]
        stock = {name: {size: _time_stock(folder, hosted, system, name, size) for size in SIZES[:3]} for name in _STOCK}
    _report_times(times, stock)
    _report_units(units)


def main() -> None:
    isolate_environment()
    with tempfile.TemporaryDirectory() as scratch:
        with ProcessPoolExecutor(len(_SETTINGS), get_context("spawn")) as pool:
            list(pool.map(_build_pasts, _SETTINGS, [Path(scratch)] * len(_SETTINGS)))
        measure(Path(scratch))


if __name__ == "__main__":
    main()
