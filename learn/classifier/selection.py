"""Which messages are worth a person's time: the next ones to label, and the labels to look at again."""

from collections.abc import Sequence

import numpy as np

from learn.arrays import Indices, Matrix, Vector, unit
from learn.classifier.examples import indicators
from learn.classifier.model import ROWS_AT_ONCE

# Every pair of candidates is compared, so only so many of the most doubtful messages stand.
CANDIDATES = 1_500
# A label teaches about close neighbours and hardly about distant ones: its reach is the cosine to this power.
REACH = 3


def most_useful(
    probabilities: Matrix | None, vectors: Matrix, labelled_vectors: Matrix, count: int, seed: int = 0
) -> Indices:
    """Pick up to `count` rows of `vectors` (n, d) in serving order. `probabilities` (n, k) is None without a model.

    Each pick is the message that best stands for doubtful ones that nothing labelled or picked stands for yet. The most
    doubtful messages alone would be oddities, and often the same oddity many times.
    """
    if not len(vectors):
        return np.arange(0)
    doubts = np.ones(len(vectors), dtype=np.float32) if probabilities is None else doubt(probabilities)
    shuffled = np.random.default_rng(seed).permutation(len(vectors))
    candidates = shuffled[np.argsort(-doubts[shuffled], kind="stable")[: max(CANDIDATES, count)]]
    doubts = doubts[candidates]

    centre = vectors.mean(axis=0)
    meanings = unit(vectors[candidates] - centre)
    reach = np.maximum(meanings @ meanings.T, 0) ** REACH
    covered = np.zeros(len(candidates), dtype=np.float32)
    for start in range(0, len(labelled_vectors), ROWS_AT_ONCE):
        labelled = unit(labelled_vectors[start : start + ROWS_AT_ONCE] - centre)
        covered = np.maximum(covered, (meanings @ labelled.T).max(axis=1) ** REACH)

    def gains_from(rows: Indices) -> Vector:
        return np.asarray(doubts[rows] @ np.maximum(reach[rows] - covered[rows, None], 0))

    gains = gains_from(np.arange(len(candidates)))
    picks = []
    for _ in range(min(count, len(candidates))):
        pick = gains.argmax()
        picks.append(pick)
        reached = np.flatnonzero(reach[pick] > covered)
        gains -= gains_from(reached)
        covered[reached] = reach[pick, reached]
        gains += gains_from(reached)
        gains[pick] = -np.inf
    return candidates[picks]


def doubt(probabilities: Matrix) -> Vector:
    """How unsure the first label is, plus how undecided the most undecided other one is."""
    ranked = np.sort(probabilities, axis=1)
    others = ranked[:, :-1]
    return np.asarray(1 - ranked[:, -1] + (others * (1 - others)).max(axis=1))


def probable_mistakes(held_out_probabilities: Matrix, labels: Sequence[tuple[int, ...]]) -> Indices:
    """The rows whose labels a model that never saw them disputes, likeliest mistake first.

    A row is disputed if a label that it lacks is likelier than one that it has or, if it has none, likelier than not.
    """
    given = indicators(labels, held_out_probabilities.shape[1])
    best_lacking = np.where(given, 0, held_out_probabilities).max(axis=1)
    worst_given = np.where(given, held_out_probabilities, 1).min(axis=1)
    dispute = best_lacking - np.where(given.any(axis=1), worst_given, 0.5)
    return np.argsort(-dispute, kind="stable")[: np.count_nonzero(dispute > 0)]
