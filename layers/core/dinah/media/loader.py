"""Loads an embedded model on first use. Its download may outlast the turn that asked for it."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

from dinah.core.background import in_background
from dinah.core.clock import Deadline
from dinah.core.errors import Refused, loggable

log = logging.getLogger(__name__)

Loaded = TypeVar("Loaded")


class Loader(Generic[Loaded]):
    def __init__(self, load: Callable[[], Loaded]) -> None:
        self._load = load
        self._loading: Future[Loaded] | None = None
        self._lock = threading.Lock()

    def get(self, deadline: Deadline) -> Loaded:
        """Raises Refused. Loading goes on past the deadline, and starts again after a failure."""
        with self._lock:
            if self._loading is None or (self._loading.done() and self._loading.exception()):
                self._loading = in_background(self._load)
            loading = self._loading
        if not wait([loading], deadline.remaining).done:
            raise Refused("media.model_loading")
        if error := loading.exception():
            log.error("embedded model not loaded", extra=loggable(error))
            raise Refused("media.model_missing")
        return loading.result()
