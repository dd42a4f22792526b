"""What `dinah memory` does."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, tzinfo
from pathlib import Path

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from dinah.cli.choosing import run_choosing
from dinah.cli.startup import start
from dinah.cli.streams import input_lines, write_line
from dinah.conversation.memory_commands import MemoryCommands
from dinah.conversation.services import Services
from dinah.domain.clock import Deadline
from dinah.domain.commands import Call
from dinah.domain.errors import Conflict, Refused, SettingsError, StoreError
from dinah.domain.limits import MAX_MESSAGE_CHARACTERS, MAX_NAME_CHARACTERS
from dinah.domain.text import UNSTORABLE, printable, storable
from dinah.memory import places
from dinah.memory.audience import Audience
from dinah.memory.importing import read_import

_PATIENCE_SECONDS = 24 * 3600
_SEARCH_SECONDS = 60


def run_command(name: str, user: str, **options: str | bool) -> None:
    with _opened(user) as services:
        call = Call(name=f"memory {name}", options=options, user=user, persona=services.settings.persona)
        with _told_if_halfway(services) if name == "forget" else nullcontext():
            run_choosing(MemoryCommands(services).handlers()[call.name], call, lambda text: typer.echo(printable(text)))


def forget_everything(user: str) -> None:
    with _opened(user) as services:
        had_any = bool(services.memory.personas_of(user))
        with _told_if_halfway(services):
            services.memory.forgetter.forget_everything(user)
        typer.echo(services.messages.text("operator.erased" if had_any else "operator.nobody", user=user))
        if had_any:
            typer.echo(services.messages.text("memory.out_of_reach"))


def print_export(user: str) -> None:
    with _opened(user) as services:
        sys.stdout.buffer.writelines(line.encode() for line in services.memory.export(user))
        sys.stdout.buffer.flush()


def import_file(path: Path, user: str) -> None:
    with _opened(user) as services:
        persona = services.casting.default
        lines = read_import(path, user, {persona.id, persona.name.casefold()}, _zone(services, user))
        services.memory.archive.prepare()
        with _progress("Importing", len(lines)) as advance:
            try:
                new = services.memory.take_in(user, persona.id, lines, _patience(services), advance)
            except Conflict:
                raise SettingsError(f"{user}'s memory was erased or switched off meanwhile, so this stopped.") from None
        typer.echo(services.messages.text("operator.imported", new=f"{new:,}", had=f"{len(lines) - new:,}"))


def search_lines(user: str, limit: int, *, as_json: bool) -> None:
    with _opened(user) as services:
        recaller, audience = services.memory.recaller, Audience.dm(services.casting.default.id, user)
        services.memory.archive.prepare()
        zone = _zone(services, user)
        for query in input_lines():
            if query is None or len(query.strip()) > MAX_MESSAGE_CHARACTERS:
                error = services.messages.text("operator.long_query", limit=f"{MAX_MESSAGE_CHARACTERS:,}")
                write_line(json.dumps({"hits": [], "error": error}) if as_json else error)
                continue
            cue = recaller.cue(audience, user, storable(query), services.clock.now().astimezone(zone))
            hits = recaller.search(cue, limit, Deadline.after(_SEARCH_SECONDS, services.clock)) if cue.text else []
            if as_json:
                write_line(json.dumps({"hits": [{"id": hit.id, "text": hit.text} for hit in hits]}, ensure_ascii=False))
            else:
                rows = [f"{hit.at.astimezone(zone):%Y-%m-%d}  {' '.join(hit.text.split())}" for hit in hits]
                write_line(printable("\n".join(rows or [services.messages.text("memory.nothing_about")])) + "\n")


def rebuild(user: str | None) -> None:
    with _opened(user) as services:
        archive = services.memory.archive
        archive.prepare()
        shelves = services.memory.shelves(user, _patience(services))
        with _progress("Indexing", sum(map(archive.count, shelves))) as advance:
            count = sum(archive.reindex(shelf, advance) for shelf in shelves)
        typer.echo(services.messages.text("operator.reindexed", count=f"{count:,}"))


@contextmanager
def _opened(user: str | None) -> Iterator[Services]:
    if user is not None and (not user.strip() or len(user) > MAX_NAME_CHARACTERS or UNSTORABLE.search(user)):
        raise SettingsError(f"--user must be text of 1 to {MAX_NAME_CHARACTERS} characters.")
    services = start()
    try:
        yield services
    except Refused as refused:
        raise SettingsError(services.messages.refusal(refused)) from None
    finally:
        services.memory.archive.close()
        services.store.close()


@contextmanager
def _told_if_halfway(services: Services) -> Iterator[None]:
    try:
        yield
    except StoreError as error:
        raise StoreError(f"{error} {services.messages.text('operator.halfway')}") from error


@contextmanager
def _progress(title: str, total: int) -> Iterator[Callable[[int], None]]:
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)) as progress:
        task = progress.add_task(title, total=total)
        yield lambda done: progress.advance(task, done)
        progress.update(task, completed=total)


def _zone(services: Services, user: str) -> tzinfo:
    return places.zone_of(services.store, user, services.settings.timezone) or UTC


def _patience(services: Services) -> Deadline:
    return Deadline.after(_PATIENCE_SECONDS, services.clock)
