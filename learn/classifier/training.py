from typing import NamedTuple

import numpy as np

from learn.classifier.evaluation import CurvePoint, Evaluation, accuracy_at
from learn.classifier.examples import Examples, TrainingError, indicators
from learn.classifier.features import Features
from learn.classifier.model import Classifier


class Trained(NamedTuple):
    classifier: Classifier
    evaluation: Evaluation | None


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
    if label_count < 2:
        raise TrainingError("Training needs at least two labels.")
    parts = [part for part in (labelled, definitions, shipped) if part and part.texts]
    vectors = np.vstack([part.vectors for part in parts])
    truth = np.vstack([indicators(part.labels, label_count) for part in parts])

    def fit(rows: np.ndarray) -> Classifier:
        gram = vectors[rows].T @ vectors[rows] + 0.3 * np.eye(vectors.shape[1])
        return Classifier(np.linalg.solve(gram, vectors[rows].T @ truth[rows]).astype(np.float32))

    everything = np.arange(len(vectors))
    evaluation = None
    if len(labelled.texts) >= 30:
        rows = np.random.default_rng(seed).permutation(len(labelled.texts))[::5]
        scores, confident = fit(np.setdiff1d(everything, rows)).predict(Features([""] * len(rows), vectors[rows]))
        best = scores == scores.max(axis=1, keepdims=True)
        curve = [CurvePoint(len(labelled.texts) - len(rows), accuracy_at(1, scores, truth[rows]))]
        evaluation = Evaluation(rows, scores, truth[rows], best, confident, False, 0.8, curve)
    return Trained(fit(everything), evaluation)
