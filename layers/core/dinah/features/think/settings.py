"""The caps on a deep turn."""

from typing import Annotated

from pydantic import Field

from dinah.core.settings.values import ContextTokens, Section


class ThinkSettings(Section):
    deep_seconds: float = Field(default=200, ge=5, le=240)
    deep_calls: int = Field(default=40, ge=10, le=200)
    deep_tokens: Annotated[ContextTokens, Field(ge=30_000)] = 200_000
