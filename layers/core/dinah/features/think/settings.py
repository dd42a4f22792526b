"""The caps on a deep turn."""

from typing import Annotated

from pydantic import Field

from dinah.core.settings.values import ContextTokens, Section


class ThinkSettings(Section):
    deep_seconds: float = Field(default=200, ge=5, le=240)
    """The most seconds that a deep turn may take."""
    deep_calls: int = Field(default=40, ge=10, le=200)
    """The most model calls that it may make, retries included, but not those refused as busy."""
    deep_tokens: Annotated[ContextTokens, Field(ge=30_000)] = 200_000
    """The most tokens that it may use."""
