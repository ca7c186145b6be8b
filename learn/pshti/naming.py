"""Say what each cluster is about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from learn.arrays import Indices, Matrix, Vector, unit


@dataclass(frozen=True)
class Description:
    keywords: list[str]
    phrase: str
    typical: list[int]
    centre: Vector
    floor: float


def describe(
    texts: Sequence[str], vectors: Matrix, clusters: Indices, encode: Callable[[Sequence[str]], Matrix]
) -> list[Description]:
    """Describe each cluster, in the order of their numbers."""
    descriptions = []
    for cluster in range(clusters.max(initial=-1) + 1):
        rows = np.flatnonzero(clusters == cluster)
        centre = unit(vectors[rows].mean(axis=0))
        rows = rows[np.argsort(-vectors[rows] @ centre)]
        words = TfidfVectorizer(stop_words="english", max_features=10).fit([texts[row] for row in rows[:200]])
        phrase = " ".join(texts[rows[0]].split()[:8])
        descriptions.append(Description(list(words.vocabulary_), phrase, rows[:3].tolist(), centre, 0.3))
    return descriptions
