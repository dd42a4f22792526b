"""One request to a site and its result, as JSON, so that a browser in another process or function can make it."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import BaseModel, ConfigDict, Field

from dinah.features.campus.failures import FailureReason, Site, SiteError, Step

Cookies = list[dict[str, str]]


class BrowserRequest(BaseModel):
    model_config = ConfigDict(hide_input_in_errors=True)

    site: Site
    addresses: list[str]
    """SIGAA's base address, or the booking pages."""
    login_address: str | None = None
    username: str = Field(repr=False)
    password: str = Field(repr=False)
    cookies: Cookies = Field(default=[], repr=False)
    seconds: float


class BrowserResult(BaseModel):
    model_config = ConfigDict(hide_input_in_errors=True)

    passed: list[Step] = []
    failure: tuple[FailureReason, Step] | None = None
    pages: list[str] = Field(default=[], repr=False)
    """What was asked for, or after a failure the last page seen."""
    cookies: Cookies = Field(default=[], repr=False)

    @contextmanager
    def step(self, step: Step) -> Iterator[None]:
        """Notes that the step passed, or gives its name to the failure."""
        try:
            yield
        except SiteError as failed:
            raise SiteError(failed.reason, step if failed.step is Step.PAGE else failed.step) from None
        if step not in self.passed:
            self.passed.append(step)

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        try:
            yield
        except SiteError as failed:
            self.failure = (failed.reason, failed.step)
