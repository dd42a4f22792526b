"""Sends a request to Chromium on this machine. It has a process of its own, so that a page that hangs can be ended."""

import shutil
import subprocess
import sys
import threading
from importlib.util import find_spec
from pathlib import Path

from pydantic import ValidationError

from dinah.core.clock import Deadline
from dinah.features.campus.browser_protocol import BrowserRequest, BrowserResult
from dinah.features.campus.failures import FailureReason, Step

SECONDS_TO_CLOSE = 5
_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_BROWSERS = threading.Semaphore(2)  # each takes some hundreds of megabytes


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, _NAMES)), None)


def visit_in_browser(request: BrowserRequest, deadline: Deadline, chromium: Path | None = None) -> BrowserResult:
    if find_spec("playwright") is None:
        return BrowserResult(failure=(FailureReason.NO_PLAYWRIGHT, Step.BROWSER))
    if not _BROWSERS.acquire(timeout=deadline.remaining / 2):
        return BrowserResult(failure=(FailureReason.BUSY, Step.BROWSER))
    try:
        seconds = deadline.remaining
        done = subprocess.run(  # noqa: S603
            [
                sys.executable,
                "-P",
                "-m",
                "dinah.features.campus.browser_process",
                str(chromium or find_chromium() or ""),
            ],
            input=request.model_copy(update={"seconds": seconds}).model_dump_json().encode(),  # never an argument
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # a traceback could quote the password
            timeout=seconds + SECONDS_TO_CLOSE,
        )
        return BrowserResult.model_validate_json(done.stdout)
    except (subprocess.TimeoutExpired, ValidationError) as error:
        # Nobody knows how far it got, so the password counts as sent.
        return BrowserResult(
            failure=(
                FailureReason.FAULT if isinstance(error, ValidationError) else FailureReason.TIMEOUT,
                Step.PASSWORD,
            )
        )
    finally:
        _BROWSERS.release()
