"""Tests a deployed stack from end to end: its functions start, and a job sent through the queue is answered."""

import json
from typing import Any

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import SettingsError
from dinah.core.jobs import Job
from dinah.core.text import printable
from dinah.operating.account import explaining
from dinah.operating.stacks import Stack

WAIT_SECONDS = 150
_TRIGGER_SECONDS = 90  # a new trigger takes about a minute to start
_SHOWN_CHARACTERS = 300
_HEALTH = {"version": "2.0", "requestContext": {"http": {"method": "GET", "path": "/health", "sourceIp": "127.0.0.1"}}}
# An event that each answers without doing anything.
_PROBES = {"worker": {"probe": True}, "webhook": _HEALTH, "events": _HEALTH}


class SelfTest:
    def __init__(self, stack: Stack, clock: Clock) -> None:
        self._stack, self._clock = stack, clock
        self._lambda, self._sqs = stack.account.client("lambda"), stack.account.client("sqs")
        self._redeploy = f"`dinah setup --stack {stack.name}`"

    def run(self) -> str:
        """The model's reply. Raises SettingsError, which names the part that failed and the remedy."""
        answers = self._stack.resource("SelfTestAnswers")
        with explaining("run the self-test"):
            # First, or the job would lie in the queue and end as a dead letter.
            faults = [*filter(None, map(self._start, _PROBES)), *filter(None, [self._check_trigger()])]
            if faults:
                raise SettingsError("\n".join(faults))
            answer = self._send_and_wait(answers)
        if answer["faults"]:
            raise SettingsError(
                "\n".join(f"Inside Lambda, {part}: {cause}" for part, cause in answer["faults"].items())
            )
        return printable(" ".join(answer["reply"].split()))[:_SHOWN_CHARACTERS]

    def _start(self, name: str) -> str | None:
        function = self._stack.resource(f"{name.title()}Function")
        try:
            answer = self._lambda.invoke(FunctionName=function, Payload=json.dumps(_PROBES[name]))
        except self._lambda.exceptions.TooManyRequestsException:
            if self._lambda.get_function_concurrency(FunctionName=function).get("ReservedConcurrentExecutions") != 0:
                return f"The account had no room to run the {name} function. Try again, or lower MaxConcurrency."
            return (
                f"The {name} function is throttled to nothing. "
                f"Run `aws lambda delete-function-concurrency --function-name {function}`."
            )
        if "FunctionError" not in answer:
            return None
        kind = printable(str(json.load(answer["Payload"]).get("errorType", answer["FunctionError"])))
        return (
            f"The {name} function's handler is broken: it fails as it starts ({kind}). {self._log_of(name)} "
            f"Mend that, and deploy again with {self._redeploy}."
        )

    def _check_trigger(self) -> str | None:
        worker, deadline = self._stack.resource("WorkerFunction"), Deadline.after(_TRIGGER_SECONDS, self._clock)
        queues = 2 if "MaxBackground" in self._stack.parameters else 1  # an earlier release's stack has one
        while (
            len(found := self._lambda.list_event_source_mappings(FunctionName=worker)["EventSourceMappings"]) >= queues
        ):
            if disabled := next((each for each in found if each["State"] in ("Disabled", "Disabling")), None):
                return (
                    "A queue's trigger is disabled, so its jobs do not reach the worker. "
                    f"Run `aws lambda update-event-source-mapping --uuid {disabled['UUID']} --enabled`."
                )
            if all(each["State"] == "Enabled" for each in found) or not deadline.remaining:
                return None
            self._clock.sleep(2)
        return (
            "A queue's trigger is gone, so its jobs do not reach the worker. Run `aws lambda "
            f"create-event-source-mapping --function-name {worker} --batch-size 1 "
            "--function-response-types ReportBatchItemFailures --event-source-arn` with the queue's ARN."
        )

    def _send_and_wait(self, answers: str) -> dict[str, Any]:
        job = Job.self_test(until=self._clock.now().timestamp() + WAIT_SECONDS)
        self._sqs.send_message(
            QueueUrl=self._stack.resource("Queue"),
            MessageBody=job.to_json(),
            MessageGroupId=job.lane,
            MessageDeduplicationId=job.id,
        )
        deadline = Deadline.after(WAIT_SECONDS, self._clock)
        while deadline.remaining:
            # Another run's answer shows again after a second, for that run to find.
            received = self._sqs.receive_message(
                QueueUrl=answers, MaxNumberOfMessages=10, WaitTimeSeconds=2, VisibilityTimeout=1
            )
            for message in received.get("Messages", []):
                if (answer := json.loads(message["Body"]))["id"] == job.id:
                    self._sqs.delete_message(QueueUrl=answers, ReceiptHandle=message["ReceiptHandle"])
                    return dict(answer)
        raise SettingsError(
            f"The worker starts, but its handler did not answer a job from the queue in {WAIT_SECONDS} seconds. It may "
            f"be broken, out of memory, or busy in all of its MaxConcurrency places. {self._log_of('worker')}"
        )

    def _log_of(self, name: str) -> str:
        return f"`aws logs tail {self._stack.resource(f'{name.title()}Logs')}` says why."
