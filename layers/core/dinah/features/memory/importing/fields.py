"""Values in another tool's file, any of which may be missing or of another type."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from dinah.core.clock import read_time

_MILLISECONDS_FROM = 1e11  # as seconds, it would be past the year 5000
_LONGEST_TIME = 60
_NUMBER = re.compile(r"[0-9]{9,13}(\.[0-9]+)?")
_WITH_UNITS = re.compile(r"(\d{4})-(\d\d?)-(\d\d?) ?@ ?(\d\d?)h ?(\d\d?)m ?(\d\d?)s ?(?:(\d{1,3})ms)?")
# SillyTavern's, and then older DiscordChatExporter's. Only a month's name makes the day unambiguous.
_WRITTEN = ("%B %d, %Y %I:%M%p", "%B %d, %Y %I:%M %p", "%B %d, %Y %H:%M", "%d-%b-%y %I:%M %p", "%d-%b-%y %I:%M:%S %p")


def object_in(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def list_in(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def text_in(value: object) -> str:
    return str(value) if isinstance(value, str | int) and not isinstance(value, bool) else ""


def is_set(value: object) -> bool:
    return value.strip().lower() == "true" if isinstance(value, str) else bool(value)


def time_in(value: object) -> datetime | None:
    """It has no zone if the file gave none. None for what is no time."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, str) and len(value) <= _LONGEST_TIME:
            text = " ".join(value.split())
            return time_in(float(text)) if _NUMBER.fullmatch(text) else read_time(text) or read_time(_written(text))
        if isinstance(value, int | float) and value > 1:
            return read_time(datetime.fromtimestamp(value / 1000 if value >= _MILLISECONDS_FROM else value, UTC))
    return None


def _written(text: str) -> datetime | None:
    if found := _WITH_UNITS.fullmatch(text):
        year, month, day, hour, minute, second, milliseconds = map(int, found.groups("0"))
        return datetime(year, month, day, hour, minute, second, milliseconds * 1000)  # noqa: DTZ001
    for pattern in _WRITTEN:
        with suppress(ValueError):
            return datetime.strptime(text, pattern)  # noqa: DTZ007
    return None
