"""Her own posts: a reminder before each contest, and the week's board.

A server has at most one timed job, which the hourly job sets when a post is near. It posts whatever is due by then.
"""

from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime
from itertools import groupby
from typing import NamedTuple

from dinah.core.clock import Deadline
from dinah.core.errors import Refused
from dinah.core.feature import FeatureContext
from dinah.core.incoming import Asker
from dinah.core.jobs import Job, short_id
from dinah.core.outgoing import Outgoing
from dinah.core.text import shown_name
from dinah.features.club import boards
from dinah.features.club.codeforces.records import Rounds
from dinah.features.club.download import OutOfTime
from dinah.features.club.http_client import VjudgeClient
from dinah.features.club.lease import Lease
from dinah.features.club.pages import PageFailed, read_group
from dinah.features.club.post_plans import Plan, Reminders, Weekly, change_plan, every_plan, read_plan
from dinah.features.club.problems import contest_page
from dinah.features.club.records import DAY, HOUR, Contest
from dinah.features.club.repository import ClubRepository
from dinah.features.club.service import ClubService
from dinah.features.club.settings import ClubSettings
from dinah.features.club.spec import POST

_LOOKAHEAD_SECONDS = HOUR + 900  # the next hourly job may be late
_REMINDED_SECONDS = 365 * DAY
_VJUDGE_SECONDS = 20


class _Event(NamedTuple):
    site: str
    contest: Contest
    seen_at: int

    @property
    def key(self) -> str:
        """Without the time, so that a contest that is moved stays the same one."""
        return f"{self.site}:{self.contest.id}"

    def was_moved(self, plan: Plan) -> bool:
        """Since it was last posted. What was read from the site before then may have a still older start."""
        is_other = plan.starts.get(self.key, self.contest.begins) != self.contest.begins
        return is_other and self.seen_at > plan.reminded[self.key]


