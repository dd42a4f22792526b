"""Every error that Dinah raises on purpose.

DinahError          its text names the cause and the fix, and holds no secret and no message text
    SettingsError   a setting, or a file that the operator wrote
    Refused         input that is not accepted; worded for the person by a message file
    StoreError      the store could not be reached or read
        Conflict    a conditional write lost a race
    OutOfTime       long work met its deadline; some is stored, and the same call goes on from there
    QueueError      a job could not be queued
    ModelError      a model gave no usable answer
    TransportError  Discord, or another transport, did not take a request
        Undelivered it refused a message for good
"""

import traceback
from enum import StrEnum
from pathlib import Path


class DinahError(Exception):
    """The base of all errors that Dinah raises on purpose."""


class SettingsError(DinahError):
    pass


class Refused(DinahError):
    def __init__(self, message_key: str, **values: object) -> None:
        super().__init__(message_key)
        self.message_key = message_key
        self.values = values


class StoreError(DinahError):
    pass


class Conflict(StoreError):
    pass


class OutOfTime(DinahError):
    pass


class QueueError(DinahError):
    pass


class ModelFailure(StrEnum):
    """Each has its text under `[model]` in the message files."""

    TIMEOUT = "timeout"
    UNAVAILABLE = "unavailable"
    BUSY = "busy"
    KEY_REJECTED = "key_rejected"
    NO_CREDIT = "no_credit"
    UNKNOWN_MODEL = "unknown_model"
    TOO_LONG = "too_long"
    UNSUPPORTED = "unsupported"
    BAD_REQUEST = "bad_request"
    BAD_TOOL_CALL = "bad_tool_call"
    REFUSED = "refused"
    CUT_SHORT = "cut_short"
    BROKEN = "broken"

    @property
    def is_lasting(self) -> bool:
        """Whether it will go on until the operator does something."""
        return self in (self.KEY_REJECTED, self.NO_CREDIT, self.UNKNOWN_MODEL, self.UNSUPPORTED)


class ModelError(DinahError):
    """Never carries the provider's own text, which can hold the key."""

    def __init__(self, failure: ModelFailure, *, status: int = 0, code: str = "", retry_after: float = 0.0) -> None:
        self.summary = f"{failure} (HTTP {f'{status} {code}'.strip()})" if status else str(failure)
        super().__init__(f"the model call failed: {self.summary}")
        self.failure = failure
        self.status = status
        self.code = code
        self.retry_after = retry_after


class TransportError(DinahError):
    def __init__(self, text: str, *, retry_after: float | None = None) -> None:
        super().__init__(text)
        self.retry_after = retry_after  # None: trying again cannot help


class Undelivered(TransportError):
    """The rest of that answer is not worth sending."""

    def __init__(self, *, takes_no_dms: bool = False, is_too_late: bool = False) -> None:
        super().__init__("A message was refused.")
        self.takes_no_dms = takes_no_dms
        self.is_too_late = is_too_late


def loggable(error: BaseException) -> dict[str, str]:
    """Log fields for an error. A foreign error's text may quote a message or a URL, so it is left out."""
    if isinstance(error, DinahError):
        return {"error": type(error).__name__, "cause": str(error)}
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    trail = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    return {"error": type(error).__name__, "trail": trail}
