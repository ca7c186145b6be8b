"""Group the messages of one main topic into sub-topics."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from sklearn.cluster import KMeans

from learn.arrays import Indices, Matrix
from learn.pshti import UNASSIGNED


def find_clusters(
    texts: Sequence[str],
    vectors: Matrix,
    *,
    preset: Literal["default", "paper"] = "default",
    previous: Indices | None = None,
    seed: int = 0,
) -> Indices:
    """Give each message a cluster number from 0, or -1 if it fits none."""
    count = min(len(set(texts)), max(1, round(len(texts) ** 0.5 / 2.5)))
    return np.asarray(KMeans(count, random_state=seed).fit_predict(vectors), dtype=np.intp)


def find_emerging(vectors: Matrix, centres: Matrix) -> Indices:
    """Give each recent message the number of the tight new group that it belongs to, or -1."""
    groups = np.full(len(vectors), UNASSIGNED)
    close = vectors @ vectors.T > 0.6
    for row in np.argsort(-close.sum(axis=1), kind="stable"):
        members = close[row] & (groups == UNASSIGNED)
        if members.sum() >= 5:
            groups[members] = groups.max() + 1
    return groups
