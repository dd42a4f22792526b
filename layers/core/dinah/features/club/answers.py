"""What every answer about a club needs, and the answers about members and contests.

Commands and tools give the same ones. Each is one message, and the same as data.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Any, TypeVar

from dinah.core.errors import Refused
from dinah.core.feature import FeatureContext
from dinah.core.outgoing import Button, FileRecipe, Outgoing
from dinah.core.text import one_line, shown_name
from dinah.core.typed_tools import Arguments
from dinah.features.club import arguments
from dinah.features.club.club import Club
from dinah.features.club.codeforces.lookups import Lookups
from dinah.features.club.codeforces.problem_set import ProblemSet
from dinah.features.club.formatter import ClubFormatter
from dinah.features.club.problems import contest_page, judge_called, problem_page
from dinah.features.club.ranks import Standing
from dinah.features.club.records import DAY, Member
from dinah.features.club.settings import ClubSettings
from dinah.features.club.spec import MAX_HANDLE_CHARACTERS, MAX_JUDGE_CHARACTERS, PERIODS

CHART = "chart"  # the kind of its file recipe
PAGE_ROWS = 10
MAX_LISTED = 100  # in `data`, which also has the total
NAMES_OFFERED = 5
_CONTESTS = 5  # of each site
_CHART_POINTS = 60
_JUDGES_OFFERED = 15
_BUTTON_ID_CHARACTERS = 100  # Discord's limit

_Row = TypeVar("_Row")


@dataclass(frozen=True)
class Answers:
    context: FeatureContext
    club: Club
    words: ClubFormatter
    codeforces: Lookups
    user: str
    linked: str | None
    """The asker's handle in the club."""

    def member(self, asked: arguments.OneMember) -> Outgoing:
        member, say = self._counted(asked.handle), self.words.say
        data = self._facts(member)
        values = {name: say("unknown") if value is None else value for name, value in data.items()}
        values |= {"last_seen": self.words.last_seen(member), "last_solved": self.words.last_solved(member)}
        lines = [say("member", person=self.words.person(member), club=self.name, **values)]
        if data["vjudge_rank"]:
            lines.append(say("vjudge_rank", rank=data["vjudge_rank"]))
        if account := self.club.accounts.get(member.handle):
            lines.append(self.words.rating(account))
            data |= {"codeforces": account.handle, "rating": account.rating, "max_rating": account.max_rating}
        [by_judge] = self.club.problems_of([member])
        counts = dict(sorted(((judge, len(each)) for judge, each in by_judge.items()), key=lambda each: -each[1]))
        judges = [f"{shown_name(judge)} {count}" for judge, count in counts.items()]
        return self.listing("\n".join(lines), judges, data | {"by_judge": counts}, " · ", self.gaps([member]))

    def member_with_chart(self, asked: arguments.OneMember) -> Outgoing:
        member = self._counted(asked.handle)
        source = {"title": self.words.say("chart"), "points": self._progress(member)}
        return replace(self.member(asked), files=[FileRecipe("progress.png", CHART, source)])

    def quiet(self, asked: arguments.Quiet) -> Outgoing:
        if asked.by == "seen":
            members, unsure, when = self.club.unseen_for(asked.days), 0, self.words.last_seen
        else:
            self.standings("all")
            (members, unsure), when = self.club.without_solves_for(asked.days), self.words.last_solved
        title = self.words.say(f"quiet.{asked.by}", days=asked.days, count=len(members), members=len(self.club.members))
        lines = [f"- {shown_name(member.handle)}: {when(member)}" for member in members]
        data = {"total": len(members), "unsure": unsure, "handles": [each.handle for each in members[:MAX_LISTED]]}
        return self.listing(title, lines, data, note=self.words.say("quiet.unsure", count=unsure) if unsure else "")

    def contests(self, _: Arguments) -> Outgoing:
        words, rounds = self.words, self.codeforces.repository.rounds()
        sites = {"vjudge": self.club.head.contests, "codeforces": rounds.contests}
        coming = {site: [each for each in contests if each.ends > words.now] for site, contests in sites.items()}
        shown = [(site, each) for site, contests in coming.items() for each in contests[:_CONTESTS]]
        lines = [
            words.say(
                "contest.running" if contest.begins <= words.now else "contest.upcoming",
                title=shown_name(contest.title),
                begins=words.time(contest.begins),
                ends=words.time(contest.ends),
                link=contest_page(site, contest.id, self._vjudge_url),
            )
            for site, contest in sorted(shown, key=lambda each: each[1].begins)
        ]
        data = [
            each.model_dump() | {"running": each.begins <= words.now, "site": site}
            for site, contests in coming.items()
            for each in contests
        ]
        if not (times := [at for at in (self.club.head.fetched_at, rounds.fetched_at) if at]):
            raise Refused("club.no_counts", club=self.name, cause=self.cause(None))
        title = words.say("contest.title" if data else "contest.none", club=self.name)
        footer = words.say("fresh.age", age=words.age(min(times)))
        return Outgoing.saying(words.listing(title, lines, footer, total=len(data)), data={"contests": data})

    def find(self, name: str) -> Member:
        """With no name, the asker."""
        if not (name := name or self.linked or ""):
            raise Refused("club.not_linked")
        found = self.club.members_called(name)
        if len(found) == 1:
            return found[0]
        shown = shown_name(one_line(name, MAX_HANDLE_CHARACTERS))
        if not found:
            raise Refused("club.unknown_member", name=shown, club=self.name)
        handles = ", ".join(shown_name(member.handle) for member in found[:NAMES_OFFERED])
        raise Refused("club.several_members", name=shown, handles=handles)

    def vjudge_handle(self, name: str) -> str:
        if not any(self.club.is_on_vjudge(each) for each in self.club.members_called(name)):
            raise Refused(
                "club.link.not_on_vjudge", name=shown_name(one_line(name, MAX_HANDLE_CHARACTERS)), club=self.name
            )
        return self.find(name).handle

    def listed(self, name: str) -> Member:
        if (member := self._counted(name)).listing is None:
            raise Refused("club.no_list", handle=shown_name(member.handle), cause=self.cause(member))
        return member

    def judge(self, typed: str) -> str | None:
        """None for no judge in particular."""
        if (judge := judge_called(self.club.judges, typed)) or not typed:
            return judge
        known = ", ".join(map(shown_name, self.club.judges[:_JUDGES_OFFERED]))
        raise Refused("club.unknown_judge", judge=shown_name(one_line(typed, MAX_JUDGE_CHARACTERS)), judges=known)

    @property
    def name(self) -> str:
        return self.words.club(self.club)

    def standings(self, period: str) -> list[Standing]:
        """Refuses while nobody's count is known, when an empty answer would be a false one."""
        if period not in PERIODS:
            raise Refused("club.unknown_period", periods=", ".join(PERIODS))
        if not (standings := self.club.standings(period)):
            raise no_numbers(self.club, self.words)
        return standings

    def need_lists(self) -> None:
        standings = self.standings("all")
        if standings[0].solved and not any(each.member.listing and each.solved for each in standings):
            raise no_numbers(self.club, self.words)

    def cause(self, member: Member | None) -> str:
        return self.words.cause(self.club.trouble_of(member) if member else next(iter(self.club.troubles), None))

    def gaps(self, members: Sequence[Member]) -> str:
        behind = sum(member.reading is not None and not member.list_is_current for member in members)
        return self.words.say("fresh.lists", count=behind) if behind else ""

    @cached_property
    def problem_set(self) -> ProblemSet:
        return self.codeforces.known_problems()

    def problem(self, key: str, titles: Mapping[str, str]) -> str:
        """With its title and rating where they are known, and its link. `titles` has those of unlisted problems."""
        known, page = self.problem_set.by_key.get(key), problem_page(key, self._vjudge_url)
        title = known.title if known else titles.get(key)
        parts = (shown_name(key), title and shown_name(title), known and known.rating and f"({known.rating})")
        return " ".join(part for part in (*parts, page and f"<{page}>") if part)

    def titles_from(self, members: Sequence[Member]) -> dict[str, str]:
        """Of the unlisted problems that they have tried on Codeforces."""
        works = self.club.works([member for member in members if member.handle in self.club.accounts])
        return {key: title for work in works if work.codeforces for key, title in work.codeforces.titles.items()}

    def listing(
        self,
        title: str,
        items: Sequence[str],
        data: dict[str, Any],
        separator: str = "\n",
        note: str = "",
        total: int = 0,
    ) -> Outgoing:
        footer = f"{note}\n{self.words.freshness(self.club)}".strip()
        return Outgoing.saying(self.words.listing(title, items, footer, separator, total), data=data)

    def page_of(
        self, rows: Sequence[_Row], page: int, command: str, options: Mapping[str, str]
    ) -> tuple[Sequence[_Row], str, list[Button]]:
        """The nearest page that exists, which one that is in words, and the buttons that run `command` for the next."""
        pages = max(ceil(len(rows) / PAGE_ROWS), 1)
        page = min(max(page, 1), pages)
        given: dict[str, str | int | bool] = {name: value for name, value in options.items() if value}
        turns = [(key, to) for key, to in (("previous", page - 1), ("next", page + 1)) if 1 <= to <= pages]
        fits = len(json.dumps([command, given | {"page": pages}], separators=(",", ":"))) <= _BUTTON_ID_CHARACTERS
        buttons = [Button(self.words.say(key), command, given | {"page": to}) for key, to in turns if fits]
        return rows[(page - 1) * PAGE_ROWS :][:PAGE_ROWS], self.words.say("page", page=page, pages=pages), buttons

    @property
    def _vjudge_url(self) -> str:
        return self.context.settings.section(ClubSettings).vjudge_url

    def _counted(self, name: str) -> Member:
        if (member := self.find(name)).reading is None:
            raise Refused("club.no_counts", club=shown_name(member.handle), cause=self.cause(member))
        return member

    def _facts(self, member: Member) -> dict[str, Any]:
        standings = self.club.standings("all")
        profile = member.reading.profile.model_dump() if member.reading else {}
        return {
            "handle": member.handle,
            "rank": next(each.rank for each in standings if each.member is member),
            "members": len(standings),
            "vjudge_rank": profile["rank"],
        } | {name: profile[name] for name in ("solved", "attempted", "last_week", "last_month")}

    def _progress(self, member: Member) -> list[list[str | int]]:
        """[date, solved] pairs. vjudge's recent counts give a past to a member first read today."""
        [work] = self.club.works([member])
        known = dict(work.vjudge.history if work.vjudge else ())
        if work.codeforces:
            since = work.dated_since if None in work.solved.values() else 0
            times = sorted(at or since for at in work.solved.values())
            known = {at: count for count, at in enumerate(times, 1) if at >= since}
        if reading := member.reading:
            profile, first = reading.profile, min(known, default=reading.at)
            for count, days in ((profile.last_month, 30), (profile.last_week, 7), (profile.last_day, 1)):
                if count is not None and reading.at - days * DAY < first:
                    known[reading.at - days * DAY] = max(profile.solved - count, 0)
            known[max(member.stale_since or self.club.fetched_at, reading.at, *known)] = profile.solved
        points = list({self.words.date(at): solved for at, solved in sorted(known.items())}.items())
        step = ceil(len(points) / _CHART_POINTS)
        return [[date, solved] for date, solved in (*points[:-1:step], points[-1])]


def no_numbers(club: Club, words: ClubFormatter) -> Refused:
    """Where Codeforces isn't used yet, it offers that."""
    if not club.troubles or (club.head.unfinished and not club.head.generation):
        return Refused("club.fetching", club=words.club(club))
    key = "club.no_counts" if club.accounts else "club.no_counts_try_codeforces"
    return Refused(key, club=words.club(club), cause=words.cause(club.troubles[-1]))
