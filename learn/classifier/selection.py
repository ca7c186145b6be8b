"""Which messages are worth a person's time: the next ones to label, and the labels to look at again."""

from collections.abc import Sequence

import numpy as np

from learn.arrays import Indices, Matrix
from learn.classifier.examples import indicators


def most_useful(
    probabilities: Matrix | None, vectors: Matrix, labelled_vectors: Matrix, count: int, seed: int = 0
) -> Indices:
    """Pick up to `count` rows of `vectors` (n, d) in serving order. `probabilities` (n, k) is None without a model."""
    if probabilities is None:
        return np.random.default_rng(seed).permutation(len(vectors))[:count]
    return np.argsort(probabilities.max(axis=1))[:count]


def probable_mistakes(held_out_probabilities: Matrix, labels: Sequence[tuple[int, ...]]) -> Indices:
    """Rows whose labels a model that never saw them disputes, likeliest mistake first."""
    given = indicators(labels, held_out_probabilities.shape[1])
    rival = np.where(given, 0, held_out_probabilities).max(axis=1)
    weakest = np.where(given, held_out_probabilities, 1).min(axis=1)
    doubt = np.maximum(rival + (1 - weakest) - 1, 0)
    return np.argsort(-doubt, kind="stable")[: np.count_nonzero(doubt)]
