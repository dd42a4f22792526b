"""The real functions in this process, with a count of all that AWS would bill for.

SQS, SSM and Step Functions are the emulator's. The table is SQLite behind `CountedStore`, so it can hold a long past.
"""

import io
import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from random import Random
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import boto3
import yaml

from benchmarks.emulated import MACHINES, QUEUES, create_resources, http_api_event, sqs_event
from benchmarks.hosted import Hosted
from benchmarks.measuring import Span, timed
from benchmarks.past import LAMBDA, scratch_store
from benchmarks.units import CountedStore
from dinah.runtime import events, refresh, webhook
from dinah.runtime.worker import WorkerFunction
from tests.fakes.clock import SkippingClock
from tests.fakes.discord import FakeDiscord
from tests.support.emulator import running_emulator
from tests.support.processes import ROOT, eventually

# Seconds that a function waits, and pays for. None of these can be measured away from AWS.
WAITS = {"chat": 3.0, "embedding": 0.3, "Discord": 0.2, "AWS": 0.03, "table": 0.01}
MEGABYTES_A_CORE = 1769
_LAMBDAS_OWN_LOG_BYTES = 350  # START, END and REPORT
_START_AND_END = 2
_EXPRESS_GB, _SECONDS_A_STEP = 64 / 1024, 0.5
_HEADER_BYTES = 600

_TEMPLATE = yaml.load((ROOT / "template.yaml").read_text("utf-8"), yaml.BaseLoader)  # noqa: S506
RESOURCES = _TEMPLATE["Resources"]


def default(parameter: str) -> str:
    return str(_TEMPLATE["Parameters"][parameter]["Default"])


def megabytes(function: str) -> int:
    size = RESOURCES[f"{function}Function"]["Properties"]["MemorySize"]
    size = size[-1] if isinstance(size, list) else size  # on an account with no cap
    return int(size if size.isdigit() else default(size))


