"""The settings that bound the bill."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, Json, model_validator

from dinah.core.settings.values import Section

_AMOUNT = re.compile(r"(\$)?\s*(\d+(?:\.\d+)?)\s*(k|m|usd|\$)?", re.IGNORECASE)
_MULTIPLES = {"": 1, "k": 1_000, "m": 1_000_000}


@dataclass(frozen=True)
class Budget:
    amount: float
    unit: Literal["tokens", "usd", "none"]


def _budget(value: object) -> object:
    if not isinstance(value, str):
        return value
    if value.lower() == "none":
        return Budget(0, "none")
    match = _AMOUNT.fullmatch(re.sub(r"[,_ ](?=\d{3}\b)", "", value))
    suffix = (match[3] or "").lower() if match else ""
    if match and suffix not in ("k", "m") and (match[1] or suffix):
        return Budget(float(match[2]), "usd")
    if match and not match[1] and (suffix or "." not in match[2]):
        return Budget(float(match[2]) * _MULTIPLES[suffix], "tokens")
    raise ValueError("takes tokens (500000, 3M), dollars (2.50 USD) or none")


def _dollars(value: object) -> object:
    return _budget(f"{value} usd" if isinstance(value, str) and re.fullmatch(r"[\d., ]+", value) else value)


class Price(BaseModel):
    """In dollars for a million tokens."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    input: float = Field(ge=0)
    output: float = Field(default=0, ge=0)
    cached: float | None = Field(default=None, ge=0)


class SpendingSettings(Section):
    rate_limit: Annotated[
        int, Field(ge=0, le=600), BeforeValidator(lambda it: 0 if str(it).lower() == "none" else it)
    ] = 20
    """One person's messages and costly commands in a minute, or `none`."""
    person_budget: Annotated[Budget, BeforeValidator(_budget)] | None = None
    """One person's budget for a day. By default, 3.5M tokens."""
    server_budget: Annotated[Budget, BeforeValidator(_budget)] | None = None
    """One server's budget for a day. By default, 10M tokens."""
    daily_budget: Annotated[Budget, BeforeValidator(_budget)] | None = None
    """The whole bot's budget for a day. By default, 20M tokens."""
    monthly_cap: Annotated[Budget, BeforeValidator(_dollars)] | None = None
    """The whole bot's dollars for a month. It needs `DINAH_PRICES`, and is then 150 by default."""
    prices: Json[dict[str, Price]] | None = None
    """Each model's dollars for a million tokens, as JSON."""

    @model_validator(mode="after")
    def _has_prices_for_money(self) -> Self:
        budgets = (self.person_budget, self.server_budget, self.daily_budget, self.monthly_cap)
        if not self.prices and any(each and each.unit == "usd" for each in budgets):
            raise ValueError("DINAH_PRICES is missing: a budget in dollars needs the model's prices")
        if self.monthly_cap and self.monthly_cap.unit == "tokens":
            raise ValueError("DINAH_MONTHLY_CAP takes dollars (50) or none")
        return self
