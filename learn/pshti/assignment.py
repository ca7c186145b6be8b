"""Place a message in a sub-topic as it arrives."""

import numpy as np

from learn.arrays import Indices, Matrix, Vector
from learn.pshti import UNASSIGNED


def nearest_cluster(vectors: Matrix, centres: Matrix, floors: Vector) -> tuple[Indices, Vector]:
    """Give each of vectors (n, d) its row in centres (k, d), or -1 below that centre's floor, and its similarity."""
    if not len(centres):
        return np.full(len(vectors), UNASSIGNED), np.zeros(len(vectors), dtype=np.float32)
    similarities = vectors @ centres.T
    nearest = similarities.argmax(axis=1)
    similarity = similarities.max(axis=1)
    return np.where(similarity >= floors[nearest], nearest, UNASSIGNED), similarity