class MeteredStack:
    def __init__(self, table: CountedStore, hosted: Hosted, discord: FakeDiscord, output: io.StringIO) -> None:
        self.table, self.hosted, self.discord, self._output = table, hosted, discord, output
        self.used: Counter[str] = Counter()
        """By the names in `prices`, and also the functions' seconds and Discord's requests."""
        self.metrics: set[str] = set()
        self.clock = SkippingClock()
        self._sqs, self._machines = boto3.client("sqs"), boto3.client("stepfunctions")
        self._counted_runs: set[str] = set()
        with patch("dinah.runtime.cloud_bot.Clock", lambda: self.clock):
            self.worker = WorkerFunction()
        self.engine = self.worker._cloud.wire()
        self.functions: dict[str, Callable[[Any, Any], Any]] = {
            "Webhook": webhook.create_handler(),
            "Events": events.create_handler(),
            "Worker": self.worker,
            "Refresh": refresh.handle,
        }

    def invoke(self, function: str, event: dict[str, Any]) -> Any:
        hosted, before = self.hosted, self._calls()
        self.table.used.clear()
        with timed(less=[hosted.busy]) as span, redirect_stdout(self._output):
            answer = self.functions[function](event, SimpleNamespace(get_remaining_time_in_millis=lambda: 120_000))
        calls = self._calls() - before
        calls["table"] = self.table.used["trips"]
        self._charge(function, span, calls)
        return answer

    def post(self, path: str, body: bytes, headers: dict[str, str]) -> SimpleNamespace:
        self.used.update({"HTTP API calls": 1})
        answer = self.invoke("Webhook" if path == "/interactions" else "Events", http_api_event(path, body, headers))
        text = answer["body"]
        return SimpleNamespace(status_code=answer["statusCode"], text=text, json=lambda: json.loads(text))

    def settle(self) -> None:
        """Does what the queue's trigger does, until no job or timer is left."""
        while any(self.run_a_job(os.environ[name]) for name in QUEUES) or self._wait_for_timers():
            pass

    def run_a_job(self, queue: str) -> bool:
        for message in self._sqs.receive_message(QueueUrl=queue).get("Messages", []):
            self.engine.memory.archive._views._kept.clear()  # any copy of the function may get the job
            before = self.used["seconds"]
            if self.invoke("Worker", sqs_event(message["Body"]))["batchItemFailures"]:
                raise RuntimeError("A job failed.")
            if queue == os.environ["DINAH_QUEUE_URL"]:  # the one whose trigger MaxConcurrency caps
                self.used.update({"awaited seconds": self.used["seconds"] - before})
            self._sqs.delete_message(QueueUrl=queue, ReceiptHandle=message["ReceiptHandle"])
            self.used.update({"SQS requests": 3})  # sent, received, deleted
            return True
        return False

    def _wait_for_timers(self) -> bool:
        listed = (self._machines.list_executions(stateMachineArn=os.environ[name]) for name in MACHINES)
        for run in {each["executionArn"] for page in listed for each in page["executions"]} - self._counted_runs:
            eventually(lambda: self._machines.describe_execution(executionArn=run)["status"] == "SUCCEEDED")  # noqa: B023
            self._charge_timer(run)
            self._counted_runs.add(run)
            return True
        return False

    def _charge_timer(self, run: str) -> None:
        history = self._machines.get_execution_history(executionArn=run)["events"]
        transitions = sum(each["type"].endswith("StateEntered") for each in history) + _START_AND_END
        given = json.loads(self._machines.describe_execution(executionArn=run)["input"])
        parts = [step for step in given.values() if isinstance(step, dict)]
        if parts and default("PacingWorkflow") == "EXPRESS":
            seconds = sum(part["wait"] + _SECONDS_A_STEP for part in parts)
            express: dict[str, Any] = {"Express workflow runs": 1, "Express workflow GB-seconds": seconds * _EXPRESS_GB}
            self.used.update(express | {"transitions spared": transitions})
        else:  # a timed job's is always Standard
            self.used.update({"Standard workflow transitions": transitions})

    def _calls(self) -> Counter[str]:
        hosted, requests = self.hosted, self.discord.requests
        return Counter(
            chat=len(hosted.chats) + len(hosted.reflections),
            embedding=len(hosted.embedded),
            Discord=len(requests),
            limited=sum("/webhooks/" not in each.path for each in requests),
            sent=hosted.received + sum(len(each.body) for each in requests),
        )

    def _charge(self, function: str, span: Span, calls: Counter[str]) -> None:
        size, logged = megabytes(function), self._output.getvalue()
        self._output.seek(0)
        self._output.truncate()
        if '"level":"WARNING"' in logged or '"level":"ERROR"' in logged:
            raise RuntimeError(f"Something went wrong, so the count is not a usual turn's:\n{logged}")
        for line in map(json.loads, logged.splitlines()):
            for group in line.get("_aws", {}).get("CloudWatchMetrics", []):
                self.metrics |= {metric["Name"] for metric in group["Metrics"]}
        calls["AWS"] = 2 if function == "Worker" else 1  # the most that it makes of SQS and Step Functions
        seconds = span.cpu * max(MEGABYTES_A_CORE / size, 1) + sum(calls[name] * wait for name, wait in WAITS.items())
        table, requests = self.table.used, calls["chat"] + calls["embedding"] + calls["Discord"]
        amounts: dict[str, Any] = {
            "Lambda calls": 1,
            "Lambda GB-seconds": seconds * size / 1024,
            "DynamoDB read units": table["reads"],
            "DynamoDB write units": table["writes"],
            "Log bytes, kept a month": len(logged.encode()) + _LAMBDAS_OWN_LOG_BYTES,
            "Bytes sent out of AWS": calls["sent"] + requests * _HEADER_BYTES,
            "stored": table["bytes"],
            "seconds": seconds,
            "limited Discord requests": calls["limited"],
        }
        self.used.update(amounts)


@contextmanager
def metered_stack(folder: Path) -> Iterator[MeteredStack]:
    output = io.StringIO()
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, SFN_WAIT_SCALE="0.001"))
        stack.enter_context(running_emulator(folder))
        hosted, discord = stack.enter_context(Hosted()), stack.enter_context(FakeDiscord())
        stack.enter_context(patch.dict(os.environ, create_resources(hosted, discord) | LAMBDA))
        table = CountedStore(scratch_store(folder / "table.db"))
        stack.callback(table.close)
        stack.enter_context(patch.object(table, "close"))  # the refresh function would
        for module in ("cloud", "cloud_bot"):
            stack.enter_context(patch(f"dinah.runtime.{module}.open_store", lambda *_: table))
        stack.enter_context(patch("dinah.runtime.cloud_bot.Random", _EvenParts))
        with redirect_stdout(output):  # which the logger keeps
            metered = MeteredStack(table, hosted, discord, output)
        yield metered


class _EvenParts(Random):
    """One, two and three parts in turn, which is what chance comes to."""

    _drawn = 0

    def randint(self, a: int, b: int) -> int:
        self._drawn += 1
        return a + self._drawn % (b - a + 1)
