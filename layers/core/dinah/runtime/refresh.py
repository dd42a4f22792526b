"""Wires the refresh function, which runs the skills' background tasks. Its only secret is Postgres's address."""

import json
import logging
import os
from typing import Any

import boto3
from aws_lambda_powertools import Logger
from aws_lambda_powertools.utilities.typing import LambdaContext
from botocore.exceptions import BotoCoreError, ClientError

from dinah.domain.clock import Clock, Deadline
from dinah.domain.files import PromptFolders
from dinah.domain.messages import Messages
from dinah.runtime.parameters import Parameters
from dinah.skills.skill import Workbench
from dinah.skills.tasks import TASKS
from dinah.storage.aws import CLIENT_CONFIG, error_code
from dinah.storage.opening import open_store

log = logging.getLogger(__name__)

_SPARE_SECONDS = 30


def handle(event: dict[str, Any], context: LambdaContext) -> None:
    """The schedule's event names no task, and runs them all."""
    Logger(service="dinah")  # the parent of every module's logger, which it turns to JSON
    parameters, clock, folders = Parameters(), Clock(), PromptFolders()
    settings = parameters.settings(parameters.with_store_alone())
    store = open_store(settings, clock)
    bench = Workbench(
        settings=settings, store=store, clock=clock, folders=folders, messages=Messages(folders), start_task=start_task
    )
    deadline = Deadline.after(context.get_remaining_time_in_millis() / 1000 - _SPARE_SECONDS, clock)
    for task in [event["task"]] if "task" in event else TASKS:
        TASKS[task](bench, deadline)


def start_task(task: str) -> None:
    function = os.environ.get("DINAH_REFRESH_FUNCTION") or os.environ["AWS_LAMBDA_FUNCTION_NAME"]
    try:
        client = boto3.client("lambda", config=CLIENT_CONFIG)
        client.invoke(FunctionName=function, InvocationType="Event", Payload=json.dumps({"task": task}))
    except (BotoCoreError, ClientError) as error:  # the schedule will get to it
        log.warning("task not started", extra={"task": task, "error": error_code(error)})
