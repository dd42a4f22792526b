"""The club skill."""

from collections.abc import Callable, Mapping, Sequence
from datetime import tzinfo
from typing import Any
from weakref import WeakKeyDictionary

from dinah.domain.commands import Handler
from dinah.domain.turns import FileRecipe, Outgoing
from dinah.skills.club import arguments
from dinah.skills.club.answers import CHART, Answers
from dinah.skills.club.briefing import Briefing
from dinah.skills.club.club import Club
from dinah.skills.club.commands import ClubCommands
from dinah.skills.club.desk import Desk
from dinah.skills.club.finding import Finder
from dinah.skills.skill import Arguments, Asker, Renderer, Tool, Workbench

_BRIEFINGS_KEPT = 16  # of each club


class ClubSkill:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._desk = Desk(bench)
        self._texts = bench.folders.table("skills", "club.toml")
        self._finder = Finder(self._desk, bench.folders)
        self._briefings: WeakKeyDictionary[Club, dict[tuple[tzinfo, int], str]] = WeakKeyDictionary()

    def tools(self) -> Sequence[Tool]:
        find, run = self._finder, self._running
        return (
            Tool("club_top", arguments.Top, run(Answers.top), find.top),
            Tool("club_who_solved", arguments.WhoSolved, run(Answers.who_solved), find.who_solved),
            Tool("club_in_common", arguments.InCommon, run(Answers.in_common), find.in_common),
            Tool("club_quiet", arguments.Quiet, run(Answers.quiet), find.quiet),
            Tool("club_member", arguments.OneMember, run(Answers.member), find.member),
            Tool("club_most_solved", arguments.MostSolved, run(Answers.most_solved), find.most_solved),
            Tool("club_contests", Arguments, run(Answers.contests), find.contests),
            Tool("club_suggest", arguments.Suggestions, run(Answers.suggestions), find.suggestions),
        )

    def handlers(self) -> Mapping[str, Handler]:
        return ClubCommands(self._bench, self._desk).handlers()

    def renderers(self) -> Mapping[str, Renderer]:
        return {CHART: _render_chart}

    def briefing(self, asker: Asker, max_characters: int) -> str:
        if (group := self._desk.group(asker.server)) is None:
            text = self._texts["briefing.no_group"]
            return text if len(text) <= max_characters else ""
        zone = self._desk.zone(asker.server)
        return self._desk.consult(group, lambda club: self._briefing_of(club, zone, max_characters))

    def _briefing_of(self, club: Club, zone: tzinfo, limit: int) -> str:
        kept = self._briefings.setdefault(club, {})
        if (text := kept.get((zone, limit))) is None:
            if len(kept) >= _BRIEFINGS_KEPT:
                kept.clear()
            text = kept[zone, limit] = Briefing(club, self._texts, zone).within(limit)
        return text

    def _running(self, question: Callable[[Answers, Any], Outgoing]) -> Callable[[Asker, Any], Outgoing]:
        return lambda asker, asked: self._desk.answer(asker, lambda answers: question(answers, asked))


def _render_chart(recipe: FileRecipe) -> bytes:
    from dinah.skills.club.chart import draw_chart  # Pillow is slow to import

    return draw_chart(recipe.source)
