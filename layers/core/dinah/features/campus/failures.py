"""Where and why reading a site failed. Each member has its text in prompts/messages/campus/."""

from enum import StrEnum

from dinah.core.errors import DinahError


class Site(StrEnum):
    SIGAA = "sigaa"
    BOOKING = "booking"
    MENU = "menu"


class Step(StrEnum):
    LOGIN = "login"
    BROWSER = "browser"
    FORM = "form"
    PASSWORD = "password"  # noqa: S105
    NOTICE = "notice"
    ENROLMENT = "enrolment"
    PAGE = "page"
    COURSES = "courses"
    TIMETABLE = "timetable"
    ACTIVITIES = "activities"
    DISHES = "dishes"
    MEALS = "meals"


class FailureReason(StrEnum):
    UNREACHABLE = "unreachable"
    TIMEOUT = "timeout"
    NOT_FOUND = "not_found"
    FAULT = "fault"
    TOO_LARGE = "too_large"
    ELSEWHERE = "elsewhere"
    NO_FORM = "no_form"
    REJECTED = "rejected"
    UNCONFIRMED = "unconfirmed"
    BUSY = "busy"
    SIGNED_OUT = "signed_out"
    NO_ENROLMENT = "no_enrolment"
    NOT_UNDERSTOOD = "not_understood"
    NO_PLAYWRIGHT = "no_playwright"
    NO_CHROMIUM = "no_chromium"
    NO_FUNCTION = "no_function"
    LOGINS_UNREADABLE = "logins_unreadable"


class SiteError(DinahError):
    """Holds nothing that a site wrote, so it is safe to log."""

    def __init__(self, reason: FailureReason, step: Step = Step.PAGE) -> None:
        super().__init__(f"{step}: {reason}")
        self.reason = reason
        self.step = step


def reason_for_status(status: int) -> FailureReason | None:
    """A 401 or a 403 is left to the reader: login pages are served with them."""
    if status in (404, 410):
        return FailureReason.NOT_FOUND
    return FailureReason.FAULT if status >= 400 and status not in (401, 403) else None
