"""Wires the function behind `POST /events`."""

import logging
from typing import Any

from aws_lambda_powertools import Logger
from mangum import Mangum

from dinah.core.errors import DinahError, loggable
from dinah.runtime.cloud_bot import CloudBot
from dinah.transports.discord.asgi import HttpError, HttpRequest, JsonApp

log = logging.getLogger(__name__)


def create_handler() -> Mangum:
    Logger(service="dinah")  # the parent of every module's logger, which it turns to JSON
    cloud = CloudBot()

    def events(request: HttpRequest) -> dict[str, Any]:
        try:
            bot = cloud.wire()
        except DinahError as error:  # the caller is not known to be the relay yet, so the cause goes to the log
            log.error("settings unusable", extra=loggable(error))
            raise HttpError(503, "The settings could not be read. The function's log says why.") from None
        return bot.events(cloud.queue)(request)

    return Mangum(JsonApp({("POST", "/events"): events}), lifespan="off")
