"""What a new AWS account does not allow yet."""

import re
from contextlib import suppress

from botocore.exceptions import ClientError

from dinah.operating.account import AwsAccount, explaining
from dinah.operating.stacks import Stack

SMALL_MEMORY = 512  # the template's MaxMemory for an account that has a cap
_PLACES_FOR_INTAKE = 2  # the webhook and the events function must always find room
_FEWEST_WORKERS = 2  # the least that a queue's trigger takes
_WORKERS_FOR_EACH_IN_BACKGROUND = 5
_MEMORY_REFUSED = re.compile(r"MemorySize.*less than or equal to (\d+)", re.DOTALL)


def concurrency_quota(account: AwsAccount) -> int | None:
    """How many functions run at once. None if these credentials may not ask."""
    with explaining("read Lambda's quota"), suppress(ClientError):
        limits = account.client("lambda").get_account_settings()["AccountLimit"]
        return int(limits.get("UnreservedConcurrentExecutions", limits["ConcurrentExecutions"]))
    return None


def most_workers(quota: int, background: int) -> int:
    """For chat and commands. A worker that waits for maths or the browser takes two places."""
    return max((quota - _PLACES_FOR_INTAKE - background) // 2, _FEWEST_WORKERS)


def usual_background(quota: int, *, on_postgres: bool) -> int:
    return max(min(quota // 2, _enough(on_postgres)) // _WORKERS_FOR_EACH_IN_BACKGROUND, _FEWEST_WORKERS)


def usual_workers(quota: int, background: int, *, on_postgres: bool) -> int:
    return min(most_workers(quota, background), _enough(on_postgres))


def _enough(on_postgres: bool) -> int:
    """The account may run other things, and each worker holds a connection to Postgres."""
    return 20 if on_postgres else 100


def memory_cap(stack: Stack) -> int | None:
    """No API shows it: only a deploy that it has refused."""
    return next((int(found[1]) for cause in stack.failures() if (found := _MEMORY_REFUSED.search(cause))), None)
