"""From definitions, labels and unlabelled texts to the default classifier, calibrated, and its evaluation."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from learn.arrays import Matrix
from learn.classifier import ridge
from learn.classifier.calibration import MIN_TO_MEASURE, calibrate, familiar_from, nearest_other, surprise
from learn.classifier.curriculum import Curriculum
from learn.classifier.evaluation import CurvePoint, Evaluation, accuracy_at
from learn.classifier.examples import Lessons, joined
from learn.classifier.model import Calibration, Classifier, familiarity
from learn.classifier.self_training import guessed_lessons

# Topics lie mostly in meaning; intents, opinions and the asides of long reviews lie more in wording. The user's labels
# decide, in a trial on so many rows. Until there are enough labels, the first recipe applies.
RECIPES = (ridge.Recipe(0.3, 0.15), ridge.Recipe(1.2, 0.4), ridge.Recipe(4, 1.2))
TRIAL_ROWS = 4_000
# The learning curve costs a fit for each point, so its points stay small.
CURVE_SHARES = (1 / 8, 1 / 4, 1 / 2)
CURVE_MAX_LABELS = 8_000
CURVE_TEST_ROWS = 1_000


class Trained(NamedTuple):
    classifier: Classifier
    evaluation: Evaluation | None
    held_out: Matrix  # The probabilities of the last lessons, each as if it had been left out.


def train(curriculum: Curriculum) -> Trained:
    """Train on all that there is."""
    curriculum = with_guesses(curriculum)
    lessons, exclusive = curriculum.lessons(), curriculum.exclusive
    recipe = best_recipe(lessons, len(curriculum.own), exclusive=exclusive)
    fit = ridge.fit(lessons, recipe)

    weights = curriculum.calibration_weights(len(fit.rows))
    real = weights > 0
    targets = lessons.targets[fit.rows[real]]
    calibration = calibrate(fit.held_out[real], targets, weights[real], curriculum.counts, exclusive=exclusive)
    held_out = calibration.probabilities(fit.held_out)
    familiarities = familiarity(fit.held_out, nearest_other(fit.scorer, lessons.vectors[fit.rows]))
    confidence, evaluation = curriculum.judge(held_out, familiarities, familiar_from(familiarities))
    if evaluation:
        evaluation = replace(evaluation, learning_curve=learning_curve(curriculum, recipe, calibration, evaluation))
    # The file holds some weights in half precision. This way a model answers the same before and after it is stored.
    classifier = Classifier.of(Classifier(fit.scorer, calibration, confidence).contents())
    return Trained(classifier, evaluation, held_out)


def with_guesses(curriculum: Curriculum) -> Curriculum:
    """Guessed examples join the definitions: both only stand in for real ones, and neither measures anything."""
    if not curriculum.unlabelled:
        return curriculum
    guesses = guessed_lessons(curriculum.definitions, curriculum.unlabelled, curriculum.counts, curriculum.seed)
    return replace(curriculum, definitions=joined(curriculum.definitions, guesses.without(curriculum.own.texts)))


def best_recipe(lessons: Lessons, own_count: int, *, exclusive: bool) -> ridge.Recipe:
    """The recipe whose held-out probabilities best fit the user's labels, which are the last lessons."""
    if own_count < MIN_TO_MEASURE:
        return RECIPES[0]
    trial = lessons.last(TRIAL_ROWS)
    targets, weights = trial.targets[-own_count:], trial.weights[-own_count:]

    def loss(recipe: ridge.Recipe) -> float:
        scores = ridge.fit(trial, recipe).held_out[-own_count:]
        calibration = calibrate(scores, targets, weights, trial.targets.sum(axis=0), exclusive=exclusive)
        return float(surprise(calibration.probabilities(scores), targets, exclusive=exclusive).sum())

    return min(RECIPES, key=loss)


def learning_curve(
    curriculum: Curriculum, recipe: ridge.Recipe, calibration: Calibration, evaluation: Evaluation
) -> list[CurvePoint]:
    """Accuracy with a part of the user's labels and with all, each time on the same representative rows."""
    own = curriculum.own
    tested = min(CURVE_TEST_ROWS, len(evaluation.rows), len(own) // 2)
    test, truth = own.last(tested).features(), evaluation.truth[-tested:]
    others = np.random.default_rng(0).permutation(len(own) - tested)
    points = []
    for share in CURVE_SHARES:
        size = int(share * min(len(own), CURVE_MAX_LABELS))
        scores, _ = ridge.fit(curriculum.keeping(others[:size]).lessons(), recipe).scorer.score(test)
        points.append(CurvePoint(size, accuracy_at(1, calibration.probabilities(scores), truth)))
    return [*points, CurvePoint(len(own), accuracy_at(1, evaluation.probabilities[-tested:], truth))]
