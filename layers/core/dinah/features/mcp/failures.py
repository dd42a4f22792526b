"""Why a server gave no answer."""

from typing import Literal

from dinah.core.errors import DinahError

Cause = Literal["down", "slow", "huge", "denied", "broken", "no_sdk", "interrupted"]


class ServerFailed(DinahError):
    """Its text is only the cause, since a library's may quote a key or a message."""

    def __init__(self, cause: Cause, *, may_have_arrived: bool = True) -> None:
        super().__init__(cause)
        self.cause = cause
        self.may_have_arrived = may_have_arrived and cause not in ("denied", "no_sdk")
