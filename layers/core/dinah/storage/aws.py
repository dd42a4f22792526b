"""What every AWS client of ours shares."""

from collections.abc import Callable
from functools import cache
from typing import Any

from botocore.config import Config
from botocore.exceptions import ClientError
from botocore.session import get_session
from tenacity import Retrying, retry_if_exception, wait_exponential

from dinah.core.clock import Deadline

# boto3 waits a minute by default, and a turn has two in all.
CLIENT_CONFIG = Config(connect_timeout=2, read_timeout=5, retries={"mode": "standard", "max_attempts": 3})
NOT_STARTED = {
    "TooManyRequestsException",
    "ResourceNotReadyException",
    "ResourceConflictException",
    "CodeArtifactUserPendingException",
}
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 2.0

_session = cache(get_session)


def aws_client(service: str, region: str | None = None) -> Any:
    """The client that boto3 would give. Importing that would add a twentieth to a command's cold start."""
    return _session().create_client(service, region, config=CLIENT_CONFIG)


def error_code(error: Exception) -> str:
    """AWS's name for a failure, without its text, which may quote the request."""
    response = getattr(error, "response", None) or {}
    return str(response.get("Error", {}).get("Code") or type(error).__name__)


def invoke_when_ready(client: Any, function: str, payload: Callable[[], str], time_limit: Deadline) -> Any:
    """Tries again only while Lambda has not started the function: it has no room, or is waking an idle image."""
    return Retrying(
        retry=retry_if_exception(lambda error: isinstance(error, ClientError) and error_code(error) in NOT_STARTED),
        wait=wait_exponential(multiplier=_FIRST_PAUSE, max=_LONGEST_PAUSE),
        stop=lambda state: time_limit.remaining < state.upcoming_sleep,
        sleep=time_limit.clock.sleep,
        reraise=True,
    )(lambda: client.invoke(FunctionName=function, Payload=payload()))
