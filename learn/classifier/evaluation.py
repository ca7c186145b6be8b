"""How well a classifier did on labels that it had not seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from learn.arrays import Indices, Mask, Matrix

CALIBRATION_BINS = 10


class CurvePoint(NamedTuple):
    labels: int
    accuracy: float


@dataclass(frozen=True)
class Evaluation:
    """Held-out results. `rows` (m,) are row numbers of the labelled examples; the tables are (m, k)."""

    rows: Indices
    probabilities: Matrix
    truth: Mask
    confident: Mask
    multi_label: bool
    threshold: float
    other_rows: Indices  # Held out too, but not representative: they show probable mistakes, and measure nothing.
    other_probabilities: Matrix
    learning_curve: Sequence[CurvePoint] = ()

    @cached_property
    def predicted(self) -> Mask:
        return decisions(self.probabilities, multi_label=self.multi_label)

    def summary(self) -> dict[str, Any]:
        """The figures as JSON. One that is undefined, such as the precision of a label never predicted, is None."""
        hits = (self.truth & self.predicted).sum(axis=0)
        counts = self.truth.sum(axis=0)
        guesses = self.predicted.sum(axis=0)
        return {
            "held_out": len(self.rows),
            "accuracy_at_1": accuracy_at(1, self.probabilities, self.truth),
            "accuracy_at_2": accuracy_at(2, self.probabilities, self.truth),
            "accuracy_at_3": accuracy_at(3, self.probabilities, self.truth),
            "macro_f1": macro_f1(self.predicted, self.truth),
            "micro_f1": micro_f1(self.predicted, self.truth) if self.multi_label else None,
            "labels": [
                {"precision": share(right, guessed), "recall": share(right, count), "count": int(count)}
                for right, guessed, count in zip(hits, guesses, counts, strict=True)
            ],
            "calibration_error": calibration_error(self.probabilities, self.truth),
            "threshold": self.threshold,
            "confident_precision": share((self.confident & self.truth).sum(), self.confident.sum()),
            "confident_coverage": float(self.confident.any(axis=1).mean()),
            "learning_curve": [point._asdict() for point in self.learning_curve],
        }


def decisions(probabilities: Matrix, *, multi_label: bool) -> Mask:
    if multi_label:
        return probabilities >= 0.5
    return np.asarray(np.eye(probabilities.shape[1], dtype=bool)[probabilities.argmax(axis=1)])


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def accuracy_at(depth: int, probabilities: Matrix, truth: Mask) -> float:
    """Of the rows that have a label, the share with a right one among the first `depth`."""
    best = np.argsort(-probabilities, axis=1, kind="stable")[:, :depth]
    found = np.take_along_axis(truth, best, axis=1).any(axis=1)
    return share(found.sum(), truth.any(axis=1).sum()) or 0.0


def macro_f1(predicted: Mask, truth: Mask) -> float:
    """The mean F1 of the labels that occur or were predicted."""
    totals = predicted.sum(axis=0) + truth.sum(axis=0)
    scores = 2 * (predicted & truth).sum(axis=0)[totals > 0] / totals[totals > 0]
    return share(scores.sum(), len(scores)) or 0.0


def micro_f1(predicted: Mask, truth: Mask) -> float:
    return share(2 * (predicted & truth).sum(), predicted.sum() + truth.sum()) or 0.0


def calibration_error(probabilities: Matrix, truth: Mask) -> float:
    """The mean gap between the first label's score and how often it is right, over bins of equal width."""
    scores = probabilities.max(axis=1)
    right = truth[np.arange(len(truth)), probabilities.argmax(axis=1)]
    bins = np.minimum((scores * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, weights=scores - right)).sum() / len(scores))
