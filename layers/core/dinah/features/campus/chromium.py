"""A tab of headless Chromium. It types a login, presses a login's or a notice's button, and touches nothing else."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from urllib.parse import urljoin

from playwright import sync_api
from playwright.sync_api import Error, Frame, Locator, Request, Response

from dinah.core.clock import Deadline
from dinah.core.letters import folded
from dinah.features.campus.browser_protocol import Cookies
from dinah.features.campus.failures import FailureReason, SiteError, Step, reason_for_status
from dinah.features.campus.markup import MAX_PAGE_BYTES
from dinah.features.campus.web import PASSWORD_FIELD, SUBMIT_BUTTON, WebPage, on_site

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_ON_LAMBDA = ["--no-zygote", "--single-process"]  # its sandbox forbids Chromium's own ways of starting processes
_NAVIGATION_SECONDS = 20
_WAIT_SECONDS = 8  # for what a script has yet to draw
_STILL_SECONDS = 0.4
_LOGS_IN = re.compile(r"\b(?:entrar|acessar|logar|autenticar|log ?[io]n|sign ?in)\b")
_CHANGES_SOMETHING = re.compile(r"reserv|agend|cancel|marcar|confirm|exclu|remov|compr|solicit|book|order|delet|buy")
_LOGIN_WORDS, _WRONG = (
    "(?:senha|password|creden|usuario|login|dados)",
    "(?:invalid|incorre[ct]|errad|wrong|nao confere)",
)
_REFUSES = re.compile(f"{_LOGIN_WORDS}.{{0,25}}{_WRONG}|{_WRONG}.{{0,25}}{_LOGIN_WORDS}")

# The name field before the password field, and the buttons of its form: those that submit, then the nearest after it.
# A link to another page is no button, though it may well say "Can't sign in?".
_LOGIN_PARTS = """password => {
    const seen = each => each.checkVisibility({visibilityProperty: true}) && !each.disabled;
    const pressable = "button, input[type=submit], input[type=button], input[type=image], [role=button], a";
    const leaves = each => each.matches("a[href]") && !/^(#|javascript:|$)/i.test(each.getAttribute("href"));
    const before = each => each.compareDocumentPosition(password) & Node.DOCUMENT_POSITION_FOLLOWING;
    const box = password.form || document.body;
    const name = [...box.querySelectorAll("input")]
        .filter(each => ["text", "email", "tel", "number"].includes(each.type) && seen(each) && before(each)).pop();
    const buttons = [...box.querySelectorAll(pressable)].filter(each => each.checkVisibility() && !leaves(each));
    const nearest = [...buttons.filter(each => !before(each)), ...buttons.filter(before).reverse()];
    const submits = each => each.type == "submit" && !before(each);
    return {name, buttons: nearest.sort((one, other) => submits(other) - submits(one))};
}"""
_LABEL = "each => [each.innerText, each.value, each.alt, each.ariaLabel].filter(Boolean).join(' ').slice(0, 200)"
# What Enter would press.
_DEFAULT_BUTTON = "password => [...password.form?.elements ?? []].find(each => each.type == 'submit') ?? null"
_VISIBLE_HTML = """() => {
    if (!document.body) return "";
    const copy = document.body.cloneNode(true);
    const copies = [...copy.querySelectorAll("*")];
    document.body.querySelectorAll("*").forEach((each, at) => {
        const style = getComputedStyle(each);
        if (style.display == "none" || each.type == "hidden") copies[at].remove();
        else if (style.visibility != "visible") copies[at].replaceChildren();
    });
    return copy.innerHTML;
}"""


@contextmanager
def open_tab(path: str | None, sites: Sequence[str], cookies: Cookies, deadline: Deadline) -> Iterator["BrowserTab"]:
    """With no path, Playwright's own Chromium. Nothing is kept on disk."""
    flags = _QUIET + (_ON_LAMBDA if "AWS_LAMBDA_FUNCTION_NAME" in os.environ else [])
    with sync_api.sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=path, args=flags, timeout=_milliseconds(deadline))
            context = browser.new_context(accept_downloads=False, service_workers="block", locale="pt-BR")
            page = context.new_page()
        except Error:
            raise SiteError(FailureReason.NO_CHROMIUM, Step.BROWSER) from None
        kept: Any = cookies
        with suppress(Error):  # it refuses some, such as `__Host-` ones; without them the visit logs in afresh
            context.add_cookies(kept)
        try:
            yield BrowserTab(page, sites, deadline)
        finally:
            with suppress(Error):
                browser.close()


