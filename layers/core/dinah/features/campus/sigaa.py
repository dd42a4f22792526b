"""The way from SIGAA's login page to the student portal, the same over plain HTTP and in a browser."""

from collections.abc import Callable
from contextlib import closing
from typing import Protocol

from dinah.core.clock import Deadline
from dinah.features.campus.browser_protocol import BrowserRequest, BrowserResult, Cookies
from dinah.features.campus.failures import FailureReason, SiteError, Step
from dinah.features.campus.markup import Node, attribute, column_named, rows_of, words_of
from dinah.features.campus.portal import read_portal
from dinah.features.campus.web import PASSWORD_FIELD, HttpTab, WebPage

_LOGIN, _PORTAL = "/sigaa/verTelaLogin.do", "/sigaa/verPortalDiscente.do"
_NOTICE_FORM = "form[action*=telaAviso i]"
_ACTIVE_COLUMN = 3
_MAX_STOPS = 10


class Tab(Protocol):
    """Every method but `cookies` may raise SiteError."""

    def open(self, url: str, referrer: WebPage | None = None) -> WebPage: ...

    def sign_in(self, page: WebPage, username: str, password: str) -> WebPage: ...

    def submit(self, page: WebPage, form_selector: str) -> WebPage: ...

    def cookies(self) -> Cookies: ...


def visit_over_http(request: BrowserRequest, deadline: Deadline) -> BrowserResult:
    with closing(HttpTab(request.addresses[0], deadline, request.cookies)) as tab:
        return visit_portal(tab, request, BrowserResult())


def visit_portal(tab: Tab, request: BrowserRequest, result: BrowserResult) -> BrowserResult:
    """Logs in only if the cookies no longer open the portal, and then once."""
    base = request.addresses[0]

    def seen(page: WebPage) -> WebPage:
        result.pages = [page.html]
        if _complains(page, "comportou-se de forma inesperada"):
            raise SiteError(FailureReason.FAULT)
        return page

    def is_still_in() -> bool:
        try:
            return _is_portal(seen(tab.open(base + _PORTAL)))
        except SiteError as failed:  # an old session may well be met with an error
            if failed.reason in (FailureReason.UNREACHABLE, FailureReason.TIMEOUT):
                raise
            return False

    with result.noting_failure():
        if not (request.cookies and is_still_in()):
            with result.step(Step.FORM):
                page = seen(tab.open(base + _LOGIN))
                if not _asks_for_password(page):
                    raise SiteError(FailureReason.NO_FORM)
            with result.step(Step.PASSWORD):
                page = seen(tab.sign_in(page, request.username, request.password))
                if _asks_for_password(page) or _complains(page, "senha invalid"):
                    raise SiteError(FailureReason.REJECTED)
            _go_on(tab, page, base, result, seen)
        result.passed.append(Step.PAGE)
        result.cookies = tab.cookies()
    return result


def _go_on(tab: Tab, page: WebPage, base: str, result: BrowserResult, seen: Callable[[WebPage], WebPage]) -> None:
    asked_for_portal = False
    for _ in range(_MAX_STOPS):
        if page.body.css_first(_NOTICE_FORM) or "telaAviso" in page.url:
            with result.step(Step.NOTICE):
                page = seen(tab.submit(page, _NOTICE_FORM if page.body.css_first(_NOTICE_FORM) else "form"))
        elif _is_portal(page):
            return
        elif enrolments := _enrolments(page.body):
            with result.step(Step.ENROLMENT):
                page = seen(tab.open(_active(enrolments), page))
        elif _asks_for_password(page) or "expirada" in page.url:
            raise SiteError(FailureReason.SIGNED_OUT)
        elif asked_for_portal:
            break
        else:  # a home page, say
            page, asked_for_portal = seen(tab.open(base + _PORTAL)), True
    raise SiteError(FailureReason.NOT_UNDERSTOOD)


def why_not_the_portal(body: Node) -> FailureReason:
    """For a saved page."""
    if body.css_first(f"{PASSWORD_FIELD}, {_NOTICE_FORM}") or _enrolments(body):
        return FailureReason.SIGNED_OUT
    return FailureReason.NOT_UNDERSTOOD


def _asks_for_password(page: WebPage) -> bool:
    return page.body.css_first(PASSWORD_FIELD) is not None


def _complains(page: WebPage, words: str) -> bool:
    """The portal's own assignments and forum posts may hold the same words."""
    return words in words_of(page.body) and read_portal(page.body).courses is None


def _is_portal(page: WebPage) -> bool:
    """By its address too, so that a portal that can't be read is not mistaken for an expired session."""
    if _asks_for_password(page):
        return False
    return "/portais/discente/" in page.url or read_portal(page.body).courses is not None


def _enrolments(body: Node) -> list[tuple[bool, str]]:
    """Each link that chooses an enrolment, and whether that is a student's and active."""
    found = []
    for table in body.css("table"):
        rows = rows_of(table)
        column = next((at for row in rows[:2] if (at := column_named(row, r"ativo\b")) is not None), _ACTIVE_COLUMN)
        for row in rows:
            links = [attribute(link, "href") for cell in row for link in cell.css("a[href*=vinculo i]")]
            words = [words_of(cell) for cell in row]
            if links and column < len(row):
                found.append(("discente" in words and words[column] == "sim", links[0]))
    return found


def _active(enrolments: list[tuple[bool, str]]) -> str:
    if link := next((link for is_active, link in enrolments if is_active), None):
        return link
    raise SiteError(FailureReason.NO_ENROLMENT)
