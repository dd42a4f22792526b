"""A tree of thoughts, and which way through it is best."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Literal

from dinah.turn.toolkit import ToolResult

# The angles that each node of a level branches into. Their words are in prompts/tasks/deep.toml.
LEVELS = (("direct", "pieces", "doubt"), ("finish", "check"))

Cap = Literal["time", "calls", "tokens"]


@dataclass(frozen=True)
class Score:
    chance: float
    """Of leading to a good answer, from 0 to 1."""
    potential: float
    """From -1, when it shuts good ways on, to 1, when it opens them."""
    by: Literal["model", "estimate"]

    @property
    def value(self) -> float:
        return self.chance * (1 + self.potential / 2)


@dataclass(frozen=True)
class Branch:
    place: tuple[int, ...]
    """`(2, 1)` is the first branch of the second."""
    label: str
    thought: str = ""
    score: Score | None = None
    results: Sequence[ToolResult] = ()
    failure: str | None = None
    """Why it has no thought: a cap, a ModelFailure, or `error`."""

    @property
    def id(self) -> str:
        return ".".join(map(str, self.place))


@dataclass(frozen=True)
class Tree:
    branches: Sequence[Branch]
    stopped_by: Cap | None = None
    calls: int = 0
    tokens: int = 0
    seconds: float = 0.0

    def under(self, place: tuple[int, ...]) -> list[Branch]:
        return sorted((each for each in self.branches if each.place[:-1] == place), key=lambda each: each.place)

    def paths(self) -> list[list[Branch]]:
        """Each way from the root to where thinking ended, the best first."""
        return sorted(self._paths_from(()), key=lambda path: -fmean(each.score.value for each in path if each.score))

    @property
    def best(self) -> list[Branch]:
        return next(iter(self.paths()), [])

    def results(self) -> list[ToolResult]:
        """The best path's, and what other branches looked up with other tools.

        A losing branch's calculation is left out, since code would show it as the answer. A private result never is,
        since it decides who may see the answer and the tree.
        """
        kept = [result for branch in self.best for result in branch.results]
        for branch in [*(each for path in self.paths() for each in path), *self.branches]:
            used = {result.tool for result in kept}
            kept += [
                result
                for result in branch.results
                if result not in kept and (result.private or not (result.tool in used or result.verbatim_note))
            ]
        return kept

    def to_data(self) -> dict[str, Any]:
        return {
            "branches": self._data_under(()),
            "best": [each.id for each in self.best],
            "stopped_by": self.stopped_by,
            "calls": self.calls,
            "tokens": self.tokens,
            "seconds": round(self.seconds, 1),
        }

    def _paths_from(self, place: tuple[int, ...]) -> list[list[Branch]]:
        scored = (each for each in self.under(place) if each.score)
        return [[each, *rest] for each in scored for rest in self._paths_from(each.place) or [[]]]

    def _data_under(self, place: tuple[int, ...]) -> list[dict[str, Any]]:
        return [
            {
                "id": each.id,
                "label": each.label,
                "thought": each.thought,
                "chance": each.score and each.score.chance,
                "potential": each.score and each.score.potential,
                "scored_by": each.score and each.score.by,
                "tools": list(dict.fromkeys(result.tool for result in each.results)),
                "failure": each.failure,
                "branches": self._data_under(each.place),
            }
            for each in self.under(place)
        ]
