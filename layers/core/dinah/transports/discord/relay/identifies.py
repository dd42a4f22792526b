"""Spaces out identifies. At 1,000 in a day Discord resets the bot's token."""

import logging
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from dinah.core.clock import Clock

log = logging.getLogger(__name__)

_SPACING_SECONDS = 5.0  # Discord takes one identify in this time
_REMEMBERED_SECONDS = 3600
_FREE_IN_AN_HOUR = 10
_LONGEST_LOCAL_PAUSE = 900.0
_PLENTY, _RESERVE = 500, 50
_TIMES = TypeAdapter(list[float])


class StartLimit(BaseModel):
    """Discord's own count, which outlives a container's disk."""

    remaining: int = 1000
    reset_after: float = 86_400_000
    """In milliseconds."""

    @property
    def is_spent(self) -> bool:
        return self.remaining <= _RESERVE

    @property
    def pause(self) -> float:
        """Long enough that, if taken before every identify, what is left lasts until the reset."""
        if self.remaining >= _PLENTY:
            return 0.0
        return _SPACING_SECONDS + self.reset_after / 1000 / max(1, self.remaining - _RESERVE)


class IdentifyHistory:
    """The last hour's identifies, kept in a file so that a restart knows of them."""

    def __init__(self, path: Path, clock: Clock) -> None:
        self._path = path
        self._clock = clock
        self._times = self._read()
        self._has_identified = False

    @property
    def pause(self) -> float:
        recent = self._recent()
        excess = len(recent) - _FREE_IN_AN_HOUR
        if not recent or (excess < 0 and not self._has_identified):
            return 0.0
        spacing = min(_SPACING_SECONDS * 2.0 ** min(max(excess + 1, 0), 10), _LONGEST_LOCAL_PAUSE)
        return max(0.0, max(recent) + spacing - self._clock.now().timestamp())

    def record(self) -> None:
        self._has_identified = True
        self._times = [*self._recent(), self._clock.now().timestamp()]
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = self._path.with_suffix(".tmp")
            draft.write_bytes(_TIMES.dump_json(self._times))
            draft.replace(self._path)
        except OSError as error:
            log.warning(
                "%s cannot be written (%s), so only Discord's own count will slow a crash loop. "
                "Set DINAH_HOME to a folder that can be written.",
                self._path,
                error.strerror,
            )

    def _recent(self) -> list[float]:
        now = self._clock.now().timestamp()
        return [time for time in self._times if 0 <= now - time < _REMEMBERED_SECONDS]

    def _read(self) -> list[float]:
        try:
            return _TIMES.validate_json(self._path.read_bytes())
        except (OSError, ValidationError):
            return []
