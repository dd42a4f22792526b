"""The answers about one club, for commands and tools alike. Each is one message, and the same as data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from dinah.core.errors import Refused
from dinah.core.outgoing import Button, FileRecipe, Outgoing
from dinah.core.text import one_line, shown_name
from dinah.core.turns import Reply
from dinah.core.typed_tools import Arguments
from dinah.features.club import arguments
from dinah.features.club.club import Club
from dinah.features.club.formatter import ClubFormatter
from dinah.features.club.problems import judge_called, split_problem
from dinah.features.club.ranks import Standing, problem_key
from dinah.features.club.records import DAY, Member
from dinah.features.club.spec import MAX_HANDLE_CHARACTERS, MAX_JUDGE_CHARACTERS, PERIODS

CHART = "chart"  # the kind of its file recipe
PAGE_ROWS = 10
MAX_LISTED = 100  # in `data`, which also has the total
_CONTESTS = 5
_SUGGESTIONS = 5
_CHART_POINTS = 60
_NAMES_OFFERED = 5
_JUDGES_OFFERED = 15


@dataclass(frozen=True)
class Answers:
    club: Club
    words: ClubFormatter
    linked: str | None
    """The asker's handle."""
    vjudge_url: str

    def leaderboard(self, period: str, page: int) -> Outgoing:
        standings = self._standings(period)
        pages = max(ceil(len(standings) / PAGE_ROWS), 1)
        page = min(max(page, 1), pages)
        title = self.words.say("leaderboard", club=self._name, period=self._period(period), page=page, pages=pages)
        turns = [(key, to) for key, to in (("previous", page - 1), ("next", page + 1)) if 1 <= to <= pages]
        buttons = [Button(self.words.say(key), "leaderboard", {"period": period, "page": to}) for key, to in turns]
        return replace(self._table(title, period, standings[(page - 1) * PAGE_ROWS :][:PAGE_ROWS]), buttons=buttons)

    def top(self, asked: arguments.Top) -> Outgoing:
        standings = self._standings(asked.period)
        shown = standings[: asked.count]
        title = self.words.say("top", club=self._name, period=self._period(asked.period), count=len(shown))
        tied = sum(each.rank == shown[-1].rank for each in standings[asked.count :])
        note = self.words.say("also_tied", count=tied, rank=shown[-1].rank) if tied else ""
        return self._table(title, asked.period, shown, note)

    def member(self, asked: arguments.OneMember) -> Outgoing:
        member, say = self._counted(asked.handle), self.words.say
        data = self._facts(member)
        values = {name: say("unknown") if value is None else value for name, value in data.items()}
        values |= {"last_seen": self.words.last_seen(member), "last_solved": self.words.last_solved(member)}
        title = say("member", person=self.words.person(member), club=self._name, **values)
        [by_judge] = self.club.problems_of([member])
        counts = dict(sorted(((judge, len(each)) for judge, each in by_judge.items()), key=lambda each: -each[1]))
        judges = [f"{shown_name(judge)} {count}" for judge, count in counts.items()]
        return self._answer(title, judges, data | {"by_judge": counts}, " · ", self._gaps([member]))

    def member_with_chart(self, asked: arguments.OneMember) -> Outgoing:
        member = self._counted(asked.handle)
        source = {"title": self.words.say("chart"), "points": self._progress(member)}
        return replace(self.member(asked), files=[FileRecipe("progress.png", CHART, source)])

    def who_solved(self, asked: arguments.WhoSolved) -> Outgoing:
        self._need_lists()
        typed = one_line(asked.problem.strip("`"), len(asked.problem))
        judge, name = split_problem(self.club.head.judges, typed)
        found = self.club.problems_called([judge], name) if judge else []
        found = found or self.club.problems_called(None, typed)
        gaps = self._gaps(self.club.members)
        if not found:
            title = self.words.say("nobody_solved", problem=shown_name(typed))
            return self._answer(title, [], {"problem": typed, "total": 0, "handles": []}, note=gaps)
        problem, *namesakes = (problem_key(*each) for each in found[:_NAMES_OFFERED])
        handles = [member.handle for member in self.club.solvers(*found[0])]
        title = self.words.say(
            "solved_by", problem=shown_name(problem), count=len(handles), members=len(self.club.members)
        )
        if namesakes:
            gaps = f"{self.words.say('namesakes', problems=', '.join(map(shown_name, namesakes)))} {gaps}".strip()
        data = {"problem": problem, "total": len(handles), "handles": handles[:MAX_LISTED]}
        return self._answer(title, [shown_name(handle) for handle in handles], data, ", ", gaps)

    def in_common(self, asked: arguments.InCommon) -> Outgoing:
        self._need_lists()
        names = [*asked.handles, *([""] if asked.include_me or len(asked.handles) == 1 else [])]
        people = list({member.handle: member for member in map(self._listed, names)}.values())
        if len(people) == 1:
            raise Refused("club.name_two")
        everyone = [member for member in self.club.members if member.listing and member.listing.problems]
        problems = self.club.in_common(people or everyone)
        if people:
            who = ", ".join(shown_name(member.handle) for member in people)
            title = self.words.say("in_common", who=who, count=len(problems))
        else:
            title = self.words.say("all_in_common", members=len(everyone), count=len(problems))
        data = {"handles": [each.handle for each in people], "total": len(problems), "problems": problems[:MAX_LISTED]}
        return self._answer(
            title, [shown_name(each) for each in problems], data, ", ", self._gaps(people or self.club.members)
        )

    def quiet(self, asked: arguments.Quiet) -> Outgoing:
        if asked.by == "seen":
            members, unsure, when = self.club.unseen_for(asked.days), 0, self.words.last_seen
        else:
            self._standings("all")
            (members, unsure), when = self.club.without_solves_for(asked.days), self.words.last_solved
        title = self.words.say(f"quiet.{asked.by}", days=asked.days, count=len(members), members=len(self.club.members))
        lines = [f"- {shown_name(member.handle)}: {when(member)}" for member in members]
        data = {"total": len(members), "unsure": unsure, "handles": [each.handle for each in members[:MAX_LISTED]]}
        return self._answer(title, lines, data, note=self.words.say("quiet.unsure", count=unsure) if unsure else "")

    def most_solved(self, asked: arguments.MostSolved) -> Outgoing:
        self._need_lists()
        title = self.words.say("most_solved", club=self._name)
        return self._problems(title, self.club.head.most_solved[: asked.count])

    def suggestions(self, asked: arguments.Suggestions) -> Outgoing:
        member = self._listed(asked.handle)
        judge = judge_called(self.club.head.judges, asked.judge)
        if asked.judge and judge is None:
            known = ", ".join(map(shown_name, self.club.head.judges[:_JUDGES_OFFERED]))
            raise Refused(
                "club.unknown_judge", judge=shown_name(one_line(asked.judge, MAX_JUDGE_CHARACTERS)), judges=known
            )
        problems = self.club.unsolved_by(member, judge)[:_SUGGESTIONS]
        title = self.words.say("suggestions" if problems else "no_suggestions", handle=shown_name(member.handle))
        return self._problems(title, problems)

    def contests(self, _: Arguments) -> Outgoing:
        words = self.words
        coming = [contest for contest in self.club.head.contests if contest.ends > words.now]
        lines = [
            words.say(
                "contest.running" if contest.begins <= words.now else "contest.upcoming",
                title=shown_name(contest.title),
                begins=words.time(contest.begins),
                ends=words.time(contest.ends),
                link=f"{self.vjudge_url}/contest/{contest.id}",
            )
            for contest in coming[:_CONTESTS]
        ]
        title = words.say("contest.title" if coming else "contest.none", club=self._name)
        footer = words.say("fresh.age", age=words.age(self.club.head.fetched_at))
        data = [each.model_dump() | {"running": each.begins <= words.now} for each in coming]
        return _outgoing(words.listing(title, lines, footer, total=len(coming)), {"contests": data})

    def find(self, name: str) -> Member:
        """With no name, the asker."""
        if not (name := name or self.linked or ""):
            raise Refused("club.not_linked")
        found = self.club.members_called(name)
        if len(found) == 1:
            return found[0]
        shown = shown_name(one_line(name, MAX_HANDLE_CHARACTERS))
        if not found:
            raise Refused("club.unknown_member", name=shown, club=self._name)
        handles = ", ".join(shown_name(member.handle) for member in found[:_NAMES_OFFERED])
        raise Refused("club.several_members", name=shown, handles=handles)

    @property
    def _name(self) -> str:
        return shown_name(self.club.name)

    def _period(self, period: str) -> str:
        return self.words.say(f"period.{period}")

    def _standings(self, period: str) -> list[Standing]:
        """Refuses while nobody's count is known, when an empty answer would be a false one."""
        if period not in PERIODS:
            raise Refused("club.unknown_period", periods=", ".join(PERIODS))
        if not (standings := self.club.standings(period)):
            raise Refused("club.no_counts", club=self._name, cause=self._cause(None))
        return standings

    def _need_lists(self) -> None:
        if self._standings("all")[0].solved and not self.club.head.most_solved:
            raise Refused("club.no_counts", club=self._name, cause=self._cause(None))

    def _counted(self, name: str) -> Member:
        if (member := self.find(name)).reading is None:
            raise Refused("club.no_counts", club=shown_name(member.handle), cause=self._cause(member))
        return member

    def _listed(self, name: str) -> Member:
        if (member := self._counted(name)).listing is None:
            raise Refused("club.no_list", handle=shown_name(member.handle), cause=self._cause(member))
        return member

    def _cause(self, member: Member | None) -> str:
        return self.words.say(f"trouble.{(member and member.trouble) or self.club.head.trouble or 'unreadable'}")

    def _gaps(self, members: Sequence[Member]) -> str:
        behind = sum(member.reading is not None and not member.list_is_current for member in members)
        return self.words.say("fresh.lists", count=behind) if behind else ""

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
        """[date, solved] pairs. The profile's recent counts give a past to a member first read today."""
        known = dict(self.club.history(member))
        if reading := member.reading:
            profile, first = reading.profile, min(known, default=reading.at)
            for count, days in ((profile.last_month, 30), (profile.last_week, 7), (profile.last_day, 1)):
                if count is not None and reading.at - days * DAY < first:
                    known[reading.at - days * DAY] = max(profile.solved - count, 0)
            known[max(member.stale_since or self.club.head.fetched_at, reading.at, *known)] = profile.solved
        points = list({self.words.date(at): solved for at, solved in sorted(known.items())}.items())
        step = ceil(len(points) / _CHART_POINTS)
        return [[date, solved] for date, solved in (*points[:-1:step], points[-1])]

    def _table(self, title: str, period: str, standings: Sequence[Standing], note: str = "") -> Outgoing:
        before = self.club.ranks_a_week_ago.get(period)
        lines, rows = [], []
        for each in standings:
            moved = before[each.member.handle] - each.rank if before and each.member.handle in before else None
            row = self.words.say("row", rank=each.rank, person=self.words.person(each.member), solved=each.solved)
            lines.append(row + (self._movement(moved) if before else ""))
            rows.append({"rank": each.rank, "handle": each.member.handle, "solved": each.solved, "moved": moved})
        legend = self.words.say("moved.legend") if before else ""
        return self._answer(title, lines, {"period": period, "members": rows}, note=f"{note} {legend}".strip())

    def _movement(self, moved: int | None) -> str:
        if moved is None:
            return f" {self.words.say('moved.new')}"
        return f" {'▲' if moved > 0 else '▼'}{abs(moved)}" if moved else ""

    def _problems(self, title: str, problems: Sequence[tuple[str, int]]) -> Outgoing:
        lines = [self.words.say("problem", problem=shown_name(problem), count=count) for problem, count in problems]
        data = {"problems": [{"problem": problem, "solvers": count} for problem, count in problems]}
        return self._answer(title, lines, data, note=self._gaps(self.club.members))

    def _answer(
        self, title: str, items: Sequence[str], data: dict[str, Any], separator: str = "\n", note: str = ""
    ) -> Outgoing:
        footer = f"{note}\n{self.words.freshness(self.club)}".strip()
        return _outgoing(self.words.listing(title, items, footer, separator), data)


def _outgoing(text: str, data: dict[str, Any]) -> Outgoing:
    return Outgoing(Reply(messages=[text], delays=[0.0], data=data))
