"""Keeps the clubs last asked about in memory, for as long as their data is the newest."""

import threading
from collections.abc import Callable
from typing import TypeVar

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt

from dinah.core.store import Store
from dinah.features.club.club import Club
from dinah.features.club.repository import ClubRepository, Superseded

_KEPT = 4
_ATTEMPTS = 3

Answer = TypeVar("Answer")


class Clubs:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._kept: dict[str, Club] = {}
        self._lock = threading.Lock()

    def consult(self, group: str, question: Callable[[Club], Answer]) -> Answer:
        """Answers from one refresh throughout, starting again if the next replaces it meanwhile."""
        retrying = Retrying(retry=retry_if_exception_type(Superseded), stop=stop_after_attempt(_ATTEMPTS), reraise=True)
        return retrying(lambda: question(self._newest(group)))

    def _newest(self, group: str) -> Club:
        shelf = ClubRepository(self._store, group)
        club = self._kept.get(group)
        if club is None or club.version != shelf.head()[1]:
            club = Club(shelf, club)
        with self._lock:
            self._kept.pop(group, None)
            self._kept[group] = club
            if len(self._kept) > _KEPT:
                del self._kept[next(iter(self._kept))]
        return club
