"""What the functions that use the store share."""

import json
import logging
import os

from botocore.exceptions import BotoCoreError, ClientError

from dinah.core.clock import Clock
from dinah.core.commands import Catalogue
from dinah.core.errors import QueueError
from dinah.core.feature import FeatureContext
from dinah.core.jobs import Job
from dinah.core.messages import Messages
from dinah.jobs.scheduler import Scheduler
from dinah.runtime import features
from dinah.runtime.parameters import Parameters
from dinah.runtime.sqs_queue import SqsQueue
from dinah.storage.aws import aws_client, error_code
from dinah.storage.factory import open_store

log = logging.getLogger(__name__)


class CloudQueue:
    """A long job goes straight to the refresh function, which has the time for it. Any other goes to SQS."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        url = os.environ.get("DINAH_QUEUE_URL")
        self._sqs = SqsQueue(url, os.environ) if url else None

    def put(self, job: Job, deduplication_id: str = "") -> None:
        if self._catalogue.job_type(job.kind).is_long:
            _start_refresh(job.kind)
        elif self._sqs:
            self._sqs.put(job, deduplication_id)
        else:
            raise QueueError("A long job can queue only long jobs.")


def _start_refresh(kind: str) -> None:
    function = os.environ.get("DINAH_REFRESH_FUNCTION") or os.environ["AWS_LAMBDA_FUNCTION_NAME"]
    try:
        client = aws_client("lambda")
        client.invoke(FunctionName=function, InvocationType="Event", Payload=json.dumps({"task": kind}))
    except (BotoCoreError, ClientError) as error:  # the schedule will get to it
        log.warning("long job not started", extra={"kind": kind, "error": error_code(error)})


def store_only_context(release: str | None = None) -> FeatureContext:
    """For the functions whose only secret is Postgres's address. They have no model and no transport."""
    parameters, clock = Parameters(), Clock()
    settings = parameters.settings(parameters.with_store_alone())
    store, folders = open_store(settings, clock), features.prompt_folders()
    return FeatureContext(
        settings=settings,
        store=store,
        clock=clock,
        folders=folders,
        messages=Messages(folders),
        scheduler=Scheduler(store, clock, CloudQueue(features.catalogue()), None, "discord"),
        release=release,
    )
