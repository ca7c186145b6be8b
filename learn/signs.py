"""A vector in 48 bytes: which of its numbers are positive. The more of those two share, the more alike they are."""

import numpy as np
from numpy.typing import NDArray

from learn.arrays import Matrix, Vector

Bits = NDArray[np.uint64]

SIGNS_KEPT = 384  # Of a longer vector, the first.


def signs_of(vectors: Matrix) -> Bits:
    positive = np.zeros((len(vectors), SIGNS_KEPT), dtype=bool)
    positive[:, : vectors.shape[1]] = vectors[:, :SIGNS_KEPT] > 0
    return np.packbits(positive, axis=1).view(np.uint64)


def agreement(wanted: Vector, bits: Bits) -> NDArray[np.int16]:
    """How many signs each row shares with the vector. The larger half of its numbers counts thrice."""
    own, large = signs_of(np.stack([wanted, abs(wanted) - np.median(abs(wanted))]))
    scores = np.zeros(len(bits), dtype=np.int16)
    for word in range(len(own)):
        same = bits[:, word] ^ ~own[word]
        scores += np.bitwise_count(same) + 2 * np.bitwise_count(same & large[word])
    return scores
