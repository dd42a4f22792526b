"""What model calls have cost: by person, by server and overall. Days and months are UTC."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime
from typing import Any

from dinah.core.clock import Clock
from dinah.core.conflicts import again_on_conflict
from dinah.core.incoming import Incoming
from dinah.core.record_kinds import Owner, RecordKind
from dinah.core.records import Document
from dinah.core.settings import Settings
from dinah.core.settings.spending import Price
from dinah.core.store import DEPLOYMENT, Put, Store, joined
from dinah.llm.model import Usage

BUDGET = RecordKind(
    Owner.PERSON,
    "budget#{user}",
    "{day}",
    outlives_erasing="Erasing must be no way to a new budget. It holds only counts and times, and lasts two days.",
)
SPENDER = RecordKind(Owner.SERVER, "spenders#{month}", "{server}")
MICRO = 1_000_000  # costs are kept in millionths of a dollar
_CACHE_WRITE_FACTOR = 1.25
_PERSON_KEPT_SECONDS = 2 * 24 * 3600


@dataclass(frozen=True)
class Payer:
    user: str | None
    server: str | None
    at: datetime

    @classmethod
    def of(cls, incoming: Incoming) -> "Payer":
        return cls(incoming.payer, incoming.server, incoming.at)

    @property
    def day(self) -> date:
        return self.at.astimezone(UTC).date()


@dataclass(frozen=True)
class Spent:
    tokens: int = 0
    cost: int = 0

    @classmethod
    def of(cls, counts: Mapping[str, Any], prefix: str = "") -> "Spent":
        return cls(counts.get(f"{prefix}tokens", 0), counts.get(f"{prefix}cost", 0))


# Not an argument: it would have to pass through every skill, media reader and index on the way to a model.
_payer: ContextVar[Payer | None] = ContextVar("payer", default=None)


@contextmanager
def charging(payer: Payer) -> Iterator[None]:
    """Calls made inside are counted for this person and server. A new thread must be given the context."""
    token = _payer.set(payer)
    try:
        yield
    finally:
        _payer.reset(token)


class Spending:
    def __init__(self, settings: Settings, store: Store, clock: Clock) -> None:
        self._prices = settings.prices or {}
        self._free = {settings.local_model, settings.local_vision_model, settings.local_speech_model}
        self._store = store
        self._clock = clock
        self.main_price: Price | None = self._prices.get(settings.model or "")

    def add(self, model: str, usage: Usage) -> None:
        payer = _payer.get() or Payer(None, None, self._clock.now())
        spent = Spent(usage.input_tokens + usage.output_tokens, self._cost(model, usage))
        amounts, day = asdict(spent), payer.day
        self._store.add(_counters(day), {"calls": 1} | asdict(usage) | amounts)
        if spent.cost:
            self._store.add(_counters(f"{day:%Y-%m}"), amounts)
        if spent.tokens and payer.server:
            today = {f"{day:%d}_{name}": amount for name, amount in amounts.items()}
            self._store.add(_counters(f"{day:%Y-%m}", payer.server), amounts | today)
        if spent.tokens and payer.user:
            self.change_person(payer, lambda data: data | {name: data.get(name, 0) + amounts[name] for name in amounts})

    def change_person(self, payer: Payer, change: Callable[[dict[str, Any]], dict[str, Any]]) -> dict[str, Any]:
        """Atomically. It is a record and not a counter because it names someone, and so has to expire."""
        expires_at = int(self._clock.now().timestamp()) + _PERSON_KEPT_SECONDS

        def attempt() -> dict[str, Any]:
            record = _person(payer).read(self._store)
            if (data := change(record.data)) != record.data:
                self._store.write(Put(replace(record, data=data, expires_at=expires_at)))
            return data

        return again_on_conflict(attempt, attempts=None)  # each conflict is another writer's success

    def of_person(self, payer: Payer) -> Spent:
        return Spent.of(_person(payer).read(self._store).data)

    def of_server(self, server: str, day: date) -> tuple[Spent, Spent]:
        """On that day, and in its month."""
        counts = self._store.counters(_counters(f"{day:%Y-%m}", server))
        return Spent.of(counts, f"{day:%d}_"), Spent.of(counts)

    def of_day(self, day: date) -> Spent:
        return Spent.of(self._store.counters(_counters(day)))

    def cost_of_month(self, day: date) -> Spent:
        """Only what had a price."""
        return Spent.of(self._store.counters(_counters(f"{day:%Y-%m}")))

    def note_server(self, server: str, day: date) -> None:
        """Counters can't be listed, so a server's first call of the month is preceded by this."""
        SPENDER.document(month=f"{day:%Y-%m}", server=server).merge(self._store)

    def servers(self, day: date) -> list[str]:
        return [record.key for record in SPENDER.records(self._store, month=f"{day:%Y-%m}")]

    def _cost(self, model: str, usage: Usage) -> int:
        """A model with no price of its own is taken to cost what the main one does, which errs on the safe side."""
        price = None if model in self._free and model not in self._prices else self._prices.get(model, self.main_price)
        if price is None:
            return 0
        cached = min(usage.cached_tokens, usage.input_tokens)
        read = usage.input_tokens - cached + usage.cache_write_tokens * (_CACHE_WRITE_FACTOR - 1)
        cached_price = price.input if price.cached is None else price.cached
        return math.ceil(read * price.input + cached * cached_price + usage.output_tokens * price.output)


def _counters(period: object, *server: str) -> str:
    return joined("usage", str(period), *server)


def _person(payer: Payer) -> Document:
    return BUDGET.document(user=payer.user or DEPLOYMENT, day=payer.day.isoformat())
