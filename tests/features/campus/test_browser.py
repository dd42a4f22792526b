"""Real Chromium, on made-up sites."""

import os
import re
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from dinah.features.campus import browser_function
from dinah.features.campus.browser_process import run
from dinah.features.campus.browser_protocol import BrowserRequest
from dinah.features.campus.failures import FailureReason, Site, Step
from tests.fakes import sigaa as portal
from tests.fakes.booking import PASSWORD, USERNAME, FakeBooking
from tests.fakes.server import FakeServer, Response
from tests.support.processes import ROOT

BOOKINGS = """\
**Open for booking**
- Tuesday 11/08/2026, lunch: open
**Coming up**
- Tuesday 11/08/2026, dinner: booked
- Wednesday 12/08/2026, lunch: closed
**Past meals**
- Friday 07/08/2026, dinner: cancelled
- Thursday 06/08/2026, lunch: missed
- Wednesday 05/08/2026, lunch: eaten"""

pytestmark = pytest.mark.slow


class FakeLambda(FakeServer):
    """Lambda's Invoke, in front of the real handler."""

    answer = None

    def handle(self, request):
        assert request.path == "/2015-03-31/functions/dinah-browser/invocations"
        return self.answer or Response(body=browser_function.handle(request.json(), None))


@pytest.fixture
def student(make_alisa, give_login, chromium):
    def make(site, password=PASSWORD, **settings):
        give_login(username=USERNAME, password=password, site=Site.BOOKING)
        return make_alisa(**{"DINAH_CHROMIUM": chromium} | site.settings | settings)

    return make


@pytest.fixture
def function(monkeypatch, chromium):
    with FakeLambda() as fake:
        monkeypatch.setenv("AWS_ENDPOINT_URL_LAMBDA", fake.origin)
        monkeypatch.setenv("AWS_LAMBDA_FUNCTION_NAME", "dinah-browser")  # and so with Lambda's flags
        monkeypatch.setenv("PATH", f"{Path(chromium).parent}{os.pathsep}{os.environ['PATH']}")
        yield fake


def bookings(bot):
    (message,) = bot.run("campus bookings").messages
    assert message.ephemeral
    return message.text


@pytest.mark.parametrize(
    "build", [("login_plain", "tables", "history"), ("login_one_form", "cards"), (None, "script")], ids=lambda x: x[1]
)
def test_differently_built_sites_give_the_same_and_nothing_is_booked(student, models, build):
    with FakeBooking(*build) as site:
        alisa = student(site)
        assert [bookings(alisa), bookings(alisa)] == [BOOKINGS] * 2
    assert (site.changes, site.passwords_tried, models.requests) == ([], [PASSWORD], [])


def test_a_wrong_password_is_typed_once(student):
    with FakeBooking(None, "script") as site:
        alisa = student(site, password="wrong")
        assert all("refused the user name or password" in bookings(alisa) for _ in range(2))
    assert site.passwords_tried == ["wrong"]


class PickyBooking(FakeBooking):
    """Has a help link before its button, and refuses a password with an error status, as Rails does."""

    def __init__(self):
        super().__init__("login_plain", "cards")
        self.login = self.login.replace("<button>OK", '<a href="/change/help">Não consegue entrar?</a><button>OK')

    def _log_in(self, form, is_json):
        answer = super()._log_in(form, is_json)
        return replace(answer, status=422) if answer.status == 200 else answer


def test_a_help_link_is_not_the_login_button_and_a_refusal_is_one_whatever_its_status(student):
    with PickyBooking() as site:
        assert "refused the user name or password" in bookings(student(site, password="wrong"))
    assert (site.changes, site.passwords_tried) == ([], ["wrong"])


