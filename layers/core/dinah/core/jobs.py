"""Queued work, and the queue and the timer, which differ between a laptop and AWS."""

import hashlib
import json
import math
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Any, Protocol

from dinah.core.clock import Deadline
from dinah.core.errors import DinahError

_RETRY_SECONDS = (2, 15, 60, 240)
MAX_RECEIPTS = 5  # the template's maxReceiveCount
_FAILURE_NOTICE = "-again"


class JobKind(StrEnum):
    """The engine's own. A feature's kinds are any other names."""

    TURN = "turn"  # a command that stands for a message
    MESSAGE = "message"
    COMMAND = "command"
    SEND = "send"
    REFLECT = "reflect"  # INDEX and then SUMMARIZE
    INDEX = "index"
    SUMMARIZE = "summarize"
    CONVERSATION_ENDED = "conversation_ended"
    REVISE = "revise"  # messages were deleted or edited
    DUE = "due"  # the time of a timed job has come
    SEND_AGAIN = "send_again"  # a notification that the transport has been failing to take
    HOURLY = "round"  # queues ROUNDS, and runs START_TIMERS
    ROUNDS = "rounds"  # runs every job that is `hourly`
    START_TIMERS = "start_timers"
    QUEUE_UNTIMED = "queue_untimed"  # the timed jobs that take no timer
    FIT_PROBE = "fit_probe"
    RETENTION = "retention"
    SWEEP = "sweep"  # goes on with forgetting that outlasted its first seconds
    SELF_TEST = "self_test"


ASKING_KINDS = (JobKind.TURN, JobKind.MESSAGE, JobKind.COMMAND)
"""These bring something that a person sent."""


@dataclass(frozen=True)
class JobType:
    """What sets one kind of job apart. A kind with none of these needs no declaration."""

    kind: str
    hourly: bool = False
    is_long: bool = False
    """It runs every DINAH_REFRESH_MINUTES, for up to 14 minutes, with no model and no transport, and is not retried."""
    is_background: bool = False
    """Even as a timed job, it need not be on time."""
    erases: bool = False
    """A laptop clears the traces of finished jobs from its queue's file afterwards."""


ENGINE_JOBS = (
    JobType(JobKind.CONVERSATION_ENDED, is_background=True),
    *(JobType(kind, erases=True) for kind in (JobKind.REVISE, JobKind.HOURLY)),
)


class Lane(StrEnum):
    """The jobs of one lane run one at a time, in order."""

    COMMANDS = "commands"  # one person's keep their order (allow, then revoke), and wait for no turn
    CHANNEL = "channel"
    SLOW = "deep"  # for a turn or a command that takes minutes, which only that person's next such one waits for
    DUE = "due"  # for a timed job that has to be on time

    def of(self, owner: str) -> str:
        """The lane of one channel, or of one person."""
        return f"{self}-{owner}"

    def includes(self, lane: str) -> bool:
        return lane.startswith(self.of(""))


class Priority(StrEnum):
    """Whose places a job may take. A laptop keeps them all apart, and AWS keeps the last two from the others."""

    PROMPT = "prompt"  # a person is waiting, and no model is asked
    TURN = "turn"
    TIMED = "timed"
    SLOW = "slow"
    BACKGROUND = "background"


def short_id(text: str) -> str:
    """Short enough for a nonce, and plain enough for SQS and Step Functions."""
    return hashlib.sha256(text.encode()).hexdigest()[:20]


@dataclass(frozen=True)
class Job:
    kind: str
    id: str
    """A second job with the same id is dropped."""
    lane: str
    body: dict[str, Any]
    receipt: int = field(default=1, compare=False)
    """Which try this is. The queue counts them."""

    @property
    def event_id(self) -> str:
        """The same for every try, so that whatever is sent under it is sent once."""
        return str(self.body.get("event_id", self.id.removesuffix(_FAILURE_NOTICE)))

    @property
    def turn_time(self) -> datetime | None:
        """For a timed job that a program's turn has brought on: that turn's clock."""
        return datetime.fromisoformat(self.body["turn_time"]) if "turn_time" in self.body else None

    @property
    def is_awaited(self) -> bool:
        """A person is waiting for it."""
        return self.kind in (*ASKING_KINDS, JobKind.SEND)

    @property
    def priority(self) -> Priority:
        """Nothing in a lane that people share is background, or they would wait behind it."""
        if Lane.SLOW.includes(self.lane) and self.kind != JobKind.SEND:
            return Priority.SLOW
        if self.kind in (JobKind.TURN, JobKind.MESSAGE):
            return Priority.TURN
        if self.is_awaited or Lane.CHANNEL.includes(self.lane) or Lane.COMMANDS.includes(self.lane):
            return Priority.PROMPT
        # A chat on this machine waits for its indexing.
        if Lane.DUE.includes(self.lane) or self.lane in (JobKind.HOURLY, JobKind.INDEX):
            return Priority.TIMED
        return Priority.PROMPT if self.kind == JobKind.SELF_TEST else Priority.BACKGROUND

    @property
    def is_for_background_queue(self) -> bool:
        """On AWS, where a lane keeps its order only within one queue."""
        return self.priority is Priority.BACKGROUND or Lane.SLOW.includes(self.lane)

    @property
    def is_failure_notice(self) -> bool:
        return self.id.endswith(_FAILURE_NOTICE)

    def failure_notice(self) -> "Job":
        """A copy with tries of its own. If a person is waiting, it asks no model, and only sees that they are told."""
        return replace(self, id=self.id + _FAILURE_NOTICE)

    @classmethod
    def new(cls, kind: str, lane: str = "", **body: object) -> "Job":
        """With an id of its own, and by default in the lane of its kind."""
        return cls(kind, f"{kind}-{uuid.uuid4().hex}", lane or kind, body)

    @classmethod
    def send_part(cls, event_id: str, lane: str, part: int) -> "Job":
        return cls(JobKind.SEND, f"{event_id}-{part}", lane, {"event_id": event_id, "part": part})

    @classmethod
    def self_test(cls, until: float) -> "Job":
        name = f"self-test-{uuid.uuid4().hex}"
        return cls(JobKind.SELF_TEST, name, name, {"until": until})

    @classmethod
    def from_json(cls, text: str) -> "Job":
        fields = json.loads(text)
        return cls(fields["kind"], fields["id"], fields["lane"], fields["body"])

    def to_json(self) -> str:
        return json.dumps({"kind": self.kind, "id": self.id, "lane": self.lane, "body": self.body})


JobHandler = Callable[[Job, Deadline], None]
"""Raises if the job should be tried again. Doing the same job twice must change nothing."""


class Queue(Protocol):
    def put(self, job: Job) -> None:
        """Returns once the job is safe. Raises QueueError."""


class Timer(Protocol):
    """Repeating either call is harmless. Both raise QueueError."""

    def start(self, event_id: str, lane: str, delays: Sequence[float]) -> None:
        """Queues "send part 2", "send part 3", each `delay` after the one before."""

    def put_later(self, job: Job, seconds: float) -> None:
        """Queues the job after so long, which is under two hours."""


def retry_delay(receipt: int, error: Exception) -> int:
    """Seconds before a failed job is tried again. The tries span an outage of minutes, within Discord's 15."""
    if receipt >= MAX_RECEIPTS:
        return 0  # to the dead letters, so that it stops holding its lane
    if not isinstance(error, DinahError):  # a bug will not pass, and the person is waiting for their error
        return receipt
    asked_for = math.ceil(getattr(error, "retry_after", None) or 0)
    return int(min(max(_RETRY_SECONDS[receipt - 1], asked_for), _RETRY_SECONDS[-1]))
