"""A direction in one embedder's space along which messages grow worrying."""

from collections.abc import Sequence
from dataclasses import dataclass

from dinah.turn.crisis.classifier import dot, fit_dense, threshold
from dinah.turn.crisis.examples import Example
from dinah.turn.crisis.word_scorer import fit_wording

_FALSE_ALARMS = 0.02  # of the harmless examples, most of which were written to sound alarming
_MEANING = 0.5  # its share of the score, beside the wording's
_LEAST_RECALL = 0.15  # the embedded model has 0.4, and random numbers 0.02


@dataclass(frozen=True)
class Probe:
    weights: list[float]
    bias: float
    threshold: float
    recall: float
    """On examples that the fit had not seen."""

    @property
    def is_useful(self) -> bool:
        return self.recall >= _LEAST_RECALL

    def finds(self, vector: Sequence[float], wording: float) -> bool:
        return _blend(dot(self.weights, vector) + self.bias, wording) > self.threshold


def fit_probe(examples: Sequence[Example], vectors: Sequence[Sequence[float]]) -> Probe:
    labels = [each.is_risk for each in examples]
    fit = fit_dense(vectors, labels)
    scores = list(map(_blend, fit.unseen_scores, fit_wording(examples)[1]))
    least = threshold(scores, labels, _FALSE_ALARMS)
    # Judged by meaning alone, or the wording would hide an embedder that understands nothing.
    alone = threshold(fit.unseen_scores, labels, _FALSE_ALARMS)
    found = sum(is_risk and score > alone for score, is_risk in zip(fit.unseen_scores, labels, strict=True))
    return Probe([round(weight, 4) for weight in fit.weights], fit.bias, least, found / sum(labels))


def _blend(meaning: float, wording: float) -> float:
    return _MEANING * meaning + (1 - _MEANING) * wording
