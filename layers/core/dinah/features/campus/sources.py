"""Gets what the three sites hold, for whoever code says is asking."""

import logging
from contextlib import closing
from datetime import date
from functools import cached_property, partial

from dinah.core.clock import Deadline
from dinah.core.errors import Refused, SettingsError, loggable
from dinah.core.feature import FeatureContext
from dinah.core.incoming import Asker
from dinah.features.campus.account import SiteAccount
from dinah.features.campus.backends import open_logins
from dinah.features.campus.bookings import BookingReader, Bookings
from dinah.features.campus.failures import FailureReason, Site, SiteError, Step
from dinah.features.campus.logins import Logins, can_have_login
from dinah.features.campus.markup import parse
from dinah.features.campus.menu import Menu, read_menu
from dinah.features.campus.model_fallback import guess
from dinah.features.campus.portal import StudentPortal, read_portal
from dinah.features.campus.settings import CampusSettings
from dinah.features.campus.vocabulary import CampusVocabulary
from dinah.features.campus.web import HttpTab, WebPage

log = logging.getLogger(__name__)

MENU_CACHE_SECONDS = 30 * 60


class CampusSources:
    """Every method may raise SiteError."""

    def __init__(self, context: FeatureContext) -> None:
        self.context = context
        self._menus: dict[str, tuple[Deadline, Menu]] = {}

    @cached_property
    def vocabulary(self) -> CampusVocabulary:
        return CampusVocabulary(self.context.folders)

    @cached_property
    def _logins(self) -> Logins:
        return open_logins(self.context.settings)

    def account(self, user: str, site: Site) -> SiteAccount:
        """Refuses someone who has no login, and a site that the operator has not named."""
        if site is Site.BOOKING and not self.context.settings.section(CampusSettings).booking_urls:
            raise Refused("campus.no_booking_site")
        try:
            login = self._logins.find(user, site) if can_have_login(user) else None
        except SettingsError as error:  # its text has paths, which are for the operator
            log.error("login unreadable", extra=loggable(error))
            raise SiteError(FailureReason.LOGINS_UNREADABLE, Step.LOGIN) from error
        if login is None:
            raise Refused(f"campus.no_login.{site}", user=user if can_have_login(user) else "ID")
        return SiteAccount(self.context, user, site, login)

    def portal(self, user: str, deadline: Deadline) -> StudentPortal:
        return self.account(user, Site.SIGAA).reading(StudentPortal, _portal_in, deadline)

    def bookings(self, asker: Asker, today: date, deadline: Deadline) -> Bookings:
        read = partial(self.read_bookings, asker=asker, today=today, deadline=deadline)
        return self.account(asker.user, Site.BOOKING).reading(Bookings, read, deadline)

    def read_bookings(self, pages: list[str], asker: Asker, today: date, deadline: Deadline) -> Bookings:
        return BookingReader(self.vocabulary, today).read(pages, partial(guess, self.context, asker, deadline))

    def menu(self, campus: str, deadline: Deadline) -> Menu:
        fresh_until, menu = self._menus.get(campus, (None, None))
        if not (menu and fresh_until and fresh_until.remaining):
            menu = read_menu(self.menu_page(campus, deadline).body)
            self._menus[campus] = (Deadline.after(MENU_CACHE_SECONDS, self.context.clock), menu)
        return menu

    def menu_page(self, campus: str, deadline: Deadline) -> WebPage:
        base = self.context.settings.section(CampusSettings).menu_url
        with closing(HttpTab(base, deadline)) as tab:
            return tab.open(f"{base}/campus-{campus}")


def _portal_in(pages: list[str]) -> StudentPortal:
    portal = read_portal(parse(pages[0]))
    if portal.courses is None and portal.activities is None:
        raise SiteError(FailureReason.NOT_UNDERSTOOD, Step.COURSES)
    return portal
