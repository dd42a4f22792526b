"""The program that makes one errand in Chromium: an Errand on standard input, a Visit on standard output."""

import re
import sys

from dinah.core.clock import Clock, Deadline
from dinah.features.campus.browser_protocol import Errand, Visit
from dinah.features.campus.chromium import BrowserTab, open_tab
from dinah.features.campus.days import dates_in
from dinah.features.campus.failures import Failed, Site, Step, Trouble
from dinah.features.campus.sigaa import visit_portal

_LOADING = re.compile(r"carregando|aguarde\b|loading|please wait")
_EMPTY = re.compile(r"nenhuma?\b|nao ha\b|\bno (?:meal|booking|reservation)")


def run(errand: Errand, chromium: str | None) -> Visit:
    visit, deadline = Visit(), Deadline.after(errand.seconds, Clock())
    sites = [*errand.addresses, *filter(None, [errand.login_address])]
    with visit.noting_failure(), open_tab(chromium, sites, errand.cookies, deadline) as tab:
        visit.passed.append(Step.BROWSER)
        if errand.site is Site.SIGAA:
            return visit_portal(tab, errand, visit)
        try:
            _log_in(tab, errand, visit)
            with visit.step(Step.PAGE):
                visit.pages = [_read(tab, address, deadline) for address in errand.addresses]
        except Failed:
            visit.pages = [tab.visible_html()]
            raise
    return visit


def _log_in(tab: BrowserTab, errand: Errand, visit: Visit) -> None:
    with visit.step(Step.FORM):
        # The page first: a central login that it leads to may need the way back in its address.
        page = tab.open(errand.addresses[0])
        if errand.login_address and not tab.asks_for_password():
            page = tab.open(errand.login_address)
        if not tab.wait_for(tab.asks_for_password):
            raise Failed(Trouble.NO_FORM)
    with visit.step(Step.PASSWORD):
        tab.sign_in(page, errand.username, errand.password)
        if tab.asks_for_password():
            raise Failed(Trouble.REJECTED)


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
        raise Failed(Trouble.SIGNED_OUT)
    if not deadline.remaining:  # so it may be half drawn
        raise Failed(Trouble.TIMEOUT)
    return tab.visible_html()


if __name__ == "__main__":
    done = run(Errand.model_validate_json(sys.stdin.buffer.read()), sys.argv[1] or None)
    sys.stdout.buffer.write(done.model_dump_json().encode())
