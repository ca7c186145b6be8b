"""Stand-in examples for labels that have few or none, guessed from their definitions among unlabelled texts.

The guesses never see the user's labels. If they did, a held-out label would come back through its neighbours and
flatter the evaluation.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from learn.arrays import Matrix, Vector, unit
from learn.classifier.examples import Lessons, copy_key
from learn.classifier.features import Features
from learn.classifier.model import ROWS_AT_ONCE

ROUNDS = 10
# With fewer texts for each label than this, there are no groups to find.
MIN_TEXTS_PER_LABEL = 3
MAX_NEIGHBOURS = 15
# Turns differences of cosine into shares.
CONTRAST = 50
# Among this many labels, a label's definition and the texts that it gathered count alike. Among fewer, each label is
# broad and no single group, so its definition counts more. Among more, its texts do.
NARROW_LABELS = 75
MAX_GUESSES = 5_000
# A label's guesses fade with the square of its real examples, and are left out once they count next to nothing.
GUESS_WEIGHT = 0.3
MIN_WEIGHT = 0.005


def guessed_lessons(definitions: Lessons, unlabelled: Features, example_counts: Vector, seed: int) -> Lessons:
    """Guess the labels of unlabelled texts. `example_counts` (k,) says how many real examples each label has."""
    label_weights = GUESS_WEIGHT / (1 + example_counts**2)
    distinct = list({copy_key(text): row for row, text in enumerate(unlabelled.texts)}.values())
    if label_weights.max() < MIN_WEIGHT or len(distinct) < MIN_TEXTS_PER_LABEL * len(example_counts):
        return definitions.last(0)

    rows = np.random.default_rng(seed).permutation(distinct)
    vectors = unlabelled.vectors[rows]
    shares = label_shares(vectors, unit(definitions.targets.T @ definitions.vectors))
    weights = label_weights[shares.argmax(axis=1)].astype(np.float32)
    guesses = Lessons([unlabelled.texts[row] for row in rows], vectors, shares, weights)
    return guesses.take(np.flatnonzero(weights[:MAX_GUESSES] >= MIN_WEIGHT))


def label_shares(vectors: Matrix, label_vectors: Matrix) -> Matrix:
    """Share each text (n, d) among the labels (k, d), by soft k-means that starts from them and stays tied to them."""
    centred = unit(vectors - vectors.mean(axis=0))
    neighbours = neighbour_means(centred, min(MAX_NEIGHBOURS, 2 + len(vectors) // (6 * len(label_vectors))))
    smoothed = unit(neighbours @ centred)
    # Not centred: that would hide which labels are common, and spread the texts evenly over all of them.
    by_definition = unit(neighbours @ vectors) @ label_vectors.T
    tie = NARROW_LABELS / len(label_vectors)
    # Some definitions are close to many texts, and would take their neighbours' too. Judge each by its best matches.
    best = max(1, len(vectors) // (2 * len(label_vectors)))
    by_definition -= np.sort(by_definition, axis=0)[-best:].mean(axis=0) / (2 + 2 * tie)
    shares = softmax(CONTRAST * by_definition, axis=1)
    for _ in range(ROUNDS):
        by_group = smoothed @ unit(shares.T @ smoothed).T
        shares = neighbours @ softmax(CONTRAST * (by_group + tie * by_definition) / (1 + tie), axis=1)
    return np.asarray(shares, dtype=np.float32)


def neighbour_means(vectors: Matrix, count: int) -> csr_array:
    """The table (n, n) that replaces each row by the mean of its `count` nearest rows, itself included."""
    size = len(vectors)
    nearest = np.empty((size, count), dtype=np.intp)
    for start in range(0, size, ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        nearest[rows] = np.argpartition(vectors[rows] @ vectors.T, -count, axis=1)[:, -count:]
    shares = np.full(nearest.size, 1 / count, dtype=np.float32)
    return csr_array((shares, nearest.ravel(), np.arange(size + 1) * count), shape=(size, size))
