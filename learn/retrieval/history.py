"""What agents did with earlier messages."""

from collections.abc import Sequence
from dataclasses import dataclass

from learn.arrays import Matrix


@dataclass(frozen=True)
class History:
    """Earlier messages, oldest first, with the documents that agents used for each and found not helpful."""

    texts: Sequence[str]
    vectors: Matrix
    used: Sequence[tuple[int, ...]]
    rejected: Sequence[tuple[int, ...]]
