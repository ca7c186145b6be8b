"""Train several models on the same splits of the same labels, and measure them alike."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.stats import binomtest

from learn.arrays import Indices, Matrix
from learn.classifier import Features, TrainingError
from learn.classifier.curriculum import Curriculum
from learn.classifier.evaluation import accuracy_at, decisions, macro_f1
from learn.models.choice import Choice
from learn.models.training import Setting, train

MIN_LABELS = 50
TEST_SHARE = 0.2
TRAIN_SAMPLE = 300

Encode = Callable[[Sequence[str]], Matrix]


def split_places(curriculum: Curriculum, folds: int) -> list[Indices]:
    """For each split, which of the user's lessons test. Copies of a text are one lesson, so none is on both sides."""
    places = np.arange(len(curriculum.own) - curriculum.test_count, len(curriculum.own))
    if len(places) < MIN_LABELS:
        raise TrainingError(
            f"A comparison needs {MIN_LABELS} different messages with labels that were imported or drawn at random, "
            f"and there are {len(places)}."
        )
    return np.array_split(places, folds) if folds else [places[: round(TEST_SHARE * len(places))]]


def measure(
    choice: Choice, curriculum: Curriculum, splits: Sequence[Indices], setting: Setting, encode: Encode
) -> dict[str, Any]:
    """One model's figures, as JSON. Its speed includes the encoder's pass, which every message needs in any case."""
    training_seconds = serving_seconds = 0.0
    tested, trained = [], []
    for places in splits:
        kept = curriculum.keeping(np.setdiff1d(np.arange(len(curriculum.own)), places))
        test = curriculum.own.take(places)
        setting.begin(f"Training {choice.name}", None)
        start = time.perf_counter()
        outcome = train(choice, kept, setting, test)
        training_seconds += time.perf_counter() - start

        setting.begin(f"Testing {choice.name}", None)
        seen = kept.own.take(np.arange(min(TRAIN_SAMPLE, len(kept.own) // 2)))  # Validation rows are at the other end.
        trained.append(accuracy_at(1, outcome.model.predict(seen.features()).probabilities, seen.targets > 0))
        start = time.perf_counter()
        tested.append(outcome.model.predict(Features(test.texts, encode(test.texts))).probabilities)
        serving_seconds += time.perf_counter() - start

    probabilities, truth = np.vstack(tested), curriculum.truth(curriculum.own_rows[np.concatenate(splits)])
    accuracies = {f"accuracy_at_{depth}": accuracy_at(depth, probabilities, truth) for depth in (1, 2, 3)}
    count = max(1, int(truth.any(axis=1).sum()))
    interval = binomtest(round(accuracies["accuracy_at_1"] * count), count).proportion_ci(method="wilson")
    return {
        "model": choice.name,
        "choice": choice.as_json(),
        "remark": outcome.remark,
        "tested": len(truth),
        **accuracies,
        "interval": [float(interval.low), float(interval.high)],
        "macro_f1": macro_f1(decisions(probabilities, multi_label=not curriculum.exclusive), truth),
        "train_accuracy": float(np.mean(trained)),
        "training_seconds": training_seconds / len(splits),
        "messages_per_second": len(truth) / serving_seconds,
        "curve": [point._asdict() for point in outcome.curve],
        "learning_curve": [p._asdict() for p in outcome.evaluation.learning_curve] if outcome.evaluation else [],
    }
