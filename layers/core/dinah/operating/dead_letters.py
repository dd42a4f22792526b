"""Jobs that failed on every try, and what replaying one can still do."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from functools import cached_property
from typing import Protocol

from dinah.core.incoming import Incoming
from dinah.core.jobs import ASKING_KINDS, Job
from dinah.runtime import features
from dinah.transports.discord.queued import read_job, renewed


class ReplayStatus(StrEnum):
    REPLAYABLE = "replayable"
    TOO_LATE = "too_late"
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class DeadLetter:
    handle: str
    """What its queue knows it by."""
    text: str
    died_at: float

    @property
    def id(self) -> str:
        return self.job.id if self.job else self.handle

    @cached_property
    def job(self) -> Job | None:
        try:
            job = Job.from_json(self.text)
            self._incoming(job)
        except (ValueError, LookupError, TypeError):
            return None
        return job

    @property
    def incoming(self) -> Incoming | None:
        return self._incoming(self.job) if self.job else None

    def replay_status(self, now: float) -> ReplayStatus:
        if self.job is None:
            return ReplayStatus.UNREADABLE
        return ReplayStatus.REPLAYABLE if self.revived(now) else ReplayStatus.TOO_LATE

    def revived(self, now: float) -> Job | None:
        """None if it can do no good."""
        return renewed(self.job, now, self.died_at) if self.job and self.incoming else self.job

    def _incoming(self, job: Job) -> Incoming | None:
        at = datetime.fromtimestamp(self.died_at, UTC)
        return read_job(job, features.catalogue(), at)[0] if job.kind in ASKING_KINDS else None


class DeadLetters(Protocol):
    def count(self) -> int: ...

    def for_each(self, visit: Callable[[DeadLetter], None]) -> None:
        """Visits each letter that can be reached, once. Only during its visit can it be replayed or dropped."""

    def replay(self, letter: DeadLetter, job: Job) -> None: ...

    def drop(self, letter: DeadLetter) -> None: ...