class BrowserTab:
    def __init__(self, page: sync_api.Page, sites: Sequence[str], deadline: Deadline) -> None:
        self._page = page
        self._sites = sites
        self._deadline = deadline
        self._loading: set[Request] = set()
        self._reason: FailureReason | None = None
        page.on("request", lambda request: self._loading.add(request))
        page.on("requestfinished", lambda request: self._loading.discard(request))
        page.on("requestfailed", self._note_failure)
        page.on("response", self._note_status)

    @property
    def address(self) -> str:
        return self._page.url

    def cookies(self) -> Cookies:
        found: Any = self._page.context.cookies()
        return [{name: cookie[name] for name in ("name", "value", "domain", "path")} for cookie in found]

    def open(self, url: str, referrer: WebPage | None = None) -> WebPage:
        url = on_site(urljoin(referrer.url, url), referrer.url) if referrer else url
        with self._acting():
            self._reason = None
            self._page.goto(url, wait_until="domcontentloaded")
            self.settle()
            return self._current()

    def sign_in(self, page: WebPage, username: str, password: str) -> WebPage:
        try:
            with self._acting():
                press = self._fill(username, password)
                before = len(_REFUSES.findall(self.words()))
        except SiteError as failed:
            raise SiteError(failed.reason, Step.FORM) from None

        def is_refused() -> bool:
            """Only beside the form: a page behind the login may speak of "dados incorretos" too."""
            return self.asks_for_password() and len(_REFUSES.findall(self.words())) > before

        def is_undecided() -> bool:
            return self._is_loading() and self.asks_for_password() and not is_refused()

        with self._acting():
            press()
            self.wait_for(lambda: not self.asks_for_password() or is_refused())
            self.wait_for(lambda: not is_undecided(), _NAVIGATION_SECONDS)
            self.settle()
            if is_refused():  # whatever the status, or a password that once worked would be sent again and again
                raise SiteError(FailureReason.REJECTED)
            page = self._current()
            if is_undecided():
                raise SiteError(FailureReason.TIMEOUT)
            return page

    def submit(self, page: WebPage, form_selector: str) -> WebPage:
        with self._acting():
            button = self._page.locator(form_selector).locator(SUBMIT_BUTTON).first
            with self._page.expect_navigation(wait_until="domcontentloaded"):
                button.dispatch_event("click")
            self.settle()
            return self._current()

    def asks_for_password(self) -> bool:
        return self._password_field() is not None

    def words(self) -> str:
        return folded(self._from_every_frame("() => document.body?.innerText.slice(0, 200000) ?? ''"))

    def visible_html(self) -> str:
        return _within_limit(self._from_every_frame(_VISIBLE_HTML))

    def wait_for(self, condition: Callable[[], object], seconds: float = _WAIT_SECONDS) -> bool:
        """Whether it came true."""
        allowed = self._deadline.within(seconds)
        with self._acting():
            while not condition():
                if not allowed.remaining:
                    return False
                self._page.wait_for_timeout(50)
        return True

    def settle(self) -> None:
        """Waits until nothing is loading and the text has stopped changing."""
        clock = self._deadline.clock
        last, since = None, clock.monotonic()

        def is_still() -> bool:
            nonlocal last, since
            if (words := self.words()) != last or self._is_loading():
                last, since = words, clock.monotonic()
            return clock.monotonic() - since >= _STILL_SECONDS

        self.wait_for(is_still)

    def _fill(self, username: str, password: str) -> Callable[[], None]:
        """Types the login, and returns the way to send it."""
        if (found := self._password_field()) is None:
            raise SiteError(FailureReason.NO_FORM)
        frame, field = found
        action = field.evaluate("each => new URL(each.form?.getAttribute('action') || '', document.baseURI).href")
        for url in (frame.url, *([action] if action.startswith("http") else [])):
            if not any(_is_on(url, site) for site in self._sites):
                raise SiteError(FailureReason.ELSEWHERE)
        parts = field.evaluate_handle(_LOGIN_PARTS)
        if (name := parts.get_property("name").as_element()) is None:
            raise SiteError(FailureReason.NO_FORM)
        name.fill(username)
        field.fill(password)
        for button in parts.get_property("buttons").get_properties().values():
            label = folded(button.evaluate(_LABEL))
            if _LOGS_IN.search(label) and not _CHANGES_SOMETHING.search(label):
                # An event, and not the mouse, which could land on a banner that lies over the button.
                return partial(button.evaluate, "each => each.click()")
        default = field.evaluate_handle(_DEFAULT_BUTTON).as_element()
        if default and _CHANGES_SOMETHING.search(folded(default.evaluate(_LABEL))):
            raise SiteError(FailureReason.NO_FORM)
        return partial(field.press, "Enter")

    def _password_field(self) -> tuple[Frame, Locator] | None:
        for frame in self._page.frames:
            with suppress(Error):  # it is navigating
                if (fields := frame.locator(f"{PASSWORD_FIELD}:visible")).count():
                    return frame, fields.first
        return None

    def _from_every_frame(self, script: str) -> str:
        texts = []
        for frame in self._page.frames:
            with suppress(Error):
                if frame.parent_frame is None or frame.frame_element().is_visible():
                    texts.append(frame.evaluate(script))
        return "\n".join(texts)

    def _current(self) -> WebPage:
        if self._reason:
            raise SiteError(self._reason)
        return WebPage(self._page.url, _within_limit(self._page.content()))

    def _is_loading(self) -> bool:
        return any(each.resource_type in ("document", "script", "xhr", "fetch") for each in self._loading)

    def _note_status(self, response: Response) -> None:
        if self._matters(response.request):
            self._reason = reason_for_status(response.status)

    def _note_failure(self, request: Request) -> None:
        self._loading.discard(request)
        # An error status with no body fails too, and has been noted already.
        if self._matters(request) and not re.search("ABORTED|RESPONSE_CODE", request.failure or ""):
            self._reason = FailureReason.UNREACHABLE

    def _matters(self, request: Request) -> bool:
        return request.is_navigation_request() and request.frame.parent_frame is None

    @contextmanager
    def _acting(self) -> Iterator[None]:
        """Playwright's errors quote what was typed, so none gets past here."""
        self._page.set_default_timeout(_milliseconds(self._deadline))
        try:
            yield
        except Error as error:
            is_late = isinstance(error, sync_api.TimeoutError)
            raise SiteError(self._reason or (FailureReason.TIMEOUT if is_late else FailureReason.UNREACHABLE)) from None


def _is_on(url: str, site: str) -> bool:
    """A password is never typed into http where https was named."""
    try:
        return on_site(url, site).partition(":")[0] == url.partition(":")[0]
    except SiteError:
        return False


def _within_limit(html: str) -> str:
    if len(html) > MAX_PAGE_BYTES:
        raise SiteError(FailureReason.TOO_LARGE)
    return html


def _milliseconds(deadline: Deadline) -> float:
    return max(deadline.within(_NAVIGATION_SECONDS).remaining * 1000, 1)  # 0 would mean for ever
