"""Finds the club, the language and the time zone that apply to whoever is asking."""

from collections.abc import Callable
from datetime import UTC, tzinfo

from dinah.core.errors import Refused
from dinah.core.feature import FeatureContext
from dinah.core.incoming import Asker
from dinah.core.text import shown_name
from dinah.features.club import choices
from dinah.features.club.answers import Answers
from dinah.features.club.club import Answer, Club, Clubs
from dinah.features.club.early_refresh import refresh_if_neglected
from dinah.features.club.formatter import ClubFormatter
from dinah.features.club.settings import ClubSettings


class ClubService:
    def __init__(self, context: FeatureContext) -> None:
        self._context = context
        self._clubs = Clubs(context.store)

    def group(self, server: str | None) -> str | None:
        return choices.own_group(self._context.store, server) or choices.default_group(self._context.settings)

    def zone(self, server: str | None) -> tzinfo:
        """Not the person's own: a club's days are the same for all of its members."""
        return self._context.zone(server=server) or UTC

    def formatter(self, asker: Asker) -> ClubFormatter:
        now = int((asker.at or self._context.clock.now()).timestamp())
        return ClubFormatter(self._context.messages, asker.locale, self.zone(asker.server), now)

    def linked(self, user: str, server: str | None) -> str | None:
        return choices.link(user, server).read(self._context.store).data.get("handle")

    def consult(self, group: str, question: Callable[[Club], Answer]) -> Answer:
        def ask(club: Club) -> Answer:
            refresh_if_neglected(self._context, club)
            return question(club)

        return self._clubs.consult(group, ask)

    def answer(self, asker: Asker, question: Callable[[Answers], Answer]) -> Answer:
        """Refuses where there is no club, or nothing of it yet."""
        if (group := self.group(asker.server)) is None:
            raise Refused("club.no_group")
        words, linked = self.formatter(asker), self.linked(asker.user, asker.server)

        def ask(club: Club) -> Answer:
            if club.head.generation:
                return question(Answers(club, words, linked, self._context.settings.section(ClubSettings).vjudge_url))
            if club.head.trouble and not club.head.unfinished:
                raise Refused("club.no_counts", club=shown_name(group), cause=words.say(f"trouble.{club.head.trouble}"))
            raise Refused("club.fetching", club=shown_name(group))

        return self.consult(group, ask)
