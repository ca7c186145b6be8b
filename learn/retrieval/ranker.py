"""Choose the articles to suggest for a message."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from learn.arrays import Indices, Matrix, Vector
from learn.retrieval.calibration import Calibration
from learn.retrieval.history import History
from learn.retrieval.library import Library


class Match(NamedTuple):
    document: int
    passage: int
    score: float
    confident: bool


class Ranker:
    def __init__(
        self, library: Library, history: History | None = None, calibration: Calibration | None = None
    ) -> None:
        self.library = library
        self.history = history
        self.calibration = calibration or Calibration()

    def rank(self, texts: Sequence[str], vectors: Matrix, limit: int = 3) -> list[list[Match]]:
        """Return the best `limit` articles for each message, best first, whether or not any is confident."""
        if not len(self.library) or not len(texts):
            return [[] for _ in texts]
        evidence = vectors @ self.library.title_vectors.T + self.library.words.similarities(texts)
        scores = expit(self.calibration.slope * (evidence - self.calibration.midpoint))
        return [self._matches(vector, row, limit) for vector, row in zip(vectors, scores, strict=True)]

    def similar(self, vector: Vector, limit: int) -> Indices:
        """Return the rows of the history that are most like a message, closest first."""
        if self.history is None or not len(self.history.texts):
            return np.empty(0, dtype=np.intp)
        return np.argsort(-(self.history.vectors @ vector), kind="stable")[:limit]

    def _matches(self, vector: Vector, scores: Vector, limit: int) -> list[Match]:
        matches = []
        for document in np.argsort(-scores, kind="stable")[:limit].tolist():
            passage = int((self.library.documents[document].vectors[1:] @ vector).argmax())
            score = float(scores[document])
            matches.append(Match(document, passage, score, score >= 0.6))
        return matches


def fit_calibration(library: Library, history: History) -> Calibration:
    """Set the midpoint from how well the articles that agents used matched their messages."""
    default = Calibration()
    rows = [row for row, used in enumerate(history.used) if used]
    matched = sum(float(history.vectors[row] @ library.title_vectors[history.used[row][0]]) + 0.25 for row in rows)
    return Calibration(midpoint=max(default.midpoint, (matched + 100 * default.midpoint) / (len(rows) + 100)))
