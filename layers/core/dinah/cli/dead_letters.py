"""What `dinah dead-letters` does."""

import json
from contextlib import AbstractContextManager
from datetime import UTC, datetime

import typer

from dinah.cli.stack_option import chosen_stack
from dinah.cli.startup import read_settings
from dinah.core.clock import Clock
from dinah.core.messages import Messages
from dinah.core.prompt_folders import PromptFolders
from dinah.core.settings import local_values
from dinah.operating.dead_letters import DeadLetter, DeadLetters
from dinah.operating.dead_queues import open_dead_letters
from dinah.operating.deployment import Deployment


def show_letters(*, as_json: bool) -> None:
    clock = Clock()
    found: list[DeadLetter] = []
    with _opened(clock) as letters:
        letters.for_each(found.append)
        unseen = max(letters.count() - len(found), 0)
    rows = [_row(letter, clock.now().timestamp()) for letter in sorted(found, key=lambda letter: letter.died_at)]
    if as_json:
        typer.echo(json.dumps({"letters": rows, "unseen": unseen}))
        return
    table = [[name.replace("_", " ") for name in row] for row in rows[:1]]
    table += [[value or "-" for value in row.values()] for row in rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells in table:
        typer.echo("  ".join(map(str.ljust, cells, widths)).rstrip())
    if unseen or not rows:
        typer.echo(_text("unseen" if unseen else "none", count=unseen))


def settle_letters(ids: set[str] | None, *, replay: bool) -> bool:
    """Whether all that were asked for were done. No ids: every one."""
    clock, done, left = Clock(), set(), set()
    with _opened(clock) as letters:

        def settle(letter: DeadLetter) -> None:
            now = clock.now().timestamp()
            if ids is not None and letter.id not in ids:
                return
            if not replay:
                letters.drop(letter)
            elif job := letter.revived(now):
                letters.replay(letter, job)
            else:
                left.add(letter.id)
                typer.echo(_text(letter.replay_status(now), id=letter.id), err=True)
                return
            done.add(letter.id)

        before = letters.count()
        letters.for_each(settle)
    missing = (ids or set()) - done - left
    unseen = 0 if ids else max(before - len(done) - len(left), 0)
    for each in sorted(missing):
        typer.echo(_text("not_found", id=each), err=True)
    typer.echo(_text("replayed" if replay else "dropped", count=len(done)))
    if unseen:
        typer.echo(_text("unseen", count=unseen), err=True)
    return not (left or missing or unseen)


def _opened(clock: Clock) -> AbstractContextManager[DeadLetters]:
    """A stack's settings are not read: they may be why its jobs died."""
    stack = chosen_stack.get()
    return open_dead_letters(read_settings() if stack is None else Deployment(stack, local_values()), clock)


def _row(letter: DeadLetter, now: float) -> dict[str, str | None]:
    incoming = letter.incoming
    return {
        "id": letter.id,
        "died_at": datetime.fromtimestamp(letter.died_at, UTC).isoformat(timespec="seconds"),
        "kind": letter.job.kind if letter.job else None,
        "command": letter.job.body.get("command") if letter.job else None,
        "user": incoming.user if incoming else None,
        "place": incoming.place if incoming else None,
        "state": letter.replay_status(now).value,
    }


def _text(key: str, /, **values: object) -> str:
    return Messages(PromptFolders()).text(f"operator.dead_letters.{key}", **values)
