"""Asks for a refresh ahead of the schedule, seldom."""

import logging
from dataclasses import replace

from dinah.core.errors import Conflict, QueueError, loggable
from dinah.core.feature import FeatureContext
from dinah.core.jobs import Job
from dinah.core.store import Put
from dinah.features.club.club import Club
from dinah.features.club.lease import LEASE_SECONDS, Lease
from dinah.features.club.repository import ClubRepository
from dinah.features.club.spec import REFRESH

log = logging.getLogger(__name__)

_CHOSEN_GAP_SECONDS = 60


def refresh_chosen(context: FeatureContext, group: str) -> None:
    _request_refresh(context, group, _CHOSEN_GAP_SECONDS)


def refresh_if_neglected(context: FeatureContext, club: Club) -> None:
    """For a group with no data, or half a refresh, that no run is working on."""
    head = club.head
    if head.generation and not head.unfinished:
        return
    has_just_failed = context.clock.now().timestamp() - head.attempted_at < context.settings.refresh_minutes * 60
    if (head.unfinished or not has_just_failed) and not Lease(context.store, context.clock).is_held:
        _request_refresh(context, club.group, LEASE_SECONDS)


def _request_refresh(context: FeatureContext, group: str, gap: int) -> None:
    now = int(context.clock.now().timestamp())
    record = ClubRepository(context.store, group).document("nudge").read(context.store)
    if now - record.data.get("at", 0) < gap:
        return
    try:
        context.store.write(Put(replace(record, data={"at": now})))
        context.scheduler.soon(Job.new(REFRESH))
    except (Conflict, QueueError) as error:  # someone else has asked, or the schedule will
        log.info("club refresh not started", extra=loggable(error))
