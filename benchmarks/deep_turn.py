"""Times a deep turn against a fake model with fixed latency: python -m benchmarks.deep_turn"""

import statistics
import tempfile
import time
from contextlib import closing
from unittest.mock import patch

from dinah.core.settings import Settings
from dinah.core.turns import Turn
from dinah.features.think import tree
from dinah.runtime.companion import LocalChat
from dinah.runtime.local import LocalEngine
from tests.fakes.models import FakeModels

LATENCY = 0.5
ROUNDS = 3
_FIRST, _SECOND = tree.LEVELS
_SHAPES = {
    "2 by 2": (_FIRST[:2], _SECOND),
    "3 by 2, as shipped": tree.LEVELS,
    "6 by 4": (_FIRST * 2, _SECOND * 2),
    "3 by 2 by 2": (*tree.LEVELS, _SECOND),
}
_ROOM_FOR_ALL = {"DINAH_DEEP_CALLS": "200", "DINAH_DEEP_TOKENS": "2000000"}


def _answer(_chat: object) -> str:
    time.sleep(LATENCY)
    return "Label: A way\nIt works.\nChance: 60\nPotential: 10"


def main() -> None:
    with tempfile.TemporaryDirectory() as home, FakeModels(_answer) as models:
        engine = LocalEngine(Settings.parse({"DINAH_HOME": home} | models.settings | _ROOM_FOR_ALL))
        with closing(LocalChat(engine, "alisa")) as chat:

            def timed() -> tuple[float, int]:
                before, started = len(models.chats), time.perf_counter()
                reply = chat.take(Turn(text="Which is the better plan?", deep=True)).outgoing.reply
                if reply.error or (reply.data or {})["tree"]["stopped_by"]:
                    raise SystemExit(f"The turn did not run to its end: {reply}")
                return time.perf_counter() - started, len(models.chats) - before

            timed()  # imports and connections
            runs: dict[str, list[tuple[float, int]]] = {name: [] for name in _SHAPES}
            for _ in range(ROUNDS):
                for name, levels in _SHAPES.items():
                    with patch.object(tree, "LEVELS", levels):
                        runs[name].append(timed())

    print(f"A deep turn, with {LATENCY} s a model call, median of {ROUNDS}")
    print("  Its depth takes two calls a level, one to write and one to judge, and one for the answer.")
    for name, levels in _SHAPES.items():
        seconds, calls = statistics.median(each for each, _ in runs[name]), runs[name][0][1]
        by_depth, by_count = seconds / ((2 * len(levels) + 1) * LATENCY), seconds / (calls * LATENCY)
        print(f"  {name}: {calls} calls, {seconds:.2f} s: {by_depth:.2f} of its depth, {by_count:.2f} of calls in turn")


if __name__ == "__main__":
    main()
