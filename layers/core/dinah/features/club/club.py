"""One published refresh of a group, and the exact answers that it holds."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TypeVar

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt

from dinah.core.folding import fold
from dinah.core.store import Store
from dinah.features.club.ranks import Standing, by_popularity, problem_key, standings, tally
from dinah.features.club.records import DAY, Member
from dinah.features.club.repository import ClubRepository, Superseded, solves_key, solves_keys
from dinah.features.club.spec import PERIODS

# By judge, the problems with a line end on each side of each: a tenth of the memory of a set, and `in` still works.
_Lines = dict[str, str]
_KEPT = 4
_ATTEMPTS = 3

Answer = TypeVar("Answer")


class Club:
    """The solved lists are read only when a question needs them, which may raise Superseded."""

    def __init__(self, repository: ClubRepository, previous: "Club | None" = None) -> None:
        self.group = repository.group
        self.head, self.version = repository.head()
        self.members = repository.members(self.head)
        self._repository = repository
        self._standings = {period: standings(self.members, period) for period in PERIODS}
        kept = previous._lists if previous else {}
        self._lists: dict[str, _Lines] = {key: kept[key] for key in solves_keys(self.members) if key in kept}

    @property
    def name(self) -> str:
        return self.head.name or self.group

    @cached_property
    def as_of(self) -> int:
        """When the newest of the counts was last known to be current."""
        times = (member.stale_since or self.head.fetched_at for member in self.members if member.reading)
        return max(times, default=self.head.fetched_at)

    def standings(self, period: str) -> list[Standing]:
        return self._standings[period]

    @cached_property
    def ranks_a_week_ago(self) -> dict[str, dict[str, int]]:
        snapshot = self._repository.snapshot(self.head.week_ago)[0] if self.head.week_ago else None
        return snapshot.ranks if snapshot else {}

    def members_called(self, name: str) -> list[Member]:
        """By handle, else by nickname, else by the first word of a nickname, else by that of a handle."""
        wanted = fold(name.replace("`", "")).strip()
        for index in self._name_indexes:
            if found := index.get(wanted) or index.get(wanted.lstrip("@")):
                return found
        return []

    def history(self, member: Member) -> list[tuple[int, int]]:
        return self._repository.solves(key).history if (key := solves_key(member)) else []

    def problems_of(self, members: Sequence[Member]) -> Iterable[dict[str, list[str]]]:
        """Each one's, by judge."""
        return ({judge: text[1:-1].split("\n") for judge, text in lines.items()} for lines in self._lines_of(members))

    def problems_called(self, judges: Iterable[str] | None, name: str) -> list[tuple[str, str]]:
        """The (judge, problem) pairs of that name that anyone has solved, most solved first. None: on any judge."""
        wanted = name.casefold()
        found = [
            (judge, problem)
            for judge in (self._solvers if judges is None else judges)
            for problem in self._solvers.get(judge, ())
            if problem.casefold() == wanted
        ]
        return sorted(found, key=lambda each: (-self._solvers[each[0]][each[1]], each))

    def solvers(self, judge: str, problem: str) -> list[Member]:
        """In rank order."""
        ranked = [each.member for each in self.standings("all")]
        line = f"\n{problem}\n"
        lists = self._lines_of(ranked)
        return [member for member, lines in zip(ranked, lists, strict=True) if line in lines.get(judge, "")]

    def in_common(self, members: Sequence[Member]) -> list[str]:
        solvers = tally(self.problems_of(members))
        return [problem for problem, count in by_popularity(solvers) if count == len(members)]

    def unsolved_by(self, member: Member, judge: str | None) -> list[tuple[str, int]]:
        """What clubmates solved and this member hasn't, most solved first."""
        [own] = self.problems_of([member])
        solved = {problem_key(name, problem) for name, problems in own.items() for problem in problems}
        popular = self._popular if judge is None else by_popularity({judge: self._solvers.get(judge, {})})
        return [each for each in popular if each[0] not in solved]

    def unseen_for(self, days: int) -> list[Member]:
        """Longest away first. Days count back from the refresh, so that old data doesn't make everyone quiet."""
        edge = self.head.fetched_at - days * DAY
        away = [member for member in self.members if (member.last_seen or 0) <= edge]
        return sorted(away, key=lambda member: (member.last_seen is None, member.last_seen, member.handle))

    def without_solves_for(self, days: int) -> tuple[list[Member], int]:
        """Those who certainly solved nothing in that time, and how many more may not have."""
        certain, unsure = [], 0
        for member in self.members:
            if member.reading is None:
                continue
            span = member.reading.last_solved
            edge = (member.stale_since or max(self.head.fetched_at, member.reading.at)) - days * DAY
            if span is None or span.before <= edge:
                certain.append((span is None, span.before if span else 0, member.handle, member))
            elif span.after is None or span.after // DAY < edge // DAY:
                unsure += 1
        return [each[-1] for each in sorted(certain, key=lambda each: each[:-1])], unsure

    @cached_property
    def _solvers(self) -> dict[str, Counter[str]]:
        return tally(self.problems_of(self.members))

    @cached_property
    def _popular(self) -> list[tuple[str, int]]:
        return by_popularity(self._solvers)

    @cached_property
    def _name_indexes(self) -> list[dict[str, list[Member]]]:
        indexes: list[dict[str, list[Member]]] = [{}, {}, {}, {}]
        for member in self.members:
            handle, nickname = fold(member.handle), fold(member.nickname)
            names = (handle, nickname, nickname.partition(" ")[0], handle.partition("_")[0])
            for index, name in zip(indexes, names, strict=True):
                if name:
                    index.setdefault(name, []).append(member)
        return indexes

    def _lines_of(self, members: Sequence[Member]) -> list[_Lines]:
        for key, solves in self._repository.many_solves(
            [key for key in solves_keys(members) if key not in self._lists]
        ):
            self._lists[key] = {judge: "\n".join(["", *problems, ""]) for judge, problems in solves.by_judge.items()}
        return [{} if key is None else self._lists[key] for key in map(solves_key, members)]


class Clubs:
    """Keeps the clubs last asked about in memory, for as long as their data is the newest."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._kept: dict[str, Club] = {}
        self._lock = threading.Lock()

    def consult(self, group: str, question: Callable[[Club], Answer]) -> Answer:
        """Answers from one refresh throughout, starting again if the next replaces it meanwhile."""
        retrying = Retrying(retry=retry_if_exception_type(Superseded), stop=stop_after_attempt(_ATTEMPTS), reraise=True)
        return retrying(lambda: question(self._newest(group)))

    def _newest(self, group: str) -> Club:
        repository = ClubRepository(self._store, group)
        club = self._kept.get(group)
        if club is None or club.version != repository.head()[1]:
            club = Club(repository, club)
        with self._lock:
            self._kept.pop(group, None)
            self._kept[group] = club
            if len(self._kept) > _KEPT:
                del self._kept[next(iter(self._kept))]
        return club
