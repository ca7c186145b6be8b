from collections.abc import Sequence
from dataclasses import dataclass

from learn.arrays import Matrix


@dataclass
class Features:
    texts: Sequence[str]
    vectors: Matrix