def test_a_cookie_that_chromium_refuses_is_left_out_and_a_bare_404_is_a_missing_page(chromium):
    with FakeBooking(None) as site:
        cookie = {"name": "__Host-id", "value": "1", "domain": "127.0.0.1", "path": "/"}
        request = BrowserRequest(
            site=Site.BOOKING, addresses=[f"{site.origin}/gone"], username="", password="", cookies=[cookie], seconds=60
        )
        assert run(request, chromium).failure == (FailureReason.NOT_FOUND, Step.FORM)


def test_a_form_whose_only_button_books_is_not_sent(student):
    with FakeBooking("login_one_form", "cards") as site:
        site.login = site.login.replace('<input type="submit" value="Acessar">', "")
        assert "no login form that I can safely use" in bookings(student(site))
    assert (site.changes, site.passwords_tried) == ([], [])


def test_a_password_is_typed_only_on_a_site_that_the_operator_named(student):
    with FakeBooking("login_plain", "cards") as site, FakeBooking("login_plain") as central:
        site.login = f'<iframe src="{central.origin}/entrar"></iframe>'
        assert "another site" in bookings(student(site))
        assert central.passwords_tried == []
        assert bookings(student(site, DINAH_BOOKING_LOGIN_URL=f"{central.origin}/entrar")) == BOOKINGS


def test_on_aws_the_function_walks_sigaa_and_keeps_its_session(make_alisa, sigaa, function, clock):
    alisa = make_alisa(DINAH_SIGAA_BROWSER="true", DINAH_BROWSER_FUNCTION="dinah-browser")
    sigaa.stops = ["notice", "enrolments"]
    sigaa.pages["notice"] += b"<p>Dados incorretos? Atualize o cadastro."  # which refuses no login
    for _ in range(2):
        assert "`TÓPICOS EM “GRAFOS” INVENTADOS`" in alisa.run("campus courses").texts[0]
        clock.skip(301)
    assert (len(function.requests), sigaa.passwords_tried) == (2, [portal.PASSWORD])
    assert all("Chrome" in request.headers["User-Agent"] for request in sigaa.requests)


@pytest.mark.parametrize(
    ("answer", "invocations"),
    [
        (Response(403, {}, {"X-Amzn-ErrorType": "AccessDeniedException"}), 2),
        (Response(200, {}, {"X-Amz-Function-Error": "Unhandled"}), 1),
        (Response(500, {}, {"X-Amzn-ErrorType": "ServiceException"}), 1),
    ],
)
def test_a_function_that_may_have_sent_the_password_is_not_invoked_again(student, function, answer, invocations):
    function.answer = answer
    with FakeBooking(None, "script") as site:
        alisa = student(site, DINAH_BROWSER_FUNCTION="dinah-browser")
        assert "DINAH_BROWSER_FUNCTION" in bookings(alisa)
        bookings(alisa)
    assert len(function.requests) == invocations


def test_what_is_missing_is_named_and_costs_no_try(student, alisa, tmp_path, monkeypatch):
    assert "aren't set up" in bookings(alisa)
    with FakeBooking(None, "script") as site:
        alisa = student(site, DINAH_CHROMIUM=str(tmp_path / "nothing"))
        assert "Chromium did not start" in bookings(alisa)
        monkeypatch.setattr("dinah.features.campus.browser.find_spec", lambda _: None)
        assert "Playwright is missing" in bookings(alisa)


def test_the_container_has_every_package_that_its_programs_import():
    program = "import sys; old = {*sys.modules}; from dinah.features.campus import browser_function, browser_process; "
    result = subprocess.run([sys.executable, "-c", program + "print(*sys.modules.keys() - old)"], capture_output=True)
    owners = packages_distributions()
    needed = {owners[name][0].lower().replace("_", "-") for name in result.stdout.decode().split() if name in owners}
    locked = set(re.findall(r"^([\w-]+)==", (ROOT / "infra/browser/requirements.txt").read_text(), re.MULTILINE))
    assert "playwright" in needed
    assert needed - locked - {"dinah"} <= {"brotli", "click", "pygments", "rich", "zstandard"}  # httpx2 may do without
