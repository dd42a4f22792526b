"""The two parts that differ on AWS: logins are in SSM, and the browser is a function of its own."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ReadTimeoutError
from botocore.exceptions import ConnectionClosedError as AnswerLost
from pydantic import ValidationError

from dinah.core.clock import Deadline
from dinah.core.errors import SettingsError
from dinah.features.campus.browser import SECONDS_TO_CLOSE
from dinah.features.campus.browser_protocol import BrowserRequest, BrowserResult
from dinah.features.campus.failures import FailureReason, Site, Step
from dinah.features.campus.logins import Login
from dinah.storage.aws import CLIENT_CONFIG, NOT_STARTED, error_code, invoke_when_ready

_COLD_START_SECONDS = 10


class SsmLogins:
    """At <path>/campus/<user>/<site>.<time>: a level below the settings, so that they are never read as such.

    Each gets a new name. Overwriting would leave the old password in the parameter's history, and SSM asks for
    30 seconds before a deleted name is used again.
    """

    def __init__(self, path: str) -> None:
        self._path = f"{path}/campus"
        with self._explaining():
            session: Any = boto3.Session()
            self._client = session.client("ssm", config=CLIENT_CONFIG)

    def find(self, user: str, site: Site) -> Login | None:
        stored = self._stored(user, site, WithDecryption=True)
        return Login.from_json(stored[max(stored)], max(stored)) if stored else None

    def save(self, user: str, site: Site, login: Login) -> None:
        earlier, name = self._stored(user, site), f"{self._path}/{user}/{site}.{time.time_ns()}"
        value = "{" + login.to_json()[1:].replace("{", "\\u007b")  # SSM refuses {{…}}, which a password may hold
        with self._explaining():
            self._client.put_parameter(Name=name, Value=value, Type="SecureString")
        self._delete(earlier)

    def remove(self, user: str, site: Site) -> bool:
        self._delete(stored := self._stored(user, site))
        return bool(stored)

    def listed(self) -> list[tuple[str, str]]:
        names = (name.removeprefix(f"{self._path}/") for name in self._under(self._path, Recursive=True))
        return sorted({name.partition(".")[0].partition("/")[::2] for name in names})

    def _stored(self, user: str, site: Site, **options: bool) -> dict[str, str]:
        found = self._under(f"{self._path}/{user}", **options)
        return {name: value for name, value in found.items() if name.rpartition("/")[2].partition(".")[0] == site}

    def _delete(self, names: Iterable[str]) -> None:
        with self._explaining():
            for name in names:
                self._client.delete_parameters(Names=[name])

    def _under(self, path: str, **options: bool) -> dict[str, str]:
        """By path, which is the one right that the worker has."""
        with self._explaining():
            pages = self._client.get_paginator("get_parameters_by_path").paginate(Path=path, **options)
            return {each["Name"]: each["Value"] for page in pages for each in page["Parameters"]}

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError) as error:
            raise SettingsError(
                f"SSM failed at {self._path} ({error_code(error)}). Check the AWS credentials and region."
            ) from None


def visit_in_function(request: BrowserRequest, deadline: Deadline, function: str) -> BrowserResult:
    """It runs once: a second run could send a wrong password again."""
    time_limit = deadline.remaining + SECONDS_TO_CLOSE + _COLD_START_SECONDS
    config = CLIENT_CONFIG.merge(Config(read_timeout=time_limit, retries={"total_max_attempts": 1}))

    def payload() -> str:
        return request.model_copy(update={"seconds": deadline.remaining}).model_dump_json()

    try:
        client = boto3.Session().client("lambda", config=config)
        answer = invoke_when_ready(client, function, payload, deadline.within(deadline.remaining / 2))
        if "FunctionError" in answer:
            return BrowserResult(failure=(FailureReason.NO_FUNCTION, Step.PASSWORD))
        return BrowserResult.model_validate_json(answer["Payload"].read())
    except (ReadTimeoutError, AnswerLost, ValidationError):
        return BrowserResult(failure=(FailureReason.TIMEOUT, Step.PASSWORD))
    except ClientError as error:
        may_have_run = (
            error.response["ResponseMetadata"]["HTTPStatusCode"] >= 500 and error_code(error) not in NOT_STARTED
        )
        return BrowserResult(failure=(FailureReason.NO_FUNCTION, Step.PASSWORD if may_have_run else Step.BROWSER))
    except BotoCoreError:
        return BrowserResult(failure=(FailureReason.NO_FUNCTION, Step.BROWSER))
