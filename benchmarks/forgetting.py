"""The time to forget one exchange as the past grows, and what it does to a turn beside it.

docs/reference/measurements.md gives the method.
"""

import shutil
import sqlite3
import statistics
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from random import Random
from typing import cast

from benchmarks import talk
from benchmarks.hosted import Hosted
from benchmarks.measuring import print_table, print_target, timed
from benchmarks.past import BETWEEN_EXCHANGES, Past, scratch_store
from benchmarks.units import CountedStore
from dinah.core.batches import batches
from dinah.core.clock import Clock, Deadline
from dinah.core.incoming import Incoming
from dinah.core.settings import Settings
from dinah.core.store import MAX_CHANGES, Store
from dinah.core.turns import Turn
from dinah.features.memory.feature import MemoryCommands
from dinah.jobs.local_queue import LocalQueue
from dinah.llm.spending import Payer
from dinah.memory.audience import Audience
from dinah.memory.history import WINDOW, Exchange, History
from dinah.memory.lookup import PREFIX
from dinah.memory.revisions import Revision
from dinah.runtime.discord_bot import DiscordBot
from dinah.storage.postgres import PostgresStore
from dinah.storage.sqlite import SqliteStore
from tests.support.isolation import isolate_environment
from tests.support.postgres import running_postgres

SMALL, LARGE = SIZES = (1_000, 100_000)
RUNS = 7
_USER, _OTHER = "100000000000000011", "100000000000000012"
_AUDIENCE = Audience.dm("agatha", _USER)
_START = datetime(2024, 1, 8, 8, tzinfo=UTC)
_WORDS_ONLY = {"DINAH_EMBEDDING_MODEL": "none", "DINAH_LOCAL_RERANK_MODEL": "none"}
_COUNTED = ("trips", "reads", "writes")
_PLACES = 50  # exchanges that have a word of their own, evenly spread over each past


def _word(number: int) -> str:
    return "".join(Random(number).choices("bcdfghjklmnpqrstvwxz", k=9)).title()