class Posts:
    def __init__(self, context: FeatureContext, service: ClubService) -> None:
        self._context = context
        self._service = service

    def schedule_all(self) -> None:
        for plan in every_plan(self._context.store):
            if self._context.reaches(plan.by):
                self._schedule(plan, self._stored_events(plan))

    def post_what_is_due(self, job: Job, deadline: Deadline) -> None:
        plan = read_plan(self._context.store, job.body["server"])
        events = self._current_events(plan, deadline) if plan.reminders else []
        if reminders := plan.reminders:
            due = [each for each in self._waiting(plan, events) if _time_of(each, reminders) <= self._now()]
            for _, together in groupby(due, key=lambda each: each.contest.begins):
                plan = self._remind(plan, reminders, list(together))
        if plan.weekly and plan.weekly.next_at(self._service.zone(plan.server)) <= self._now():
            plan = self._post_week(plan, plan.weekly)
        self._schedule(plan, events)

    def _schedule(self, plan: Plan, events: Sequence[_Event]) -> None:
        times = [_time_of(each, plan.reminders) for each in self._waiting(plan, events)] if plan.reminders else []
        times += [plan.weekly.next_at(self._service.zone(plan.server))] if plan.weekly else []
        if times and min(times) < self._now() + _LOOKAHEAD_SECONDS:
            at = datetime.fromtimestamp(max(min(times), self._now()), UTC)
            self._context.schedule(POST, at=at, name=plan.server, server=plan.server)

    def _waiting(self, plan: Plan, events: Sequence[_Event]) -> list[_Event]:
        """Those that have not been posted, or not with the start that they have now."""
        coming = (each for each in events if each.contest.begins > self._now())
        waiting = [each for each in coming if each.key not in plan.reminded or each.was_moved(plan)]
        return sorted(waiting, key=lambda each: (each.contest.begins, each.key))

    def _stored_events(self, plan: Plan) -> list[_Event]:
        if not plan.reminders:
            return []
        return [*_on_codeforces(self._service.codeforces.repository.rounds()), *self._stored_on_vjudge(plan)]

    def _current_events(self, plan: Plan, deadline: Deadline) -> list[_Event]:
        """Asked of the sites again, since a contest may have been moved. What was stored serves if they fail."""
        on_vjudge, group = self._stored_on_vjudge(plan), self._service.makeup(plan.server).group
        paused_until = Lease(self._context.store, self._context.clock).notes.paused_until
        if group and paused_until < self._now() and self._waiting(plan, on_vjudge):
            settings = self._context.settings.section(ClubSettings)
            client = VjudgeClient(settings, deadline.within(_VJUDGE_SECONDS), paused_until)
            with closing(client), suppress(PageFailed, OutOfTime):
                client.read_robots()
                contests = read_group(client.group_page(f"/group/{group}")).contests
                on_vjudge = [_Event("vjudge", each, self._now()) for each in contests]
        return [*_on_codeforces(self._service.codeforces.rounds()), *on_vjudge]

    def _stored_on_vjudge(self, plan: Plan) -> list[_Event]:
        if not (group := self._service.makeup(plan.server).group):
            return []
        head, _ = ClubRepository(self._context.store, group).head()
        return [_Event("vjudge", each, head.fetched_at) for each in head.contests]

    def _remind(self, plan: Plan, reminders: Reminders, events: Sequence[_Event]) -> Plan:
        """Discord shows `<t:…>` in each reader's own time zone."""
        say, now = self._context.messages.under("club.reminder", reminders.locale), self._now()
        begins, vjudge_url = events[0].contest.begins, self._context.settings.section(ClubSettings).vjudge_url
        lines = [
            say(
                "moved" if each.was_moved(plan) else "contest",
                title=shown_name(each.contest.title),
                length=f"{(each.contest.ends - begins) // HOUR}:{(each.contest.ends - begins) % HOUR // 60:02}",
                link=contest_page(each.site, each.contest.id, vjudge_url),
            )
            for each in events
        ]
        text = "\n".join([say("title", soon=f"<t:{begins}:R>", time=f"<t:{begins}:f>"), *lines])
        # The same on every try of this post, and unlike that of any earlier one about these contests.
        earlier = (str(plan.reminded[each.key]) for each in events if each.key in plan.reminded)
        event_id = short_id(" ".join([plan.server, *(each.key for each in events), *earlier]))
        place = f"{plan.server}/{reminders.channel}"
        self._context.announce(place, Outgoing.saying(text), event_id, begins - now, reminders.role)

        def note(newest: Plan) -> Plan:
            kept = {key: at for key, at in newest.reminded.items() if now - at < _REMINDED_SECONDS}
            starts = {key: at for key, at in newest.starts.items() if key in kept}
            keys = [each.key for each in events]
            return newest.changed(reminded=kept | dict.fromkeys(keys, now), starts=starts | dict.fromkeys(keys, begins))

        return change_plan(self._context.store, plan.server, note)

    def _post_week(self, plan: Plan, weekly: Weekly) -> Plan:
        """A board that is more than a day late is left out, and so is one with no numbers."""
        zone, now = self._service.zone(plan.server), self._now()
        at = weekly.changed(after=max(weekly.after, now - DAY)).next_at(zone)
        if at <= now:
            with suppress(Refused):
                board = self._service.answer(Asker(user="", server=plan.server, locale=weekly.locale), boards.week)
                event_id = short_id(f"{plan.server} week {at}")
                self._context.announce(f"{plan.server}/{weekly.channel}", board, event_id, DAY, None)
        return change_plan(
            self._context.store,
            plan.server,
            lambda newest: newest.changed(weekly=newest.weekly and newest.weekly.changed(after=now)),
        )

    def _now(self) -> int:
        return int(self._context.clock.now().timestamp())


def _on_codeforces(rounds: Rounds) -> list[_Event]:
    return [_Event("codeforces", each, rounds.fetched_at) for each in rounds.contests]


def _time_of(event: _Event, reminders: Reminders) -> int:
    return event.contest.begins - reminders.minutes * 60
