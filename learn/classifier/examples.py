"""What a classifier learns from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from learn.arrays import Indices, Mask, Matrix, Vector
from learn.classifier.features import Features

PAUSES = re.compile(r"[.,!]")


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

    def is_representative(self) -> Mask:
        if self.representative is None:
            return np.ones(len(self.texts), dtype=bool)
        return np.asarray(self.representative, dtype=bool)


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


@dataclass(frozen=True)
class Lessons:
    """Distinct texts to fit, with their vectors (n, d), their targets (n, k) from 0 to 1, and their weights (n,)."""

    texts: Sequence[str]
    vectors: Matrix
    targets: Matrix
    weights: Vector

    def __len__(self) -> int:
        return len(self.texts)

    def features(self) -> Features:
        return Features(self.texts, self.vectors)

    def last(self, count: int) -> "Lessons":
        return self.take(np.arange(max(0, len(self) - count), len(self)))

    def take(self, rows: Indices) -> "Lessons":
        return Lessons([self.texts[row] for row in rows], self.vectors[rows], self.targets[rows], self.weights[rows])

    def weighted(self, weights: Vector | float) -> "Lessons":
        return Lessons(self.texts, self.vectors, self.targets, (self.weights * weights).astype(np.float32))

    def without(self, texts: Sequence[str]) -> "Lessons":
        known = {copy_key(text) for text in texts}
        return self.take(np.flatnonzero([copy_key(text) not in known for text in self.texts]))


def joined(*parts: Lessons) -> Lessons:
    return Lessons(
        [text for part in parts for text in part.texts],
        np.vstack([part.vectors for part in parts]),
        np.vstack([part.targets for part in parts]),
        np.concatenate([part.weights for part in parts]),
    )


def copy_key(text: str) -> str:
    """What copies of a text share, whatever their case, spacing and full stops."""
    return " ".join(PAUSES.sub(" ", text.casefold()).split())


def distinct_lessons(examples: Examples, label_count: int, seed: int) -> tuple[Lessons, Indices]:
    """One lesson for each distinct text, shuffled but with representative ones last, and the row that stands for it.

    Copies that disagree share their target between their labels.
    """
    representative = examples.is_representative()
    copies: dict[str, list[int]] = {}
    for row, text in enumerate(examples.texts):
        copies.setdefault(copy_key(text), []).append(row)
    groups = list(copies.values())
    given = indicators(examples.labels, label_count)
    rows = np.array([group[0] for group in groups], dtype=np.intp)
    targets = given[rows].astype(np.float32)
    for number, group in enumerate(groups):
        if len(group) > 1:
            targets[number] = given[group].mean(axis=0)
            rows[number] = group[np.argmax(representative[group] * (1 + given[group] @ targets[number]))]

    order = np.random.default_rng(seed).permutation(len(rows))
    order = order[np.argsort(representative[rows[order]], kind="stable")]
    rows = rows[order]
    vectors = np.asarray(examples.vectors[rows], dtype=np.float32)
    return Lessons([examples.texts[row] for row in rows], vectors, targets[order], np.ones(len(rows), np.float32)), rows
