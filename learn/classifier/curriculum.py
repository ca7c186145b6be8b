"""What every kind of model is given to learn from, and how its held-out answers are judged."""

from dataclasses import dataclass, replace

import numpy as np

from learn.arrays import Indices, Mask, Matrix, Vector
from learn.classifier.calibration import choose_confidence
from learn.classifier.evaluation import Evaluation
from learn.classifier.examples import Examples, Lessons, TrainingError, distinct_lessons, indicators, joined
from learn.classifier.features import Features
from learn.classifier.model import Confidence

# The shipped examples count half once the user has this many labels.
SHIPPED_HALVING = 500
# Shipped examples and rows that were not drawn at random are unlike the messages to come. In calibration each kind
# counts as so many representative labels at most.
UNREPRESENTATIVE_WORTH = 50
MIN_TO_EVALUATE = 10


@dataclass(frozen=True)
class Curriculum:
    """The user's `own` lessons come last, the representative ones last of all. Models hold out from that end."""

    definitions: Lessons
    shipped: Lessons
    own: Lessons
    own_rows: Indices  # For each of them, its row in `labelled`.
    labelled: Examples
    unlabelled: Features | None
    exclusive: bool
    target_precision: float
    seed: int

    @classmethod
    def of(
        cls,
        *,
        label_count: int,
        definitions: Examples,
        labelled: Examples,
        shipped: Examples | None = None,
        unlabelled: Features | None = None,
        multi_label: bool,
        target_precision: float = 0.9,
        seed: int = 0,
    ) -> "Curriculum":
        if label_count < 2:
            raise TrainingError("Training needs at least two labels.")
        own, own_rows = distinct_lessons(labelled, label_count, seed)
        defined, _ = distinct_lessons(definitions, label_count, seed)
        given = distinct_lessons(shipped, label_count, seed)[0].without(own.texts) if shipped else own.last(0)
        exclusive = not multi_label or all(len(labels) == 1 for labels in labelled.labels)
        return cls(defined, given, own, own_rows, labelled, unlabelled, exclusive, target_precision, seed)

    @property
    def counts(self) -> Vector:
        """Each label's number of examples."""
        return np.asarray(self.own.targets.sum(axis=0) + self.shipped.targets.sum(axis=0))

    @property
    def test_count(self) -> int:
        """So many of the last lessons are representative, and may measure a model."""
        return int(self.labelled.is_representative()[self.own_rows].sum())

    def lessons(self) -> Lessons:
        return joined(self.definitions, self.shipped.weighted(1 / (1 + len(self.own) / SHIPPED_HALVING)), self.own)

    def keeping(self, places: Indices) -> "Curriculum":
        """With only these of the user's lessons."""
        return replace(self, own=self.own.take(places), own_rows=self.own_rows[places])

    def truth(self, rows: Indices) -> Mask:
        return indicators([self.labelled.labels[row] for row in rows], self.own.targets.shape[1])

    def calibration_weights(self, held: int) -> Vector:
        """How much each of the last `held` lessons says about the messages to come."""
        from_end = np.arange(held)[::-1]
        is_test, is_own = from_end < self.test_count, from_end < len(self.own)
        is_shipped = ~is_own & (from_end < len(self.own) + len(self.shipped))
        return np.asarray(is_test + _capped(is_own & ~is_test) + _capped(is_shipped))

    def judge(
        self, probabilities: Matrix, familiarities: Vector, familiar: float
    ) -> tuple[Confidence, Evaluation | None]:
        """Take the held-out answers for the last lessons. Too few representative ones give no evaluation."""
        held = len(probabilities)
        first_test, first_own = max(0, held - self.test_count), max(0, held - len(self.own))
        rows = self.own_rows[len(self.own) - (held - first_own) :]
        other_rows, test_rows = np.split(rows, [first_test - first_own])
        tested, familiarities, truth = probabilities[first_test:], familiarities[first_test:], self.truth(test_rows)
        confidence = choose_confidence(tested, truth, familiarities, familiar, self.target_precision)
        if len(test_rows) < MIN_TO_EVALUATE:
            return confidence, None
        return confidence, Evaluation(
            rows=test_rows,
            probabilities=tested,
            truth=truth,
            confident=confidence.judge(tested, familiarities),
            multi_label=not self.exclusive,
            threshold=confidence.threshold,
            other_rows=other_rows,
            other_probabilities=probabilities[first_own:first_test],
        )


def _capped(rows: Mask) -> Vector:
    """Weights for these rows that add up to UNREPRESENTATIVE_WORTH at most."""
    return (rows * min(1, UNREPRESENTATIVE_WORTH / max(rows.sum(), 1))).astype(np.float32)
