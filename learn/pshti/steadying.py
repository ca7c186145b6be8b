"""Keep the earlier sub-topics, and take from a fresh clustering only the changes that it has strong evidence for."""

import numpy as np

from learn.arrays import Indices, Matrix
from learn.pshti import MAX_SAMPLE, UNASSIGNED
from learn.pshti.diffusion import fewest_clusters
from learn.pshti.groups import (
    centred,
    centres_of,
    closest,
    members_of,
    overlap_of,
    renumber,
    silhouette,
    similarity_to_own,
    sizes_of,
    sums_of,
)

# A fresh cluster is new if this share of its messages had no sub-topic.
NEW_SHARE = 2 / 3
# A split must gain this many times what a typical boundary does.
SPLIT_GAIN = 0.75
MIN_SPLIT_SIZE = 5
# The sub-topics are outgrown below this share of a fresh run's silhouette, or of the fewest that it would make.
OUTGROWN_SHARE = 0.93
# Sub-topics merge only when their centres are nearly the same, so a small one outlives the run after it emerged.
MERGE_SIMILARITY = 0.9
# A message moves only to a centre that is this much closer.
MOVE_MARGIN = 0.02


def steadied(vectors: Matrix, previous: Indices, fresh: Indices) -> Indices:
    """Give every row a cluster, from its earlier sub-topic (-1 for none) and its cluster in a fresh run."""
    held = _with_new_clusters(renumber(previous), fresh)
    held = _with_newcomers(vectors, held, fresh)
    held = _with_merges(vectors, held, fresh)
    held = _with_splits(vectors, held, fresh)
    return _with_moves(vectors, held, fresh)


def _counterparts(fresh: Indices, held: Indices) -> Indices:
    """For each row, the held cluster that has most of the row's fresh cluster."""
    return np.asarray(overlap_of(fresh, held).argmax(axis=1)[fresh])


def _with_new_clusters(held: Indices, fresh: Indices) -> Indices:
    is_new = np.bincount(fresh, weights=held == UNASSIGNED) >= NEW_SHARE * sizes_of(fresh)
    taken = is_new[fresh]
    held = held.copy()
    for rows in members_of(held):
        # The remnant of a sub-topic that new clusters took over is no sub-topic.
        if taken[rows].mean() > 0.5:
            held[rows] = UNASSIGNED
    return renumber(np.where(taken, held.max() + 1 + fresh, held))


def _with_newcomers(vectors: Matrix, held: Indices, fresh: Indices) -> Indices:
    return np.where(held == UNASSIGNED, closest(vectors, centres_of(vectors, held)), held)


def _with_merges(vectors: Matrix, held: Indices, fresh: Indices) -> Indices:
    """Join near-identical clusters that lie mostly in the same fresh one to the largest of them."""
    centres = centres_of(vectors, held)
    home = overlap_of(held, fresh).argmax(axis=1)
    alike = (centres @ centres.T >= MERGE_SIMILARITY) & (home[:, None] == home)
    np.fill_diagonal(alike, True)
    return renumber((alike * sizes_of(held)).argmax(axis=1)[held])


def _with_splits(vectors: Matrix, held: Indices, fresh: Indices) -> Indices:
    """Split off each part that the fresh run sets apart, if that explains as much as its other boundaries do."""
    # A fresh run's k wanders from night to night. Following each finer one would grind the sub-topics down.
    standard = fresh if _is_outgrown(vectors, held, fresh) else held
    needed = SPLIT_GAIN * _typical_boundary(vectors, standard)
    held = held.copy()
    for rows in members_of(held):
        parts = renumber(fresh[rows])
        sizes = sizes_of(parts)
        gains = _ward_costs(vectors[rows], parts)
        kept = [sizes.argmax()]
        for part in np.argsort(-sizes, kind="stable")[1:]:
            if sizes[part] >= MIN_SPLIT_SIZE and gains[part, kept].min() >= needed:
                kept.append(part)
                held[rows[parts == part]] = held.max() + 1
    return held


def _is_outgrown(vectors: Matrix, held: Indices, fresh: Indices) -> bool:
    if held.max() + 1 < OUTGROWN_SHARE * fewest_clusters(len(held)):
        return True
    sample = centred(vectors[:MAX_SAMPLE])
    held_score, fresh_score = (silhouette(sample, renumber(clusters[:MAX_SAMPLE])) for clusters in (held, fresh))
    return held_score < OUTGROWN_SHARE * fresh_score


def _typical_boundary(vectors: Matrix, clusters: Indices) -> float:
    """The median cost of merging a cluster with the one that is cheapest."""
    costs = _ward_costs(vectors, clusters)
    np.fill_diagonal(costs, np.inf)
    return float(np.median(costs.min(axis=1)))


def _ward_costs(vectors: Matrix, groups: Indices) -> Matrix:
    """How much the squared distances to the means would grow if each pair of groups were one."""
    sizes = sizes_of(groups)
    means = sums_of(vectors, groups) / sizes[:, None]
    lengths = np.vecdot(means, means)
    distances = lengths[:, None] + lengths - 2 * means @ means.T
    return np.asarray(distances * np.outer(sizes, sizes) / np.add.outer(sizes, sizes), dtype=np.float32)


def _with_moves(vectors: Matrix, held: Indices, fresh: Indices) -> Indices:
    """Move a message to where its fresh cluster mostly is, if that centre is clearly closer too."""
    centres = centres_of(vectors, held)
    proposed = _counterparts(fresh, held)
    gain = similarity_to_own(vectors, centres, proposed) - similarity_to_own(vectors, centres, held)
    return renumber(np.where(gain > MOVE_MARGIN, proposed, held))
