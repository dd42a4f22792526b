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


class Trouble(StrEnum):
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


class Failed(DinahError):
    """Holds nothing that a site wrote, so it is safe to log."""

    def __init__(self, trouble: Trouble, step: Step = Step.PAGE) -> None:
        super().__init__(f"{step}: {trouble}")
        self.trouble = trouble
        self.step = step


def trouble_of(status: int) -> Trouble | None:
    """A 401 or a 403 is left to the reader: login pages are served with them."""
    if status in (404, 410):
        return Trouble.NOT_FOUND
    return Trouble.FAULT if status >= 400 and status not in (401, 403) else None
