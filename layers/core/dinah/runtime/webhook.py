"""Wires the webhook function. It loads no store, no secret and no pydantic: see benchmarks/cold_start.py."""

import os

from aws_lambda_powertools import Logger
from mangum import Mangum

from dinah.core.clock import Clock
from dinah.core.messages import Messages
from dinah.runtime import features
from dinah.runtime.sqs_queue import SqsQueue
from dinah.transports.discord.intake import Intake
from dinah.transports.discord.webhook import create_app


def create_handler() -> Mangum:
    Logger(service="dinah")  # the parent of every module's logger, which it turns to JSON
    intake = Intake(
        SqsQueue(os.environ["DINAH_QUEUE_URL"], os.environ), features.catalogue(), Messages(features.prompt_folders())
    )
    return Mangum(create_app(os.environ["DISCORD_PUBLIC_KEY"], intake, Clock()), lifespan="off")
