"""The gateway may send an event twice."""

_REMEMBERED = 2000


class Repeats:
    def __init__(self) -> None:
        self._seen: dict[str, None] = {}

    def is_new(self, event_id: str) -> bool:
        if event_id in self._seen:
            return False
        self._seen[event_id] = None
        if len(self._seen) > _REMEMBERED:
            del self._seen[next(iter(self._seen))]
        return True
