"""The full fault run, on each store. It fails if a promise was broken. See docs/reference/measurements.md."""

import argparse
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from tests.faults.counting import BROKEN, LIMITS
from tests.faults.run import run
from tests.support.caching import share_parsing
from tests.support.emulator import running_emulator
from tests.support.isolation import isolate_environment
from tests.support.postgres import running_postgres
from tests.support.stores import KINDS, new_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", choices=KINDS, action="append")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--turns", type=int, default=2000)
    parser.add_argument("--channels", type=int, default=50)
    options = parser.parse_args()
    isolate_environment()
    share_parsing()
    reports = {}
    for kind in options.store or KINDS:
        with tempfile.TemporaryDirectory() as folder, _empty_store(kind, Path(folder)) as address:
            size = {"turns": options.turns, "channels": options.channels}
            progress = partial(print, f"{kind}: message", file=sys.stderr)
            reports[kind] = run(Path(folder), address, seed=options.seed, progress=progress, **size)
    _print_tables(reports)
    failures = {kind: (each.broken, each.missed_points) for kind, each in reports.items()}
    if any(any(failure) for failure in failures.values()):
        raise SystemExit(f"Broken promises, and crash points that were missed: {failures}")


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


def _print_tables(reports: Mapping[str, Any]) -> None:
    def table(title: str, columns: list[Mapping[Any, object]], rows: Iterable[Any] = ()) -> None:
        print(f"\n| {title} | {' | '.join(reports)} |\n|{'---|' * (len(reports) + 1)}")
        for row in rows or sorted({row for column in columns for row in column}):
            label = row if isinstance(row, str) else f"{row[0]}: {row[1]}, {row[2]}"
            print(f"| {label} | {' | '.join(str(column.get(row, 0)) for column in columns)} |")

    found: list[Mapping[Any, object]] = [
        {name: len(cases) for name, cases in each.found.items()} for each in reports.values()
    ]
    table("The run", [each.totals for each in reports.values()])
    table("Must be 0", found, BROKEN)
    table("Not prevented", found, LIMITS)
    table("Faults", [each.struck for each in reports.values()])
    table("Crashes", [each.crashes for each in reports.values()])


if __name__ == "__main__":
    main()
