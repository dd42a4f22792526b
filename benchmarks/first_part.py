"""How long a terminal reply takes to start on the embedded model, from the second turn on."""

import statistics
import tempfile
import time
from contextlib import closing

from benchmarks.measuring import print_target
from dinah.core.settings import Settings
from dinah.core.turns import Turn
from dinah.evaluation.month import script
from dinah.runtime.companion import LocalChat
from dinah.runtime.local import LocalEngine

DAYS = 10
TARGET_SECONDS = 5


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        engine = LocalEngine(Settings.parse({"DINAH_HOME": home}))
        with closing(LocalChat(engine)) as chat:
            times = []
            for at, text in script(chat, DAYS):
                started = time.perf_counter()
                chat.take(Turn(text=text, at=at))
                times.append(time.perf_counter() - started)

    later = times[1:]
    print(f"Time to the first part, {engine.settings.local_model}, {len(later)} turns after the first")
    median = statistics.median(later)
    found = f"median {median:.1f} s, slowest {max(later):.1f} s"
    print_target(f"{TARGET_SECONDS} s on 2 cores", found, met=median <= TARGET_SECONDS)


if __name__ == "__main__":
    main()
