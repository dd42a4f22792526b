"""What a model has turned out not to do. Each is logged, told to the owners, and forgotten after a while."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from dinah.core.clock import Clock

log = logging.getLogger(__name__)

TRIED_AGAIN_SECONDS = 600


class Capability(StrEnum):
    """Each has its text under `[alerts]` in the message files."""

    TOOLS = "no_tools"
    TOOL_CALL = "tools_failed"
    CACHE = "no_cache"
    CONTEXT = "small_context"
    PICTURES = "no_pictures"
    SPEECH = "no_speech"
    EMBEDDINGS = "no_embeddings"


@dataclass(frozen=True)
class MissingCapability:
    what: Capability
    model: str
    detail: str = ""
    """A size, or the name of a failure."""


class MissingCapabilities:
    def __init__(self, clock: Clock, tell: Callable[[MissingCapability], None]) -> None:
        self.clock = clock
        self._tell = tell
        self._noted: dict[tuple[Capability, str], tuple[MissingCapability, float]] = {}

    def note(self, what: Capability, model: str, detail: object = "") -> None:
        missing = MissingCapability(what, model, str(detail))
        if missing not in self.current():
            self._noted[what, model] = (missing, self.clock.monotonic())
            log.warning("capability lost", extra={"lost": what, "model": model, "detail": missing.detail})
            self._tell(missing)

    def holds(self, what: Capability, model: str) -> bool:
        return any((each.what, each.model) == (what, model) for each in self.current())

    def current(self) -> list[MissingCapability]:
        since = self.clock.monotonic() - TRIED_AGAIN_SECONDS
        return [missing for missing, at in list(self._noted.values()) if at > since]
