"""What `dinah memory` does."""

import json
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, tzinfo
from pathlib import Path

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from dinah.cli.startup import start
from dinah.cli.streams import input_lines, write_line
from dinah.core.clock import Deadline
from dinah.core.errors import Conflict, Refused, SettingsError, StoreError
from dinah.core.incoming import Incoming
from dinah.core.limits import MAX_MESSAGE_CHARACTERS, MAX_NAME_CHARACTERS
from dinah.core.outgoing import Outgoing
from dinah.core.record_kinds import own_partition
from dinah.core.text import UNSTORABLE, printable, storable
from dinah.features.memory.feature import MemoryCommands
from dinah.features.memory.importing import storing
from dinah.features.memory.importing.limits import OPERATORS
from dinah.features.memory.importing.packages import read_path
from dinah.features.memory.importing.past import Past
from dinah.memory.audience import Audience
from dinah.runtime.local import LocalEngine
from dinah.transports.terminal.buttons import run_with_buttons
from dinah.transports.terminal.transport import USER

_TIME_LIMIT_SECONDS = 24 * 3600
_SEARCH_SECONDS = 60


def run_command(name: str, user: str, **options: str | bool) -> None:
    with _opened(user, ends_sweeps=name != "forget") as engine:
        call = Incoming(
            event_id=uuid.uuid4().hex,
            at=engine.clock.now(),
            user=user,
            persona=engine.settings.persona,
            command=f"memory {name}",
            options=options | {"unattended": not sys.stdin.isatty()},
            is_local=True,
        )
        with _told_if_halfway(engine) if name == "forget" else nullcontext():
            run_with_buttons(
                engine.feature(MemoryCommands).handlers()[call.command],
                call,
                engine.messages,
                _show,
                lambda: input("> "),
            )


def _show(outgoing: Outgoing) -> None:
    typer.echo(printable(outgoing.reply.messages[0]))


def forget_everything(user: str) -> None:
    with _opened(user, ends_sweeps=False) as engine:
        had_any = bool(engine.memory.personas_of(user))
        with _told_if_halfway(engine):
            engine.memory.forgetter.forget_everything(user)
        typer.echo(engine.messages.text("operator.erased" if had_any else "operator.nobody", user=user))
        if had_any:
            typer.echo(engine.messages.text("memory.out_of_reach"))


def print_export(user: str) -> None:
    with _opened(user) as engine:
        sys.stdout.buffer.writelines(line.encode() for line in engine.memory.export(user))
        sys.stdout.buffer.flush()


def import_files(paths: list[Path], user: str, author: str) -> None:
    with _opened(user) as engine:
        persona, say, deadline = engine.selector.default, engine.messages.under("import"), _time_limit(engine)
        progress = storing.Progress.begin(engine.store, user, persona.id, deadline)
        past = Past(
            author=author,
            persona_names={persona.id, persona.name.casefold()},
            zone=_zone(engine, user),
            now=engine.clock.now(),
            limits=OPERATORS,
            deadline=deadline,
        )
        with _progress("Reading", len(paths)) as advance:
            for path in paths:
                read_path(path, past)
                advance(1)
        typer.echo(engine.messages.text("operator.read_as", encoding=", ".join(sorted(past.encodings))))
        storing.check_ids(engine.memory, past, progress)
        engine.memory.archive.prepare()
        with _progress("Importing", len(past.messages)) as advance:
            try:
                for size in storing.store_batches(engine.memory, past, progress, deadline):
                    advance(size)
            except Conflict:
                raise SettingsError(f"{storing.counts(progress, say)} {say('interrupted')}") from None
        typer.echo(storing.counts(progress, say))
        for remark in storing.remarks(past, say, engine.settings.retention_days):
            typer.echo(remark)


def search_lines(user: str, limit: int, *, as_json: bool) -> None:
    with _opened(user) as engine:
        recaller, audience = engine.memory.recaller, Audience.dm(engine.selector.default.id, user)
        engine.memory.archive.prepare()
        engine.memory.archive.fit_probe(_time_limit(engine))
        zone = _zone(engine, user)
        for query in input_lines():
            if query is None or len(query.strip()) > MAX_MESSAGE_CHARACTERS:
                error = engine.messages.text("operator.long_query", limit=f"{MAX_MESSAGE_CHARACTERS:,}")
                write_line(json.dumps({"hits": [], "error": error}) if as_json else error)
                continue
            asked = recaller.query_for(audience, user, storable(query), engine.clock.now().astimezone(zone))
            hits = recaller.search(asked, limit, Deadline.after(_SEARCH_SECONDS, engine.clock)) if asked.text else []
            if as_json:
                write_line(json.dumps({"hits": [{"id": hit.id, "text": hit.text} for hit in hits]}, ensure_ascii=False))
            else:
                rows = [f"{hit.at.astimezone(zone):%Y-%m-%d}  {' '.join(hit.text.split())}" for hit in hits]
                write_line(printable("\n".join(rows or [engine.messages.text("memory.nothing_about")])) + "\n")


def rebuild(user: str | None) -> None:
    with _opened(user) as engine:
        archive = engine.memory.archive
        archive.prepare()
        partitions = engine.memory.partitions(user, _time_limit(engine))
        with _progress("Indexing", sum(map(archive.count, partitions))) as advance:
            count = sum(archive.reindex(partition, advance) for partition in partitions)
        typer.echo(engine.messages.text("operator.reindexed", count=f"{count:,}"))


@contextmanager
def _opened(user: str | None, *, ends_sweeps: bool = True) -> Iterator[LocalEngine]:
    """What an interrupted forget left is finished first."""
    if user is not None and (not user.strip() or len(user) > MAX_NAME_CHARACTERS or UNSTORABLE.search(user)):
        raise SettingsError(f"--user must be text of 1 to {MAX_NAME_CHARACTERS} characters.")
    engine = start()
    try:
        if user and not (user.isdecimal() or user == USER or engine.store.query(own_partition(user), limit=1)):
            typer.echo(f"dinah: warning: {engine.messages.text('operator.unknown_user', user=user)}", err=True)
        if user and ends_sweeps:
            engine.memory.forgetter.run(user)
        yield engine
    except Refused as refused:
        raise SettingsError(engine.messages.refusal(refused)) from None
    finally:
        engine.close()


@contextmanager
def _told_if_halfway(engine: LocalEngine) -> Iterator[None]:
    try:
        yield
    except StoreError as error:
        raise StoreError(f"{error} {engine.messages.text('operator.halfway')}") from error


@contextmanager
def _progress(title: str, total: int) -> Iterator[Callable[[int], None]]:
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)) as progress:
        task = progress.add_task(title, total=total)
        yield lambda done: progress.advance(task, done)
        progress.update(task, completed=total)


def _zone(engine: LocalEngine, user: str) -> tzinfo:
    return engine.context.zone(user) or UTC


def _time_limit(engine: LocalEngine) -> Deadline:
    return Deadline.after(_TIME_LIMIT_SECONDS, engine.clock)
