"""Choose the articles to suggest for a message."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from learn.arrays import Indices, Matrix, Vector
from learn.retrieval.calibration import Calibration, default_calibration, probabilities
from learn.retrieval.history import History, Rejections
from learn.retrieval.library import Document, Library
from learn.retrieval.passages import MAX_PASSAGES
from learn.retrieval.profiles import Profiles
from learn.retrieval.remarks import is_remark
from learn.retrieval.signals import BATCH, gather_signals, highest
from learn.retrieval.words import CODE

# The lowest probability from which, on a real forum's history, three suggestions in four were the article linked.
CONFIDENT = 0.65
# The encoder hardly tells one error code from another, so a passage that quotes the message's code is preferred.
CODE_BONUS = 0.15
MAX_CODES = 10
# When a message fits the whole article about equally, its opening helps more than a special case further down.
OPENING_BONUS = (0.05 / np.arange(1, MAX_PASSAGES + 1)).astype(np.float32)


class Match(NamedTuple):
    document: int
    passage: int
    score: float  # The probability that the article answers the message.
    confident: bool


class Ranker:
    def __init__(
        self, library: Library, history: History | None = None, calibration: Calibration | None = None
    ) -> None:
        self.library = library
        self.history = history
        self.calibration = calibration or default_calibration(history.answered if history else 0)
        self._profiles = Profiles(library, history) if history and library else None
        self._rejections = Rejections(history) if history else None

    def rank(self, texts: Sequence[str], vectors: Matrix, limit: int = 3) -> list[list[Match]]:
        """Return the best `limit` articles for each message, best first, whether or not any is confident."""
        if not self.library:
            return [[] for _ in texts]
        matches = []
        for start in range(0, len(texts), BATCH):
            matches += self._rank_batch(texts[start : start + BATCH], vectors[start : start + BATCH], limit)
        return matches

    def similar(self, vector: Vector, limit: int) -> Indices:
        """Return the rows of the history that are most like a message, closest first."""
        if not self.history:
            return np.empty(0, dtype=np.intp)
        return highest((self.history.vectors @ vector)[None], limit).ravel()

    def _rank_batch(self, texts: Sequence[str], vectors: Matrix, limit: int) -> list[list[Match]]:
        signals = gather_signals(self.library, self._profiles, texts, vectors)
        if self._rejections:
            rejected = self._rejections.shares(vectors, len(self.library))
        else:
            rejected = np.zeros_like(signals.meaning)
        scores = probabilities(self.calibration, signals, rejected, np.array([is_remark(text) for text in texts]))
        best = highest(scores, limit)
        # Rounding hides the last digits of arithmetic, which depend on the size of the batch.
        best_scores = np.take_along_axis(scores, best, axis=1).astype(float).round(3)
        return list(map(self._matches, texts, vectors, best.tolist(), best_scores.tolist()))

    def _matches(self, text: str, vector: Vector, documents: list[int], scores: list[float]) -> list[Match]:
        codes = CODE.findall(_spelt_plainly(text))[:MAX_CODES]
        return [
            Match(document, _best_passage(self.library.documents[document], vector, codes), score, score >= CONFIDENT)
            for document, score in zip(documents, scores, strict=True)
        ]


def _best_passage(document: Document, vector: Vector, codes: list[str]) -> int:
    similarities = document.vectors[1:] @ vector + OPENING_BONUS[: len(document.passages)]
    if codes:
        for number, passage in enumerate(map(_spelt_plainly, document.passages)):
            if any(code in passage for code in codes):
                similarities[number] += CODE_BONUS
    return int(similarities.argmax())


def _spelt_plainly(text: str) -> str:
    return text.casefold().replace("-", "")
