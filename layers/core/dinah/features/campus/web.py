"""Plain HTTP to one site, with cookies and forms."""

import logging
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode, urljoin, urlsplit

import httpx2
from selectolax.lexbor import LexborHTMLParser

from dinah import __version__
from dinah.core.clock import Deadline
from dinah.features.campus.browser_protocol import Cookies
from dinah.features.campus.failures import FailureReason, SiteError, Step, reason_for_status
from dinah.features.campus.markup import MAX_PAGE_BYTES, Node, attribute, decode_page, parse

# At INFO it logs every URL, and SIGAA's may hold the session's id.
logging.getLogger("httpx2").setLevel(logging.WARNING)

PASSWORD_FIELD = "input[type=password i]"  # noqa: S105
SUBMIT_BUTTON = "input[type=submit i], button[type=submit i], button:not([type])"
_USER_AGENT = f"Dinah/{__version__} (Discord bot; reads pages for a student who asked)"
_REQUEST_SECONDS = 20
_REDIRECTS = 8


@dataclass(frozen=True, repr=False)
class WebPage:
    url: str
    html: str

    @cached_property
    def body(self) -> Node:
        return parse(self.html)


def on_site(url: str, base: str) -> str:
    """Refuses another site. A server behind a proxy may point to its own name over http, which is put right."""
    try:
        parts, home = urlsplit(url), urlsplit(base)
        if parts.scheme in ("http", "https") and _host(url) == _host(base):
            if (home.scheme, parts.scheme) == ("http", "https"):  # the site is safer than its setting
                return url
            return parts._replace(scheme=home.scheme, netloc=home.netloc).geturl()
    except ValueError:
        pass
    raise SiteError(FailureReason.ELSEWHERE)


def _host(url: str) -> tuple[str | None, int | None]:
    parts = urlsplit(url)
    return parts.hostname, None if parts.port in (80, 443) else parts.port


class HttpTab:
    def __init__(self, base: str, deadline: Deadline, cookies: Cookies | None = None) -> None:
        self._base = base
        self._deadline = deadline
        self._encoding = "cp1252"
        self._client = httpx2.Client(headers={"User-Agent": _USER_AGENT})
        for cookie in cookies or ():
            self._client.cookies.set(cookie["name"], cookie["value"], cookie["domain"], cookie["path"])

    def close(self) -> None:
        self._client.close()

    def cookies(self) -> Cookies:
        jar = self._client.cookies.jar
        return [{"name": one.name, "value": one.value or "", "domain": one.domain, "path": one.path} for one in jar]

    def open(self, url: str, referrer: WebPage | None = None) -> WebPage:
        return self._follow(self._resolved(url, referrer), None)

    def sign_in(self, page: WebPage, username: str, password: str) -> WebPage:
        form = next((each for each in _forms(page) if each.css_first(PASSWORD_FIELD)), None)
        name = form and form.css_first("input[type=text i], input[type=email i], input[type=tel i], input:not([type])")
        secret = form and form.css_first(PASSWORD_FIELD)
        if not (form and name and secret and attribute(name, "name") and attribute(secret, "name")):
            raise SiteError(FailureReason.NO_FORM, Step.FORM)
        try:
            action = self._resolved(attribute(form, "action"), page)
        except SiteError as failed:
            raise SiteError(failed.reason, Step.FORM) from None
        typed = {attribute(name, "name"): username, attribute(secret, "name"): password}
        return self._follow(action, _fields(form) | typed, unsent=Step.FORM)

    def submit(self, page: WebPage, form_selector: str) -> WebPage:
        """Presses the form's first button."""
        form = LexborHTMLParser(page.html).css_first(form_selector)
        if form is None:
            raise SiteError(FailureReason.NOT_UNDERSTOOD)
        return self._follow(self._resolved(attribute(form, "action"), page), _fields(form))

    def _resolved(self, url: str, referrer: WebPage | None) -> str:
        try:
            return on_site(urljoin(referrer.url, url) if referrer else url, self._base)
        except ValueError:
            raise SiteError(FailureReason.ELSEWHERE) from None

    def _follow(self, url: str, fields: dict[str, str] | None, unsent: Step = Step.PAGE) -> WebPage:
        """Every redirect becomes a GET, so that a form is sent once. `unsent` fails if nothing left this machine."""
        for _ in range(_REDIRECTS):
            response, raw = self._send(url, fields, unsent)
            if not response.has_redirect_location:
                if reason := reason_for_status(response.status_code):
                    raise SiteError(reason)
                is_utf8 = (response.charset_encoding or "").lower() == "utf-8"
                self._encoding = "utf-8" if is_utf8 else "cp1252"  # a form is sent as its page came
                return WebPage(url, decode_page(raw))
            url, fields, unsent = self._resolved(response.headers["location"], WebPage(url, "")), None, Step.PAGE
        raise SiteError(FailureReason.FAULT)

    def _send(self, url: str, fields: dict[str, str] | None, unsent: Step) -> tuple[httpx2.Response, bytes]:
        allowed = self._deadline.within(_REQUEST_SECONDS)
        if not allowed.remaining:
            raise SiteError(FailureReason.TIMEOUT, unsent)
        method, content, headers = "GET", None, {}
        if fields is not None:
            content = urlencode(fields, encoding=self._encoding, errors="xmlcharrefreplace")
            method, headers = "POST", {"Content-Type": "application/x-www-form-urlencoded"}
        body = bytearray()
        try:
            with self._client.stream(
                method, url, content=content, headers=headers, timeout=allowed.remaining
            ) as answer:
                for chunk in answer.iter_bytes():
                    body += chunk
                    if len(body) > MAX_PAGE_BYTES:
                        raise SiteError(FailureReason.TOO_LARGE)
                    if not allowed.remaining:  # httpx times each read, not the whole
                        raise SiteError(FailureReason.TIMEOUT)
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            raise SiteError(FailureReason.UNREACHABLE, unsent) from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise SiteError(
                FailureReason.TIMEOUT if isinstance(error, httpx2.TimeoutException) else FailureReason.UNREACHABLE
            ) from None
        return answer, bytes(body)


def _forms(page: WebPage) -> list[Node]:
    """From the whole source: `WebPage.body` has lost the fields in hidden boxes."""
    return LexborHTMLParser(page.html).css("form")


def _fields(form: Node) -> dict[str, str]:
    sent = [*form.css("input[type=hidden i], input[checked]"), *form.css(SUBMIT_BUTTON)[:1]]
    return {attribute(each, "name"): attribute(each, "value") for each in sent if attribute(each, "name")}
