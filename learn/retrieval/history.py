"""What agents did with earlier messages."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from learn.arrays import Matrix, Vector

# A verdict on one message starts to hold for another at the first similarity, and holds in full at the second.
NEAR_IDENTICAL = (0.8, 0.92)


@dataclass(frozen=True)
class History:
    """Earlier messages, oldest first, with the documents that agents used for each and found not helpful."""

    texts: Sequence[str]
    vectors: Matrix
    used: Sequence[tuple[int, ...]]
    rejected: Sequence[tuple[int, ...]]

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def answered(self) -> int:
        return sum(map(bool, self.used))

    def before(self, row: int) -> "History":
        return History(self.texts[:row], self.vectors[:row], self.used[:row], self.rejected[:row])


class Rejections:
    """The "not helpful" verdicts, which hold for near-identical messages only."""

    def __init__(self, history: History) -> None:
        verdicts = [(row, document) for row, documents in enumerate(history.rejected) for document in documents]
        self._vectors = history.vectors[[row for row, _ in verdicts]]
        self._documents = np.array([document for _, document in verdicts], dtype=np.intp)
        self._history = history
        self._rows_that_used: dict[int, list[int]] = defaultdict(list)
        for row, documents in enumerate(history.used):
            for document in documents:
                self._rows_that_used[document].append(row)

    def shares(self, vectors: Matrix, library_size: int) -> Matrix:
        """Return the share of "not helpful" among the verdicts that hold, as (messages, documents)."""
        shares = np.zeros((len(vectors), library_size), dtype=np.float32)
        similarities = vectors @ self._vectors.T
        near = (similarities > NEAR_IDENTICAL[0]).any(axis=0)
        for document in np.unique(self._documents[near]).tolist():
            against = _votes(similarities[:, near & (self._documents == document)])
            messages = np.flatnonzero(against)
            answered = self._history.vectors[self._rows_that_used.get(document, [])]
            in_favour = _votes(vectors[messages] @ answered.T)
            shares[messages, document] = against[messages] / np.maximum(against[messages] + in_favour, 1)
        return shares


def _votes(similarities: Matrix) -> Vector:
    start, full = NEAR_IDENTICAL
    return np.asarray(np.clip((similarities - start) / (full - start), 0, 1).sum(axis=1))
