"""Runs the benchmarks one after another, and then lists every target: python -m benchmarks [NAME...]"""

import subprocess
import sys
import time

from benchmarks.measuring import MISSED, TARGET

ALL = (
    *("cold_start", "first_part", "turn_time", "forgetting", "acknowledging", "crowds", "people_first"),
    *("club_refresh", "deep_turn", "maths_warm", "scripture", "costs", "prompts", "recall", "recall_weights"),
    *("maths_sweep", "quotations", "crisis", "media", "month", "own_server", "faults"),
)


def _run(name: str) -> list[str]:
    """Its lines about targets. Each has a process of its own, so that none warms another up."""
    print(f"\n== {name}", flush=True)
    began, targets = time.monotonic(), []
    command = [sys.executable, "-u", "-m", f"benchmarks.{name}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            targets += [line.removeprefix(TARGET).rstrip()] * line.startswith(TARGET)
    print(f"== {name} took {time.monotonic() - began:.0f} s", flush=True)
    if process.returncode and not any(each.endswith(MISSED) for each in targets):
        targets.append(f"it runs to its end: exit status {process.returncode}, {MISSED}")
    return [f"{name}: {each}" for each in targets]


def main(names: list[str]) -> int:
    if unknown := sorted(set(names) - set(ALL)):
        sys.exit(f"There is no benchmark {unknown[0]!r}. Choose from: {', '.join(ALL)}.")
    targets = [line for name in names or ALL for line in _run(name)]
    missed = sum(each.endswith(MISSED) for each in targets)
    print("\n== Targets", *targets, f"{len(targets) - missed} met, {missed} missed.", sep="\n")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
