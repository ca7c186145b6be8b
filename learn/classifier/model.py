"""A trained classifier: how it scores a batch, and its file."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from learn.arrays import Indices, Mask, Matrix, Vector, unit
from learn.classifier.features import TERM_COUNT, Features
from learn.classifier.file import Arrays, Contents

# How quickly an example's say falls off with its distance from the text.
SHARPNESS = 3.0
# Bounds the table of similarities, whatever the size of the batch.
ROWS_AT_ONCE = 512


class Scores(NamedTuple):
    probabilities: Matrix
    confident: Mask


def closeness(similarities: Matrix) -> Matrix:
    """Turn cosines into a Gaussian kernel. It works in place, since these are the largest tables in training."""
    similarities -= 1
    similarities *= SHARPNESS
    return np.exp(similarities, out=similarities)


@dataclass(frozen=True)
class Space:
    """How a model sees a text: its vector from the centre of the examples, and the TF-IDF of the terms it knows.

    `importance` has one more entry than `terms`: the last stands for every unknown term.
    """

    centre: Vector
    stretch: Matrix  # (d, d)
    terms: Indices
    importance: Vector

    @cached_property
    def columns(self) -> NDArray[np.int32]:
        columns = np.full(TERM_COUNT, len(self.terms), dtype=np.int32)
        columns[self.terms] = np.arange(len(self.terms))
        return columns

    def meanings(self, vectors: Matrix) -> Matrix:
        return unit((vectors - self.centre) @ self.stretch)

    def wordings(self, terms: csr_array) -> csr_array:
        """Rows of length one at most: unknown terms take their share of the length, and are then left out."""
        columns = self.columns[terms.indices]
        values = self.importance[columns]
        # No row is empty, since even an empty text has a start and an end.
        lengths = np.sqrt(np.add.reduceat(values**2, terms.indptr[:-1]))
        values /= np.repeat(lengths, np.diff(terms.indptr))
        values[columns == len(self.terms)] = 0
        return csr_array((values, columns, terms.indptr), shape=(terms.shape[0], len(self.importance)))


@dataclass(frozen=True)
class Scorer:
    """Raw scores, near 1 for a label that applies and near 0 for one that does not.

    Each kept example (m, d) adds its votes (m, k) by how close it is in meaning, and each term adds its weights.
    """

    space: Space
    examples: Matrix
    votes: Matrix
    term_weights: Matrix
    bias: Vector

    def score(self, features: Features) -> tuple[Matrix, Vector]:
        """Return the scores (n, k), and each text's cosine to the nearest example (n,)."""
        meanings = self.space.meanings(features.vectors)
        scores = self.space.wordings(features.terms) @ self.term_weights + self.bias
        nearest = np.empty(len(meanings), dtype=np.float32)
        for start in range(0, len(meanings), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            similarities = meanings[rows] @ self.examples.T
            nearest[rows] = similarities.max(axis=1, initial=-1)
            scores[rows] += closeness(similarities) @ self.votes
        return scores, nearest


@dataclass(frozen=True)
class Calibration:
    """From raw scores to probabilities. Those of `exclusive` labels sum to one; others stand each on its own."""

    slopes: Vector
    offsets: Vector
    straightness: float
    rivalry: float
    exclusive: bool

    def probabilities(self, scores: Matrix) -> Matrix:
        logits = evidence(scores) * self.slopes + scores * self.straightness + self.offsets
        if not self.exclusive:
            return np.asarray(0.5 + 0.5 * np.tanh((logits - self.rivalry * best_rivals(scores)) / 2))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def evidence(scores: Matrix) -> Matrix:
    """Ridge scores are not log odds: the step from 0 to 0.2 says as much about a label as that from 0.2 to 1."""
    return np.asarray(np.minimum(scores, 0.15 + scores / 4))


def best_rivals(scores: Matrix) -> Matrix:
    """For each label, the highest score among the others."""
    second, first = np.partition(scores, -2, axis=1)[:, -2:].T
    return np.asarray(np.where(scores == first[:, None], second[:, None], first[:, None]))


def familiarity(scores: Matrix, nearest: Vector) -> Vector:
    """How like the examples each text is. Probabilities cannot tell: a label may win only because all others lose."""
    return np.asarray(nearest + scores.max(axis=1))


class Confidence(NamedTuple):
    """A label is confident from `threshold` up, on a text whose familiarity is at least `familiar`."""

    threshold: float
    familiar: float
    measured: bool  # On the user's labels. Otherwise the threshold is the cautious shipped one.

    def judge(self, probabilities: Matrix, familiarities: Vector) -> Mask:
        return (probabilities > self.threshold) & (familiarities >= self.familiar)[:, None]


@dataclass(frozen=True)
class Classifier:
    scorer: Scorer
    calibration: Calibration
    confidence: Confidence

    cost = 0.0  # It shares the encoder's pass.

    def predict(self, features: Features) -> Scores:
        scores, nearest = self.scorer.score(features)
        probabilities = self.calibration.probabilities(scores)
        return Scores(probabilities, self.confidence.judge(probabilities, familiarity(scores, nearest)))

    def contents(self) -> Contents:
        settings = {
            "straightness": self.calibration.straightness,
            "rivalry": self.calibration.rivalry,
            "exclusive": self.calibration.exclusive,
            "confidence": self.confidence._asdict(),
        }
        arrays: Arrays = {
            "centre": self.scorer.space.centre,
            "stretch": self.scorer.space.stretch,
            "terms": self.scorer.space.terms,
            "importance": self.scorer.space.importance,
            "examples": self.scorer.examples.astype(np.float16),
            "votes": self.scorer.votes,
            "term_weights": self.scorer.term_weights.astype(np.float16),
            "bias": self.scorer.bias,
            "slopes": self.calibration.slopes,
            "offsets": self.calibration.offsets,
        }
        return Contents(settings, arrays)

    @classmethod
    def of(cls, contents: Contents) -> "Classifier":
        settings, arrays = contents
        scorer = Scorer(
            Space(arrays["centre"], arrays["stretch"], arrays["terms"], arrays["importance"]),
            arrays["examples"].astype(np.float32),
            arrays["votes"],
            arrays["term_weights"].astype(np.float32),
            arrays["bias"],
        )
        calibration = Calibration(
            arrays["slopes"], arrays["offsets"], settings["straightness"], settings["rivalry"], settings["exclusive"]
        )
        return cls(scorer, calibration, Confidence(**settings["confidence"]))
