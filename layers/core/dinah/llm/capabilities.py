"""What a model has turned out not to do. Each loss is logged, told to the owners, and forgotten after a while."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from dinah.core.clock import Clock

log = logging.getLogger(__name__)

TRIED_AGAIN_SECONDS = 600


class Lost(StrEnum):
    """Each has its text under `[alerts]` in the message files."""

    TOOLS = "no_tools"
    TOOL_CALL = "tools_failed"
    CACHE = "no_cache"
    CONTEXT = "small_context"
    PICTURES = "no_pictures"
    SPEECH = "no_speech"
    EMBEDDINGS = "no_embeddings"


@dataclass(frozen=True)
class Loss:
    what: Lost
    model: str
    detail: str = ""
    """A size, or the name of a failure."""


class Losses:
    def __init__(self, clock: Clock, tell: Callable[[Loss], None]) -> None:
        self.clock = clock
        self._tell = tell
        self._noted: dict[tuple[Lost, str], tuple[Loss, float]] = {}

    def note(self, what: Lost, model: str, detail: object = "") -> None:
        loss = Loss(what, model, str(detail))
        if loss not in self.current():
            self._noted[what, model] = (loss, self.clock.monotonic())
            log.warning("capability lost", extra={"lost": what, "model": model, "detail": loss.detail})
            self._tell(loss)

    def holds(self, what: Lost, model: str) -> bool:
        return any((each.what, each.model) == (what, model) for each in self.current())

    def current(self) -> list[Loss]:
        since = self.clock.monotonic() - TRIED_AGAIN_SECONDS
        return [loss for loss, at in list(self._noted.values()) if at > since]
