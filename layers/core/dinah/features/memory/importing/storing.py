"""Stores what an import has read, a batch at a time, and says how it went."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from dinah.core.batches import batches
from dinah.core.clock import Deadline
from dinah.core.errors import Refused
from dinah.core.messages import Say
from dinah.core.store import Store
from dinah.core.text import code_span, one_line
from dinah.features.memory.importing.limits import MAX_ID_CHARACTERS
from dinah.features.memory.importing.past import Past, Reason
from dinah.memory.account import Account
from dinah.memory.audience import Audience
from dinah.memory.memory import Memory

_BATCH = 128


@dataclass(kw_only=True)
class Progress:
    """How far one import has come. It holds no text, so a job can carry it."""

    user: str
    persona: str
    epoch: int
    done: int = 0
    new: int = 0
    has_copies: bool = False
    """Some messages are there already under other ids, so each job has to look for them."""

    @classmethod
    def begin(cls, store: Store, user: str, persona: str, deadline: Deadline) -> "Progress":
        """Before the file is read, so that an erasure during the reading stops it too."""
        account = Account.read(store, user)
        if account.is_off:
            raise Refused("import.memory_off")
        if account.is_forgetting(deadline.clock.now()):
            raise Refused("import.forgetting")
        return cls(user=user, persona=persona, epoch=account.epoch)


def check_ids(memory: Memory, past: Past, progress: Progress) -> None:
    if not past.has_given_ids:
        return
    for had in memory.archive.lines(Audience.dm(progress.persona, progress.user).partition):
        if (message := past.messages.get(had.id)) and message.text.decode() != had.text:
            raise Refused("import.id_taken", id=repr(one_line(had.id, MAX_ID_CHARACTERS)))
        if not past.deadline.remaining:
            raise Refused("import.too_slow_to_compare")


def store_batches(memory: Memory, past: Past, progress: Progress, deadline: Deadline) -> Iterator[int]:
    """Gives each batch's size once it is stored. Raises Conflict if the person forgets or turns memory off."""
    is_compared = progress.has_copies or not progress.done
    copies = _copies(memory, past, progress, deadline.within(deadline.remaining / 3)) if is_compared else set()
    progress.has_copies = bool(copies)
    for batch in batches(past.in_order()[progress.done :], _BATCH):
        lines = [message.line(progress.user) for message in batch if message.id not in copies]
        progress.new += memory.import_lines(progress.user, progress.persona, lines, deadline, epoch=progress.epoch)
        progress.done += len(batch)
        yield len(batch)


def _copies(memory: Memory, past: Past, progress: Progress, deadline: Deadline) -> set[str]:
    """The ids of Discord messages that came in the other format too, in this import or an earlier one.

    They are known by their second and their text. Whatever can't be compared in time counts as new.
    """
    messages = [each for each in past.in_order() if each.discord_format]
    as_json, as_csv = (
        Counter(_likeness(each.at, each.text) for each in messages if each.discord_format == name)
        for name in ("json", "csv")
    )
    missing, stored = as_json | as_csv, set()  # a line that was said twice in a second is kept twice
    for had in memory.archive.lines(Audience.dm(progress.persona, progress.user).partition) if messages else ():
        if not deadline.remaining:
            break
        if had.id in past.messages:
            stored.add(had.id)
        if (likeness := _likeness(had.at, had.text.encode())) in missing:
            missing[likeness] -= 1
    copies = set()
    for message in (each for each in messages if each.id not in stored):
        missing[likeness := _likeness(message.at, message.text)] -= 1
        if missing[likeness] < 0:
            copies.add(message.id)
    return copies


def _likeness(at: datetime, text: bytes) -> tuple[int, bytes]:
    return int(at.timestamp()), text


def counts(progress: Progress, say: Say) -> str:
    return say("imported", new=f"{progress.new:,}", had=f"{progress.done - progress.new:,}")


def remarks(past: Past, say: Say, retention_days: int | None) -> Iterator[str]:
    """What was left out, by reason, and what else the person would not expect."""
    if not past.messages:
        yield say("empty")
    if past.left_out:
        yield say("left_out.total", count=f"{past.left_out.total():,}")
        yield from (f"- {say(f'left_out.{each}')}: {past.left_out[each]:,}" for each in Reason if past.left_out[each])
    if past.left_out[Reason.OTHER_PEOPLE] and not past.messages:
        yield say("none_by_id" if past.author.isdecimal() else "none_by_name", author=code_span(past.author))
    if past.undated:
        yield say("undated", count=f"{past.undated:,}")
    if retention_days:
        cutoff = past.now - timedelta(days=retention_days)
        if old := sum(message.at < cutoff for message in past.messages.values()):
            yield say("too_old", count=f"{old:,}", days=retention_days)
