"""How many replies went out with a check still failing, by month."""

from collections import Counter
from collections.abc import Iterable

from dinah.core.clock import Clock
from dinah.core.store import Store, joined


def count_failures(store: Store, clock: Clock, failures: Iterable[tuple[str, str]]) -> None:
    """Each is a rule's name, empty for a server's own, and a kind of check."""
    store.add(_this_month(clock), Counter(f"{kind} {name}".strip() for name, kind in failures))


def failures_this_month(store: Store, clock: Clock) -> dict[str, dict[str, int]]:
    """By name, then by kind."""
    found: dict[str, dict[str, int]] = {}
    for counter, count in sorted(store.counters(_this_month(clock)).items()):
        kind, _, name = counter.partition(" ")
        found.setdefault(name, {})[kind] = count
    return found


def _this_month(clock: Clock) -> str:
    return joined("culture", f"{clock.now():%Y-%m}")
