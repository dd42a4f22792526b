"""Wires the worker function."""

import os
from contextlib import suppress
from importlib import import_module
from typing import Any

from aws_lambda_powertools import Logger
from aws_lambda_powertools.utilities.typing import LambdaContext
from botocore.exceptions import BotoCoreError, ClientError
from pydantic import SecretStr

from dinah.core.clock import Deadline
from dinah.core.errors import DinahError, SettingsError, StoreError, loggable
from dinah.core.incoming import Incoming
from dinah.core.jobs import ASKING_KINDS, MAX_RECEIPTS, Job, JobKind, retry_delay
from dinah.core.messages import Messages
from dinah.core.metrics import Metric
from dinah.core.outgoing import Address, Outgoing
from dinah.core.prompt_folders import PromptFolders
from dinah.jobs.worker import Worker
from dinah.runtime import features
from dinah.runtime.cloud_bot import CloudBot
from dinah.runtime.discord_bot import DiscordBot
from dinah.runtime.lazy_types import load_types_on_use
from dinah.runtime.loading import loading_for_good
from dinah.runtime.self_test import answer_self_test
from dinah.runtime.step_functions import StepFunctionsTimer
from dinah.storage.aws import aws_client
from dinah.transports.discord.delivery import send_unrecorded
from dinah.transports.discord.queued import read_job
from dinah.transports.discord.rest import DiscordClient
from dinah.transports.discord.targets import target_of
from dinah.turn.crisis.detector import Detector
from dinah.turn.language.lexicon import Lexicon
from dinah.turn.model_trial import rehearse

_SECONDS_FOR_SENDING = 25
_ORDINARY_JOB_SECONDS = 95  # a deep turn sets its own deadline
_MACHINES = ("DINAH_STATE_MACHINE", "DINAH_STATE_MACHINE_OF_THREE", "DINAH_TIMER", "DINAH_BACKGROUND_TIMER")
_LIGHT_KINDS = (JobKind.COMMAND, JobKind.SEND, JobKind.HOURLY)  # these load only the feature that they use
_TURN_KINDS = (JobKind.TURN, JobKind.MESSAGE)
_FOR_A_MODEL = (
    "dinah.llm.endpoint_chat",
    "dinah.llm.endpoint_embedder",
    "openai.resources.chat.completions.completions",
    "openai.resources.embeddings",
    "openai.resources.models",
)

_Record = dict[str, Any]  # one message, as SQS's trigger gives it


