"""What held-out scores teach: how to read a score as a probability, and when to be confident."""

import numpy as np
from numpy.typing import NDArray

from learn.arrays import Mask, Matrix, Vector
from learn.classifier.model import Calibration, Confidence, Scorer, best_rivals, evidence

Numbers = NDArray[np.float64]

# How firmly each number of the calibration keeps to its start, which matters only while there are few labels.
# In order: slope, its change with rarity, offset, its change with rarity, straightness, rivalry.
START_PULLS = np.array([0.02, 0.3, 0.3, 3.0, 1.0, 0.3])
# A rare label's examples count more, by this power of its rarity. At zero it would seldom come first; at one its
# probabilities would no longer be true.
RARE_LABEL_LIFT = 0.1

# Whatever the target allows, a label that is as likely wrong as right is not confident.
LOWEST_THRESHOLD = 0.5
# Fewer held-out labels than this cannot tell a precision of 90% from one of 80%.
MIN_TO_MEASURE = 50
# A text is unfamiliar if it is less familiar than all but this share of the held-out examples.
UNFAMILIAR_SHARE = 0.06
# Examples that are much alike, or very few, would put that limit anywhere.
FAMILIAR_RANGE = (0.6, 1.2)


def calibrate(scores: Matrix, targets: Matrix, weights: Vector, counts: Vector, *, exclusive: bool) -> Calibration:
    """Fit probabilities to held-out scores and targets (m, k). `counts` (k,) are the labels' numbers of examples.

    Ridge regression understates rare labels, so a label's slope and offset follow its rarity. There are only six
    numbers to fit, too few to flatter an evaluation on the same rows.
    """
    rarity = np.log((counts.mean() + 5) / (counts + 5)).astype(np.float32)
    evidences, rivals = evidence(scores), best_rivals(scores)
    if exclusive:
        lifts = targets @ np.exp(RARE_LABEL_LIFT * rarity)
        weights = weights * lifts * len(lifts) / max(lifts.sum(), 1)
    # Without labels this start is all there is, so it is on the doubtful side.
    start = np.array([3 + 3 * np.log(len(counts)), 0, -3, 0, 0, 1])

    def calibration_of(numbers: Numbers) -> Calibration:
        slope, rare_slope, offset, rare_offset, straightness, rivalry = numbers.tolist()
        return Calibration(slope + rare_slope * rarity, offset + rare_offset * rarity, straightness, rivalry, exclusive)

    def loss_and_gradient(numbers: Numbers) -> tuple[float, Numbers]:
        probabilities = calibration_of(numbers).probabilities(scores)
        errors = (probabilities - targets) * weights[:, None]
        by_slope, by_offset = (errors * evidences).sum(axis=0), errors.sum(axis=0)
        by_rivalry = 0 if exclusive else -(errors * rivals).sum()
        by_straightness = (errors * scores).sum()
        gradient = np.array(
            [by_slope.sum(), by_slope @ rarity, by_offset.sum(), by_offset @ rarity, by_straightness, by_rivalry]
        )
        moved = numbers - start
        loss = surprise(probabilities, targets, exclusive=exclusive) @ weights + START_PULLS @ moved**2 / 2
        return loss, gradient + START_PULLS * moved

    from scipy.optimize import minimize  # 20 MB that a process which only serves can do without.

    return calibration_of(minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", tol=1e-6).x)


def surprise(probabilities: Matrix, targets: Matrix, *, exclusive: bool) -> Numbers:
    """The log loss of each row."""
    losses = -targets * np.log(probabilities + 1e-30)
    if not exclusive:
        losses -= (1 - targets) * np.log(1 - probabilities + 1e-30)
    return np.asarray(losses.sum(axis=1, dtype=np.float64))


def nearest_other(scorer: Scorer, vectors: Matrix) -> Vector:
    """Each training text's cosine to the nearest example other than itself."""
    similarities = scorer.space.meanings(vectors) @ scorer.examples.T
    similarities[similarities > 0.9999] = -1
    return np.asarray(similarities.max(axis=1))


def choose_confidence(
    probabilities: Matrix, truth: Mask, familiarities: Vector, familiar: float, target_precision: float
) -> Confidence:
    """The lowest threshold that meets the target on held-out rows, with one standard error to spare."""
    if len(truth) < MIN_TO_MEASURE:
        # Cautious: each prediction must reach the target by itself, not only on average.
        return Confidence(max(LOWEST_THRESHOLD, target_precision), familiar, measured=False)
    candidates = Confidence(LOWEST_THRESHOLD, familiar, measured=True).judge(probabilities, familiarities)
    order = np.argsort(-probabilities[candidates], kind="stable")
    taken = np.arange(1, len(order) + 1)
    precision = np.cumsum(truth[candidates][order]) / taken
    enough = np.flatnonzero(precision >= target_precision + np.sqrt(target_precision * (1 - target_precision) / taken))
    # Confident means above the threshold, so the threshold is the score of the first prediction that is left out.
    thresholds = np.append(probabilities[candidates][order], LOWEST_THRESHOLD)
    return Confidence(float(thresholds[enough[-1] + 1]) if len(enough) else 1.0, familiar, measured=True)


def familiar_from(familiarities: Vector) -> float:
    if len(familiarities) < MIN_TO_MEASURE:
        return FAMILIAR_RANGE[0]
    return float(np.clip(np.quantile(familiarities, UNFAMILIAR_SHARE), *FAMILIAR_RANGE))
