"""Asks the maths function, where there is one."""

import json
import logging
import math
from functools import cache
from typing import Any, cast

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ReadTimeoutError

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import Refused
from dinah.features.maths.protocol import refusal
from dinah.storage.aws import CLIENT_CONFIG, NOT_STARTED, error_code, invoke_when_ready

log = logging.getLogger(__name__)

_SECONDS_FOR_THE_TRIP = 1.5


class MathsFunction:
    def __init__(self, name: str) -> None:
        self._name = name

    def ask(self, problem: dict[str, Any], seconds: float) -> dict[str, Any]:
        deadline = Deadline.after(seconds, Clock())

        def payload() -> str:
            return json.dumps({"problem": problem, "seconds": deadline.remaining})

        try:
            response = invoke_when_ready(_client(math.ceil(seconds)), self._name, payload, deadline.within(seconds / 2))
            if "FunctionError" not in response:
                return cast(dict[str, Any], json.load(response["Payload"]))
            cause = response["FunctionError"]
        except ReadTimeoutError:
            return refusal(Refused("maths.too_hard"))
        except (BotoCoreError, ClientError) as error:
            cause = error_code(error)
        log.warning("maths function failed", extra={"error": cause})
        return refusal(Refused("maths.busy" if cause in NOT_STARTED else "maths.unavailable"))


@cache
def _client(seconds: int) -> Any:
    """It does not try again by itself: that could spend the time cap twice."""
    config = Config(read_timeout=seconds + _SECONDS_FOR_THE_TRIP, retries={"total_max_attempts": 1})
    return boto3.Session().client("lambda", config=CLIENT_CONFIG.merge(config))  # the shared session isn't thread-safe
