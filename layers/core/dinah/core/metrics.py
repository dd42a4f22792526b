"""What is measured for the operator. Only the wiring knows where the figures go."""

from collections.abc import Callable
from enum import StrEnum


class Metric(StrEnum):
    """The engine's own. A feature may send a count under any other name."""

    FIRST_PART = "TimeToFirstPart"  # in milliseconds; the rest are counts
    TOKENS = "Tokens"
    ERRORS = "Errors"
    REFERRALS = "Referrals"


Measure = Callable[[str, float], None]


def unmeasured(_metric: str, _value: float) -> None:
    """For a laptop, which has its log."""
