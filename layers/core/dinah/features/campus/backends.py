"""Where logins are kept and how a site is visited, by the settings. boto3 is loaded only where they name AWS."""

from dinah.core.clock import Deadline
from dinah.core.settings import Settings
from dinah.features.campus.browser import visit_in_browser
from dinah.features.campus.browser_protocol import BrowserRequest, BrowserResult
from dinah.features.campus.failures import Site
from dinah.features.campus.logins import FileLogins, Logins
from dinah.features.campus.settings import CampusSettings
from dinah.features.campus.sigaa import visit_over_http


def open_logins(settings: Settings) -> Logins:
    if path := settings.section(CampusSettings).secrets_path:
        from dinah.features.campus.aws import SsmLogins

        return SsmLogins(path)
    return FileLogins(settings.home / "campus")


def make_visit(request: BrowserRequest, deadline: Deadline, settings: CampusSettings) -> BrowserResult:
    if request.site is Site.SIGAA and not settings.sigaa_browser:
        return visit_over_http(request, deadline)
    if settings.browser_function:
        from dinah.features.campus.aws import visit_in_function

        return visit_in_function(request, deadline, settings.browser_function)
    return visit_in_browser(request, deadline, settings.chromium)
