"""The default preset's clusters: words and sentence vectors, a neighbour graph, a Ward tree, and k-means.

The stages stand where the paper's do. Word vectors replace LDA's, and diffusion over the graph replaces the VAE.
"""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array, diags_array
from scipy.spatial.distance import squareform
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.utils.extmath import randomized_svd

from learn.arrays import Indices, Matrix, unit
from learn.pshti.groups import BLOCK, centred, centres_of, closest, renumber, silhouette
from learn.pshti.words import OPENING_CHARS

WORD_DIMENSIONS = 100
WORD_WEIGHT = 0.4  # The paper's gamma: the word vector's length beside a sentence vector of length one.
NEIGHBOURS = 20
DIFFUSION_STEPS = 20
DIFFUSION_DIMENSIONS = 384
MICRO_CLUSTERS = 3_200  # The Ward tree is quadratic in its leaves.
# Silhouette is nearly flat over a wide range of k, so the fewest clusters that come this close to the best win.
SILHOUETTE_SHARE = 0.97
# A busy topic is cut finer than its broad themes, or no sub-topic would be one issue.
MAX_MEAN_SIZE = 300
MIN_MEAN_SIZE = 4
# A cut with fewer clusters than one for this many messages, up to USEFUL_CLUSTERS, must be clearly better to win.
USEFUL_SIZE = 20
USEFUL_CLUSTERS = 8
COARSENESS_PENALTY = 0.015
# A small topic whose messages are this alike has one subject, and cutting it would only sort wordings.
SMALL_TOPIC = 40
ONE_SUBJECT_SIMILARITY = 0.5
MAX_CLUSTERS = 200
CUTS_TRIED = 50
K_MEANS_STEPS = 5


def diffusion_clusters(texts: Sequence[str], vectors: Matrix, *, messages: int, seed: int) -> Indices:
    """Cluster different texts, which are a sample of this many messages. Every one gets a cluster."""
    if len(texts) < 2 * MIN_MEAN_SIZE or _has_one_subject(vectors):
        return np.zeros(len(texts), dtype=np.intp)
    hybrid = unit(np.hstack([centred(vectors), WORD_WEIGHT * centred(_word_vectors(texts, seed))]))
    latent = _diffuse(_neighbour_graph(hybrid), seed)
    clusters = _best_cut(latent, hybrid, messages)
    both = np.hstack([latent, hybrid])
    for _ in range(K_MEANS_STEPS):
        clusters = renumber(closest(both, centres_of(both, clusters)))
    return clusters


def fewest_clusters(messages: int) -> int:
    return min(MAX_CLUSTERS, max(2, round(messages / MAX_MEAN_SIZE)))


def _has_one_subject(vectors: Matrix) -> bool:
    return (
        len(vectors) <= SMALL_TOPIC and squareform(vectors @ vectors.T, checks=False).mean() >= ONE_SUBJECT_SIMILARITY
    )


def _word_vectors(texts: Sequence[str], seed: int) -> Matrix:
    """Latent semantic analysis of each word's first five letters, which serve as a stem in most languages."""
    stems = HashingVectorizer(token_pattern=r"\b\w{1,5}", alternate_sign=False, norm=None, dtype=np.float32)
    counts = stems.transform(text[:OPENING_CHARS] for text in texts)
    shared = counts[:, counts.getnnz(axis=0) > 1]
    if not shared.nnz:
        return np.zeros((len(texts), 1), dtype=np.float32)
    weights = TfidfTransformer(sublinear_tf=True).fit_transform(shared)
    directions, strengths, _ = randomized_svd(weights, WORD_DIMENSIONS, n_iter=2, random_state=seed)
    return np.asarray(directions * strengths, dtype=np.float32)


def _neighbour_graph(vectors: Matrix) -> csr_array:
    """Link each row to its nearest, more strongly the higher they rank and the more neighbours the two share."""
    size = len(vectors)
    count = min(NEIGHBOURS, round(size**0.5 / 1.5))
    neighbours = np.empty((size, count), dtype=np.intp)
    for start in range(0, size, BLOCK):
        distances = -vectors[start : start + BLOCK] @ vectors.T
        np.fill_diagonal(distances[:, start:], np.inf)
        nearest = np.argpartition(distances, count, axis=1)[:, :count]
        order = np.take_along_axis(distances, nearest, axis=1).argsort(axis=1)
        neighbours[start : start + BLOCK] = np.take_along_axis(nearest, order, axis=1)
    weights = np.tile(1 / (1 + 3 * np.arange(count, dtype=np.float32) / count), size)
    links = csr_array((weights, (np.repeat(np.arange(size), count), neighbours.ravel())), shape=(size, size))
    links = links + links.T
    return links * (links @ links + links)


def _diffuse(graph: csr_array, seed: int) -> Matrix:
    """Spread random vectors along the links, until rows in one dense region point the same way.

    This is a diffusion map without the eigensolver, which is slow and fails to converge on a graph in many pieces.
    """
    scale = diags_array(graph.sum(axis=1) ** -0.5)
    step = scale @ graph @ scale
    latent = np.random.default_rng(seed).standard_normal((graph.shape[0], DIFFUSION_DIMENSIONS), dtype=np.float32)
    for _ in range(DIFFUSION_STEPS):
        latent = step @ latent
    return unit(latent)


def _best_cut(latent: Matrix, hybrid: Matrix, messages: int) -> Indices:
    """Cut a Ward tree over micro-clusters of `latent`. Silhouette is judged on `hybrid`: diffusion flatters it."""
    leaves = renumber(closest(latent, latent[:MICRO_CLUSTERS]))
    centres = centres_of(latent, leaves)
    distances = np.sqrt(np.maximum(2 - 2 * squareform(centres @ centres.T, checks=False), 0))
    if not len(distances):
        return leaves
    tree = linkage(distances, "ward")

    most = min(MAX_CLUSTERS, len(latent) // MIN_MEAN_SIZE)
    fewest = min(most, fewest_clusters(messages))
    counts = np.unique(np.geomspace(fewest, most, CUTS_TRIED).round())
    cuts = [renumber(fcluster(tree, count, "maxclust")[leaves]) for count in counts]
    scores = np.array([silhouette(hybrid, cut) for cut in cuts])
    useful = min(USEFUL_CLUSTERS, messages / USEFUL_SIZE)
    scores -= COARSENESS_PENALTY * np.log(np.maximum(1, useful / counts))
    return cuts[np.argmax(scores >= SILHOUETTE_SHARE * scores.max())]
