"""What a classifier learns from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from learn.arrays import Mask, Matrix


class TrainingError(ValueError):
    """The examples cannot make a classifier. The message is one sentence for the user."""


@dataclass(frozen=True)
class Examples:
    """Texts with their vectors (n, d) and label numbers.

    `representative` marks the rows that were imported or drawn at random, and so may measure a model. None means all.
    """

    texts: Sequence[str]
    vectors: Matrix
    labels: Sequence[tuple[int, ...]]
    representative: Mask | None = None


def definition_texts(name: str, description: str) -> list[str]:
    """The texts that stand for a label until it has examples."""
    words = re.sub(r"[\s_-]+", " ", name).strip()
    return [words, f"{words}: {description.strip()}"] if description.strip() else [words]


def indicators(labels: Sequence[tuple[int, ...]], label_count: int) -> Mask:
    """Label numbers as a table (n, k) of yes and no."""
    table = np.zeros((len(labels), label_count), dtype=bool)
    for row, numbers in enumerate(labels):
        table[row, list(numbers)] = True
    return table
