"""A programming club's leaderboard and questions, from its vjudge group."""

import logging
from collections.abc import Collection, Mapping
from functools import cached_property

from dinah.core.clock import Deadline
from dinah.core.commands import Handler
from dinah.core.feature import Diagnosis, Feature, Renderer, Verdict
from dinah.core.jobs import Job, JobHandler
from dinah.core.outgoing import FileRecipe
from dinah.core.tools import Toolset
from dinah.features.club.answers import CHART
from dinah.features.club.choices import LINK, SERVER_GROUP, default_group, groups_in_use
from dinah.features.club.commands import ClubCommands
from dinah.features.club.lease import LEASE
from dinah.features.club.records import ClubHead
from dinah.features.club.refresh import refresh_all
from dinah.features.club.repository import CLUB_DATA, ClubRepository
from dinah.features.club.service import ClubService
from dinah.features.club.settings import ClubSettings
from dinah.features.club.spec import REFRESH, WATCH
from dinah.features.club.tools import ClubTools

log = logging.getLogger(__name__)

_MISSED_REFRESHES = 3


class ClubFeature(Feature):
    settings = ClubSettings
    records = (CLUB_DATA, LEASE, SERVER_GROUP, LINK)
    if_left_out = "terminal.no_club"

    def is_in_use(self, skills: Collection[str]) -> bool:
        return "club" in skills or default_group(self.context.settings) is not None

    def handlers(self) -> Mapping[str, Handler]:
        return ClubCommands(self.context, self._service).handlers()

    def toolset(self) -> Toolset:
        return ClubTools(self.context.folders, self._service)

    def jobs(self) -> Mapping[str, JobHandler]:
        return {REFRESH: self._refresh, WATCH: self._watch}

    def renderers(self) -> Mapping[str, Renderer]:
        return {CHART: _render_chart}

    def diagnose(self) -> Diagnosis | None:
        heads = self._heads()
        for group, head in heads.items():
            if head.trouble:
                cause = self.context.messages.text(f"club.trouble.{head.trouble}")
                return Diagnosis(Verdict.FAULT, "club.troubled", {"group": group, "cause": cause})
            if self._is_stale(head):
                return Diagnosis(Verdict.FAULT, "club.stale", {"group": group})
            if not head.fetched_at:
                return Diagnosis(Verdict.NOTE, "club.new", {"group": group})
        return Diagnosis(Verdict.OK, "club.ok", {"groups": ", ".join(heads)}) if heads else None

    def _refresh(self, _job: Job, deadline: Deadline) -> None:
        for report in refresh_all(self.context, deadline):
            log.log(logging.INFO if report.ok else logging.WARNING, "club refresh", extra={"outcome": report.text})

    def _watch(self, _job: Job, _deadline: Deadline) -> None:
        if stale := [group for group, head in self._heads().items() if self._is_stale(head)]:
            log.warning("club data is stale", extra={"groups": stale})
            self.context.measure("StaleClubs", len(stale))  # only then: CloudWatch bills a metric by the hour

    def _heads(self) -> dict[str, ClubHead]:
        groups = sorted(groups_in_use(self.context.store, self.context.settings))
        return {group: ClubRepository(self.context.store, group).head()[0] for group in groups}

    def _is_stale(self, head: ClubHead) -> bool:
        """A group that has only just been chosen, and not yet tried, is not."""
        oldest = self.context.clock.now().timestamp() - _MISSED_REFRESHES * self.context.settings.refresh_minutes * 60
        return bool(head.attempted_at) and head.fetched_at < oldest

    @cached_property
    def _service(self) -> ClubService:
        return ClubService(self.context)


def _render_chart(recipe: FileRecipe) -> bytes:
    from dinah.features.club.chart import draw_chart  # Pillow is slow to import

    return draw_chart(recipe.source)


FEATURE = ClubFeature
