"""`dinah store`"""

from contextlib import closing
from typing import Annotated

import typer

app = typer.Typer(no_args_is_help=True, help="Move everything between stores.")


@app.command()
def copy(
    source: Annotated[str, typer.Argument(help="An address, or the word DINAH_STORE for the one in use.")],
    target: Annotated[str, typer.Argument(help="Another, such as dynamodb://<table> or postgresql://…")],
    replace: Annotated[bool, typer.Option("--replace", help="Delete whatever else the target holds.")] = False,
) -> None:
    """Copy every record and counter. Stop the bot first. If it is interrupted, run it again."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskID, TimeElapsedColumn

    from dinah.cli.startup import store_addresses
    from dinah.core.clock import Clock
    from dinah.storage.factory import open_address
    from dinah.storage.store_copy import StoreCopy

    source, target = store_addresses(source, target)
    clock = Clock()
    columns = ("{task.description}", BarColumn(), "{task.completed:,.0f} records", TimeElapsedColumn())
    bars = Progress(*columns, console=Console(stderr=True))
    stages: dict[str, TaskID] = {}

    def advance(stage: str, count: int) -> None:
        if stage not in stages:
            for earlier in bars.tasks:
                bars.update(earlier.id, total=earlier.completed)
            stages[stage] = bars.add_task(stage, total=None)
        bars.advance(stages[stage], count)

    with (
        closing(open_address(source, clock, called="SOURCE", must_exist=True)) as old,
        closing(open_address(target, clock, called="TARGET")) as new,
        bars,
    ):
        copied = StoreCopy(old, new, clock, advance).run(replace=replace)
        for stage in bars.tasks:
            bars.update(stage.id, total=stage.completed)
    typer.echo(
        f"Copied and verified. Records in each store: {copied.records:,} "
        f"(written now: {copied.written:,}; deleted from the target: {copied.removed:,}). "
        f"Sets of counters: {copied.counter_sets:,}."
    )
