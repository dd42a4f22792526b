"""The program that drives Chromium: a BrowserRequest on standard input, a BrowserResult on standard output."""

import re
import sys

from dinah.core.clock import Clock, Deadline
from dinah.features.campus.browser_protocol import BrowserRequest, BrowserResult
from dinah.features.campus.chromium import BrowserTab, open_tab
from dinah.features.campus.days import dates_in
from dinah.features.campus.failures import FailureReason, Site, SiteError, Step
from dinah.features.campus.sigaa import visit_portal

_LOADING = re.compile(r"carregando|aguarde\b|loading|please wait")
_EMPTY = re.compile(r"nenhuma?\b|nao ha\b|\bno (?:meal|booking|reservation)")


def run(request: BrowserRequest, chromium: str | None) -> BrowserResult:
    result, deadline = BrowserResult(), Deadline.after(request.seconds, Clock())
    sites = [*request.addresses, *filter(None, [request.login_address])]
    with result.noting_failure(), open_tab(chromium, sites, request.cookies, deadline) as tab:
        result.passed.append(Step.BROWSER)
        if request.site is Site.SIGAA:
            return visit_portal(tab, request, result)
        try:
            _log_in(tab, request, result)
            with result.step(Step.PAGE):
                result.pages = [_read(tab, address, deadline) for address in request.addresses]
        except SiteError:
            result.pages = [tab.visible_html()]
            raise
    return result


def _log_in(tab: BrowserTab, request: BrowserRequest, result: BrowserResult) -> None:
    with result.step(Step.FORM):
        # The page first: a central login that it leads to may need the way back in its address.
        page = tab.open(request.addresses[0])
        if request.login_address and not tab.asks_for_password():
            page = tab.open(request.login_address)
        if not tab.wait_for(tab.asks_for_password):
            raise SiteError(FailureReason.NO_FORM)
    with result.step(Step.PASSWORD):
        tab.sign_in(page, request.username, request.password)
        if tab.asks_for_password():
            raise SiteError(FailureReason.REJECTED)


def _read(tab: BrowserTab, address: str, deadline: Deadline) -> str:
    def is_drawn() -> bool:
        words = tab.words()
        has_content = dates_in(words, deadline.clock.now().date()) or _EMPTY.search(words)
        return bool(has_content and not _LOADING.search(words)) or tab.asks_for_password()

    # Where the login led here, stay: a page that keeps its session in memory would lose it.
    if tab.address != address:
        tab.open(address)
    if not is_drawn():
        tab.wait_for(is_drawn)
        tab.settle()
    if tab.asks_for_password():
        raise SiteError(FailureReason.SIGNED_OUT)
    if not deadline.remaining:  # so it may be half drawn
        raise SiteError(FailureReason.TIMEOUT)
    return tab.visible_html()


if __name__ == "__main__":
    done = run(BrowserRequest.model_validate_json(sys.stdin.buffer.read()), sys.argv[1] or None)
    sys.stdout.buffer.write(done.model_dump_json().encode())
