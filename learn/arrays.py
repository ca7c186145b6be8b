"""Names for the arrays that the algorithms pass around."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]
Matrix = NDArray[np.float32]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


def unit(vectors: Matrix) -> Matrix:
    """Scale each row to length one. A row of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)


def largest_first(values: NDArray[np.number], count: int) -> Indices:
    """The rows of so many of the largest values, without sorting the rest. Of equal ones, the later comes first."""
    rows = np.arange(len(values))
    if 0 < count < len(values):
        rows = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return rows[np.argsort(values[rows], kind="stable")[::-1][:count]]
