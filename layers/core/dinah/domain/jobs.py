"""Queued work, and the two things that differ between the laptop and AWS besides the store."""

import hashlib
import json
import math
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Protocol

from dinah.domain.errors import DinahError

_RETRY_SECONDS = (2, 15, 60, 240)
MAX_RECEIPTS = 5  # the template's maxReceiveCount
_ENCORE = "-again"


class JobKind(StrEnum):
    TURN = "turn"  # an interaction that needs a model
    MESSAGE = "message"  # a turn that came through the relay
    COMMAND = "command"
    SEND = "send"
    REFLECT = "reflect"
    REVISE = "revise"  # messages were deleted or edited
    CHECK_IN = "check_in"
    ROUND = "round"  # the hourly look at check-ins and retention
    SELF_TEST = "self_test"

    @property
    def is_upkeep(self) -> bool:
        """Nobody on Discord is waiting for it."""
        return self in (JobKind.REFLECT, JobKind.REVISE, JobKind.CHECK_IN, JobKind.ROUND, JobKind.SELF_TEST)

    @property
    def waits_on_model(self) -> bool:
        return self in (JobKind.TURN, JobKind.MESSAGE, JobKind.REFLECT, JobKind.CHECK_IN)


def short_id(text: str) -> str:
    """Short enough for a nonce, and plain enough for SQS and Step Functions."""
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def channel_lane(channel: str) -> str:
    return f"channel-{channel}"


@dataclass(frozen=True)
class Job:
    kind: JobKind
    id: str  # a second job with the same id is dropped
    lane: str  # the jobs of one lane run one at a time, in order
    body: dict[str, Any]

    @property
    def event_id(self) -> str:
        return str(self.body.get("event_id", self.id.removesuffix(_ENCORE)))

    @property
    def is_encore(self) -> bool:
        return self.id.endswith(_ENCORE)

    def encore(self) -> "Job":
        """A copy with tries of its own. It asks no model: it only sees that the person is told something."""
        return replace(self, id=self.id + _ENCORE)

    @classmethod
    def send_part(cls, event_id: str, lane: str, part: int) -> "Job":
        return cls(JobKind.SEND, f"{event_id}-{part}", lane, {"event_id": event_id, "part": part})

    @classmethod
    def round(cls) -> "Job":
        return cls(JobKind.ROUND, f"round-{uuid.uuid4().hex}", "round", {})

    @classmethod
    def self_test(cls, until: float) -> "Job":
        name = f"self-test-{uuid.uuid4().hex}"
        return cls(JobKind.SELF_TEST, name, name, {"until": until})

    @classmethod
    def from_json(cls, text: str) -> "Job":
        fields = json.loads(text)
        return cls(JobKind(fields["kind"]), fields["id"], fields["lane"], fields["body"])

    def to_json(self) -> str:
        return json.dumps({"kind": self.kind, "id": self.id, "lane": self.lane, "body": self.body})


class Queue(Protocol):
    def put(self, job: Job) -> None:
        """Returns once the job is safe. Raises QueueError."""


class Timer(Protocol):
    def start(self, event_id: str, lane: str, delays: Sequence[float]) -> None:
        """Queues "send part 2", "send part 3", each `delay` after the one before. Repeating it is harmless."""


def retry_delay(receipt: int, error: Exception) -> int:
    """Seconds before a failed job is tried again. The tries span an outage of minutes, within Discord's 15."""
    if receipt >= MAX_RECEIPTS:
        return 0  # to the dead letters, so that it stops holding its lane
    if not isinstance(error, DinahError):  # a bug will not pass, and the person is waiting for their error
        return receipt
    asked_for = math.ceil(getattr(error, "retry_after", None) or 0)
    return int(min(max(_RETRY_SECONDS[receipt - 1], asked_for), _RETRY_SECONDS[-1]))
