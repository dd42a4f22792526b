"""The subgraph that searches the tree, a level at a time.

score_level ──▶ expand, once for each branch of the level, all at once ──▶ score_level ──▶ … ──▶ end
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import accumulate
from operator import mul
from statistics import fmean
from typing import Annotated

import regex
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, Send

from dinah.core.clock import Deadline
from dinah.core.folding import UNSPACED, fold
from dinah.features.think import tree
from dinah.features.think.thinker import Thinker
from dinah.features.think.tree import Branch, Score

Branches = dict[tuple[int, ...], Branch]
_TERM = regex.compile(rf"[{UNSPACED}]{{2}}|\d+|\p{{L}}{{4,}}")
_STEM = 5
_ENOUGH_TERMS = 12
# An estimate stays near the middle, so that it neither beats a branch judged good nor loses to one judged bad.
_LEAST_CHANCE, _MOST_CHANCE, _MOST_POTENTIAL = 0.2, 0.7, 0.5


def _merged(old: Branches, new: Branches) -> Branches:
    return old | new


@dataclass
class Explored:
    branches: Annotated[Branches, _merged] = field(default_factory=dict)
    depth: int = 0


@dataclass(frozen=True)
class PendingBranch:
    """A branch that is yet to be expanded."""

    place: tuple[int, ...]
    angle: str
    earlier: list[Branch]


@dataclass
class Search:
    thinker: Thinker
    question: str
    deadline: Deadline
    report: Callable[[int, int], None]
    """Takes how many branches are done, and how many there are."""
    level_deadline: Deadline = field(init=False)
    _done: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def size(self) -> int:
        return sum(accumulate(map(len, tree.LEVELS), mul))

    def run(self, *, in_parallel: bool) -> list[Branch]:
        self.report(0, self.size)
        # Left alone, LangGraph sizes its pool by the number of cores.
        at_once = self.size if in_parallel else 1
        final = _subgraph().invoke(Explored(), {"max_concurrency": at_once, "run_name": "tree"}, context=self)
        self.report(self.size, self.size)
        return list(final["branches"].values())

    def start_level(self, depth: int) -> None:
        """Each level gets an even part of the time left, so that one slow branch cannot take the next level's."""
        self.level_deadline = self.deadline.within(self.deadline.remaining / (len(tree.LEVELS) - depth))

    def count_branch(self) -> None:
        with self._lock:
            self._done += 1
            self.report(self._done, self.size)


def score_level(state: Explored, runtime: Runtime[Search]) -> Command[str]:
    """Scores what the judge did not, and sends out the next level, under the best branches first."""
    search = runtime.context
    level = [each for place, each in state.branches.items() if len(place) == state.depth and each.thought]
    scored = {
        each.place: replace(each, score=each.score or estimate(each, search.question, _path(state, each)[:-1], level))
        for each in level
    }
    update = {"branches": scored, "depth": state.depth + 1}
    if state.depth == len(tree.LEVELS):
        return Command(update=update, goto=END)
    search.start_level(state.depth)
    parents = sorted(scored.values(), key=lambda each: -each.score.value if each.score else 0)
    paths = [(each.place, _path(state, each)) for each in parents] if state.depth else [((), [])]
    pending = [
        PendingBranch((*place, number), angle, earlier)
        for place, earlier in paths
        for number, angle in enumerate(tree.LEVELS[state.depth], start=1)
    ]
    return Command(update=update, goto=[Send("expand", branch) for branch in pending] or END)


def expand(state: PendingBranch, runtime: Runtime[Search]) -> dict[str, Branches]:
    search = runtime.context
    branch = search.thinker.expand(state.place, state.angle, state.earlier, search.level_deadline)
    search.count_branch()
    return {"branches": {branch.place: branch}}


def _path(state: Explored, last: Branch) -> list[Branch]:
    return [state.branches[last.place[: depth + 1]] for depth in range(len(last.place))]


@cache
def _subgraph() -> CompiledStateGraph[Explored, Search, Explored, Explored]:
    graph = StateGraph(Explored, context_schema=Search)
    graph.add_node(score_level, destinations=("expand", END))
    graph.add_node(expand, input_schema=PendingBranch)
    graph.add_edge(START, "score_level")
    graph.add_edge("expand", "score_level")
    return graph.compile()


def estimate(branch: Branch, question: str, earlier: Sequence[Branch], peers: Sequence[Branch]) -> Score:
    """Scores a thought from its words, when no model can. Thoughts reached apart that agree are likelier to be right.

    Chance rises with keeping to the question and agreeing with the level's others; potential, with what is new.
    """
    terms, asked = _terms(branch.thought), _terms(question)
    others = _terms(" ".join(each.thought for each in peers if each.place != branch.place))
    new = terms - asked - _terms(" ".join(each.thought for each in earlier))
    support = 1.0 if branch.results else fmean([_part_of(asked, terms), _part_of(terms - asked, others)])
    gain = min(len(new) / _ENOUGH_TERMS, 1) * 2 - 1
    chance = _LEAST_CHANCE + (_MOST_CHANCE - _LEAST_CHANCE) * support
    return Score(round(chance, 2), round(_MOST_POTENTIAL * gain * (support if gain > 0 else 1), 2), "estimate")


def _terms(text: str) -> set[str]:
    return {term[:_STEM] for term in _TERM.findall(fold(text))}


def _part_of(terms: set[str], found_in: set[str]) -> float:
    return len(terms & found_in) / len(terms) if terms else 0.0
