"""A programming club's leaderboard and questions, from Codeforces and from its vjudge group."""

import logging
from collections.abc import Mapping
from functools import cached_property

from dinah.core.clock import Deadline
from dinah.core.commands import Handler
from dinah.core.feature import Diagnosis, Feature, Renderer, Verdict
from dinah.core.jobs import Job, JobHandler
from dinah.core.outgoing import FileRecipe
from dinah.core.tools import Toolset
from dinah.features.club.answers import CHART
from dinah.features.club.choices import LINK, SERVER_GROUP, groups_in_use
from dinah.features.club.codeforces.records import Head
from dinah.features.club.codeforces.repository import CODEFORCES_DATA, CodeforcesRepository
from dinah.features.club.commands import ClubCommands
from dinah.features.club.lease import CODEFORCES_LEASE, LEASE
from dinah.features.club.linking import PROOF, Linking
from dinah.features.club.managing import Managing
from dinah.features.club.post_plans import POST_PLAN
from dinah.features.club.posts import Posts
from dinah.features.club.practice import SUGGESTED
from dinah.features.club.rating import RATING_CHART
from dinah.features.club.records import ClubHead
from dinah.features.club.refresh import RefreshReport, refresh_accounts, refresh_groups
from dinah.features.club.repository import CLUB_DATA, ClubRepository
from dinah.features.club.rosters import CODEFORCES_LINK, DEFAULT_ROSTER, SERVER_ROSTER, Rosters
from dinah.features.club.service import ClubService
from dinah.features.club.settings import ClubSettings
from dinah.features.club.spec import POST, REFRESH, REFRESH_CODEFORCES, WATCH
from dinah.features.club.tools import ClubTools

log = logging.getLogger(__name__)

_MISSED_REFRESHES = 3
_CODEFORCES = "Codeforces"  # a group's name has no capitals


class ClubFeature(Feature):
    settings = ClubSettings
    records = (
        *(CLUB_DATA, LEASE, CODEFORCES_DATA, CODEFORCES_LEASE, DEFAULT_ROSTER),
        *(SERVER_GROUP, SERVER_ROSTER, POST_PLAN),
        *(LINK, CODEFORCES_LINK, PROOF, SUGGESTED),
    )
    if_left_out = "terminal.no_club"

    def handlers(self) -> Mapping[str, Handler]:
        parts = (ClubCommands, Linking, Managing)
        return {name: each for part in parts for name, each in part(self.context, self._service).handlers().items()}

    def toolset(self) -> Toolset:
        return ClubTools(self.context.folders, self._service)

    def jobs(self) -> Mapping[str, JobHandler]:
        return {
            REFRESH: lambda _job, deadline: _log(refresh_groups(self.context, deadline)),
            REFRESH_CODEFORCES: lambda _job, deadline: _log(refresh_accounts(self.context, deadline)),
            WATCH: self._watch,
            POST: lambda job, deadline: Posts(self.context, self._service).post_what_is_due(job, deadline),
        }

    def renderers(self) -> Mapping[str, Renderer]:
        return {CHART: _render_chart, RATING_CHART: _render_chart}

    def diagnose(self) -> Diagnosis | None:
        heads = self._heads()
        for group, head in heads.items():
            if head.trouble:
                cause = self.context.messages.text(f"club.trouble.{head.trouble}")
                key = "club.troubled" if _CODEFORCES in heads else "club.try_codeforces"
                return Diagnosis(Verdict.FAULT, key, {"group": group, "cause": cause})
            if self._is_stale(head):
                return Diagnosis(Verdict.FAULT, "club.stale", {"group": group})
            if not head.fetched_at:
                return Diagnosis(Verdict.NOTE, "club.new", {"group": group})
        return Diagnosis(Verdict.OK, "club.ok", {"groups": ", ".join(heads)}) if heads else None

    def _watch(self, _job: Job, _deadline: Deadline) -> None:
        if stale := [group for group, head in self._heads().items() if self._is_stale(head)]:
            log.warning("club data is stale", extra={"groups": stale})
            self.context.measure("StaleClubs", len(stale))  # only then: CloudWatch bills a metric by the hour
        Posts(self.context, self._service).schedule_all()

    def _heads(self) -> dict[str, ClubHead | Head]:
        store = self.context.store
        groups = sorted(groups_in_use(store, self.context.settings))
        heads: dict[str, ClubHead | Head] = {group: ClubRepository(store, group).head()[0] for group in groups}
        if Rosters(store).followed():
            heads[_CODEFORCES] = CodeforcesRepository(store).head()[0]
        return heads

    def _is_stale(self, head: ClubHead | Head) -> bool:
        """A group that has only just been chosen, and not yet tried, is not."""
        oldest = self.context.clock.now().timestamp() - _MISSED_REFRESHES * self.context.settings.refresh_minutes * 60
        return bool(head.attempted_at) and head.fetched_at < oldest

    @cached_property
    def _service(self) -> ClubService:
        return ClubService(self.context)


def _log(reports: list[RefreshReport]) -> None:
    for report in reports:
        log.log(logging.INFO if report.ok else logging.WARNING, "club refresh", extra={"outcome": report.text})


def _render_chart(recipe: FileRecipe) -> bytes:
    from dinah.features.club.chart import draw_chart  # Pillow is slow to import

    return draw_chart(recipe.source, is_rating=recipe.kind == RATING_CHART)


FEATURE = ClubFeature
