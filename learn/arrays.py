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