def _marked(size: int) -> range:
    return range(size // _PLACES // 2 + size // LARGE, size, size // _PLACES)


class _PastOfTurns(Past):
    """Each exchange also has what a turn notes: its window, three recalled lines, and the ids of its messages."""

    def _exchange(self, number: int) -> Exchange:
        exchange, chance = super()._exchange(number), Random(number)
        text = exchange.text + f" Say hello to {_word(number)}." * any(number in _marked(size) for size in SIZES)
        return replace(
            exchange,
            text=text,
            own_words=text,
            window_from=max(0, number - WINDOW),
            recalled=[chance.randbytes(4).hex() for _ in range(3)],
            sent_ids=[f"{part}{number:018}" for part in range(1, 1 + len(exchange.reply))],
        )


def _engine(store: Store, hosted: Hosted) -> DiscordBot:
    settings = Settings.parse(hosted.settings | _WORDS_ONLY)
    return DiscordBot(settings, store, Clock(), Random(0), LocalQueue(None, Clock()), None)


def build_pasts(folder: Path, hosted: Hosted) -> None:
    with closing(scratch_store(folder / "growing.db")) as store:
        past = _PastOfTurns(_engine(store, hosted), _AUDIENCE, _USER, _START)
        past.lengthen(2 * SMALL)
        shutil.copy(folder / "growing.db", folder / f"{SMALL}.db")
        past.lengthen(2 * LARGE)
    (folder / "growing.db").rename(folder / f"{LARGE}.db")


class Person:
    """With a past of some size. Each way of forgetting is made ready, and then returned to be timed."""

    def __init__(self, store: Store, size: int, hosted: Hosted) -> None:
        self._engine, self._hosted = _engine(store, hosted), hosted
        self._history = History(store, _AUDIENCE.persona, _AUDIENCE.scope)
        self._at, self._messages, self._guests = _START + size * BETWEEN_EXCHANGES, talk.messages(), count()
        self._marked = filter(lambda each: self._history.numbered([each]), Random(0).sample(_marked(size), _PLACES))

    def turn(self, user: str = _USER) -> float:
        """Its seconds, without the reflection that follows."""
        self._at += BETWEEN_EXCHANGES
        incoming = Incoming.from_turn(Turn(text=next(self._messages), user=user, at=self._at), "agatha", self._at)
        with timed() as span:
            outgoing = self._engine.conversation.take(incoming, Deadline.after(120, Clock()))
        if outgoing.reply.error:
            raise RuntimeError(f"A turn failed: {outgoing.reply.error}")
        self._hosted.chats.clear()
        self._engine.reflection.index(Audience.dm("agatha", user), Payer(user, None, self._at), Deadline.never(Clock()))
        return span.seconds

    def by_words(self) -> Callable[[], object]:
        number = next(self._marked)
        options: dict[str, str | int | bool] = {"what": _word(number), "confirm": True}
        call = Incoming(event_id=str(number), at=self._at, user=_USER, persona="agatha", options=options, is_local=True)
        forget = self._engine.feature(MemoryCommands).handlers()["memory forget"]
        return self._checked(number, lambda: forget(call))

    def by_deleting(self) -> Callable[[], object]:
        (exchange,) = self._history.numbered([next(self._marked)])
        revision = Revision(_AUDIENCE.scope, exchange.stored_at, [exchange.event_id])
        return self._checked(exchange.number, lambda: self._engine.memory.reviser.apply(revision))

    def by_undoing(self) -> Callable[[], object]:
        self.turn()
        last = self._history.window()[-1]
        return self._checked(last.number, lambda: self._engine.memory.reviser.undo(_AUDIENCE, last))

    def by_erasing_a_guest(self) -> Callable[[], object]:
        self.turn(guest := f"guest{next(self._guests)}")
        return lambda: self._engine.memory.forgetter.forget_everything(guest)

    def _checked(self, number: int, forget: Callable[[], object]) -> Callable[[], None]:
        def run() -> None:
            forget()
            if self._history.numbered([number]) or self._engine.memory.sweeps.of(_AUDIENCE.scope.key):
                raise RuntimeError("An exchange was not forgotten to the end.")

        return run


WAYS: dict[str, Callable[[Person], Callable[[], object]]] = {
    "forgetting a word": Person.by_words,
    "a deleted message": Person.by_deleting,
    "undo": Person.by_undoing,
    "erasing a person of one exchange": Person.by_erasing_a_guest,
}


def time_forgetting(name: str, people: dict[int, Person]) -> None:
    """The sizes take turns, so that a slow moment of the machine's falls on both alike."""
    seconds: dict[tuple[str, int], list[float]] = defaultdict(list)
    for _ in range(1 + RUNS):
        for way, size in ((way, size) for way in WAYS for size in SIZES):
            forget = WAYS[way](people[size])
            with timed() as span:
                forget()
            seconds[way, size].append(span.seconds)
    medians = {key: statistics.median(each[1:]) for key, each in seconds.items()}
    rows = ([way, *(f"{medians[way, size] * 1000:.0f}" for size in SIZES)] for way in WAYS)
    print_table(f"Forgetting one exchange on {name}: median ms", ["Exchanges", *(f"{size:,}" for size in SIZES)], rows)
    for way in WAYS:
        growth = medians[way, LARGE] / medians[way, SMALL]
        print_target(f"{name}, {way}, among 100,000 at most 3 times among 1,000", f"{growth:.2f} x", met=growth <= 3)


def time_turns_beside(name: str, person: Person) -> None:
    seconds: dict[str, list[float]] = defaultdict(list)
    with ThreadPoolExecutor(1) as beside:
        for _ in range(RUNS):
            seconds["another's"].append(person.turn(_OTHER))
            seconds["own"].append(person.turn())
            for way in ("forgetting a word", "a deleted message"):
                forgetting = beside.submit(WAYS[way](person))
                seconds[way].append(person.turn(_OTHER))
                forgetting.result()
            seconds["after"].append(person.turn())
    medians = {key: statistics.median(each) for key, each in seconds.items()}
    for what, key, usual in (
        ("a turn beside forgetting a word", "forgetting a word", "another's"),
        ("a turn beside a deleted message", "a deleted message", "another's"),
        ("the person's own next turn", "after", "own"),
    ):
        ratio = medians[key] / medians[usual]
        found = f"{ratio:.2f} x ({medians[key] * 1000:.0f} ms against {medians[usual] * 1000:.0f})"
        print_target(f"{name}, {what}, among 100,000 at most twice its usual time", found, met=ratio <= 2)


def count_on_dynamodb(stores: dict[int, Store], hosted: Hosted) -> None:
    used: dict[tuple[str, int], Counter[str]] = defaultdict(Counter)
    for size, store in stores.items():
        person = Person(cast(Store, counted := CountedStore(store)), size, hosted)
        for way in (way for way in WAYS for _ in range(RUNS)):
            forget = WAYS[way](person)
            counted.used.clear()
            forget()
            used[way, size] += counted.used
    rows = (
        [way, *(" / ".join(f"{used[way, size][each] / RUNS:,.0f}" for each in _COUNTED) for size in SIZES)]
        for way in WAYS
    )
    head = ["Exchanges", *(f"{size:,}" for size in SIZES)]
    print_table("What DynamoDB is asked: mean round trips / read units / write units", head, rows)
    for way in WAYS:
        growth = used[way, LARGE]["trips"] / used[way, SMALL]["trips"]
        print_target(f"DynamoDB, {way}, round trips, at most 3 times", f"{growth:.2f} x", met=growth <= 3)


def time_an_old_store(folder: Path, hosted: Hosted) -> None:
    """The large past as the first release kept it: with no index, and its rows not laid out for erasing."""
    path = shutil.copy(folder / f"{LARGE}.db", folder / "old.db")
    with closing(sqlite3.connect(path, isolation_level=None)) as old:
        old.execute("DELETE FROM records WHERE key GLOB ?", [f"{PREFIX}*"])
        old.executescript("UPDATE records SET data = ltrim(data); PRAGMA page_size = 4096; VACUUM")
    with timed() as opening:
        store = SqliteStore(Path(path), Clock())
    with closing(store):
        forget = Person(store, LARGE, hosted).by_words()
        with timed() as first:
            forget()
    found = [[f"{opening.seconds:.0f}", f"{first.seconds:.0f}"]]
    print_table("A SQLite store of 100,000 from before the index: seconds", ["Opening it", "Its first forget"], found)


def _copies_on_postgres(stores: dict[int, Store], stack: ExitStack) -> Iterator[tuple[int, Store]]:
    server = stack.enter_context(running_postgres())
    for size, store in stores.items():
        copy = stack.enter_context(closing(PostgresStore(server.new_schema(), Clock())))
        for some in batches(store.scan(), MAX_CHANGES):
            copy.restore(some)
        yield size, copy


def measure(folder: Path, hosted: Hosted, *, on_postgres: bool) -> None:
    with ExitStack() as stack:
        stores: dict[int, Store] = {
            size: stack.enter_context(closing(SqliteStore(folder / f"{size}.db", Clock()))) for size in SIZES
        }
        name, timed_stores = (
            ("Postgres", dict(_copies_on_postgres(stores, stack))) if on_postgres else ("SQLite", stores)
        )
        people = {size: Person(store, size, hosted) for size, store in timed_stores.items()}
        time_forgetting(name, people)
        time_turns_beside(name, people[LARGE])
        if not on_postgres:
            count_on_dynamodb(stores, hosted)


def main() -> None:
    isolate_environment()
    with tempfile.TemporaryDirectory() as scratch, Hosted() as hosted:
        build_pasts(Path(scratch), hosted)
        time_an_old_store(Path(scratch), hosted)  # these two first, since they work on copies
        measure(Path(scratch), hosted, on_postgres=True)
        measure(Path(scratch), hosted, on_postgres=False)


if __name__ == "__main__":
    main()
