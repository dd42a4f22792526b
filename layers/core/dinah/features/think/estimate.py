"""Scores a thought from its words, when no model can. Thoughts reached apart that agree are likelier to be right."""

from collections.abc import Sequence
from statistics import fmean

import regex

from dinah.core.folding import UNSPACED, fold
from dinah.features.think.tree import Branch, Score

_TERM = regex.compile(rf"[{UNSPACED}]{{2}}|\d+|\p{{L}}{{4,}}")
_STEM = 5
_ENOUGH_TERMS = 12
# An estimate stays near the middle, so that it neither beats a branch judged good nor loses to one judged bad.
_LEAST_CHANCE, _MOST_CHANCE, _MOST_POTENTIAL = 0.2, 0.7, 0.5


def estimate(branch: Branch, question: str, earlier: Sequence[Branch], peers: Sequence[Branch]) -> Score:
    """Chance rises with keeping to the question and agreeing with the level's others; potential, with what is new."""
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
