"""The full fault run, each store in a process of its own. It fails if a promise was broken.

See docs/reference/measurements.md.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.measuring import print_table, print_target, timed
from tests.faults.report import BROKEN, LIMITS, REMINDER_DOUBLED, REMINDER_LOST, Report
from tests.faults.run import run
from tests.support.caching import share_parsing
from tests.support.emulator import running_emulator
from tests.support.isolation import isolate_environment
from tests.support.postgres import running_postgres
from tests.support.stores import KINDS, new_table

_TURNS = {"sqlite": 10_000, "dynamodb": 2000, "postgres": 2000}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", choices=KINDS, action="append")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--turns", type=int, help="by default 10,000 on SQLite, and 2,000 on each other store")
    parser.add_argument("--channels", type=int, default=50)
    options = parser.parse_args()
    kinds = options.store or KINDS
    with ProcessPoolExecutor(len(kinds)) as pool:
        reports = dict(zip(kinds, pool.map(partial(_run_on, options=options), kinds), strict=True))
    _print_tables(reports)
    for kind, report in reports.items():
        _print_targets(kind, report)
    if broken := {kind: each.broken for kind, each in reports.items() if each.broken}:
        raise SystemExit(f"Broken promises, by the numbers of their events: {broken}")


def _run_on(kind: str, options: argparse.Namespace) -> Report:
    isolate_environment()
    share_parsing()
    size = {"turns": options.turns or _TURNS[kind], "channels": options.channels}
    progress = partial(print, f"{kind}: event", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder, _empty_store(kind, Path(folder)) as address, timed() as span:
        report: Report = run(Path(folder), address, seed=options.seed, progress=progress, **size)
    report.totals["Seconds"] = round(span.seconds)
    report.totals["Seconds of processor time, less the store's server"] = round(span.cpu)
    return report


@contextmanager
def _empty_store(kind: str, folder: Path) -> Iterator[str]:
    if kind == "sqlite":
        yield f"sqlite:///{folder}/dinah.db"
    elif kind == "postgres":
        with running_postgres() as server:
            yield server.new_schema()
    else:
        with running_emulator(folder):
            yield new_table("faults")


def _print_tables(reports: Mapping[str, Report]) -> None:
    def table(title: str, columns: list[Mapping[Any, object]], rows: Iterable[Any] = ()) -> None:
        lines = (
            [row if isinstance(row, str) else f"{row[0]}: {row[1]}, {row[2]}", *(each.get(row, 0) for each in columns)]
            for row in rows or sorted({row for column in columns for row in column})
        )
        print_table(title, ["", *reports], lines)

    each_run = reports.values()
    found: list[Mapping[Any, object]] = [{name: len(cases) for name, cases in each.found.items()} for each in each_run]
    table("The run", [each.totals for each in each_run])
    table(
        "Events that ran, and in brackets those of them that met a fault",
        [{kind: f"{ran} ({each.met_a_fault[kind]})" for kind, ran in each.ran.items()} for each in each_run],
    )
    table("Must be 0", found, BROKEN)
    table("Not prevented", found, LIMITS)
    table("Faults", [each.struck for each in each_run])
    table("Crashes", [each.crashes for each in each_run])


def _print_targets(kind: str, report: Report) -> None:
    turns, broken = report.totals["Turns"], sum(map(len, report.broken.values()))
    lost, doubled = len(report.found[REMINDER_LOST]), len(report.found[REMINDER_DOUBLED])
    came = report.ran["reminder due"] + report.ran["contest announced"]
    target = f"{kind}: no promise broken in {_TURNS[kind]:,} turns"
    print_target(target, f"{broken} in {turns:,}", met=not broken and turns >= _TURNS[kind])
    found = f"{lost} lost, {doubled} doubled, {came:,} came"
    print_target(f"{kind}: no reminder lost or doubled", found, met=bool(came) and not (lost or doubled))
    print(f"  {kind}: points at which no crash fell: {report.missed_points or 'none'}")


if __name__ == "__main__":
    main()
