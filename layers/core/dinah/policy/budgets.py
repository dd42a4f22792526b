"""Whether there is anything left to spend. A turn that was let in may finish, so a budget can overshoot by that."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from typing import Any, Literal
from zlib import crc32

from dinah.core.settings import Settings
from dinah.core.settings.spending import Budget
from dinah.llm.spending import MICRO, Payer, Spending, Spent
from dinah.policy.alerts import Alerts

# A person's is 100 prompts that each fill the default context budget, with their answers and reflection.
DEFAULT_TOKENS = {"person": 3_500_000, "server": 10_000_000, "day": 20_000_000}
DEFAULT_MONTHLY_CAP = Budget(150, "usd")
WARNING_SHARE = 0.8
_RATE_SECONDS = 60

Kind = Literal["month", "day", "server", "person"]


@dataclass(frozen=True)
class Gauge:
    kind: Kind
    budget: Budget
    spent: Spent

    @property
    def share(self) -> float:
        if self.budget.unit == "none":
            return 0.0
        used = self.spent.cost / MICRO if self.budget.unit == "usd" else self.spent.tokens
        return used / self.budget.amount if self.budget.amount else math.inf


@dataclass(frozen=True)
class Stop:
    cause: Kind | Literal["rate"]
    until: datetime


class Budgets:
    def __init__(self, settings: Settings, spending: Spending, alerts: Alerts) -> None:
        self._settings = settings
        self._spending = spending
        self._alerts = alerts

    def admit(self, payer: Payer, event_id: str) -> Stop | None:
        """Counts a message against the rate limit, once however often it is tried."""
        return self.stop_for(payer) or self.pace(payer, event_id)

    def stop_for(self, payer: Payer) -> Stop | None:
        for gauge in self.gauges(payer):
            if gauge.kind == "server" and payer.server and not gauge.spent.tokens:
                self._spending.note_server(payer.server, payer.day)
            if gauge.share >= WARNING_SHARE:
                whose = {"server": payer.server, "person": payer.user}.get(gauge.kind)
                self._alerts.raise_(f"budget_{gauge.kind}", id=whose or "")
            if gauge.share >= 1:
                return Stop(gauge.kind, _reset(gauge.kind, payer))
        return None

    def gauges(self, payer: Payer) -> Iterator[Gauge]:
        """The one that lasts longest first."""
        settings, spending = self._settings, self._spending
        if spending.main_price:
            yield Gauge("month", settings.monthly_cap or DEFAULT_MONTHLY_CAP, spending.cost_of_month(payer.day))
        yield Gauge("day", settings.daily_budget or self._default("day"), spending.of_day(payer.day))
        if payer.server:
            today, _month = spending.of_server(payer.server, payer.day)
            yield Gauge("server", settings.server_budget or self._default("server"), today)
        if payer.user:
            yield Gauge("person", settings.person_budget or self._default("person"), spending.of_person(payer))

    def _default(self, kind: Kind) -> Budget:
        price = self._spending.main_price
        if price is None or not price.input:
            return Budget(DEFAULT_TOKENS[kind], "tokens")
        return Budget(DEFAULT_TOKENS[kind] * price.input / MICRO, "usd")

    def pace(self, payer: Payer, event_id: str) -> Stop | None:
        """The rate limit alone."""
        if not (limit := self._settings.rate_limit):
            return None
        now, mark = payer.at.timestamp(), str(crc32(event_id.encode()))

        def counting(data: dict[str, Any]) -> dict[str, Any]:
            recent = {each: at for each, at in data.get("recent", {}).items() if abs(now - at) < _RATE_SECONDS}
            return data | {"recent": {mark: now} | recent if len(recent) < limit else recent}

        recent = self._spending.change_person(payer, counting)["recent"]
        return (
            None if mark in recent else Stop("rate", datetime.fromtimestamp(min(recent.values()) + _RATE_SECONDS, UTC))
        )


def _reset(kind: Kind, payer: Payer) -> datetime:
    day = (
        (payer.day.replace(day=1) + timedelta(days=32)).replace(day=1) if kind == "month" else payer.day + timedelta(1)
    )
    return datetime.combine(day, time(), UTC)
