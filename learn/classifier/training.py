"""From definitions, labels and unlabelled texts to a calibrated classifier and its evaluation."""

from typing import NamedTuple

import numpy as np

from learn.arrays import Mask, Matrix, Vector
from learn.classifier import ridge
from learn.classifier.calibration import (
    MIN_TO_MEASURE,
    calibrate,
    choose_confidence,
    familiar_from,
    nearest_other,
    surprise,
)
from learn.classifier.evaluation import CurvePoint, Evaluation, accuracy_at
from learn.classifier.examples import Examples, Lessons, TrainingError, distinct_lessons, indicators, joined
from learn.classifier.features import Features
from learn.classifier.model import Calibration, Classifier, familiarity
from learn.classifier.self_training import guessed_lessons

# Topics lie mostly in meaning; intents, opinions and the asides of long reviews lie more in wording. The user's labels
# decide, in a trial on so many rows. Until there are enough labels, the first recipe applies.
RECIPES = (ridge.Recipe(0.3, 0.15), ridge.Recipe(1.2, 0.4), ridge.Recipe(4, 1.2))
TRIAL_ROWS = 4_000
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
    exclusive = not multi_label or all(len(labels) == 1 for labels in labelled.labels)
    recipe = best_recipe(lessons, len(own), exclusive=exclusive)
    fit = ridge.fit(lessons, recipe)

    # Where each held-out row stands among the user's lessons. The shipped ones come just before, below zero.
    places = fit.rows - (len(lessons) - len(own))
    is_own, is_shipped = places >= 0, (places < 0) & (places >= -len(given))
    is_test = is_own.copy()
    is_test[is_own] = labelled.is_representative()[own_rows[places[is_own]]]
    weights = is_test + capped(is_own & ~is_test) + capped(is_shipped)
    real = weights > 0
    calibration = calibrate(
        fit.held_out[real], lessons.targets[fit.rows[real]], weights[real], counts, exclusive=exclusive
    )

    test_rows = own_rows[places[is_test]]
    truth = indicators([labelled.labels[row] for row in test_rows], label_count)
    probabilities = calibration.probabilities(fit.held_out[is_test])
    familiarities = familiarity(fit.held_out, nearest_other(fit.scorer, lessons.vectors[fit.rows]))
    familiar = familiar_from(familiarities)
    confidence = choose_confidence(probabilities, truth, familiarities[is_test], familiar, target_precision)
    # The file holds some weights in half precision. This way a model answers the same before and after it is stored.
    classifier = Classifier.from_bytes(Classifier(fit.scorer, calibration, confidence).to_bytes())
    if len(test_rows) < MIN_TO_EVALUATE:
        return Trained(classifier, None)

    evaluation = Evaluation(
        rows=test_rows,
        probabilities=probabilities,
        truth=truth,
        predicted=np.eye(label_count, dtype=bool)[probabilities.argmax(axis=1)] if exclusive else probabilities >= 0.5,
        confident=confidence.judge(probabilities, familiarities[is_test]),
        multi_label=not exclusive,
        threshold=confidence.threshold,
        learning_curve=learning_curve(sources, own, recipe, calibration, probabilities, truth),
        other_rows=own_rows[places[is_own & ~is_test]],
        other_probabilities=calibration.probabilities(fit.held_out[is_own & ~is_test]),
    )
    return Trained(classifier, evaluation)


def best_recipe(lessons: Lessons, own_count: int, *, exclusive: bool) -> ridge.Recipe:
    """The recipe whose held-out probabilities best fit the user's labels, which are the last lessons."""
    if own_count < MIN_TO_MEASURE:
        return RECIPES[0]
    trial = lessons.take(np.arange(len(lessons))[-TRIAL_ROWS:])
    targets, weights = trial.targets[-own_count:], trial.weights[-own_count:]

    def loss(recipe: ridge.Recipe) -> float:
        scores = ridge.fit(trial, recipe).held_out[-own_count:]
        calibration = calibrate(scores, targets, weights, trial.targets.sum(axis=0), exclusive=exclusive)
        return float(surprise(calibration.probabilities(scores), targets, exclusive=exclusive).sum())

    return min(RECIPES, key=loss)


def capped(rows: Mask) -> Vector:
    """Weights for these rows that add up to UNREPRESENTATIVE_WORTH at most."""
    return (rows * min(1, UNREPRESENTATIVE_WORTH / max(rows.sum(), 1))).astype(np.float32)


def learning_curve(
    sources: Sources, own: Lessons, recipe: ridge.Recipe, calibration: Calibration, held_out: Matrix, truth: Mask
) -> list[CurvePoint]:
    """Accuracy with a part of the user's labels and with all, each time on the same representative rows.

    `held_out` and `truth` belong to the last of the user's lessons.
    """
    tested = min(CURVE_TEST_ROWS, len(truth), len(own) // 2)
    test = own.features(np.arange(len(own) - tested, len(own)))
    others = np.random.default_rng(0).permutation(len(own) - tested)
    points = []
    for share in CURVE_SHARES:
        size = int(share * min(len(own), CURVE_MAX_LABELS))
        scores, _ = ridge.fit(sources.before(own.take(others[:size])), recipe).scorer.score(test)
        points.append(CurvePoint(size, accuracy_at(1, calibration.probabilities(scores), truth[-tested:])))
    return [*points, CurvePoint(len(own), accuracy_at(1, held_out[-tested:], truth[-tested:]))]
