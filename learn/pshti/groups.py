"""Arithmetic on numbered groups of vectors."""

import numpy as np
from scipy.sparse import csr_array

from learn.arrays import Indices, Matrix, Vector, unit
from learn.pshti import UNASSIGNED

# Rows compared at once, which bounds the table of similarities.
BLOCK = 1024


def renumber(groups: Indices) -> Indices:
    """Close the gaps between group numbers and keep their order. -1 stays."""
    numbers = np.unique(groups[groups != UNASSIGNED])
    return np.where(groups == UNASSIGNED, UNASSIGNED, np.searchsorted(numbers, groups))


def sizes_of(groups: Indices) -> Indices:
    return np.bincount(groups[groups != UNASSIGNED])


def members_of(groups: Indices) -> list[Indices]:
    """The rows of each group, in order."""
    rows = np.argsort(groups, kind="stable")
    rows = rows[groups[rows] != UNASSIGNED]
    return np.split(rows, np.cumsum(sizes_of(groups)))[:-1]


def sums_of(vectors: Matrix, groups: Indices) -> Matrix:
    rows = np.flatnonzero(groups != UNASSIGNED)
    ones = np.ones(len(rows), dtype=np.float32)
    membership = csr_array((ones, (groups[rows], rows)), shape=(groups.max(initial=UNASSIGNED) + 1, len(groups)))
    return np.asarray(membership @ vectors)


def centres_of(vectors: Matrix, groups: Indices) -> Matrix:
    return unit(sums_of(vectors, groups))


def closest(vectors: Matrix, centres: Matrix) -> Indices:
    blocks = (vectors[start : start + BLOCK] for start in range(0, len(vectors), BLOCK))
    return np.concatenate([(block @ centres.T).argmax(axis=1) for block in blocks])


def similarity_to_own(vectors: Matrix, centres: Matrix, groups: Indices) -> Vector:
    """Each row's dot product with the centre of its group."""
    blocks = (slice(start, start + BLOCK) for start in range(0, len(vectors), BLOCK))
    return np.concatenate([np.vecdot(vectors[block], centres[groups[block]]) for block in blocks])


def fit_to_others(vectors: Matrix, groups: Indices) -> Vector:
    """Each row's cosine to the centre of the rest of its group: what it would score if it arrived now."""
    sums = sums_of(vectors, groups)
    products = similarity_to_own(vectors, sums, groups)
    squared_lengths = np.vecdot(sums, sums)[groups] - 2 * products + 1
    return np.asarray((products - 1) / np.sqrt(np.maximum(squared_lengths, 1e-3)), dtype=np.float32)


def overlap_of(first: Indices, second: Indices) -> Indices:
    """Count the rows that each group of `first` shares with each group of `second`."""
    overlap = np.zeros((first.max() + 1, second.max() + 1), dtype=np.intp)
    in_both = (first != UNASSIGNED) & (second != UNASSIGNED)
    np.add.at(overlap, (first[in_both], second[in_both]), 1)
    return overlap


def centred(vectors: Matrix) -> Matrix:
    """Remove what the whole topic has in common."""
    return unit(vectors - vectors.mean(axis=0))


def silhouette(vectors: Matrix, clusters: Indices) -> float:
    """Mean silhouette by cosine distance, in linear time: a mean of cosines is a dot product with a sum."""
    sizes = sizes_of(clusters).astype(np.float32)
    if len(sizes) < 2:
        return 0.0
    rows = np.arange(len(vectors))
    totals = vectors @ sums_of(vectors, clusters).T
    within = 1 - (totals[rows, clusters] - 1) / np.maximum(sizes[clusters] - 1, 1)
    totals[rows, clusters] = -sizes[clusters]
    between = 1 - (totals / sizes).max(axis=1)
    scores = (between - within) / np.maximum(np.maximum(within, between), 1e-6)
    return float(np.mean(scores * (sizes[clusters] > 1)))
