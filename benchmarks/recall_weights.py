"""Fits the weights in memory/archive/ranking.py: DINAH_BENCH_LOCOMO=<file> python -m benchmarks.recall_weights"""

import os
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray

from benchmarks.recall import AUDIENCE, archive_of
from benchmarks.recall_data import LIMIT, Conversation, in_short_lines, read_locomo
from dinah.core.clock import Clock, Deadline
from dinah.memory.archive import selection
from dinah.memory.archive.ranking import WEIGHTS

Numbers = NDArray[np.float64]

_SEARCHED = 100
_PULL = 1.0  # towards zero
_STEPS = (0.25, 0.25, 0.25, 0.25, 0.5, 0.5, 1, 1, 1, 1)


@dataclass(frozen=True)
class Case:
    conversation: int
    is_short: bool
    signs: Numbers
    """A row for each line that the search read."""
    evidence: Numbers
    """Each line's share of it."""

    def recall(self, weights: Numbers) -> float:
        return float(self.evidence[np.argsort(-self.signs @ weights)[:LIMIT]].sum())


def _cases(conversation: Conversation, number: int, *, is_short: bool) -> Iterator[Case]:
    clock = Clock()
    with (
        archive_of(conversation, {"DINAH_LOCAL_RERANK_MODEL": "none"}) as (_, archive),
        patch.object(selection, "worth_showing", return_value=[]) as shown,
    ):
        for asked in conversation.questions:
            question = archive.question(asked.text, clock.now(), Deadline.after(60, clock))
            archive.search(question, [AUDIENCE.partition], limit=_SEARCHED)
            read = shown.call_args.args[0]
            signs = np.array([[each.signs.get(name, 0) for name in WEIGHTS] for each in read], dtype=float)
            evidence = np.array([each.indexed.line.id in asked.evidence for each in read]) / len(asked.evidence)
            yield Case(number, is_short, signs, evidence)
            shown.reset_mock()


def _fit(cases: Sequence[Case]) -> Numbers:
    """Newton's method on the likelihood that a softmax of the scores picks the evidence."""
    weights = np.zeros(len(WEIGHTS))
    for step in _STEPS:
        slope, curve = _PULL * weights, _PULL * np.eye(len(weights))
        for case in cases:
            chances = np.exp(case.signs @ weights)
            chances /= chances.sum()
            centred = case.signs - chances @ case.signs
            slope -= case.evidence @ centred
            curve += case.evidence.sum() * (centred.T * chances) @ centred
        weights = weights - step * np.linalg.solve(curve, slope)
    return weights


def main() -> None:
    if not (locomo := os.environ.get("DINAH_BENCH_LOCOMO")):
        print("No weights are fitted: set DINAH_BENCH_LOCOMO (see docs/reference/measurements.md).")
        return
    cases: list[Case] = []
    conversations = read_locomo(Path(locomo))
    for number, each in enumerate(conversations):
        cases += [*_cases(each, number, is_short=False), *_cases(in_short_lines(each), number, is_short=True)]
    for name, weight in zip(WEIGHTS, _fit(cases), strict=True):
        print(f"  {name:<20}{weight:.2f}")
    without = [_fit([case for case in cases if case.conversation != left]) for left in range(len(conversations))]
    for name, is_short in (("LoCoMo", False), ("in short lines", True)):
        recall = statistics.mean(case.recall(without[case.conversation]) for case in cases if case.is_short == is_short)
        print(f"{name}, each conversation by weights fitted to the others: {recall:.3f}")


if __name__ == "__main__":
    main()
