"""The Timer on AWS: one run of a machine in infra/pacing for each reply of several parts, and for each timed job."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from botocore.exceptions import BotoCoreError, ClientError

from dinah.core.errors import QueueError
from dinah.core.jobs import Job
from dinah.storage.aws import aws_client, error_code

if TYPE_CHECKING:
    from mypy_boto3_stepfunctions import SFNClient


class StepFunctionsTimer:
    def __init__(self, of_two_parts: str, of_three_parts: str, of_a_timed_job: str, of_a_background_job: str) -> None:
        self._pacing = {1: of_two_parts, 2: of_three_parts}  # by the number of delays
        self._of_a_timed_job, self._of_a_background_job = of_a_timed_job, of_a_background_job

    def start(self, event_id: str, lane: str, delays: Sequence[float]) -> None:
        self._run(self._pacing[len(delays)], event_id, execution_input(event_id, lane, delays))

    def put_later(self, job: Job, seconds: float) -> None:
        given = {"wait": math.ceil(seconds), "lane": job.lane, "id": job.id, "job": job.to_json()}
        self._run(self._of_a_background_job if job.is_for_background_queue else self._of_a_timed_job, job.id, given)

    @cached_property
    def _client(self) -> "SFNClient":
        client: SFNClient = aws_client("stepfunctions")
        return client

    def _run(self, machine: str, name: str, given: Mapping[str, object]) -> None:
        try:
            self._client.start_execution(stateMachineArn=machine, name=name, input=json.dumps(given))
        except (BotoCoreError, ClientError) as error:
            if error_code(error) != "ExecutionAlreadyExists":
                raise QueueError(f"The state machine did not start ({error_code(error)}).") from error


def execution_input(event_id: str, lane: str, delays: Sequence[float]) -> dict[str, object]:
    """Ids only: an execution's input may be kept in AWS's history or logs."""
    parts = len(delays) + 1
    steps: dict[str, object] = {"lane": lane}
    for part, delay in enumerate(delays, start=2):
        job = Job.send_part(event_id, lane, part)
        # A Wait takes whole seconds. Rounded down, since the queue adds a little.
        wait = max(1, math.floor(delay))
        steps["last" if part == parts else "middle"] = {"wait": wait, "id": job.id, "job": job.to_json()}
    return steps
