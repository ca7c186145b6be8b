"""From definitions, labels and unlabelled texts to a calibrated classifier and its evaluation."""

from typing import NamedTuple

import numpy as np

from learn.arrays import Indices, Mask, Matrix
from learn.classifier import ridge
from learn.classifier.calibration import calibrate, choose_confidence, familiar_from, nearest_other
from learn.classifier.evaluation import CurvePoint, Evaluation, accuracy_at
from learn.classifier.examples import Examples, Lessons, TrainingError, distinct_lessons, indicators, joined
from learn.classifier.features import Features
from learn.classifier.model import Calibration, Classifier
from learn.classifier.self_training import guessed_lessons

# The shipped examples count half once the user has this many labels.
SHIPPED_HALVING = 500
# Shipped examples and rows that were not drawn at random are unlike the messages to come. In calibration each kind
# counts as so many representative labels at most.
UNREPRESENTATIVE_WORTH = 50
MIN_TO_EVALUATE = 10
# The learning curve costs a fit for each point, so its points stay small.
CURVE_SHARES = (1 / 8, 1 / 4, 1 / 2)
CURVE_MAX_LABELS = 8_000
CURVE_TEST_ROWS = 1_000


class Trained(NamedTuple):
    classifier: Classifier
    evaluation: Evaluation | None


class Sources(NamedTuple):
    """What a model learns from besides the user's labels."""

    definitions: Lessons
    shipped: Lessons
    guesses: Lessons

    def before(self, own: Lessons) -> Lessons:
        """All lessons, with the shipped ones and then the user's own at the end."""
        shipped = self.shipped.weighted(1 / (1 + len(own) / SHIPPED_HALVING))
        return joined(self.definitions, self.guesses, shipped, own)


def train(
    *,
    label_count: int,
    definitions: Examples,
    labelled: Examples,
    shipped: Examples | None = None,
    unlabelled: Features | None = None,
    multi_label: bool,
    target_precision: float = 0.9,
    seed: int = 0,
) -> Trained:
    """Train on all that there is. The evaluation is None while too few labels are representative."""
    if label_count < 2:
        raise TrainingError("Training needs at least two labels.")
    own, own_rows = distinct_lessons(labelled, label_count, seed)
    defined, _ = distinct_lessons(definitions, label_count, seed)
    nothing = defined.take(np.arange(0))
    given = distinct_lessons(shipped, label_count, seed)[0].without(own.texts) if shipped else nothing
    counts = own.targets.sum(axis=0) + given.targets.sum(axis=0)
    guesses = guessed_lessons(defined, unlabelled, counts, seed) if unlabelled else nothing
    sources = Sources(defined, given, guesses.without(own.texts))
    lessons = sources.before(own)
    fit = ridge.fit(lessons)

    # Where each held-out row stands among the user's lessons. The shipped ones come just before, below zero.
    places = fit.rows - (len(lessons) - len(own))
    is_own, is_shipped = places >= 0, (places < 0) & (places >= -len(given))
    is_test = is_own.copy()
    is_test[is_own] = labelled.is_representative()[own_rows[places[is_own]]]
    weights = is_test + capped(is_own & ~is_test) + capped(is_shipped)
    real = weights > 0
    exclusive = not multi_label or all(len(labels) == 1 for labels in labelled.labels)
    calibration = calibrate(
        fit.held_out[real], lessons.targets[fit.rows[real]], weights[real], counts, exclusive=exclusive
    )

    test_rows = own_rows[places[is_test]]
    truth = indicators([labelled.labels[row] for row in test_rows], label_count)
    probabilities = calibration.probabilities(fit.held_out[is_test])
    nearest = nearest_other(fit.scorer, lessons.vectors[fit.rows])
    familiar = familiar_from(nearest[is_own])
    confidence = choose_confidence(probabilities, truth, nearest[is_test], familiar, target_precision)
    # The file holds some weights in half precision. This way a model answers the same before and after it is stored.
    classifier = Classifier.from_bytes(Classifier(fit.scorer, calibration, confidence).to_bytes())
    if len(test_rows) < MIN_TO_EVALUATE:
        return Trained(classifier, None)

    evaluation = Evaluation(
        rows=test_rows,
        probabilities=probabilities,
        truth=truth,
        predicted=np.eye(label_count, dtype=bool)[probabilities.argmax(axis=1)] if exclusive else probabilities >= 0.5,
        confident=confidence.judge(probabilities, nearest[is_test]),
        multi_label=not exclusive,
        threshold=confidence.threshold,
        learning_curve=learning_curve(sources, own, calibration, probabilities, truth),
    )
    return Trained(classifier, evaluation)


def capped(rows: Mask) -> Matrix:
    return (rows * min(1, UNREPRESENTATIVE_WORTH / max(rows.sum(), 1))).astype(np.float32)


def learning_curve(
    sources: Sources, own: Lessons, calibration: Calibration, held_out: Matrix, truth: Mask
) -> list[CurvePoint]:
    """Accuracy with a part of the user's labels and with all, each time on the same representative rows.

    `held_out` and `truth` belong to the last of the user's lessons.
    """
    tested = min(CURVE_TEST_ROWS, len(truth), len(own) // 2)
    test = own.features(np.arange(len(own) - tested, len(own)))
    others: Indices = np.random.default_rng(0).permutation(len(own) - tested)
    points = []
    for share in CURVE_SHARES:
        size = int(share * min(len(own), CURVE_MAX_LABELS))
        scores, _ = ridge.fit(sources.before(own.take(others[:size]))).scorer.score(test)
        points.append(CurvePoint(size, accuracy_at(1, calibration.probabilities(scores), truth[-tested:])))
    return [*points, CurvePoint(len(own), accuracy_at(1, held_out[-tested:], truth[-tested:]))]