class WorkerFunction:
    def __init__(self) -> None:
        self._log = Logger(service="dinah")  # the parent of every module's logger, which it turns to JSON
        self._cloud = CloudBot(StepFunctionsTimer(*(os.environ[name] for name in _MACHINES)))
        self._is_warm = False
        load_types_on_use()
        with suppress(DinahError):  # now, while Lambda gives start-up a whole core. A job reports what is wrong
            self._cloud.wire()

    def __call__(self, event: dict[str, Any], context: LambdaContext) -> Any:
        if event.get("probe"):  # it has started, which is all that is asked
            return None
        if event.get("warm"):
            return self._warm()
        if "Records" not in event:  # the schedule. As a job it gets the same retries and logs as any other
            return self._cloud.queue.put(Job.new(JobKind.HOURLY))

        # Powertools' batch utility would add a twentieth to a command's cold start. The triggers give one job a call.
        records = list(event["Records"])
        try:
            while records and self._handle(records[0], context.get_remaining_time_in_millis() / 1000):
                del records[0]
            return {"batchItemFailures": [{"itemIdentifier": each["messageId"]} for each in records]}
        finally:
            self._cloud.metrics.flush()
            if self._cloud.bot:
                self._cloud.bot.tracer.flush()

    def _warm(self) -> None:
        """Gets ready for a turn. After that it does nothing: being called is what keeps the process."""
        if self._is_warm:
            return
        try:
            with loading_for_good():
                bot = self._ready_for(JobKind.TURN)
                bot.load()
                rehearse(bot.services)
            self._is_warm = True
        except DinahError as error:  # nobody is waiting, and the next job will raise the alarm
            self._log.warning("not warmed", extra=loggable(error))

    def _ready_for(self, kind: str) -> DiscordBot:
        """What is imported here would also be where it is used, but more slowly."""
        bot = self._cloud.wire()
        with loading_for_good():
            if kind in _TURN_KINDS:
                bot.load_for_a_turn()
                _import("dinah.turn.graph", *_FOR_A_MODEL)
            elif kind == JobKind.REFLECT:
                _ = bot.memory
                _import(*_FOR_A_MODEL)
            elif kind not in _LIGHT_KINDS:
                bot.load()
        return bot

    def _handle(self, record: _Record, seconds_left: float) -> bool:
        """Whether the job is done with."""
        receipt = int(record["attributes"]["ApproximateReceiveCount"])
        try:
            job = Job.from_json(record["body"])
            self._log.append_keys(event_id=job.event_id)
            if job.is_for_background_queue and _is_from_main_queue(record):
                self._cloud.queue.put(job, record["messageId"])  # a later part, a replay, or an earlier release's
            elif job.kind == JobKind.SELF_TEST:
                answer_self_test(job, self._cloud)
            elif worker := self._worker_for(job, receipt):
                seconds = min(seconds_left - _SECONDS_FOR_SENDING, _ORDINARY_JOB_SECONDS)
                worker.handle(job, receipt, Deadline.after(seconds, self._cloud.clock))
        except Exception as error:
            self._log.error("job failed", extra=loggable(error) | {"receipt": receipt})
            self._cloud.metrics(Metric.ERRORS, 1)
            _hurry_retry(record, retry_delay(receipt, error))
            return False
        return True

    def _worker_for(self, job: Job, receipt: int) -> Worker | None:
        """None if the settings are unusable, in which case the person has been told."""
        values = dict(os.environ)
        try:
            values = self._cloud.parameters.with_all()
            return self._ready_for(job.kind).worker
        except (SettingsError, StoreError) as error:
            if isinstance(error, StoreError) and receipt < MAX_RECEIPTS:
                raise
            self._log.error("settings unusable", extra=loggable(error))
            self._cloud.metrics(Metric.ERRORS, 1)
            token = SecretStr(values["DISCORD_TOKEN"].strip()) if "DISCORD_TOKEN" in values else None
            if job.kind in ASKING_KINDS:  # else the next turn sends that part, and reflects
                client = DiscordClient(os.environ["DINAH_DISCORD_API"], token, self._cloud.clock)
                _say_not_set_up(*read_job(job, features.catalogue(), self._cloud.clock.now()), error, client)
            return None


def _import(*modules: str) -> None:
    for module in modules:
        import_module(module)


def _say_not_set_up(incoming: Incoming, address: Address, error: DinahError, client: DiscordClient) -> None:
    folders = PromptFolders()
    messages, risk = Messages(folders), Detector(Lexicon(folders)).assess(incoming.text)
    text = messages.text("failure.not_set_up", incoming.locale, cause=error)
    send_unrecorded(
        Outgoing.failing(text, messages.referral(risk.language if risk else None)), target_of(address), client
    )


def _is_from_main_queue(record: _Record) -> bool:
    """A queue's name ends both its ARN and its address."""
    return str(record.get("eventSourceARN")).rpartition(":")[2] == os.environ["DINAH_QUEUE_URL"].rpartition("/")[2]


def _hurry_retry(record: _Record, seconds: int) -> None:
    """Left alone, the job would return only after the function's whole timeout."""
    queue = "DINAH_QUEUE_URL" if _is_from_main_queue(record) else "DINAH_BACKGROUND_QUEUE_URL"
    with suppress(BotoCoreError, ClientError):
        aws_client("sqs").change_message_visibility(
            QueueUrl=os.environ[queue], ReceiptHandle=record["receiptHandle"], VisibilityTimeout=seconds
        )
