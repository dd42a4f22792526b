"""One person's account at one site: one visit at a time, a short cache, and no second try of a wrong password."""

import base64
import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

from nacl.exceptions import CryptoError
from nacl.secret import SecretBox
from pydantic import BaseModel

from dinah.core.clock import Deadline
from dinah.core.errors import Conflict
from dinah.core.feature import FeatureContext
from dinah.core.record_kinds import OWN_PARTITION, Owner, RecordKind
from dinah.core.records import Document
from dinah.core.store import MAX_RECORD_BYTES, Delete, Put, Record, Store
from dinah.features.campus.backends import make_visit
from dinah.features.campus.browser_protocol import BrowserRequest, BrowserResult
from dinah.features.campus.failures import FailureReason, Site, SiteError, Step
from dinah.features.campus.logins import Login
from dinah.features.campus.settings import CampusSettings

log = logging.getLogger(__name__)

CACHE_SECONDS = 5 * 60
SESSION_SECONDS = 25 * 60  # SIGAA is thought to end one after 30 idle minutes
_LEASE_MARGIN_SECONDS = 20  # a browser may outlast its deadline while it starts and closes
_POLL_SECONDS = 0.25
_FEWEST_SECONDS = 3
_ACCEPTED = "accepted"
_BEFORE_PASSWORD = {Step.BROWSER, Step.FORM}
_BEHIND_LOGIN = {Step.NOTICE, Step.ENROLMENT}

SITE_CACHE = RecordKind(Owner.PERSON, OWN_PARTITION, "campus#{site}#{what}", is_cache=True)
VERDICT = RecordKind(Owner.DEPLOYMENT, "campus", "verdict#{login}")

Reading = TypeVar("Reading", bound=BaseModel)


def _kept(user: str, site: Site, what: str) -> Document:
    return SITE_CACHE.document(user=user, site=site, what=what)


def _verdict(login: Login) -> Document:
    """It names nobody, and lies outside the person's records, so that erasing those earns no second try."""
    return VERDICT.document(login=login.id)


def _verdict_after(result: BrowserResult, before: str | None) -> str | None:
    """None for a password that has yet to be sent. Only a page that lies behind the login shows that it is right."""
    if result.failure is None or _BEHIND_LOGIN & {*result.passed, result.failure[1]}:
        return _ACCEPTED
    reason, step = result.failure
    if reason in (FailureReason.REJECTED, FailureReason.SIGNED_OUT):
        return FailureReason.REJECTED if reason is FailureReason.REJECTED else FailureReason.UNCONFIRMED
    return before if step in _BEFORE_PASSWORD else before or FailureReason.UNCONFIRMED


def forget(store: Store, user: str, site: Site) -> None:
    """For a login that has been removed or replaced. In a store out of reach, it is sealed and expires."""
    documents = (_kept(user, site, what) for what in ("reading", "cookies"))
    store.write(*(Delete(each.partition, each.key) for each in documents))


class SiteAccount:
    def __init__(self, context: FeatureContext, user: str, site: Site, login: Login) -> None:
        self._context = context
        self._store = context.store
        self._user = user
        self._site = site
        self._login = login
        self._box = SecretBox(bytes.fromhex(login.key))

    def reading(self, kind: type[Reading], read: Callable[[list[str]], Reading], deadline: Deadline) -> Reading:
        """What `read` makes of the site's pages, now or a few minutes ago. Raises SiteError."""
        if cached := self._recall("reading"):
            return kind.model_validate_json(cached)
        with self._alone(deadline):
            if cached := self._recall("reading"):  # by whoever was waited for
                return kind.model_validate_json(cached)
            result = self._visit(deadline, resume=True)
            if result.failure:
                raise SiteError(*result.failure)
            reading = read(result.pages)
            self._keep("reading", reading.model_dump_json(), CACHE_SECONDS)
            return reading

    def fresh_visit(self, deadline: Deadline) -> BrowserResult:
        """Through every step, with no cache and no cookies. Raises SiteError if it may not be tried."""
        with self._alone(deadline):
            return self._visit(deadline, resume=False)

    def _visit(self, deadline: Deadline, *, resume: bool) -> BrowserResult:
        verdict = _verdict(self._login)
        before = verdict.read(self._store).data.get("verdict")
        if before not in (None, _ACCEPTED):
            raise SiteError(FailureReason(before), Step.LOGIN)
        if deadline.remaining < _FEWEST_SECONDS:
            raise SiteError(FailureReason.TIMEOUT, Step.FORM)
        if before is None:  # written first, so that a crash or a lost answer counts as a try
            verdict.merge(self._store, verdict=FailureReason.UNCONFIRMED)
        result = make_visit(
            self._request(deadline, resume=resume), deadline, self._context.settings.section(CampusSettings)
        )
        reason, step = result.failure or (None, None)
        if (after := _verdict_after(result, before)) != (before or FailureReason.UNCONFIRMED):
            verdict.merge(self._store, verdict=after)
        if result.cookies:
            self._keep("cookies", json.dumps(result.cookies), SESSION_SECONDS)
        log.info("campus visit", extra={"site": self._site, "step": step, "trouble": reason})
        return result.model_copy(update={"pages": [self._login.struck_from(page) for page in result.pages]})

    def _request(self, deadline: Deadline, *, resume: bool) -> BrowserRequest:
        settings, is_sigaa = self._context.settings.section(CampusSettings), self._site is Site.SIGAA
        return BrowserRequest(
            site=self._site,
            addresses=[settings.sigaa_url] if is_sigaa else list(settings.booking_urls),
            login_address=None if is_sigaa else settings.booking_login_url,
            username=self._login.username,
            password=self._login.password,
            cookies=json.loads((resume and self._recall("cookies")) or "[]"),
            seconds=deadline.remaining,
        )

    @contextmanager
    def _alone(self, deadline: Deadline) -> Iterator[None]:
        """A lease in the store, because the person's command and their question may be in different processes."""
        lease, clock = _kept(self._user, self._site, "lease"), self._context.clock
        while True:
            with suppress(Conflict):
                until = int(clock.now().timestamp() + deadline.remaining) + _LEASE_MARGIN_SECONDS
                self._store.write(Put(Record(**vars(lease), data={}, expires_at=until)))
                break
            if deadline.remaining < _FEWEST_SECONDS:
                raise SiteError(FailureReason.BUSY, Step.LOGIN)
            clock.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            self._store.write(Delete(lease.partition, lease.key))

    def _recall(self, what: str) -> bytes | None:
        sealed = _kept(self._user, self._site, what).read(self._store).data.get("sealed")
        try:
            return self._box.decrypt(base64.b64decode(sealed)) if sealed else None
        except CryptoError:  # by an earlier login
            return None

    def _keep(self, what: str, text: str, seconds: int) -> None:
        """Sealed, since a store's backups and deleted pages outlive an expiry."""
        sealed = base64.b64encode(self._box.encrypt(text.encode())).decode()
        if len(sealed) > MAX_RECORD_BYTES - 1000:
            return
        record = _kept(self._user, self._site, what).read(self._store)
        expires_at = int(self._context.clock.now().timestamp()) + seconds
        with suppress(Conflict):  # it expired, or was erased, just now
            self._store.write(Put(replace(record, data={"sealed": sealed}, expires_at=expires_at)))
