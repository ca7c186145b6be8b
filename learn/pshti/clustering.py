"""Group the messages of one main topic into sub-topics."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from learn.arrays import Indices, Matrix
from learn.pshti import MAX_SAMPLE, UNASSIGNED
from learn.pshti.emerging import find_emerging
from learn.pshti.groups import centres_of, closest, fit_to_others, renumber
from learn.pshti.words import content_words, distinct_texts, is_filler

__all__ = ["Preset", "find_clusters", "find_emerging"]

Preset = Literal["default", "paper"]

MIN_CLUSTER_SIZE = 3
# A message fits no cluster when it is less than this share as close to its own as the topic's median message is.
STRAY_SHARE = 0.3
# This many customers with the very same words have an issue, even if nobody puts it differently.
MIN_COPIES = 10


def find_clusters(
    texts: Sequence[str],
    vectors: Matrix,
    *,
    preset: Preset = "default",
    previous: Indices | None = None,
    seed: int = 0,
) -> Indices:
    """Give each message a cluster number from 0, or -1 if it fits none. Copies of a text count once.

    `vectors` is (n, d) with rows of unit length. `previous` has each message's earlier sub-topic id, or -1. The default
    preset keeps those groups unless the messages speak clearly against them; the paper's starts afresh.
    """
    rows, positions = distinct_texts(texts, seed)
    clusters = np.full(len(rows), UNASSIGNED)
    meaningful = np.flatnonzero([not is_filler(texts[row]) for row in rows])
    if not len(meaningful):
        return clusters[positions]
    texts = [texts[row] for row in rows[meaningful]]
    vectors = vectors[rows[meaningful]]

    found = _fresh_clusters(texts, vectors, preset, seed)
    if preset == "default":
        if previous is not None:
            from learn.pshti.steadying import steadied

            earlier = np.full(len(rows), UNASSIGNED)
            np.maximum.at(earlier, positions, previous)
            found = steadied(vectors, earlier[meaningful], found)
        found = _with_repeated_strays(_without_strays(vectors, found), texts, np.bincount(positions)[meaningful])
    clusters[meaningful] = found
    return renumber(clusters)[positions]


def _fresh_clusters(texts: Sequence[str], vectors: Matrix, preset: Preset, seed: int) -> Indices:
    if preset == "paper":
        from learn.pshti.paper import paper_clusters as cluster
    else:
        from learn.pshti.diffusion import diffusion_clusters as cluster

    sampled = renumber(cluster(texts[:MAX_SAMPLE], vectors[:MAX_SAMPLE], messages=len(texts), seed=seed))
    if len(texts) <= MAX_SAMPLE:
        return sampled
    return np.concatenate([sampled, closest(vectors[MAX_SAMPLE:], centres_of(vectors[:MAX_SAMPLE], sampled))])


def _without_strays(vectors: Matrix, clusters: Indices) -> Indices:
    fit = fit_to_others(vectors, clusters)
    fits = fit >= STRAY_SHARE * np.median(fit)
    sizes = np.bincount(clusters, weights=fits)
    return np.where(fits & (sizes[clusters] >= MIN_CLUSTER_SIZE), clusters, UNASSIGNED)


def _with_repeated_strays(clusters: Indices, texts: Sequence[str], copies: Indices) -> Indices:
    for row in np.flatnonzero((clusters == UNASSIGNED) & (copies >= MIN_COPIES)).tolist():
        if len(content_words(texts[row])) > 1:
            clusters[row] = clusters.max() + 1
    return clusters
